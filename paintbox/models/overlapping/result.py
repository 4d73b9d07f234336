"""A fitted model of overlapping views."""

from functools import cached_property

import numpy as np
import pandas as pd

from paintbox.core.questions.filling import by_view
from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.sections import size_of
from paintbox.core.summaries.wording import counted
from paintbox.core.table_fit import TableFit
from paintbox.models.overlapping.encoding import PresenceEncoding
from paintbox.models.overlapping.estimate import PointEstimate, point_estimate
from paintbox.models.overlapping.state import State
from paintbox.models.overlapping.summary import findings
from paintbox.partitions.feature_partition import FeaturePartition


class OverlappingViewsFit(TableFit[State]):
    """A table's overlapping views, their clusters, and the posterior behind them. Made by `paintbox.fit`.

    The views are those of a central draw, matched to the other draws' by their columns. A view is reported if
    it has several clusters, and some column is in it in half the draws. See `OverlappingViews` for an example.
    """

    @property
    def memberships(self) -> pd.DataFrame:
        """The posterior probability that each column is in each view: columns x views, the widest view first."""
        return by_view(self._estimate.memberships, self._table.columns)

    @property
    def clusters(self) -> pd.DataFrame:
        """The cluster of each row in each view, numbered from 0 by decreasing size: the table's rows x views."""
        return by_view(self._estimate.clusters, self._table.frame.index)

    def feature_partition(self) -> FeaturePartition:
        """The point estimate `clusters` as a value that a `FactorialPaintbox` can score: a feature per view."""
        return FeaturePartition(self._estimate.clusters)

    @property
    def certainty(self) -> pd.DataFrame:
        """The share of draws that agree with each entry of `clusters`: the table's rows x views."""
        return by_view(self._estimate.row_certainty, self._table.frame.index)

    @property
    def types(self) -> "pd.Series[str]":
        """How each column is modelled: the name of its family, or "presence"."""
        presence = np.array([isinstance(encoding, PresenceEncoding) for encoding in self._table.encodings])
        return super().types.mask(presence, "presence")

    @cached_property
    def _estimate(self) -> PointEstimate:
        return point_estimate(self._chains.kept)

    @property
    def _headline(self) -> str:
        held = self._estimate.memberships >= 0.5
        shared = int((held.sum(axis=1) > 1).sum())
        return f"{size_of(self._table)}; {counted(held.shape[1], 'view')}, {counted(shared, 'shared column')}"

    def _findings(self) -> list[Section]:
        return findings(self._table, self._estimate)
