"""Whatever the user gives as a network: a square matrix, an edge list or a graph."""

import os
import sys
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paintbox.errors import DataError, DataWarning
from paintbox.samplers.arrays import Bools
from paintbox.samplers.attributes.state import LINK, NO_LINK, UNOBSERVED, Signs
from paintbox.tables.files.options import ReadOptions
from paintbox.tables.reading import read_noting, read_table, warn_of

MOST_NODES = 20_000
_FORMS = (
    "Give a square matrix of 0, 1 and NaN; an edge list with two columns of nodes, and perhaps a third of 0, 1"
    " and NaN; or a NetworkX graph."
)


@dataclass(frozen=True, eq=False)
class Network:
    nodes: "pd.Index[Any]"
    signs: Signs  # nodes x nodes: LINK, NO_LINK or UNOBSERVED, as the diagonal is
    directed: bool

    @property
    def pairs(self) -> Bools:
        """A mask with each pair of distinct nodes once."""
        count = len(self.nodes)
        return ~np.eye(count, dtype=bool) if self.directed else ~np.tri(count, dtype=bool)


def read_network(source: Any, directed: bool | None) -> Network:
    """Check and encode a network. The source is never changed."""
    if all(hasattr(source, name) for name in ("nodes", "edges", "is_directed")):
        return _from_graph(source, directed)
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(source):
        return _from_sparse(source, directed)
    frame = _as_frame(source)
    if _is_edge_list(frame):
        return _from_edge_list(frame, directed)
    _check_square(frame.shape)
    frame = _aligned(frame)
    names = frame.index.tolist()
    signs = np.empty(frame.shape, np.int8)
    for place, (_, column) in enumerate(frame.items()):
        cells = column.to_numpy(copy=True)
        cells[place] = cells[place - 1]  # the diagonal may hold anything
        signs[:, place], wrong = _signs(cells)
        wrong[place] = False
        if wrong.any():
            row = int(wrong.argmax())
            raise _not_binary(names[row], names[place], cells[row])
    return _from_matrix(frame.index, signs, directed)


def _as_frame(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, str | os.PathLike):
        return _read_file(source)
    if isinstance(source, list | tuple):
        if len({len(row) if isinstance(row, list | tuple | np.ndarray) else 0 for row in source}) != 1:
            raise DataError(f"The network's rows are absent or differ in length. {_FORMS}")
        return pd.DataFrame(list(source))
    if isinstance(source, np.ndarray):
        if source.ndim != 2:
            raise DataError(f"The network has shape {source.shape}. {_FORMS}")
        return pd.DataFrame(source)
    try:
        return read_table(source)
    except TypeError:
        raise TypeError(f"A {type(source).__name__} is not a network. {_FORMS}") from None


def _read_file(path: "str | os.PathLike[str]") -> pd.DataFrame:
    """Edge lists often have no header, and their nodes' names must stay as written."""
    header: int | None = None
    try:
        frame, notes = read_noting(path, ReadOptions())
        names = {str(name) for name in frame.columns[:2]}
        if _is_edge_list(frame):
            recurs = names & set(frame.iloc[:, :2].astype(str).to_numpy().ravel())
            header = False if recurs or all(map(str.isdecimal, names)) else None
    except DataError as error:
        if "looks like data" not in str(error) and "More than one column" not in str(error):
            raise
        header = False
    if header is False:
        frame, notes = read_noting(path, ReadOptions(header_row=False))
    if _is_edge_list(frame):
        ends = list(frame.columns[:2])
        frame, notes = read_noting(path, ReadOptions(header_row=header, text=ends))
        written = frame[ends].astype(object)
        whole = written.stack().astype(str).str.fullmatch(r"0|-?[1-9]\d{0,17}").all()
        frame[ends] = written.astype(np.int64) if whole and written.notna().all(axis=None) else written
    elif header is False:
        frame.columns = pd.RangeIndex(frame.shape[1])
    warn_of([note for note in notes if "unnamed first column" not in note.text])
    return frame


def _is_edge_list(frame: pd.DataFrame) -> bool:
    """Two or three columns, unless they could only be a matrix."""
    if frame.shape[1] not in (2, 3):
        return False
    named = len(frame) == frame.shape[1] and not isinstance(frame.index, pd.RangeIndex)
    if named and set(map(str, frame.index)) == set(map(str, frame.columns)):
        return False
    return bool(frame.empty or _signs(frame.iloc[:, :2].to_numpy().ravel())[1].any())


def _check_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise DataError(f"The network is {' x '.join(map(str, shape))}, which is not square. {_FORMS}")
    _check_size(shape[0])


def _check_size(nodes: int) -> None:
    if nodes < 2:
        raise DataError(f"A network needs two nodes or more, but this has {nodes}. {_FORMS}")
    if nodes > MOST_NODES:
        raise DataError(
            f"The network has {nodes:,} nodes, and the model visits every pair. Fit a part with at most "
            f"{MOST_NODES:,}."
        )


def _aligned(frame: pd.DataFrame) -> pd.DataFrame:
    """With the columns in the rows' order, and the nodes' names in the index."""
    rows, columns = (pd.Index([str(name) for name in axis]) for axis in (frame.index, frame.columns))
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
    raise DataError(
        f"Node {rows.difference(columns)[0]!r} has a row but no column. Give both the same names."
    )


