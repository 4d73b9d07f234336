"""Several tables of the same rows, side by side; and sparse columns, kept apart so that they stay sparse."""

import os
import sys
import zipfile
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from paintbox.errors import DataError
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables.files.options import HABITS
from paintbox.tables.frames import as_frame
from paintbox.tables.limits import check_size, check_sparse_size

WIDTHS = "widths"


@dataclass(frozen=True, eq=False)
class Words:
    """Named columns, as the three arrays of compressed sparse rows."""

    names: "pd.Index[Any]"
    data: Floats
    indices: Ints
    indptr: Ints

    @classmethod
    def of(cls, names: "pd.Index[Any]", matrix: Any) -> "Words":
        matrix = matrix.tocsr().astype(np.float64)
        matrix.sum_duplicates()
        if len(wrong := np.flatnonzero(~np.isfinite(matrix.data))):
            raise DataError(
                f"Column {names[matrix.indices[wrong[:1]]].tolist()[0]!r} has {matrix.data[wrong[0]]} in row "
                f"{np.searchsorted(matrix.indptr, wrong[0], 'right') - 1}. Sparse counts must be finite: make it 0."
            )
        matrix.eliminate_zeros()
        return cls(names, matrix.data, matrix.indices, matrix.indptr)

    @cached_property
    def matrix(self) -> Any:
        from scipy import sparse

        matrix = sparse.csr_array(
            (self.data, self.indices, self.indptr), (len(self.indptr) - 1, len(self.names))
        )
        matrix.check_format(full_check=True)
        return matrix

    def take(self, names: Iterable[Hashable]) -> Any:
        return self.matrix[:, self.names.get_indexer(pd.Index(names))]


class Gathered(NamedTuple):
    frame: pd.DataFrame  # the dense columns
    sparse: Any  # the others, or None
    names: "pd.Index[Any]"  # of those
    sources: "list[pd.Index[Any]]"  # each table's columns

    def dense(self, names: "pd.Index[Any] | None" = None) -> pd.DataFrame:
        """With all the sparse columns, or these, written out."""
        if self.sparse is None:
            return self._with_widths(self.frame)
        names = self.names if names is None else names
        check_size(len(self.frame), self.frame.shape[1] + len(names))
        written = pd.DataFrame(
            self.sparse[:, self.names.get_indexer(names)].toarray(), self.frame.index, names
        )
        whole = pd.concat([self.frame, written], axis=1) if self.frame.shape[1] else written
        order = self.sources[0].append(self.sources[1:])
        return self._with_widths(whole[order[order.isin(whole.columns)]])

    def _with_widths(self, frame: pd.DataFrame) -> pd.DataFrame:
        if len(self.sources) > 1:
            frame.attrs = {HABITS: {WIDTHS: list(map(len, self.sources))}}
        return frame


def is_list_of_tables(source: object) -> bool:
    """Some may be single columns."""
    dimensions = (
        {len(getattr(one, "shape", ())) for one in source} if isinstance(source, list | tuple) else {0}
    )
    return dimensions in ({2}, {1, 2})


def _is_vector(source: object) -> bool:
    return isinstance(source, np.ndarray) and source.ndim == 1 and not source.dtype.names


