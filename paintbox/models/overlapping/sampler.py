"""Overlapping views bound to a table: what the chain driver runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from paintbox.inference.chains import Chains
from paintbox.inference.sampler import Budget, Sampler
from paintbox.models.crosscat.grouping import resolve_grouping
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.overlapping import search
from paintbox.models.overlapping.chain import Chain
from paintbox.models.overlapping.encoding import unseen_shares
from paintbox.models.overlapping.estimate import structure_traces
from paintbox.models.overlapping.setting import Setting
from paintbox.models.overlapping.state import State
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.partitions.laws.pitman_yor import DirichletProcess
from paintbox.samplers.arrays import Floats
from paintbox.samplers.maths import LOG_2PI
from paintbox.samplers.overlapping.state import LEVELS


@dataclass(frozen=True, eq=False)
class OverlappingSampler(Setting, Sampler[State]):
    @cached_property
    def disjoint(self) -> CrossCatSampler:
        """CrossCat on the same table, with which the search begins."""
        grouping = resolve_grouping(list(self.table.columns), self.table.set_aside, None, (), ())
        return CrossCatSampler(self.table, self.row_law, DirichletProcess(), grouping, "search")

    @property
    def items(self) -> "pd.Index[Any]":
        return self.table.frame.index

    def parts(self) -> dict[str, Any]:
        return {"table": self.table}

    def partition(self, draw: State) -> FeaturePartition:
        return FeaturePartition(draw.labels[1:].T)

    @property
    def trace_names(self) -> list[str]:
        learned = [f"column_{name}" for name in self.buffet._learned()]
        return ["log_joint", "n_views", "n_clusters", "n_memberships", *learned]

    @cached_property
    def _log_constant(self) -> float:
        each = np.where(
            self.problem.layout[:, LEVELS] == 0, -LOG_2PI / 2, np.log1p(-unseen_shares(self.table))
        )
        return float(each @ (~np.isnan(self.table.cells)).sum(axis=1))

    def compile(self) -> None:
        self.disjoint.compile()
        rng = np.random.default_rng(0)
        members = np.arange(len(self.table.columns))[None] == 0
        chain = Chain(
            self, search.state_for(self, members, np.zeros((1, len(self.table.frame)), int), rng), rng
        )
        chain.seat_rows()
        chain.newborn(0)
        chain.sweep()

    def start(self, rng: np.random.Generator, budget: Budget) -> State:
        return search.first_state(self, self.disjoint, rng, budget)

    def advance(
        self, state: State, sweeps: int, first_kept: int, stride: int, rng: np.random.Generator
    ) -> tuple[State, Floats, list[State]]:
        chain, learned = Chain(self, state, rng), list(self.buffet._learned().values())
        traces, kept = np.empty((sweeps, len(self.trace_names))), []
        for number in range(sweeps):
            height = sum(chain.sweep()) + self._log_constant
            clusters, holders = chain.views.clusters[1:], chain.holders[1:]
            traces[number] = height, len(clusters), clusters.sum(), holders.sum(), *chain.buffet[learned]
            if number >= first_kept and (number - first_kept) % stride == 0:
                kept.append(chain.state())
        self.row_law._check_reach(len(self.table.frame), int(chain.views.clusters.max()))
        return chain.state(), traces, kept

    def structure_traces(self, chains: Chains[State]) -> dict[str, Floats]:
        return structure_traces(chains.kept)