def _signs(values: NDArray[Any]) -> tuple[Signs, Bools]:
    """The values as signs, and which are not 0, 1 or missing."""
    missing = pd.isna(values)
    known = np.where(missing, 0, values) if values.dtype.kind in "biufO" else np.full(len(values), 2)
    signs = np.where(missing, UNOBSERVED, np.where(known == 1, LINK, NO_LINK)).astype(np.int8)
    return signs, (known != 0) & (known != 1)


def _not_binary(source: object, target: object, value: Any) -> DataError:
    value = value.item() if isinstance(value, np.generic) else value
    return DataError(
        f"The pair {source!r}, {target!r} has the value {value!r}, but links are binary: 1, 0, or NaN if "
        "unobserved. For weights, choose a threshold, as in `matrix > 0`, or leave out an edge list's third column."
    )


def _from_sparse(matrix: Any, directed: bool | None) -> Network:
    _check_square(matrix.shape)
    cells = matrix.tocoo(copy=True)
    cells.sum_duplicates()
    values, wrong = _signs(cells.data)
    if (wrong := wrong & (cells.row != cells.col)).any():
        at = wrong.argmax()
        raise _not_binary(int(cells.row[at]), int(cells.col[at]), cells.data[at])
    signs = np.full(matrix.shape, NO_LINK, np.int8)
    signs[cells.row, cells.col] = values
    return _from_matrix(pd.RangeIndex(len(signs)), signs, directed)


def _from_matrix(nodes: "pd.Index[Any]", signs: Signs, directed: bool | None) -> Network:
    np.fill_diagonal(signs, UNOBSERVED)
    one_way = signs * signs.T < 0
    directed = bool(one_way.any()) if directed is None else directed
    if not directed:
        if one_way.any():
            source, target = nodes[np.argwhere(one_way & (signs == LINK))[0]].tolist()
            raise DataError(
                f"The matrix links {source!r} to {target!r} but not back, so it is not undirected. Give "
                "directed=True, or make it symmetric, as in `np.maximum(matrix, matrix.T)`."
            )
        signs = np.ascontiguousarray(np.sign(signs + signs.T))
    return Network(nodes.to_flat_index().copy(), signs, directed)


def _from_graph(graph: Any, directed: bool | None) -> Network:
    """Edges' attributes, such as weights, are ignored."""
    nodes = pd.Index(list(graph.nodes), tupleize_cols=False)
    _check_size(len(nodes))
    places = {node: place for place, node in enumerate(graph.nodes)}
    signs = np.full((len(nodes), len(nodes)), NO_LINK, np.int8)
    directed = bool(graph.is_directed()) if directed is None else directed
    both_ways = not (directed and graph.is_directed())
    for source, target, *_ in graph.edges:
        signs[places[source], places[target]] = LINK
        if both_ways:
            signs[places[target], places[source]] = LINK
    return _from_matrix(nodes, signs, directed)


def _from_edge_list(frame: pd.DataFrame, directed: bool | None) -> Network:
    """Pairs that are not listed have no link. A node paired with itself is only named."""
    ends = frame.iloc[:, :2].astype(object).to_numpy()
    if (blank := pd.isna(ends).any(axis=1)).any():
        raise DataError(
            f"Edge {frame.index.tolist()[blank.argmax()]!r} lacks a node. Name both ends, or drop it."
        )
    codes, names = pd.factorize(ends.ravel())
    nodes = pd.Index(list(names), tupleize_cols=False)
    _check_size(len(nodes))
    if nodes.dtype.kind == "f" and (nodes % 1 == 0).all():  # an array with NaN in its third column
        nodes = nodes.astype(np.int64)
    if nodes.inferred_type in ("integer", "floating", "string"):
        order = nodes.argsort()
        nodes, codes = nodes[order], np.argsort(order)[codes]
    sources, targets = codes.reshape(-1, 2).T
    given = frame.iloc[:, 2].to_numpy() if frame.shape[1] == 3 else np.ones(len(frame))
    values, wrong = _signs(given)
    if wrong.any():
        source, target = ends[wrong.argmax()]
        raise _not_binary(source, target, given[wrong.argmax()])
    signs = np.full((len(nodes), len(nodes)), NO_LINK, np.int8)
    signs[sources, targets] = values
    if directed is None:
        _warn_if_directed(signs)
    if not directed:
        signs[targets, sources] = values
    if (clash := (signs[sources, targets] != values) & (sources != targets)).any():
        source, target = ends[clash.argmax()]
        remedy = "Keep one" if directed else "Keep one, or give directed=True"
        raise DataError(f"The pair {source!r}, {target!r} is listed with different values. {remedy}.")
    return _from_matrix(nodes, signs, bool(directed))


def _warn_if_directed(signs: Signs) -> None:
    links = signs == LINK
    np.fill_diagonal(links, False)
    if 0 < np.count_nonzero(links & links.T) < np.count_nonzero(links):
        warnings.warn(
            "The edge list has some links both ways and others one way, and was taken as undirected. Say which "
            "it is with LatentAttributes(directed=True) or directed=False.",
            DataWarning,
            stacklevel=6,
        )