def is_sparse(source: Any) -> bool:
    if isinstance(source, pd.DataFrame):
        return any(map(_is_sparse_type, source.dtypes))
    return bool((sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(source) and source.ndim == 2)


def is_sparse_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(
        (".npz", ".mtx", ".mtx.gz")
    )


def loaded(source: Any, options: Mapping[str, Any] | None = None) -> Any:
    """The matrix in a Matrix Market file, or one from `scipy.sparse.save_npz`; or any other source as it is."""
    if not is_sparse_file(source):
        return source
    from scipy import io, sparse

    for name in options or ():
        raise ValueError(f"The option {name}= does not apply to a sparse matrix. Leave it out.")
    try:
        path = os.path.expanduser(source)
        return sparse.load_npz(path) if path.lower().endswith(".npz") else sparse.csr_array(io.mmread(path))
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise DataError(
            f"{source} is not a sparse matrix ({error}). Save it with scipy.sparse.save_npz."
        ) from error


def as_one_table(source: Any) -> pd.DataFrame:
    return gather(source).dense() if is_list_of_tables(source) else as_frame(source)


def gather(source: Any) -> Gathered:
    """One table, or a list of them. Numbered columns are numbered on, and names that clash get their table's number."""
    from scipy import sparse

    tables = list(source) if is_list_of_tables(source) else [source]
    tables = [one if is_sparse(one) else as_frame(one[:, None] if _is_vector(one) else one) for one in tables]
    index, sources = _shared_index(tables), _columns(tables)
    frames, matrices, names = [pd.DataFrame(index=index)], [], []
    for table, columns in zip(tables, sources, strict=True):
        held = np.ones(len(columns), np.bool_)
        if isinstance(table, pd.DataFrame):
            held = np.array(list(map(_is_sparse_type, table.dtypes)), np.bool_)
            frames.append(table.set_axis(columns, axis=1).set_axis(index).loc[:, ~held])
            table = cast(Any, table.loc[:, held].sparse).to_coo() if held.any() else None
        if table is not None:
            check_sparse_size(*table.shape)
            matrices.append(sparse.csr_array(table))
            names.append(columns[held])
    frame = pd.concat(frames[1:] or frames, axis=1)
    if not matrices:
        return Gathered(frame, None, pd.Index([]), sources)
    return Gathered(frame, sparse.hstack(matrices, format="csr"), names[0].append(names[1:]), sources)


def _is_sparse_type(dtype: object) -> bool:
    return isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0


def _shared_index(tables: list[Any]) -> "pd.Index[Any]":
    count = tables[0].shape[0]
    labelled = [
        (number, one.index)
        for number, one in enumerate(tables)
        if isinstance(one, pd.DataFrame) and not one.index.equals(pd.RangeIndex(one.shape[0]))
    ]
    remedy = "Give every source all the rows, in one order, with NaN where a row lacks it."
    for number, one in enumerate(tables):
        if one.shape[0] != count:
            raise DataError(
                f"Source {number} has {one.shape[0]:,} rows, and source 0 has {count:,}. {remedy}"
            )
    for number, index in labelled:
        if not index.equals(labelled[0][1]):
            raise DataError(f"Source {number} has another index than source {labelled[0][0]}. {remedy}")
        numbered = any(
            isinstance(one, pd.DataFrame) and one.index.equals(pd.RangeIndex(count)) for one in tables
        )
        if numbered and index.isin(range(count)).all():
            raise DataError(f"Source {number} has its rows in another order than the rest. {remedy}")
    return labelled[0][1] if labelled else pd.RangeIndex(count)


def _columns(tables: list[Any]) -> "list[pd.Index[Any]]":
    found, start = [], 0
    for one in tables:
        numbered = pd.RangeIndex(one.shape[1])
        named = isinstance(one, pd.DataFrame) and not one.columns.equals(numbered)
        found.append(one.columns if named else numbered + start)
        start += one.shape[1]
    names = found[0].append(found[1:])
    clashes = set(names[names.duplicated()]) if len(found) > 1 else set()
    return [
        pd.Index([f"{number}:{name}" if name in clashes else name for name in own]) if clashes else own
        for number, own in enumerate(found)
    ]


def check_sources(found: Gathered, fitted: "pd.Index[Any]", widths: Sequence[int]) -> None:
    """Numbered columns are known only by their places, so a list of new rows must have them all."""
    given, own = found.sources[0].append(found.sources[1:]), list(map(len, found.sources))
    if given.dtype.kind == "i" and len(given) <= max(
        (name for name in fitted if isinstance(name, int)), default=-1
    ):
        raise DataError(
            f"The sources have {len(given):,} columns in all, fewer than were fitted. Give each source all its"
            " columns, in the same order, with NaN where a row lacks it."
        )
    if given.dtype.kind == "i" and len(own) == len(widths) and own != list(widths):
        raise DataError(
            f"The sources have {own} columns, and the fitted ones had {list(widths)}. Give them in the same order."
        )


def with_absent_sources(rows: Any, widths: Sequence[int]) -> Any:
    """In a list of the fitted sources, None stands for one that every row lacks."""
    given = [one for one in rows if one is not None] if isinstance(rows, list | tuple) else []
    if not (is_list_of_tables(given) and len(given) < len(rows) == len(widths)):
        return rows
    blanks = (np.full((given[0].shape[0], width), np.nan) for width in widths)
    return [blank if one is None else one for one, blank in zip(rows, blanks, strict=True)]
