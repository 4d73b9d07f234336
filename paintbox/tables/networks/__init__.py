"""Whatever the user gives as a network: a square matrix, an edge list or a graph."""

import os
import sys
from collections.abc import Iterator
from collections.abc import Set as AbstractSet
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError
from paintbox.tables.networks.edges import from_edge_list, from_graph, is_edge_list
from paintbox.tables.networks.files import read_network_file
from paintbox.tables.networks.matrices import from_dense, from_sparse
from paintbox.tables.networks.network import FORMS, Network
from paintbox.tables.reading import read_table
from paintbox.tables.sources import loaded

__all__ = ["Network", "read_network", "read_network_file"]


def read_network(source: Any, directed: bool | None) -> Network:
    """Check and encode a network. The source is never changed."""
    source = loaded(source)
    if all(hasattr(source, name) for name in ("nodes", "edges", "is_directed")):
        return from_graph(source, directed)
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(source):
        return from_sparse(source, directed)
    frame = _as_frame(source)
    return from_edge_list(frame, directed) if is_edge_list(frame) else from_dense(frame, directed)


def _as_frame(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, str | os.PathLike):
        return read_network_file(source)
    if type(source).__name__.endswith("MultiEdgeView"):  # whose third part is a key, and no value
        source = [edge[:2] for edge in source]
    if isinstance(source, AbstractSet | Iterator) or type(source).__module__.startswith(
        "networkx"
    ):  # such as G.edges
        source = [
            tuple(part for part in edge if not isinstance(part, dict)) if isinstance(edge, tuple) else edge
            for edge in source
        ]
    if isinstance(source, list | tuple):
        if len({len(row) if isinstance(row, list | tuple | np.ndarray) else 0 for row in source}) != 1:
            raise DataError(f"The network's rows are absent or differ in length. {FORMS}")
        return pd.DataFrame(list(source))
    if isinstance(source, np.ndarray):
        if source.ndim != 2:
            raise DataError(f"The network has shape {source.shape}. {FORMS}")
        return pd.DataFrame(source)
    try:
        return read_table(source)
    except TypeError:
        raise TypeError(f"A {type(source).__name__} is not a network. {FORMS}") from None
