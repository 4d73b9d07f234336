"""A network as lists of pairs, and the checks that all its forms share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paintbox.errors import DataError
from paintbox.samplers.arrays import Bools, Ints

Signs = NDArray[np.int8]

LINK, UNOBSERVED, NO_LINK = 1, 0, -1
MOST_NODES = 20_000
FORMS = (
    "Give a square matrix of 0, 1 and NaN; an edge list with two columns of nodes, and perhaps a third of 0, 1"
    " and NaN; or a NetworkX graph."
)


@dataclass(frozen=True, eq=False)
class Network:
    """Pairs are listed as `source * nodes + target`, in order; undirected ones once, from the earlier node.

    Any pair of distinct nodes that is in neither list has no link.
    """

    nodes: "pd.Index[Any]"
    links: Ints
    unobserved: Ints
    directed: bool

    @property
    def pair_count(self) -> int:
        return len(self.nodes) * (len(self.nodes) - 1) // (1 if self.directed else 2)

    def ends(self, pairs: Ints) -> tuple[Ints, Ints]:
        """The sources and the targets."""
        return pairs // len(self.nodes), pairs % len(self.nodes)

    def matrix(self, pairs: Ints) -> Any:
        """A sparse matrix with 1 for each of these pairs, which is symmetric if they are undirected."""
        from scipy import sparse

        matrix = sparse.csr_array((np.ones(len(pairs), np.float32), self.ends(pairs)), (len(self.nodes),) * 2)
        return matrix if self.directed else matrix + matrix.T

    def signs(self) -> Signs:
        """Nodes x nodes: LINK, NO_LINK or UNOBSERVED, as the diagonal is."""
        signs = np.full((len(self.nodes),) * 2, NO_LINK, np.int8)
        for sign, pairs in ((LINK, self.links), (UNOBSERVED, self.unobserved)):
            sources, targets = self.ends(pairs)
            signs[sources, targets] = sign
            if not self.directed:
                signs[targets, sources] = sign
        np.fill_diagonal(signs, UNOBSERVED)
        return signs


def from_signs(nodes: "pd.Index[Any]", signs: Signs, directed: bool | None) -> Network:
    sources, targets = np.nonzero(signs != NO_LINK)
    return from_cells(nodes, sources, targets, signs[sources, targets], directed)


def from_cells(
    nodes: "pd.Index[Any]", sources: Ints, targets: Ints, signs: Signs, directed: bool | None
) -> Network:
    """From some cells of the matrix, which may be repeated. The others have no link."""
    count, cells = len(nodes), sources.astype(np.int64) * len(nodes) + targets
    links, unobserved = (
        distinct(cells[(signs == sign) & (sources != targets)]) for sign in (LINK, UNOBSERVED)
    )
    back = reverse(links, count)
    one_way = ~(among(back, links) | among(back, unobserved))
    directed = bool(one_way.any()) if directed is None else directed
    if not directed:
        if one_way.any():
            source, target = nodes[list(divmod(links[one_way.argmax()], count))].tolist()
            raise DataError(
                f"The matrix links {source!r} to {target!r} but not back, so it is not undirected. Give "
                "directed=True, or make it symmetric, as in `np.maximum(matrix, matrix.T)`."
            )
        links, back = distinct(np.minimum(links, back)), reverse(unobserved, count)
        unobserved = unobserved[(unobserved < back) & among(back, unobserved)]
    return Network(nodes.to_flat_index().copy(), links, unobserved, directed)


def reverse(pairs: Ints, nodes: int) -> Ints:
    return pairs % nodes * nodes + pairs // nodes


def distinct(pairs: Ints) -> Ints:
    """In order, and much sooner than by `np.unique`."""
    pairs = np.sort(pairs)
    return pairs[np.diff(pairs, prepend=-1) > 0]


def among(pairs: Ints, listed: Ints) -> Bools:
    """Whether each pair is in a list that is in order."""
    return np.asarray(np.append(listed, -1)[np.searchsorted(listed, pairs)] == pairs)


def check_nodes(nodes: int) -> None:
    if nodes < 2:
        raise DataError(f"A network needs two nodes or more, but this has {nodes}. {FORMS}")
    if nodes > MOST_NODES:
        raise DataError(
            f"The network has {nodes:,} nodes, and a fit gives every pair a probability. Fit a part with at most "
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
