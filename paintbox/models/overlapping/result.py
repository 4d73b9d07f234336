"""A fitted model of overlapping views."""

from functools import cached_property

import numpy as np
import pandas as pd

from paintbox.core.questions.filling import by_view
from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.sections import more, size_of, view_section
from paintbox.core.summaries.wording import counted, listed, name, percent
from paintbox.core.table_fit import TableFit
from paintbox.models.overlapping.encoding import PresenceEncoding
from paintbox.models.overlapping.estimate import PointEstimate, point_estimate
from paintbox.models.overlapping.state import State
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Bools
from paintbox.tables import EncodedTable

_VIEWS = 6
_CLUSTERS = 6  # in each view
_SURE = 0.9
_KEY = (
    "A view clusters the rows in one way, and a column may follow several views or none. A column is listed if"
    " half the draws put it in the view. Sure: how often the draws put a cluster's rows in it."
)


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
        table, estimate = self._table, self._estimate
        held, views = (estimate.memberships >= 0.5).sum(axis=1), estimate.clusters.shape[1]
        found = f"{counted(views, 'view')} with clusters" if views else "no clusters found"
        sections = [Section(f"{size_of(table)}: {found}", (_KEY,) if views else ())]
        sections += [_view(table, estimate, view) for view in range(min(views, _VIEWS))]
        sections += more(views, _VIEWS, "view", ".memberships and .clusters")
        return (
            sections
            + _columns(table, held > 1, "in several views")
            + _columns(table, held == 0, "in no view")
        )


def _columns(table: EncodedTable, chosen: Bools, where: str) -> list[Section]:
    names = [name(column) for column in table.columns[chosen]]
    return [Section(f"{counted(len(names), 'column')} {where}", (listed(names),))] if names else []


def _view(table: EncodedTable, estimate: PointEstimate, view: int) -> Section:
    chances, labels = estimate.memberships[:, view], estimate.clusters[:, view]
    columns = np.flatnonzero(chances >= 0.5)
    names = [
        name(table.columns[at]) + ("" if chances[at] >= _SURE else f" ({percent(chances[at])})")
        for at in columns.tolist()
    ]
    about = f"Columns: {listed(names)}."
    return view_section(table, view, columns, about, labels, estimate.row_certainty[:, view], _CLUSTERS)
