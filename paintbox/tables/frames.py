"""A table that is already in memory, as a DataFrame."""

import sys
from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.tables.files.cells import FEW, Context, TextColumn
from paintbox.tables.files.header import check_unique
from paintbox.tables.files.numbers import decimal_marks
from paintbox.tables.files.options import Note, ReadOptions
from paintbox.tables.limits import check_size
from paintbox.tables.typed_files import from_arrow, from_polars


def as_frame(source: Any) -> pd.DataFrame:
    """Any library's table as a DataFrame, with its types as given."""
    if isinstance(source, pd.DataFrame):
        check_size(*source.shape)
        for place, dtype in enumerate(source.dtypes):
            if isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith(("date", "dictionary", "half")):
                source = with_column(source, place, _from_arrow_column(source.iloc[:, place]))
        return cast(pd.DataFrame, source)
    if isinstance(source, pd.Series):
        return as_frame(source.to_frame())
    if type(source).__module__.startswith("polars"):
        return from_polars(source)
    if type(source).__module__.startswith("dask") and hasattr(source, "compute"):
        raise TypeError(
            "A Dask collection must fit in memory to be fitted. Give its .compute(), or that of a sample."
        )
    if hasattr(source, "__arrow_c_stream__"):
        return from_arrow(source)
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(source):
        if source.ndim == 2:
            check_size(*source.shape)
        source = source.toarray()
    if not isinstance(source, np.ndarray | list | tuple | Mapping):
        raise TypeError(
            "A table must be a pandas, Polars or Arrow table, a 2-D array, a sparse matrix or a file's path, "
            f"not {type(source).__name__}."
        )
    if isinstance(source, np.ndarray) and source.dtype.names is None:
        if source.ndim != 2:
            raise DataError(
                f"An array must have two dimensions, rows and columns, not shape {source.shape}. "
                "For a single column, use array.reshape(-1, 1)."
            )
        check_size(*source.shape)
    uneven = "That is not a table with one cell per column in each row"
    if isinstance(source, list | tuple) and all(isinstance(row, list | tuple) for row in source):
        for place, row in enumerate(source):
            if len(row) != len(source[0]):
                raise DataError(
                    f"{uneven}: row {place} has length {len(row)}, and row 0 has {len(source[0])}."
                )
    try:
        return as_frame(pd.DataFrame(dict(source) if isinstance(source, Mapping) else source).infer_objects())
    except DataError:
        raise
    except ValueError as error:
        raise DataError(f"{uneven}: {error}") from error


def _from_arrow_column(column: Column) -> Column:
    import pyarrow as arrow

    return from_arrow(arrow.table({"only": arrow.array(column)}))["only"]


def parse_text(frame: pd.DataFrame, options: ReadOptions, notes: list[Note]) -> pd.DataFrame:
    """A typed table, in which text that is plainly numbers or dates has become them."""
    check_unique(frame.columns)
    texts = {name: column for name, column in frame.items() if holds_text(column)}
    marks = decimal_marks(
        cell for column in texts.values() for cell in column.head(200) if isinstance(cell, str)
    )
    context = Context(options, notes, row_locator(frame), marks)
    asked = options.decimal or options.thousands or options.dayfirst is not None
    for place, (name, column) in enumerate(frame.items()):
        read = None if (masked := options.without_missing(column)) is column else masked
        if name in options.text:
            read = (column if read is None else read).astype("category")
        elif name in texts and name not in options.labels:
            text = TextColumn(column, context)
            values = text.as_values(in_file=False) if asked or len(text.filled) > FEW else None
            if values is not None:
                read, kind = values, {"M": "dates", "m": "durations"}.get(values.dtype.kind, "numbers")
                if not asked:
                    notes.append(
                        Note(
                            name,
                            f"its text was read as {kind}. To keep it, declare it a 'category' in types=.",
                        )
                    )
        frame = with_column(frame, place, read)
    return frame


def with_column(frame: pd.DataFrame, place: int, column: Column | None) -> pd.DataFrame:
    """The frame with this column at `place`, if there is one. The original is not changed."""
    if column is None:
        return frame
    frame = frame.copy(deep=False)
    frame.isetitem(place, column.array)
    return frame


def holds_text(column: Column) -> bool:
    """Whether some cells are strings and the others, as after a spreadsheet, at most numbers."""
    if column.dtype.kind not in "OU":
        return False
    held = infer_dtype(column)
    if held in ("mixed", "mixed-integer"):
        return all(isinstance(cell, str | int | float) for cell in column.dropna())
    return held == "string"


def holds_labels(column: Column) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return infer_dtype(column.cat.categories) == "string"
    return holds_text(column)


def row_locator(frame: pd.DataFrame) -> Callable[[int], str]:
    """Names a row in a message, given its position."""
    return lambda position: f"row {frame.index[[position]].tolist()[0]!r}"
