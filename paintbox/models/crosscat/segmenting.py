"""A fit's segments: which view's are the most telling, and which clusters each draw gives them."""

from functools import cached_property

import numpy as np

from paintbox.core.questions.conditions import check_view
from paintbox.models.crosscat.estimate import PointEstimate, matching_view
from paintbox.models.crosscat.state import Draw
from paintbox.options import check_count
from paintbox.partitions.distances import adjusted_rand_index
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Ints
from paintbox.segments.ladder import MOST, Ladder
from paintbox.segments.result import Segments
from paintbox.tables import EncodedTable

_VIEWS = 12  # the largest that have clusters compete to be the most telling, with the largest that has none
_DESCRIBED = 3
_OF_A_CHAIN = 40  # draws


class Segmenter:
    """Works out each view's segments when they are first asked for."""

    def __init__(self, table: EncodedTable, draws: list[Draw], estimate: PointEstimate) -> None:
        self._table = table
        self._draws = draws
        self._estimate = estimate
        self._ladders: dict[int, Ladder] = {}

    @cached_property
    def groupings(self) -> list[Segments]:
        """The segments of the most telling few views, of those that have two or more."""
        grouped = [view for view in self._ranked if self.count(view) > 1]
        return [self.segments(view=view) for view in grouped[:_DESCRIBED]]

    @property
    def headline(self) -> str:
        count = self.count(self._ranked[0])
        return f"{count} segments" if count > 1 else "no groups"

    def count(self, view: int) -> int:
        return self._ladder(view).count

    def columns(self, view: int) -> Ints:
        """A view's columns. Views without clusters stand together, since what parts them means nothing."""
        views, clustered = self._estimate.views, self._estimate.clusters.max(axis=0) > 0
        return np.flatnonzero(views == view if clustered[view] else ~clustered[views])

    def segments(self, k: int | None = None, view: int | None = None) -> Segments:
        rows = len(self._table.frame)
        if k is not None and (k := check_count("k", k)) > min(rows, MOST):
            limit = f"the table has only {rows} rows" if rows <= MOST else f"the most is {MOST}"
            raise ValueError(f"There cannot be {k:,} segments: {limit}. Ask for fewer, or leave k out.")
        views = self._estimate.clusters.shape[1]
        chosen = self._ranked[0] if view is None else check_view(view, views)
        ladder = self._ladder(chosen)

        def others() -> list[Ints]:
            """A view that was asked for by number is not crossed with others."""
            rest = [self._ladder(other) for other in self._ranked if other != chosen and view is None]
            return [other.at(other.count, list)[0] for other in rest if other.count > 1]

        labels, probabilities = ladder.at(ladder.count if k is None else k, others)
        return Segments(self._table.frame.index, chosen, labels, probabilities, ladder.outliers)

    def agreement(self, chain: list[Draw]) -> float:
        """The adjusted Rand index between the leading segments and those that one chain gives their columns."""
        view = self._ranked[0]
        columns = np.flatnonzero(self._estimate.views == view)
        draws = [chain[number] for number in evenly_spaced(len(chain), _OF_A_CHAIN)]
        labels = [draw.labels[matching_view(draw, columns)] for draw in draws]
        own = Ladder(self._table, self.columns(view), labels[-1].astype(np.int64), labels)
        return adjusted_rand_index(own.at(own.count, list)[0], self.segments().labels)

    @cached_property
    def _ranked(self) -> list[int]:
        clustered = self._estimate.clusters.any(axis=0)
        views = np.flatnonzero(clustered)[:_VIEWS].tolist() + np.flatnonzero(~clustered)[:1].tolist()
        return sorted(views, key=lambda view: self._ladder(view).telling, reverse=True)

    def _ladder(self, view: int) -> Ladder:
        if view not in self._ladders:
            columns = np.flatnonzero(self._estimate.views == view)
            draws = [draw.labels[matching_view(draw, columns)] for draw in self._draws]
            columns = self.columns(view)
            self._ladders[view] = Ladder(self._table, columns, self._estimate.clusters[:, view], draws)
        return self._ladders[view]
