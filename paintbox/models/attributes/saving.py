"""What a file holds of a network and its states, and the checks that keep a damaged one from the kernels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.checks import check_numbers
from paintbox.samplers.attributes.state import OFF, State
from paintbox.storage.archive import require
from paintbox.storage.registry import register
from paintbox.tables.networks.network import MOST_NODES, Network, Signs, among, from_signs


@dataclass(frozen=True, eq=False)
class _DenseNetwork:
    """A network as older files hold it."""

    nodes: "pd.Index[Any]"
    signs: Signs
    directed: bool


register(State, tag="attributes.state")
register(Network, tag="network.sparse")
register(_DenseNetwork, tag="network")


def saved_network(network: Network | _DenseNetwork) -> Network:
    require(
        isinstance(network, Network | _DenseNetwork) and isinstance(network.nodes, pd.Index),
        "it has no network",
    )
    nodes = len(network.nodes)
    require(1 < nodes <= MOST_NODES, "its nodes are too few or too many")
    if isinstance(network, _DenseNetwork):
        signs = network.signs
        require(signs.shape == (nodes, nodes), "its links do not match its nodes")
        require(signs.dtype == np.int8 and signs.min() >= -1 and signs.max() <= 1, "its links are not binary")
        require(not signs.diagonal().any(), "it has self-links")
        require(network.directed or (signs == signs.T).all(), "its undirected links are not symmetric")
        return from_signs(network.nodes, signs, network.directed)
    for pairs in (network.links, network.unobserved):
        require(pairs.dtype == np.int64 and pairs.ndim == 1, "its links are not lists of pairs")
        require(((pairs >= 0) & (pairs < nodes**2)).all(), "its links do not match its nodes")
        sources, targets = network.ends(pairs)
        require((sources != targets).all(), "it has self-links")
        require(
            (np.diff(pairs) > 0).all() and (network.directed or (sources < targets).all()),
            "its links are out of order",
        )
    require(not among(network.links, network.unobserved).any(), "some of its links are unobserved")
    return network


def check_state(state: State, nodes: int, *, always_on: bool) -> None:
    labels = state.labels
    require(labels.dtype == np.int16 and labels.shape[1:] == (nodes,), "its labels do not match its nodes")
    ordered = np.sort(labels, axis=1).astype(np.int64)
    blocks = ordered[:, -1] + 1
    gapless = (np.diff(ordered, prepend=OFF) <= 1).all() and (ordered >= OFF).all() and (blocks > 0).all()
    require(gapless, "its subclusters are misnumbered")
    if always_on:
        require(len(labels) == 1 and labels.min() == 0, "its one feature is not always on")
    shapes: list[tuple[int, ...]] = [(int(blocks @ blocks),), (len(labels) + 1, 2), (3,), (2,)]
    for part, shape in zip(state[1:], shapes, strict=True):
        check_numbers("subclusters' weights or parameters", part, shape)
