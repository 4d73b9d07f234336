"""The feature model bound to a table: what the chain driver runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from paintbox import priors
from paintbox.core.packing import moderate_draw
from paintbox.inference.chains import Chains
from paintbox.inference.sampler import Budget, Cost, Sampler
from paintbox.models.features import estimate
from paintbox.models.features.search import improve
from paintbox.models.features.state import Draw, State
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Bools, Floats
from paintbox.samplers.features import sweep as kernel
from paintbox.tables import EncodedTable

PARAMETERS = ("noise", "weight_scale", "mass", "concentration", "discount")
_FIRST_VALUES = (0.7, 1.0, 1.0, 1.0, 0.1)  # where their priors allow them


@dataclass(frozen=True, eq=False)
class FeatureSampler(Sampler[Draw]):
    table: EncodedTable
    parameters: tuple[priors.Parameter, ...]  # in the order of PARAMETERS
    beginning: str

    @cached_property
    def cells(self) -> Floats:
        """(rows, columns), NaN where missing."""
        return np.ascontiguousarray(self.table.cells.T, dtype=np.float64)

    @cached_property
    def missing(self) -> Bools:
        return np.asarray(np.isnan(self.cells))

    @cached_property
    def _priors(self) -> Floats:
        return np.array([priors.pack(parameter) for parameter in self.parameters], dtype=float)

    @cached_property
    def _learned(self) -> list[int]:
        return [which for which, value in enumerate(self.parameters) if isinstance(value, priors.Prior)]

    @property
    def items(self) -> "pd.Index[Any]":
        return self.table.frame.index

    def parts(self) -> dict[str, Any]:
        return {"table": self.table, "start": self.beginning}

    def partition(self, draw: Draw) -> FeaturePartition:
        return FeaturePartition(draw.held[1:].T.astype(np.int64), off=0)

    @property
    def trace_names(self) -> list[str]:
        return ["log_joint", "n_features", *(PARAMETERS[which] for which in self._learned)]

    def compile(self) -> None:
        rng = np.random.default_rng(0)
        self.move(self._featureless(rng), rng, 0)

    def start(self, rng: np.random.Generator, budget: Budget) -> State:
        state = self._featureless(rng)
        if self.beginning != "search":
            return state
        return improve(state, self.cells, self.move, self.cost, rng, budget)

    def _featureless(self, rng: np.random.Generator) -> State:
        rows, columns = self.cells.shape
        parameters = [
            first
            if isinstance(value, priors.Prior) and value.support[0] < first < value.support[1]
            else moderate_draw(value, rng)
            for value, first in zip(self.parameters, _FIRST_VALUES, strict=True)
        ]
        imputed = rng.standard_normal(np.count_nonzero(self.missing))
        return State(np.ones((1, rows), dtype=bool), imputed, np.ones(columns), np.array(parameters))

    def move(
        self, state: State, rng: np.random.Generator, moves: int = kernel.EVERY_MOVE
    ) -> tuple[State, Draw, float]:
        """The next state, its draw, and its log joint."""
        values, variances, parameters = self.cells.copy(), state.variances.copy(), state.parameters.copy()
        values[self.missing] = state.imputed
        held, weights, size, log_joint = kernel.sweep(
            self.cells, self._priors, state.held.copy(), values, variances, parameters, moves, rng
        )
        draw = Draw(held[:size].copy(), weights[:size].copy(), variances)
        return State(draw.held, values[self.missing], variances, parameters), draw, log_joint

    def sweep(self, state: State, rng: np.random.Generator) -> tuple[State, list[float], Draw]:
        state, draw, log_joint = self.move(state, rng)
        return state, [log_joint, len(state.held) - 1, *state.parameters[self._learned]], draw

    def cost(self, state: State) -> Cost:
        (rows, columns), size = self.cells.shape, len(state.held)
        by_row = rows * (size * (4 * columns + 3 * size + 120) + 10 * columns + 500)
        by_feature = (min(2 * size, 24) + 20) * (size * size * (columns + size) / 4 + 15 * columns)
        return Cost(by_row + by_feature + 40_000.0, size * (rows + 8.0 * columns) + 8 * columns + 500)

    def structure_traces(self, chains: Chains[Draw]) -> dict[str, Floats]:
        return estimate.structure_traces(chains)
