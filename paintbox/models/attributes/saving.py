"""What a file holds of a network's fit, and the checks that it must pass: kernels do not check indices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.checks import check_law, check_numbers, check_parameters, check_types
from paintbox.inference.run import Chain
from paintbox.models.attributes.sampler import AttributeSampler
from paintbox.samplers.attributes.state import LARGEST_BIAS, LARGEST_SCALE, OFF, State
from paintbox.storage.archive import require
from paintbox.storage.registry import register
from paintbox.tables.networks import Network

register(State, tag="attributes.state")
register(Network, tag="network")


def check(sampler: AttributeSampler, chains: Sequence[Chain[Any]]) -> None:
    _check_network(sampler.network)
    check_types(chains, State, State, "LatentAttributes")
    states = [state for chain in chains for state in (chain.state, *chain.kept)]
    for state in states:
        _check_state(state, sampler)
    link = np.array([state.link for state in states])
    require((np.abs(link) <= (LARGEST_BIAS, LARGEST_SCALE)).all(), "its bias or scale is out of range")
    check_parameters("its bias or scale", (sampler.bias, sampler.scale), link)
    check_law(sampler.law, np.concatenate([state.law_parameters for state in states]))
    if buffet := sampler.buffet:
        values = np.array([state.buffet for state in states])
        check_parameters("a buffet's parameter", (buffet.mass, buffet.concentration, buffet.discount), values)


def _check_network(network: Network) -> None:
    require(isinstance(network, Network) and isinstance(network.nodes, pd.Index), "it has no network")
    signs, nodes = network.signs, len(network.nodes)
    require(nodes > 1 and signs.shape == (nodes, nodes), "its links do not match its nodes")
    require(signs.dtype == np.int8 and signs.min() >= -1 and signs.max() <= 1, "its links are not binary")
    require(not signs.diagonal().any(), "it has self-links")
    require(network.directed or (signs == signs.T).all(), "its undirected links are not symmetric")


def _check_state(state: State, sampler: AttributeSampler) -> None:
    labels, nodes = state.labels, len(sampler.network.nodes)
    require(labels.dtype == np.int16 and labels.shape[1:] == (nodes,), "its labels do not match its nodes")
    ordered = np.sort(labels, axis=1).astype(np.int64)
    blocks = ordered[:, -1] + 1
    gapless = (np.diff(ordered, prepend=OFF) <= 1).all() and (ordered >= OFF).all() and (blocks > 0).all()
    require(gapless, "its subclusters are misnumbered")
    if sampler.buffet is None:
        require(len(labels) == 1 and labels.min() == 0, "its one feature is not always on")
    shapes: list[tuple[int, ...]] = [(int(blocks @ blocks),), (len(labels) + 1, 2), (3,), (2,)]
    for part, shape in zip(state[1:], shapes, strict=True):
        check_numbers("subclusters' weights or parameters", part, shape)
