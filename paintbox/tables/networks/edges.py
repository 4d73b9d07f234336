"""A network given by its links: an edge list or a graph."""

from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError, DataWarning, warn
from paintbox.samplers.arrays import Ints
from paintbox.tables.files.cells import find_twins
from paintbox.tables.networks.network import (
    LINK,
    Network,
    among,
    check_nodes,
    distinct,
    from_cells,
    not_binary,
    reverse,
    to_signs,
)


def is_edge_list(frame: pd.DataFrame) -> bool:
    """Two or three columns, unless they could only be a matrix."""
    if frame.shape[1] not in (2, 3):
        return False
    named = len(frame) == frame.shape[1] and not isinstance(frame.index, pd.RangeIndex)
    if named and set(map(str, frame.index)) == set(map(str, frame.columns)):
        return False
    return bool(frame.empty or to_signs(frame.iloc[:, :2].to_numpy().ravel())[1].any())


def from_graph(graph: Any, directed: bool | None) -> Network:
    """Edges' attributes, such as weights, are ignored."""
    nodes = pd.Index(list(graph.nodes), tupleize_cols=False)
    check_nodes(len(nodes))
    places = {node: place for place, node in enumerate(graph.nodes)}
    ends = np.array(
        [(places[source], places[target]) for source, target, *_ in graph.edges], np.int64
    ).reshape(-1, 2)
    directed = bool(graph.is_directed()) if directed is None else directed
    if not (directed and graph.is_directed()):
        ends = np.concatenate([ends, ends[:, ::-1]])
    return from_cells(nodes, ends[:, 0], ends[:, 1], np.full(len(ends), LINK, np.int8), directed)


def from_edge_list(frame: pd.DataFrame, directed: bool | None) -> Network:
    """Pairs that are not listed have no link. A node paired with itself is only named."""
    ends = frame.iloc[:, :2].astype(object).to_numpy()
    if (blank := pd.isna(ends).any(axis=1)).any():
        edge = int(blank.argmax())
        raise DataError(
            f"Edge {frame.index.tolist()[edge]!r} lacks a node: it has {ends[edge].tolist()}. Name both ends in "
            "the first two columns, or drop it."
        )
    codes, names = pd.factorize(ends.ravel())
    nodes = pd.Index(list(names), tupleize_cols=False)
    check_nodes(len(nodes))
    if nodes.dtype.kind == "f" and (nodes % 1 == 0).all():  # an array with NaN in its third column
        nodes = nodes.astype(np.int64)
    if nodes.inferred_type in ("integer", "floating", "string"):
        order = nodes.argsort()
        nodes, codes = nodes[order], np.argsort(order)[codes]
    if twins := find_twins(name for name in nodes if isinstance(name, str)) or _in_two_types(nodes):
        message = f"{twins[0]!r} and {twins[1]!r} are spelt almost alike, and were kept as two nodes."
        warn(message, DataWarning)
    sources, targets = codes.reshape(-1, 2).T
    given = frame.iloc[:, 2].to_numpy() if frame.shape[1] == 3 else np.ones(len(frame))
    values, wrong = to_signs(given)
    if wrong.any():
        source, target = ends[wrong.argmax()]
        raise not_binary(source, target, given[wrong.argmax()])
    pairs = sources.astype(np.int64) * len(nodes) + targets
    if directed is None:
        _warn_if_directed(distinct(pairs[(values == LINK) & (sources != targets)]), len(nodes))
    if not directed:
        pairs = np.minimum(pairs, reverse(pairs, len(nodes)))
    _, first, same = np.unique(pairs, return_index=True, return_inverse=True)
    if (clash := (values[first][same] != values) & (sources != targets)).any():
        source, target = ends[clash.argmax()]
        remedy = "Keep one" if directed else "Keep one, or give directed=True"
        raise DataError(f"The pair {source!r}, {target!r} is listed with different values. {remedy}.")
    if not directed:
        sources, targets, values = (
            np.append(sources, targets),
            np.append(targets, sources),
            np.tile(values, 2),
        )
    return from_cells(nodes, sources, targets, values, bool(directed))


def _in_two_types(nodes: "pd.Index[Any]") -> tuple[Any, str] | None:
    texts = {name for name in nodes if isinstance(name, str)}
    return next(((name, str(name)) for name in nodes if name not in texts and str(name) in texts), None)


def _warn_if_directed(links: Ints, nodes: int) -> None:
    if 0 < np.count_nonzero(among(reverse(links, nodes), links)) < len(links):
        warn(
            "The edge list has some links both ways and others one way, and was taken as undirected. Say which "
            "it is with LatentAttributes(directed=True) or directed=False.",
            DataWarning,
        )
