"""What is probably not what it seems: codes for no value, codes taken for quantities, and repeated rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from paintbox.families.base import Column
from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.tables.files.options import Note

_NINES = [int("9" * width + last) for width in range(12) for last in "6789"]
_REPDIGITS = [int(digit * width) for digit in "678" for width in range(2, 7)]
_FRACTIONS = [float(f"{'9' * width}.{'9' * places}") for width in range(2, 7) for places in range(1, 4)]
_LIMITS = [999.25, 2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31]  # of well logs, and of integer types
_CODES = frozenset([*_NINES, *_REPDIGITS, *_FRACTIONS, *np.array(_FRACTIONS, "f4").tolist(), *_LIMITS])
_TOP = 200  # rows, in which a common code shows
_LOW_CODES = frozenset([-code for code in (*_CODES, 1, 2, 3, 4, 5)])
_NEVER = 2200
_EPOCHS = ("0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01", "2099-12-31")
_REPEATS = 0.01  # of the rows
_SAMPLE = 20_000


def codes_for_no_value(frame: pd.DataFrame) -> Iterator[Note]:
    for name, column in frame.items():
        kind = column.dtype.kind
        if found := _far_dates(column) if kind == "M" else _far_numbers(column) if kind in "iuf" else []:
            if _holds_word_counts(frame):
                return
            one, what = len(found) == 1, "date" if kind == "M" else "number"
            told = f"{found[0]} was read as a {what}" if one else f"{', '.join(found)} were read as {what}s"
            meaning = "never, or for no value" if kind == "M" else "no value"
            yield Note(
                name,
                f"{told}. If {'it stands' if one else 'they stand'} for {meaning}, list {'it' if one else 'them'} in missing=.",
            )


def _holds_word_counts(frame: pd.DataFrame) -> bool:
    """Whose tails end in a stray 8 or 9 by chance."""
    return frame.shape[1] >= 100 and bool(frame.iloc[:20, :500].isin([0]).to_numpy().mean() > 0.7)


def codes_beyond(column: Column, fitted: pd.DataFrame) -> Iterator[Note]:
    """Among new rows, which may be too few to show a gap: codes far outside the fitted column's range."""
    if column.dtype.kind not in "iuf" or column.isna().all():
        return
    ends = {column.max()} & _CODES | {column.min()} & _LOW_CODES
    if ends and (own := fitted[column.name]).dtype.kind in "iuf" and own.notna().any():
        low, high = float(own.min()), float(own.max())
        for code in sorted(end for end in ends if not 2 * low - high <= end <= 2 * high - low):
            advice = "If it stands for no value, make it missing."
            yield Note(
                column.name, f"{code:.7g} is far from the fitted values, and was read as a number. {advice}"
            )


def rows_that_are_no_data(frame: pd.DataFrame) -> Iterator[Note]:
    """A last row that is the sum of the others, and the header again where files were joined."""
    if len(frame) < 5 or frame.empty:
        return
    places = [place for place, dtype in enumerate(frame.dtypes) if dtype.kind in "iuf"][:20]
    top, last = (
        frame.iloc[rows, places].astype(float) for rows in (slice(min(_TOP, len(frame) - 1)), slice(-1, None))
    )
    for name in top.columns[(last.max() > top.max()) & ((top > 0).sum() > 3)]:
        if abs(frame[name].astype(float).sum() / last[name].item() - 2) < 1e-6:
            yield Note(
                name, "its last row is the sum of the others, and was kept. If it is a total, remove it."
            )
            break
    if not places and frame.shape[1] > 1:
        rows = frame[frame.iloc[:, 0].isin(frame.columns[:1])]
        for label in rows.index[(rows.astype(object) == list(frame.columns)).all(axis=1)][:1].tolist():
            yield Note(
                None, f"Row {label!r} repeats the columns' names, and was kept. If it is a header, remove it."
            )


def _far_numbers(column: Column) -> list[str]:
    """Codes such as 99 and -9, at an end of the column, and cut off from the other values."""
    cells = (
        column.to_numpy() if isinstance(column.dtype, np.dtype) else column.to_numpy(float, na_value=np.nan)
    )
    if not len(cells):
        return []
    highest = np.fmax.reduce(cells)
    if highest not in _CODES and (early := _CODES.intersection(cells[:_TOP].tolist())):
        slips = np.count_nonzero(cells > max(early))  # which should not hide a code that recurs
        highest = max(early) if slips <= 3 <= np.count_nonzero(cells == max(early)) else highest
    if highest not in _CODES and np.fmin.reduce(cells) not in _LOW_CODES:
        return []
    values, counts = np.unique(cells[cells <= highest].astype(np.float64), return_counts=True)
    high, every = _beyond_a_gap(values, counts, _CODES), values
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
    found = [*values[:low], *every[len(values) :]]
    return [f"{value:.{7 if value % 1 else 12}g}" for value in found]


def _beyond_a_gap(values: Floats, counts: Ints, codes: frozenset[float]) -> int:
    """How many of the highest values are codes that lie far above the rest."""
    far = 0
    for count in range(1, min(len(values), 6)):
        if values[-count] not in codes and not (count > 1 and 0.9 * values[-1] < values[-count]):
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
    """For whole numbers of one width that recur, far apart or with the same first digits, as postcodes do."""
    if column.dtype.kind not in "iuf" or column.isna().all() or column.min() < 1000:
        return None
    values = np.unique(column.dropna().to_numpy(float))
    gaps = np.diff(values)
    recurring = (
        4 <= len(values) <= column.count() / 4 and (values % 1 == 0).all() and values[-1] < 100 * values[0]
    )
    if not recurring or np.mean(values % 5 == 0) >= 0.6:
        return None
    one_district = values[0] > 10_000 and np.ptp(values) < values[0] / 100
    if not (one_district or (np.median(gaps) > 20 and gaps.max() > 3 * gaps.min())):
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
