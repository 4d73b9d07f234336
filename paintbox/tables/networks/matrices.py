"""A network given as a square matrix, dense or sparse."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError
from paintbox.options import suggest
from paintbox.tables.networks.network import (
    FORMS,
    Network,
    check_nodes,
    from_cells,
    from_signs,
    not_binary,
    to_signs,
)


def from_dense(frame: pd.DataFrame, directed: bool | None) -> Network:
    frame = _named(frame)
    _check_square(frame.shape)
    frame = _aligned(frame)
    names = frame.index.tolist()
    signs = np.empty(frame.shape, np.int8)
    for place, (_, column) in enumerate(frame.items()):
        cells = column.to_numpy(copy=True)
        cells[place] = cells[place - 1]  # the diagonal may hold anything
        signs[:, place], wrong = to_signs(cells)
        wrong[place] = False
        if wrong.any():
            row = int(wrong.argmax())
            raise not_binary(names[row], names[place], cells[row])
    return from_signs(frame.index, signs, directed)


def from_sparse(matrix: Any, directed: bool | None) -> Network:
    _check_square(matrix.shape)
    cells = matrix.tocoo(copy=True)
    cells.sum_duplicates()
    values, wrong = to_signs(cells.data)
    if (wrong := wrong & (cells.row != cells.col)).any():
        at = wrong.argmax()
        raise not_binary(int(cells.row[at]), int(cells.col[at]), cells.data[at])
    return from_cells(pd.RangeIndex(matrix.shape[0]), cells.row, cells.col, values, directed)


def _check_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise DataError(f"The network is {' x '.join(map(str, shape))}, which is not square. {FORMS}")
    check_nodes(shape[0])


def _named(frame: pd.DataFrame) -> pd.DataFrame:
    """With one column too many, the column that lists the others' names becomes the index."""
    if frame.shape[1] == len(frame) + 1 and frame.columns.is_unique:
        names = set(_spellings(frame.columns))
        for name in (frame.columns[0], frame.columns[-1]):
            if set(_spellings(frame[name])) == names - set(_spellings([name])):
                return frame.set_index(name).rename_axis(None)
    return frame


def _spellings(names: Any) -> "pd.Index[str]":
    return pd.Index([unicodedata.normalize("NFC", str(name)) for name in names])


def _aligned(frame: pd.DataFrame) -> pd.DataFrame:
    """With the columns in the rows' order, and the nodes' names in the index."""
    rows, columns = _spellings(frame.index), _spellings(frame.columns)
    for axis in (rows, columns):
        if axis.has_duplicates:
            raise DataError(f"More than one node is called {axis[axis.duplicated()][0]!r}. Rename one.")
    if set(rows) == set(columns):
        return frame.iloc[:, columns.get_indexer(rows)]
    unnamed = pd.RangeIndex(len(frame))
    if frame.index.equals(unnamed):
        return frame.set_axis(frame.columns)
    if frame.columns.equals(unnamed):
        return frame
    lone = rows.difference(columns)[0]
    raise DataError(
        f"Node {lone!r} has a row but no column. Give both the same names. {suggest(lone, columns.difference(rows))}"
    )
