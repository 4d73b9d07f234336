"""What is probably not what it seems: codes for no value, codes taken for quantities, and repeated rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from paintbox.families.base import Column
from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.tables.files.options import Note

_NINES = [int("9" * width + last) for width in range(9) for last in "6789"]
_CODES = frozenset(
    [*_NINES, *(int(digit * width) for digit in "678" for width in range(2, 7)), 99.9, 999.9, 99.99, 9999.9]
)
_LOW_CODES = frozenset([-code for code in (*_CODES, 1, 2, 3, 4, 5)])
_NEVER = 2200
_EPOCHS = ("0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01", "2099-12-31")
_REPEATS = 0.01  # of the rows
_SAMPLE = 20_000


def codes_for_no_value(frame: pd.DataFrame) -> Iterator[Note]:
    for name, column in frame.items():
        kind = column.dtype.kind
        if found := _far_dates(column) if kind == "M" else _far_numbers(column) if kind in "iuf" else []:
            one, what = len(found) == 1, "date" if kind == "M" else "number"
            told = f"{found[0]} was read as a {what}" if one else f"{', '.join(found)} were read as {what}s"
            meaning = "never, or for no value" if kind == "M" else "no value"
            yield Note(
                name,
                f"{told}. If {'it stands' if one else 'they stand'} for {meaning}, list {'it' if one else 'them'} in missing=.",
            )


def _far_numbers(column: Column) -> list[str]:
    """Codes such as 99 and -9, at an end of the column, and cut off from the other values."""
    cells = (
        column.to_numpy() if isinstance(column.dtype, np.dtype) else column.to_numpy(float, na_value=np.nan)
    )
    if not len(cells) or (np.fmax.reduce(cells) not in _CODES and np.fmin.reduce(cells) not in _LOW_CODES):
        return []
    values, counts = np.unique(column.dropna().to_numpy(float), return_counts=True)
    high = _beyond_a_gap(values, counts, _CODES)
    values, counts = values[: len(values) - high], counts[: len(values) - high]
    low = _beyond_a_gap(-values[::-1], counts[::-1], frozenset(-code for code in _LOW_CODES))
    strays = np.count_nonzero(values < 0)
    if (
        len(values) > strays + 10
        and 0 < strays <= 3
        and counts[:strays].min() >= 3
        and _LOW_CODES >= {*values[:strays]}
    ):
        low = max(low, int(strays)) if counts[strays - 1] > counts[strays] else low  # a heap just below zero
    found = [*values[:low], *np.unique(column.dropna().to_numpy(float))[len(values) :]]
    return [f"{value:.10g}" for value in found]


def _beyond_a_gap(values: Floats, counts: Ints, codes: frozenset[float]) -> int:
    """How many of the highest values are codes that lie far above the rest."""
    far = 0
    for count in range(1, min(len(values), 6)):
        if values[-count] not in codes:
            break
        rest, gap = values[:-count], values[-count] - values[-count - 1]
        steps, spread = np.diff(rest[-5:]).max(initial=0), rest[-1] - rest[0]
        heaped = counts[-count:].sum() >= 3 and gap > 2 * steps and gap > 0.2 * spread
        if gap > 10 * abs(rest[-1]) if len(rest) == 1 else heaped or gap > 2 * spread:
            far = count
    return far


def _far_dates(column: Column) -> list[str]:
    if column.count() < 2:
        return []
    found = []
    for end in (column.min(), column.max()):
        text = f"{end.year:04}-{end.month:02}-{end.day:02}"
        if end.year >= _NEVER or text in _EPOCHS:
            years = column[column != end].dropna().dt.year
            found += [text] * bool(len(years) and (years - end.year).abs().min() > 10)
    return found


def codes_as_quantities(column: Column) -> Note | None:
    """For whole numbers of one width that recur, with wide and uneven gaps between them, as postcodes do."""
    if column.dtype.kind not in "iuf" or column.isna().all() or column.min() < 1000:
        return None
    values = np.unique(column.dropna().to_numpy(float))
    gaps = np.diff(values)
    recurring = (
        4 <= len(values) <= column.count() / 4 and (values % 1 == 0).all() and values[-1] < 100 * values[0]
    )
    if not (
        recurring and np.median(gaps) > 20 and np.mean(values % 5 == 0) < 0.6 and gaps.max() > 3 * gaps.min()
    ):
        return None
    advice = "If they are codes, such as postcodes, declare it a 'category' in types=."
    return Note(
        column.name, f"its {len(values):,} whole numbers recur, and were taken as quantities. {advice}"
    )


def copies(frame: pd.DataFrame) -> Bools:
    """The rows that repeat an earlier one, if the columns' own shares make that too common to be chance."""
    nowhere, sample = np.zeros(len(frame), np.bool_), frame.iloc[:: 1 + len(frame) // _SAMPLE]
    shares = [column.value_counts(normalize=True, dropna=False) for _, column in sample.items()]
    # Related columns agree far more often than independent ones, so only the two finest are counted on.
    chance = np.prod(sorted(float((own**2).sum()) - 1 / len(sample) for own in shares)[:2])
    if len(shares) < 2 or chance * len(frame) / 2 > 10 * _REPEATS:
        return nowhere
    found = (
        pd.util.hash_pandas_object(frame, index=False).duplicated().to_numpy()
        & frame.notna().any(axis=1).to_numpy()
    )
    return found if found.sum() >= max(3, (_REPEATS + 2 * chance * len(frame)) * len(frame)) else nowhere


def repeated_rows(frame: pd.DataFrame) -> Note | None:
    if not (found := copies(frame)).any():
        return None
    return Note(
        None,
        f"{found.sum():,} rows repeat earlier ones in every modelled column, such as row "
        f"{frame.index[found].tolist()[0]!r}. They make no segments, but each counts as new evidence. If they are "
        "copies, drop them, as with table.drop_duplicates().",
    )
