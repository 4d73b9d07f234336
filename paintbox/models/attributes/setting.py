"""A network with its priors, and one sweep on it: what the sampler and its search work on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from paintbox import priors
from paintbox.inference.sampler import Cost
from paintbox.models.attributes.work import nanoseconds
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.samplers.arrays import Ints
from paintbox.samplers.attributes.state import Nodes, Problem, Schedule, State
from paintbox.samplers.attributes.sweep import sweep
from paintbox.tables.networks.network import Network, reverse

_SPLIT_VISITS, _FEWEST_SPLITS, _MOST_SPLITS = 320, 2, 10
_FULL_SIZE = 3_000  # the nodes and links that are worth a whole default run
_LEAST_EFFORT = 0.05


@dataclass(frozen=True, eq=False)
class Setting:
    network: Network
    buffet: IndianBuffet | None  # None for one always-on feature
    law: GibbsLaw
    bias: priors.Parameter
    scale: priors.Parameter

    @cached_property
    def problem(self) -> Problem:
        return Problem(
            *_partners(self.network),
            self.buffet is None,
            self.law._pack(len(self.network.nodes)),
            np.zeros((3, 3)) if self.buffet is None else self.buffet._pack(),
            np.array([priors.pack(self.bias), priors.pack(self.scale)], dtype=float),
        )

    @cached_property
    def schedule(self) -> Schedule:
        """Beside the nodes' moves, splits are cheap only on a small network with several features."""
        splits = 0 if self.buffet is None else _SPLIT_VISITS // len(self.network.nodes)
        return Schedule(splits=min(max(splits, _FEWEST_SPLITS), _MOST_SPLITS))

    def step(
        self, state: State, rng: np.random.Generator, schedule: Schedule | None = None
    ) -> tuple[State, float, float]:
        """One sweep: the new state, its log joint and its log likelihood."""
        state = State(*state[:3], state.buffet.copy(), state.link.copy())
        labels, weights, parameters, likelihood, prior = sweep(
            self.problem, state, schedule or self.schedule, rng
        )
        return State(labels, weights, parameters, state.buffet, state.link), likelihood + prior, likelihood

    @cached_property
    def neighbours(self) -> Any:
        """A sparse matrix with 1 for a link either way."""
        links = self.network.matrix(self.network.links)
        return links.maximum(links.T)

    def cost(self, state: State) -> Cost:
        """A small network is worth less work: its links' probabilities settle long before its features mix."""
        size = len(self.network.nodes) + len(self.network.links)
        return Cost(
            nanoseconds(state, self.network, self.neighbours, self.schedule),
            sum(part.nbytes for part in state) + 1_000,
            min(max(size / _FULL_SIZE, _LEAST_EFFORT), 1.0),
        )


def _partners(network: Network) -> tuple[Ints, Nodes]:
    """Each node's links and unobserved pairs, as `Problem` lists them."""
    nodes, starts, partners = len(network.nodes), list[Ints](), list[Nodes]()
    for pairs in (network.links, network.unobserved):
        back = reverse(pairs, nodes)
        for side in [pairs, np.sort(back)] if network.directed else [np.sort(np.append(pairs, back))]:
            starts.append(np.searchsorted(side, nodes * np.arange(nodes + 1)) + sum(map(len, partners)))
            partners.append((side % nodes).astype(np.uint32))
    return np.reshape(starts, (2, -1, nodes + 1)), np.concatenate(partners)
