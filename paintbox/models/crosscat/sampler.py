"""CrossCat bound to a table: what the chain driver runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.checks import check_array
from paintbox.core.packing import carried_hypers, first_hypers, first_latent
from paintbox.inference.chains import Chains
from paintbox.inference.sampler import Budget, Cost, Sampler
from paintbox.models.crosscat.findings import Findings
from paintbox.models.crosscat.monitor import structure_traces
from paintbox.models.crosscat.search import SETTLING_SWEEPS, first_state, settle_and_regroup
from paintbox.models.crosscat.setting import Setting
from paintbox.models.crosscat.state import Draw
from paintbox.models.crosscat.sweeping import default_schedule, sweep
from paintbox.models.crosscat.variational import ascent
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Floats
from paintbox.samplers.crosscat import sweep as kernel
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.likelihoods.layout import HYPERPARAMETERS, SOURCE, UNIT, UPPER, WIDTH
from paintbox.segments.links import Links
from paintbox.tables import EncodedTable

_LATENT_CELL = 50  # the work of redrawing one
_BOOKKEEPING = 30_000  # of a view; and twice that for the sweep and its draw


@dataclass(frozen=True, eq=False)
class CrossCatSampler(Setting, Sampler[Draw]):
    @cached_property
    def schedule(self) -> kernel.Schedule:
        return default_schedule(self.problem, not self.grouping.fixed)

    @property
    def items(self) -> "pd.Index[Any]":
        return self.table.frame.index

    def parts(self) -> dict[str, Any]:
        """The schedule of moves is left out: it is the running release's to choose."""
        return {"table": self.table, "grouping": self.grouping, "start": self.beginning}

    def partition(self, draw: Draw) -> FeaturePartition:
        return FeaturePartition(draw.labels[pd.unique(draw.views)].T)

    @property
    def trace_names(self) -> list[str]:
        return list(self._traced)

    @cached_property
    def _traced(self) -> dict[str, int]:
        """Each trace's name, and its column in the kernel's."""
        return {
            "log_joint": kernel.LOG_JOINT,
            "n_views": kernel.VIEWS,
            "n_clusters": kernel.CLUSTERS,
            "cluster_entropy": kernel.ENTROPY,
            **{f"row_{name}": kernel.ROW_LAW + i for name, i in self.row_law._learned().items()},
            **{f"column_{name}": kernel.COLUMN_LAW + i for name, i in self.column_law._learned().items()},
        }

    @cached_property
    def _log_constant(self) -> float:
        pairs = zip(self.table.primitives, self.table.primitive_sources, strict=True)
        return sum(primitive._log_constant(self.table.cells[source]) for primitive, source in pairs)

    def compile(self) -> None:
        views, labels = np.zeros(1, np.int64), np.zeros((1, 0), np.int32)
        hypers, latent = np.zeros((0, HYPERPARAMETERS)), np.zeros((0, 0), np.float32)
        nothing = self.blank(State(views, labels, np.zeros((1, 2)), np.zeros(2), hypers, latent))
        sweep(self.problem, nothing._replace(latent=latent), self.schedule, 0, np.random.default_rng(0))

    def start(self, rng: np.random.Generator, budget: Budget) -> State:
        if self.beginning == "variational":
            return ascent.first_state(self, rng, budget)
        return first_state(self, self.explore, self.cost, rng, budget)

    def explore(self, problem: Problem, state: State, rng: np.random.Generator, budget: Budget) -> State:
        """Improve a state for the first sample of rows, by any means."""
        return settle_and_regroup(self, problem, state, rng, budget)

    def adopt(self, problem: Problem, state: State, old: EncodedTable, rng: np.random.Generator) -> State:
        """A state with the views and clusters of one for `old`, whose rows are the problem's in other units."""
        hypers = carried_hypers(state.hypers, old, self.table, rng)
        hypers = np.vstack([hypers, first_hypers(self.primitives[len(hypers) :], rng)])
        state = state._replace(hypers=hypers, latent=first_latent(problem.data))
        # Hyperparameters catch up first, or the old clusters could dissolve.
        return sweep(problem, state, kernel.Schedule(latent=1.0, hypers=1.0), SETTLING_SWEEPS, rng)[0]

    def advance(
        self, state: State, sweeps: int, first_kept: int, stride: int, rng: np.random.Generator
    ) -> tuple[State, Floats, list[Draw]]:
        state, traces, kept = sweep(
            self.problem, state, self.schedule, sweeps, rng, first_kept=first_kept, stride=stride
        )
        self.row_law._check_reach(state.labels.shape[1], int(state.labels.max()) + 1)
        self.column_law._check_reach(len(self.table.columns), len(state.labels))
        traces[:, kernel.LOG_JOINT] += self._log_constant
        return state, traces[:, list(self._traced.values())], [self._draw(one) for one in kept]

    def _draw(self, kept: State) -> Draw:
        return Draw.of(kept, views=kept.views[self.grouping.units])

    def cost(self, state: State) -> Cost:
        views, rows = state.labels.shape
        layout = self.problem.data.layout
        clusters = (state.labels.max(axis=1) + 2.0)[state.views[layout[:, UNIT]]]  # for each primitive
        rates = self.schedule
        # Rows seated one by one, and then the passes over all cells and the work per cluster.
        seated = rates.collapsed_rows + rows * (2 * rates.view_jumps / views + 4 * rates.fresh_view_jumps)
        per_primitive = seated * (1.5 * clusters + 40) + 100 * rates.cluster_jumps * rows / clusters.clip(
            max=8
        )
        per_primitive += rows * (0.4 * clusters + 5 + 2 * views * rates.columns)
        per_primitive += clusters * (400 * rates.hypers + 80 * layout[:, WIDTH])
        per_primitive += _LATENT_CELL * rows * (layout[:, SOURCE] != layout[:, UPPER])
        per_row = np.sum(20 + 4 * state.labels.max(axis=1)) + 200 * rates.births
        sweep_cost = per_primitive.sum() + rows * per_row + _BOOKKEEPING * (2 + views)
        small_arrays = state.hypers.nbytes + 8 * len(self.table.columns) + 1_000
        return Cost(float(sweep_cost), views * rows + state.latent.nbytes + small_arrays)

    def check_extras(self, state: State, kept: Sequence[Draw]) -> None:
        """Check the parts of a saved chain in which CrossCat and the models built on it differ."""
        shape = sum(primitive.sources == 2 for primitive in self.primitives), len(self.table.frame)
        for latent in (state.latent, *(draw.latent for draw in kept)):
            check_array("latent values", latent, shape, np.float32)
        check_array("loadings", state.loadings, (0, 0), np.float64)
        check_array("factors' scales", state.scales, (0,), np.float64)

    def structure_traces(self, chains: Chains[Draw]) -> dict[str, Floats]:
        return structure_traces(chains.kept, self.table.columns, self.table.frame.index)

    def finding_errors(self, chains: Chains[Draw]) -> Iterator[tuple[str, float, float]]:
        return self.findings(chains).errors()

    def findings(self, chains: Chains[Draw]) -> Findings:
        return Findings.of(self.table, chains, self.links)

    @property
    def links(self) -> Links | None:
        """What the user knows about which rows go together."""
        return None
