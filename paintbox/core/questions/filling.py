"""Answers put into the user's own tables: their index, labels and dtypes."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paintbox.families.base import Column
from paintbox.samplers.arrays import Ints
from paintbox.tables import EncodedTable


def filled(frame: pd.DataFrame, cells: Mapping[Hashable, tuple[Ints, Column]]) -> pd.DataFrame:
    """A copy of the frame with values put, in each column named, at these positions."""
    columns = [_put(column, *cells[name]) if name in cells else column for name, column in frame.items()]
    return _assemble(columns, frame.index, frame.columns)


def simulated(
    table: EncodedTable, count: int, columns: Mapping[Hashable, Column], given: pd.DataFrame
) -> pd.DataFrame:
    """New rows with all the table's columns. One that was set aside is missing, unless it is a constant."""
    first, fixed = np.zeros(count, dtype=np.int64), dict(given.items())
    parts = []
    for name, column in table.frame.items():
        if name in fixed and fixed[name].notna().all():
            parts.append(_like(column, fixed[name]).take(first))
        elif name in columns:
            parts.append(columns[name])
        elif _is_constant(column):
            parts.append(column.take(first))
        else:
            parts.append(column.iloc[:0].reset_index(drop=True).reindex(range(count)))
    return _assemble(parts, pd.RangeIndex(count), table.frame.columns)


def by_view(values: NDArray[Any], index: "pd.Index[Any]") -> pd.DataFrame:
    """A copy of values that have a column for each view."""
    return pd.DataFrame(values, index.copy(), pd.RangeIndex(values.shape[1], name="view"), copy=True)


def _is_constant(column: Column) -> bool:
    first = column.iloc[:1].repeat(len(column)).set_axis(column.index)
    return bool(column.notna().all() and first.equals(column))


def _assemble(columns: list[Column], index: "pd.Index[Any]", names: "pd.Index[Any]") -> pd.DataFrame:
    parts = {place: column.reset_index(drop=True) for place, column in enumerate(columns)}
    frame = pd.DataFrame(parts, index=pd.RangeIndex(len(index)), copy=True)
    return frame.set_axis(index.copy(), axis=0).set_axis(names.copy(), axis=1)


def _put(column: Column, positions: Ints, values: Column) -> Column:
    values = _like(column, values)
    if len(positions) == len(column):
        return values
    if column.dtype != values.dtype and not {column.dtype.kind, values.dtype.kind} <= set("iuf"):
        column = column.astype(values.dtype if column.dtype == "category" else object)
    order = np.arange(len(column))
    order[positions] = len(column) + np.arange(len(positions))
    return pd.concat([column, values], ignore_index=True).take(order)


def _like(column: Column, values: Column) -> Column:
    """The values in the column's dtype if it can hold them; a Categorical gains the levels that it lacks."""
    dtype: Any = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        known = set(dtype.categories)
        extra = [label for label in values.drop_duplicates().tolist() if label not in known]
        wider = column.iloc[:0].cat.add_categories(extra).dtype if extra else dtype
        return values.astype(object).astype(wider)
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            cast = values.astype(dtype)
    except (TypeError, ValueError, OverflowError):
        return values
    rounds = dtype.kind == values.dtype.kind and dtype.kind in "fmM"  # to a lower precision
    return cast if dtype == values.dtype or rounds or cast.tolist() == values.tolist() else values
