"""The latent attribute model bound to a network: what the chain driver runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from paintbox import priors
from paintbox.inference.chains import Chains
from paintbox.inference.sampler import Budget, Sampler
from paintbox.models.attributes.links import disputed_links, link_error, pair_probabilities
from paintbox.models.attributes.search import first_state
from paintbox.models.attributes.setting import Setting
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Floats
from paintbox.samplers.attributes.probabilities import groups_of
from paintbox.samplers.attributes.state import OFF, Problem, Schedule, State
from paintbox.samplers.attributes.sweep import sweep

_COUNTS = ("log_joint", "link_log_likelihood", "n_features", "n_subclusters")
_LINK_LIMIT = 0.1  # which adds a hundredth to the Brier score


@dataclass(frozen=True, eq=False)
class AttributeSampler(Setting, Sampler[State]):
    @property
    def items(self) -> "pd.Index[Any]":
        return self.network.nodes

    def parts(self) -> dict[str, Any]:
        return {"network": self.network}

    def partition(self, draw: State) -> FeaturePartition:
        return FeaturePartition(draw.labels.T, off=OFF)

    @property
    def trace_names(self) -> list[str]:
        return [*_COUNTS, *self._learned]

    @cached_property
    def _learned(self) -> dict[str, int]:
        """Each learned parameter's name, and its place among the link's, the buffet's and the law's."""
        parameters = {"bias": self.bias, "scale": self.scale}
        for name in ("mass", "concentration", "discount"):
            parameters[f"feature_{name}"] = getattr(self.buffet, name, 0.0)
        learned = {name: at for at, (name, p) in enumerate(parameters.items()) if isinstance(p, priors.Prior)}
        if self.law.shared:
            learned |= {
                f"subcluster_{name}": len(parameters) + at for name, at in self.law._learned().items()
            }
        return learned

    def compile(self) -> None:
        labels = np.zeros((1, 2), np.int16)
        fixed = np.zeros((3, 3))
        starts, partners = np.zeros((2, 1, 3), np.int64), np.zeros(0, np.uint32)
        problem = Problem(starts, partners, True, self.law._pack(2), fixed, fixed[:2])
        rng = np.random.default_rng(0)
        parameters = np.ascontiguousarray(self.law._draw_parameters(2, rng))
        state = State(labels, np.zeros(1), parameters, np.ones(3), np.ones(2))
        sweep(problem, state, Schedule(), rng)
        groups_of(labels, problem.tuning.bulk_cost)
        pair_probabilities(state, np.zeros(0, np.int64))

    def start(self, rng: np.random.Generator, budget: Budget) -> State:
        return first_state(self, rng, budget)

    def sweep(self, state: State, rng: np.random.Generator) -> tuple[State, list[float], State]:
        state, joint, likelihood = self.step(state, rng)
        shared = (state.labels != OFF).sum(axis=1) > 1
        parameters = np.concatenate([state.link, state.buffet, state.law_parameters[-1]])
        counts = shared.sum(), (state.labels.max(axis=1) + 1) @ shared
        return state, [joint, likelihood, *counts, *parameters[list(self._learned.values())]], state

    def structure_traces(self, chains: Chains[State]) -> dict[str, Floats]:
        return disputed_links(chains.kept, self.network)

    def finding_errors(self, chains: Chains[State]) -> list[tuple[str, float, float]]:
        """The features are no finding, since many sets of them explain the same links."""
        return [("link probabilities", link_error(chains.kept, self.network), _LINK_LIMIT)]
