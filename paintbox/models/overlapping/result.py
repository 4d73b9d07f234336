"""A fitted model of overlapping views."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from paintbox.inference.arviz import Group, kept_numbers, untied
from paintbox.models.crosscat import export
from paintbox.models.crosscat.layout import Summary
from paintbox.models.crosscat.wording import counted
from paintbox.models.draws import FeatureDraws
from paintbox.models.overlapping.encoding import PresenceEncoding
from paintbox.models.overlapping.estimate import PointEstimate, point_estimate
from paintbox.models.overlapping.experts import draw_cells
from paintbox.models.overlapping.predictive import Mixture
from paintbox.models.overlapping.questions import PredictiveQuestions
from paintbox.models.overlapping.sampler import OverlappingSampler
from paintbox.models.overlapping.state import State
from paintbox.models.overlapping.summary import summarise
from paintbox.models.result import Fit
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Floats
from paintbox.samplers.overlapping.state import LEVELS

if TYPE_CHECKING:
    from paintbox.inference.run import Run
    from paintbox.models.overlapping.model import OverlappingViews


class OverlappingViewsFit(PredictiveQuestions, Fit[State]):
    """A table's overlapping views, their clusters, and the posterior behind them. Made by `paintbox.fit`.

    The views are those of a central draw, matched to the other draws' by their columns. A view is reported if
    it has several clusters, and some column is in it in half the draws. See `OverlappingViews` for an example.
    """

    def __init__(self, model: "OverlappingViews", sampler: OverlappingSampler, run: "Run[State]") -> None:
        super().__init__(model, sampler, run)
        self._model: OverlappingViews = model
        self._table, self._problem = sampler.table, sampler.problem

    def __repr__(self) -> str:
        if self._run.draws == 0:
            return "<OverlappingViewsFit: saved during warm-up. See .resume()>"
        held = self._estimate.memberships >= 0.5
        return (
            f"<OverlappingViewsFit: {len(self._table.frame):,} rows x {counted(len(held), 'column')};"
            f" {counted(held.shape[1], 'view')}, {counted(int((held.sum(axis=1) > 1).sum()), 'shared column')};"
            f" {'' if self._diagnostics.converged else 'not '}converged. See .summary()>"
        )

    @property
    def model(self) -> "OverlappingViews":
        """The model that was fitted."""
        return self._model

    @property
    def table(self) -> pd.DataFrame:
        """The table that was fitted, as it was read, with the columns that were set aside."""
        return self._table.frame.copy()

    @property
    def memberships(self) -> pd.DataFrame:
        """The posterior probability that each column is in each view: columns x views, the widest view first."""
        return self._by_view(self._estimate.memberships, self._table.columns)

    @property
    def clusters(self) -> pd.DataFrame:
        """The cluster of each row in each view, numbered from 0 by decreasing size: the table's rows x views."""
        return self._by_view(self._estimate.clusters, self._table.frame.index)

    @property
    def draws(self) -> FeatureDraws[State]:
        """The draws themselves: `.feature_partitions()`, with a feature per view, and the scalar `.traces`."""
        return FeatureDraws(self._chains, self._table.frame.index, _partition)

    @property
    def types(self) -> "pd.Series[str]":
        """How each column is modelled: the name of its family, or "presence"."""
        names = [
            "presence" if isinstance(e, PresenceEncoding) else e.family.name for e in self._table.encodings
        ]
        return pd.Series(names, self._table.columns.copy(), name="type")

    @property
    def set_aside(self) -> dict[Hashable, str]:
        """The columns that were not modelled, each with the reason."""
        return dict(self._table.set_aside)

    def feature_partition(self) -> FeaturePartition:
        """The point estimate `clusters` as a value that a `FactorialPaintbox` can score: a feature per view."""
        return FeaturePartition(self._estimate.clusters)

    def summary(self) -> Summary:
        """The findings in words: whether to trust them, the views, and what marks each cluster."""
        return summarise(self._table, self._chains, self._estimate, self._diagnostics)

    @cached_property
    def _estimate(self) -> PointEstimate:
        return point_estimate(self._chains.kept)

    def _by_view(self, values: "np.typing.NDArray[np.generic]", index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(values, index.copy(), pd.RangeIndex(values.shape[1], name="view"), copy=True)

    def _groups(
        self, log_likelihood: bool, posterior_predictive: bool, rng: np.random.Generator
    ) -> Mapping[str, Group]:
        table, chains, problem, law = self._table, self._chains, self._problem, self._model.rows

        def left_out(state: State) -> Floats:
            fixed = np.random.default_rng(state.experts[:1].view(np.uint64))  # so that no seed is needed
            return Mixture(problem, law, state, fixed).weigh(table.cells, 1, fixed, own=True).log_density

        def replicate(state: State) -> Floats:
            mixture, own = Mixture(problem, law, state, rng), state.labels.T.astype(np.int64)
            kinds = enumerate(problem.layout[:, LEVELS])
            return np.stack([draw_cells(mixture.totals(at, own), levels, rng) for at, levels in kinds])

        groups = {"observed_data": export.observed_data(table)}
        if log_likelihood:
            cells, log_jacobian = table.encode(table.frame)
            scores = np.array([[left_out(state) for state in chain] for chain in chains.kept])
            scores += log_jacobian.sum(axis=0) + self._known(cells)[1]
            axes = {"chain": pd.RangeIndex(len(scores)), "draw": pd.Index(kept_numbers(chains))}
            axes["row"] = table.frame.index
            groups["log_likelihood"] = Group({"rows": (tuple(axes), untied(scores))}, axes)
        if posterior_predictive:
            groups["posterior_predictive"] = export.replicated(table, chains, replicate)
        return groups


def _partition(state: State) -> FeaturePartition:
    return FeaturePartition(state.labels[1:].T)
