"""CSV for people, with no text that a spreadsheet would run."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from paintbox.families.base import Column
from paintbox.storage.archive import replacing
from paintbox.tables.files.cells import ESCAPED

_CELLS = 100_000  # held as text at once
_NUMBER = re.compile(r"[+-]?\d+\.?\d*")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def write_csv(pieces: Iterable[pd.DataFrame], path: Path, *, index: bool = True) -> None:
    """Write the frames one below another, whole or not at all."""
    parts = csv_parts(pieces, index=index)
    first = next(parts)  # most errors come now, before any folder is made
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.writelines(chain([first], parts))


def csv_parts(pieces: Iterable[pd.DataFrame], *, index: bool = True) -> Iterator[bytes]:
    """A header and the frames' rows, as UTF-8."""
    for number, frame in enumerate(pieces):
        # An empty heading is what marks a first column as the rows' labels.
        names = ["" if name is None else name for name in frame.index.names]
        flat = frame.set_axis(frame.columns.to_flat_index(), axis=1).rename_axis(names)
        flat = flat.reset_index(drop=not index, allow_duplicates=True)
        for position, dtype in enumerate(flat.dtypes):
            if not pd.api.types.is_numeric_dtype(dtype):
                flat.isetitem(position, flat.iloc[:, position].map(as_text).to_numpy())
            elif dtype.kind == "f" and _look_like_thousands(column := flat.iloc[:, position]):
                flat.isetitem(position, column.map("{:.4f}".format, na_action="ignore").to_numpy())
        flat.columns = flat.columns.map(as_text)
        step = max(1, _CELLS // max(1, flat.shape[1]))
        for start in range(0, max(1, len(flat)), step):
            write: Any = partial(flat[start : start + step].to_csv, index=False, header=number == start == 0)
            text = write()  # which leaves a lone carriage return unquoted
            yield (write(quoting=csv.QUOTE_NONNUMERIC) if re.search("\r(?!\n)", text) else text).encode()


def _look_like_thousands(column: Column) -> bool:
    """Whether all would be written like 1.234, which reads as 1234 for a fit of decimal commas."""
    return all(_THOUSANDS.fullmatch(str(value)) for value in column.dropna().to_numpy()[:1_000])


def with_row_heading(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows' labels under their own name, or else under "row"."""
    return frame.rename_axis("row") if list(frame.index.names) == [None] else frame


def as_text(value: object) -> object:
    """Put an apostrophe, the spreadsheets' mark for text, before what would be read as a formula.

    `read_table` takes it off again.

    >>> [as_text(value) for value in ("=1+1", "-3", "age")]
    ["'=1+1", '-3', 'age']
    """
    if isinstance(value, str) and ESCAPED.match(f"'{value}") and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
