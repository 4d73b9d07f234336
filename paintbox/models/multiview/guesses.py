"""Guesses at better views and clusters, for the search to try.

Factors hide groups from the sampler's own moves: a factor can take up the gap between two groups, and then
nothing is left in the residuals to split. So these guesses look at the cells themselves, for the directions in
which what the clusters leave unexplained is least like a normal distribution.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from paintbox.core.packing import first_latent
from paintbox.core.search import k_means
from paintbox.families.primitives import classes_in
from paintbox.models.crosscat.affinity import affinity
from paintbox.models.multiview import geometry
from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.samplers.crosscat.state import State
from paintbox.samplers.likelihoods.layout import (
    LATENT,
    SOURCE,
    UNIT,
    Data,
    weighted_mask,
)

_COMPONENTS = 20  # principal ones, in which guesses are made
_ROWS_A_COMPONENT = 10
_LEVELS = 6  # of a category, the commonest, which get a feature each
_CUTS = 3
_WIDEST = 3  # views that are fused or parted
_SPLITS = 8  # clusters, the largest, in which a cut is looked for


class Guess(NamedTuple):
    views: Ints  # (units,): a place in `clusterings`, not all of which need be used
    clusterings: Sequence[Ints]

    def with_clusters(self, view: int, labels: Ints) -> "Guess":
        clusterings = list(self.clusterings)
        clusterings[view] = labels
        return Guess(self.views, clusterings)


class Guesser:
    """Sees the table as standardised numbers, with missing cells at the mean."""

    def __init__(self, data: Data, rng: np.random.Generator) -> None:
        self.data, self.rng = data, rng
        self.features, self.units = _features(data, first_latent(data))
        self.count = int(data.layout[:, UNIT].max()) + 1
        self.components = _principal(self.features)

    def starts(self) -> Iterator[Guess]:
        """One view: with one cluster, and by k-means on the table as it is and as if uncorrelated."""
        together, points = np.zeros(self.count, np.int64), self.components
        yield Guess(together, [np.zeros(len(points), np.int64)])
        for space, clusters in ((points, 3), (points, 9), (geometry.whitened(points), 5), (points, 2)):
            if len(points) >= 2 * clusters * geometry.SMALLEST and space.size:
                yield Guess(together, [k_means(space, clusters, self.rng)])

    def changes(self, state: State) -> Iterator[Guess]:
        """Guesses near a state, with their kinds in turn, and the likeliest of each kind first."""
        now = Guess(state.views, list(state.labels.astype(np.int64)))
        residuals = self.components - sum(geometry.effects(self.components, now.clusterings))
        kinds = [
            self._merges(now),
            self._cuts(now, residuals),
            self._regroupings(now, state),
            self._splits(now),
        ]
        while kinds:
            kind = kinds.pop(0)
            if (guess := next(kind, None)) is not None:
                kinds.append(kind)
                yield guess

    def _merges(self, now: Guess) -> Iterator[Guess]:
        """Join the two nearest clusters of a view, or half of them, by distance within the clusters' covariance."""
        found = []
        for view, labels in enumerate(now.clusterings):
            points = _principal(self.features[:, now.views[self.units] == view])
            within = points - geometry.means(points, labels)[labels]
            steps = list(geometry.merges(geometry.whitened(points, within), labels))
            for count in {1, (len(steps) + 1) // 2} if steps else ():
                cost = sum(cost for cost, _ in steps[:count]) / count**2 / max(points.shape[1], 1)
                found.append((cost, view, steps[count - 1][1]))
        for _, view, merged in sorted(found, key=lambda one: one[0]):
            yield now.with_clusters(view, merged)

    def _cuts(self, now: Guess, residuals: Floats) -> Iterator[Guess]:
        """Cut all rows in two: as a new view, and within the view whose columns show the cut most."""
        for _, cut in geometry.cuts(residuals, self.rng)[:_CUTS]:
            explained = (geometry.means(self.features, cut)[cut] ** 2).sum(axis=0)
            shown = np.bincount(now.views[self.units], explained)
            yield self._assigned([*now.clusterings, cut])
            if now.clusterings[view := int(shown.argmax())].max():
                yield now.with_clusters(view, geometry.crossed(now.clusterings[view], cut))

    def _splits(self, now: Guess) -> Iterator[Guess]:
        """Cut one cluster in two, those with the clearest cut first."""
        widths, found = np.bincount(now.views), []
        clusters = [
            (size * widths[view], view, cluster)
            for view, labels in enumerate(now.clusterings)
            for cluster, size in enumerate(np.bincount(labels))
            if size >= 4 * geometry.SMALLEST
        ]
        for _, view, cluster in sorted(clusters, reverse=True)[:_SPLITS]:
            labels, own = now.clusterings[view], now.views[self.units] == view
            rows = np.flatnonzero(labels == cluster)
            inside = _principal(self.features[np.ix_(rows, own)])
            for gain, cut in geometry.cuts(inside, self.rng)[:1]:
                split = labels.copy()
                split[rows[cut == 1]] = labels.max() + 1
                found.append((-gain, view, split))
        for _, view, split in sorted(found, key=lambda one: one[0]):
            yield now.with_clusters(view, split)

    def _regroupings(self, now: Guess, state: State) -> Iterator[Guess]:
        """Part a view in two; give the columns out afresh; or do without a view, or fuse it with the widest."""
        by_width = np.argsort(-np.bincount(now.views)).tolist()
        widest = [view for view in by_width if now.clusterings[view].max()][:_WIDEST]
        for view in sorted(widest, key=lambda view: -now.clusterings[view].max()):
            if now.clusterings[view].max() >= 3 and np.count_nonzero(now.views == view) >= 4:
                yield self._parted(now, view, state)
        if widest and len(now.clusterings) > 1:
            yield Guess(np.zeros_like(now.views), [now.clusterings[widest[0]]])
            yield self._assigned(now.clusterings)
        for view in widest[1:]:
            yield self._assigned([one for place, one in enumerate(now.clusterings) if place != view])
            fused = Guess(np.where(now.views == view, widest[0], now.views), now.clusterings)
            product = geometry.crossed(now.clusterings[widest[0]], now.clusterings[view])
            yield fused.with_clusters(widest[0], product)

    def _parted(self, now: Guess, view: int, state: State) -> Guess:
        """For clusters that are the product of two views': group the columns by how their residuals depend."""
        from scipy.cluster import hierarchy

        layout, cells = self.data.layout.copy(), self.data.cells
        weighted = weighted_mask(self.data)
        layout[weighted, SOURCE] = len(cells) + layout[weighted, LATENT]
        inside = np.flatnonzero(now.views == view)
        strengths = affinity(Data(np.vstack([cells, state.latent]), layout, self.data.shares), self.count)
        pairs = np.sinh(strengths[np.ix_(inside, inside)][np.triu_indices(len(inside), 1)])
        sides = hierarchy.cut_tree(hierarchy.linkage(pairs.max() - pairs, "ward"), 2)[:, 0]
        views = now.views.copy()
        views[inside[sides == 1]] = len(now.clusterings)
        residuals = _features(self.data, state.latent[1:])[0]
        first, second = (
            geometry.coarsened(residuals[:, views[self.units] == own], now.clusterings[view])
            for own in (view, len(now.clusterings))
        )
        return Guess(views, [*now.clusterings, second]).with_clusters(view, first)

    def _assigned(self, clusterings: Sequence[Ints]) -> Guess:
        """Give each unit to the clustering that explains it best beside the others, or to one of no clusters."""
        clusterings, rows = [labels for labels in clusterings if labels.max()], len(self.features)
        effects, gains = geometry.effects(self.features, clusterings), list[Floats]([np.zeros(self.count)])
        unexplained = ((self.features - sum(effects)) ** 2).sum(axis=0) + 1e-6
        for labels, effect in zip(clusterings, effects, strict=True):
            each = rows * np.log1p((effect**2).sum(axis=0) / unexplained) - labels.max() * math.log(rows)
            gains.append(np.bincount(self.units, each, self.count).astype(np.float64))
        return Guess(np.argmax(gains, axis=0), [np.zeros(rows, np.int64), *clusterings])


def _features(data: Data, weighted: Cells) -> tuple[Floats, Ints]:
    """Standardised columns, given the weighted primitives' values; and the unit of each."""
    features, units, values = list[Cells](), list[int](), iter(weighted)
    for row, cls in zip(data.layout, classes_in(data), strict=True):
        own = cls._as_numbers(next(values) if cls._takes_factors else data.cells[row[SOURCE]], _LEVELS)
        features += own
        units += [row[UNIT]] * len(own)
    stacked = np.array(features, dtype=np.float64).T
    seen = np.maximum((~np.isnan(stacked)).sum(axis=0), 1)
    centred = np.nan_to_num(stacked - np.nansum(stacked, axis=0) / seen)
    return centred / np.maximum(centred.std(axis=0), 1e-9), np.array(units)


def _principal(points: Floats) -> Floats:
    return geometry.principal(points, min(_COMPONENTS, max(1, len(points) // _ROWS_A_COMPONENT)))
