"""A network with its priors, and one sweep on it: what the sampler and its search work on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paintbox import priors
from paintbox.inference.sampler import Cost
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.samplers.attributes.state import OFF, Problem, Schedule, State
from paintbox.samplers.attributes.sweep import sweep
from paintbox.tables.networks import Network

_SPLIT_VISITS, _FEWEST_SPLITS, _MOST_SPLITS = 320, 2, 10


@dataclass(frozen=True, eq=False)
class Setting:
    network: Network
    buffet: IndianBuffet | None  # None for one always-on feature
    law: GibbsLaw
    bias: priors.Parameter
    scale: priors.Parameter

    @cached_property
    def problem(self) -> Problem:
        signs = self.network.signs
        return Problem(
            np.ascontiguousarray([signs, signs.T] if self.network.directed else [signs]),
            self.buffet is None,
            self.law._pack(len(signs)),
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

    def cost(self, state: State) -> Cost:
        sides, nodes, _ = self.problem.signs.shape
        members, blocks = (state.labels != OFF).sum(axis=1), state.labels.max(axis=1) + 1.0
        moves = nodes * (members * (3 + 0.6 * blocks) + 100 + 50 * blocks + blocks**2).sum()
        pairs = 6.0 * (nodes**2 + members @ members) + 200 * blocks @ blocks
        pairs += 12.0 * nodes**2  # the stretch
        pairs += self.schedule.splits * (5_000 + 12.0 * members.max(initial=0) ** 2)
        return Cost(float(sides * (moves + pairs)) + 100_000, sum(part.nbytes for part in state) + 1_000)
