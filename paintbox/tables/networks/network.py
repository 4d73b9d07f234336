"""A network as kernels take it, and the checks that all its forms share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paintbox.errors import DataError
from paintbox.samplers.arrays import Bools
from paintbox.samplers.attributes.state import LINK, NO_LINK, UNOBSERVED, Signs

MOST_NODES = 20_000
FORMS = (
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


def from_signs(nodes: "pd.Index[Any]", signs: Signs, directed: bool | None) -> Network:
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


def check_nodes(nodes: int) -> None:
    if nodes < 2:
        raise DataError(f"A network needs two nodes or more, but this has {nodes}. {FORMS}")
    if nodes > MOST_NODES:
        raise DataError(
            f"The network has {nodes:,} nodes, and the model visits every pair. Fit a part with at most "
            f"{MOST_NODES:,}."
        )


def to_signs(values: NDArray[Any]) -> tuple[Signs, Bools]:
    """The values as signs, and which are not 0, 1 or missing."""
    missing = pd.isna(values)
    known = np.where(missing, 0, values) if values.dtype.kind in "biufO" else np.full(len(values), 2)
    signs = np.where(missing, UNOBSERVED, np.where(known == 1, LINK, NO_LINK)).astype(np.int8)
    return signs, (known != 0) & (known != 1)


def not_binary(source: object, target: object, value: Any) -> DataError:
    value = value.item() if isinstance(value, np.generic) else value
    return DataError(
        f"The pair {source!r}, {target!r} has the value {value!r}, but links are binary: 1, 0, or NaN if "
        "unobserved. For weights, choose a threshold, as in `matrix > 0`, or leave out an edge list's third column."
    )
