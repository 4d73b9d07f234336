"""A fitted model of overlapping views."""

from functools import cached_property

import numpy as np
import pandas as pd

from paintbox.core import export
from paintbox.core.summaries.layout import Summary
from paintbox.core.summaries.wording import counted
from paintbox.core.table_fit import ViewsFit
from paintbox.inference.arviz import Group
from paintbox.inference.chains import Chains
from paintbox.models.overlapping.encoding import PresenceEncoding
from paintbox.models.overlapping.estimate import PointEstimate, point_estimate
from paintbox.models.overlapping.predictive import Mixture
from paintbox.models.overlapping.questions import OverlappingQuestions
from paintbox.models.overlapping.state import State
from paintbox.models.overlapping.summary import summarise
from paintbox.samplers.arrays import Floats


class OverlappingViewsFit(OverlappingQuestions, ViewsFit[State]):
    """A table's overlapping views, their clusters, and the posterior behind them. Made by `paintbox.fit`.

    The views are those of a central draw, matched to the other draws' by their columns. A view is reported if
    it has several clusters, and some column is in it in half the draws. See `OverlappingViews` for an example.
    """

    @property
    def memberships(self) -> pd.DataFrame:
        """The posterior probability that each column is in each view: columns x views, the widest view first."""
        return self._by_view(self._estimate.memberships, self._table.columns)

    @property
    def types(self) -> "pd.Series[str]":
        """How each column is modelled: the name of its family, or "presence"."""
        presence = np.array([isinstance(encoding, PresenceEncoding) for encoding in self._table.encodings])
        return super().types.mask(presence, "presence")

    @cached_property
    def _estimate(self) -> PointEstimate:
        return point_estimate(self._chains.kept)

    @cached_property
    def _log_seen(self) -> Floats:
        return self._known(self._table.encode(self._table.frame)[0])[1]

    @property
    def _headline(self) -> str:
        held = self._estimate.memberships >= 0.5
        shared = int((held.sum(axis=1) > 1).sum())
        return f"{self._size}; {counted(held.shape[1], 'view')}, {counted(shared, 'shared column')}"

    def _summarise(self) -> Summary:
        return summarise(self._table, self._chains, self._estimate, self._diagnostics)

    def _left_out(self, chains: Chains[State], chain: int, number: int) -> Floats:
        state = chains.kept[chain][number]
        fixed = np.random.default_rng(state.experts[:1].view(np.uint64))  # so that no seed is needed
        mixture = Mixture(self._sampler.problem, self._model.rows, state, fixed)
        return mixture.weigh(self._table.cells, 1, fixed, own=True).log_density + self._log_seen

    def _replicates(self, chains: Chains[State], rng: np.random.Generator) -> Group:
        columns, rows = self._table.cells.shape

        def replicate(state: State) -> Floats:
            mixture = Mixture(self._sampler.problem, self._model.rows, state, rng)
            own = mixture.own(np.arange(rows))
            return np.stack([mixture.draw(column, own, rng) for column in range(columns)])

        return export.replicated(self._table, chains, replicate)
