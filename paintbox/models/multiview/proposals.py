"""Guesses at better views and clusters, for the search to try.

Factors hide groups from the sampler's own moves: a factor can take up the gap between two groups, and then
nothing is left in the residuals to split. So these guesses look at the cells themselves, for the directions in
which what the clusters leave unexplained is least like a normal distribution.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from paintbox.models.packing import first_latent
from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.state import CATEGORICAL, KIND, POISSON, SOURCE, UNIT, WEIGHTED, Data

_COMPONENTS = 20  # principal ones, in which all guesses are made
_LEVELS = 6  # of a category, the commonest, which get a feature each
_CUTS = 3
_SMALLEST = 8  # rows in a cluster that is worth splitting
_ROUNDS = 12


class Guess(NamedTuple):
    views: Ints  # (units,): a place in `clusterings`, not all of which need be used
    clusterings: Sequence[Ints]


class Guesser:
    """The table as standardised numbers, with missing cells at the mean."""

    def __init__(self, data: Data, rng: np.random.Generator) -> None:
        features, units, values = [], [], iter(first_latent(data))
        for row in data.layout:
            cells = next(values) if row[KIND] == WEIGHTED else data.cells[row[SOURCE]]
            own = [np.sqrt(cells) if row[KIND] == POISSON else cells]
            if row[KIND] == CATEGORICAL:
                levels = np.argsort(-np.bincount(cells[~np.isnan(cells)].astype(np.int64)))[:_LEVELS]
                own = [np.where(np.isnan(cells), np.nan, cells == level) for level in levels]
            features, units = features + own, units + [row[UNIT]] * len(own)
        stacked = np.array(features, dtype=np.float64).T
        seen = np.maximum((~np.isnan(stacked)).sum(axis=0), 1)
        centred = np.nan_to_num(stacked - np.nansum(stacked, axis=0) / seen)
        self.features = centred / np.maximum(centred.std(axis=0), 1e-9)
        self.units, self.count, self.rng = np.array(units), int(data.layout[:, UNIT].max()) + 1, rng
        left, sizes, _ = np.linalg.svd(self.features, full_matrices=False)
        kept = min(_COMPONENTS, max(2, len(left) // 8))
        self.components = (left * sizes)[:, :kept]

    def starts(self) -> Iterator[Guess]:
        """One view: with one cluster, and by k-means on the table as it is and as if uncorrelated."""
        together, rows = np.zeros(self.count, np.int64), len(self.components)
        yield Guess(together, [np.zeros(rows, np.int64)])
        for points, clusters in ((self.components, 3), (self.components, 9), (_whitened(self.components), 5)):
            if rows >= clusters * _SMALLEST:
                yield Guess(together, [self._k_means(points, clusters)])

    def changes(self, views: Ints, clusterings: Sequence[Ints]) -> Iterator[Guess]:
        """Guesses near this structure, with the kinds in turn, the likeliest of each first."""
        residuals = self.components - sum(_effects(self.components, clusterings))
        kinds = [
            self._merges(views, clusterings),
            self._cuts(views, clusterings, residuals),
            self._splits(views, clusterings, residuals),
            self._fusions(views, clusterings),
        ]
        while kinds:
            kind = kinds.pop(0)
            if (guess := next(kind, None)) is not None:
                kinds.append(kind)
                yield guess

    def _merges(self, views: Ints, clusterings: Sequence[Ints]) -> Iterator[Guess]:
        """Join the clusters that cost least to join, by Ward's criterion within the clusters' covariance."""
        found = []
        for view, labels in enumerate(clusterings):
            if labels.max() == 0:
                continue
            own = self.features[:, views[self.units] == view]
            points = own if own.shape[1] <= self.components.shape[1] else self.components
            points = _whitened(points, points - _means(points, labels)[labels])
            for keep in sorted({labels.max(), (labels.max() + 1) // 2}):
                merged, cost = _ward(points, labels, keep)
                found.append((cost / (labels.max() + 1 - keep) ** 2, view, merged))
        for _, view, merged in sorted(found, key=lambda one: one[0]):
            yield Guess(views, _replaced(clusterings, view, merged))

    def _cuts(self, views: Ints, clusterings: Sequence[Ints], residuals: Floats) -> Iterator[Guess]:
        """Cut all rows in two: as a new view, and within the view whose columns show the cut most."""
        for cut in self._least_normal(residuals)[:_CUTS]:
            shown = np.bincount(views[self.units], (_means(self.features, cut)[cut] ** 2).sum(axis=0))
            view = int(shown.argmax())
            crossed = _crossed(clusterings[view], cut)
            yield self._assigned([*(labels for labels in clusterings if labels.max()), cut])
            yield Guess(views, _replaced(clusterings, view, crossed))

    def _splits(self, views: Ints, clusterings: Sequence[Ints], residuals: Floats) -> Iterator[Guess]:
        """Cut one cluster in two, those with the clearest cut first."""
        found = []
        for view, labels in enumerate(clusterings):
            own = self.features[:, views[self.units] == view]
            points = own if own.shape[1] <= residuals.shape[1] else residuals
            for cluster in np.flatnonzero(np.bincount(labels) >= 2 * _SMALLEST):
                rows = np.flatnonzero(labels == cluster)
                inside = points[rows] - points[rows].mean(axis=0)
                inside = inside @ np.linalg.eigh(inside.T @ inside)[1][:, -max(1, len(rows) // 16) :]
                for cut in self._least_normal(inside)[:1]:
                    split = labels.copy()
                    split[rows[cut == 1]] = labels.max() + 1
                    found.append(
                        (-_cut(_along(inside, cut))[1] - 1e-3 * len(rows) * own.shape[1] ** 0.5, view, split)
                    )
        for _, view, split in sorted(found, key=lambda one: one[0]):
            yield Guess(views, _replaced(clusterings, view, split))

    def _fusions(self, views: Ints, clusterings: Sequence[Ints]) -> Iterator[Guess]:
        """Put all columns under one view's clusters, or two views' columns under the product of theirs."""
        widest = [view for view in np.argsort(-np.bincount(views)) if clusterings[view].max()][:3]
        if widest and len(clusterings) > 1:
            yield Guess(np.zeros_like(views), [clusterings[widest[0]]])
        for view in widest[1:]:
            product = _crossed(clusterings[widest[0]], clusterings[view])
            yield Guess(np.where(views == view, widest[0], views), _replaced(clusterings, widest[0], product))
            yield self._assigned(
                [one for place, one in enumerate(clusterings) if place != view and one.max()]
            )

    def _assigned(self, clusterings: Sequence[Ints]) -> Guess:
        """Give each unit to the clustering that explains it best beside the others, or to one of no clusters."""
        effects, rows = _effects(self.features, clusterings), len(self.features)
        unexplained = ((self.features - sum(effects)) ** 2).sum(axis=0) + 1e-6
        gains = [np.zeros(self.count)]
        for labels, effect in zip(clusterings, effects, strict=True):
            each = rows * np.log1p((effect**2).sum(axis=0) / unexplained) - labels.max() * math.log(rows)
            gains.append(np.bincount(self.units, each, self.count))
        return Guess(np.argmax(gains, axis=0), [np.zeros(rows, np.int64), *clusterings])

    def _least_normal(self, residuals: Floats) -> list[Ints]:
        """Cuts across the independent components (Hyvärinen 1999), the clearest first."""
        points = _whitened(residuals)
        if not points.size:
            return []
        turn = self.rng.standard_normal((points.shape[1],) * 2)
        for _ in range(3 * _ROUNDS):
            left, _, right = np.linalg.svd(turn)
            bent = np.tanh(points @ left @ right)
            turn = points.T @ bent / len(points) - left @ right * (1 - bent**2).mean(axis=0)
        cuts = [_cut(values) for values in (points @ left @ right).T]
        return [cut for cut, _ in sorted(cuts, key=lambda one: -one[1]) if cut.any()]

    def _k_means(self, points: Floats, clusters: int) -> Ints:
        """The best of a few runs of Lloyd's algorithm, each seeded by distance."""
        runs = []
        for _ in range(3):
            centres, gaps = points[:0], np.ones(len(points))
            while len(centres) < clusters and gaps.sum() > 0:
                centres = np.vstack([centres, points[self.rng.choice(len(points), p=gaps / gaps.sum())]])
                own = ((points - centres[-1]) ** 2).sum(axis=1)
                gaps = np.minimum(gaps, own) if len(centres) > 1 else own
            for _ in range(_ROUNDS):
                labels = canonical(((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1))
                centres = _means(points, labels)
            runs.append((((points - centres[labels]) ** 2).sum(), labels))
        return min(runs, key=lambda run: run[0])[1]


def _means(points: Floats, labels: Ints) -> Floats:
    members = labels == np.arange(labels.max() + 1)[:, None]
    return np.asarray(members @ points / members.sum(axis=1, keepdims=True))


def _effects(points: Floats, clusterings: Sequence[Ints]) -> list[Floats]:
    """Each clustering's part in a sum of one mean from each, by backfitting."""
    effects, rest = [np.zeros_like(points) for _ in clusterings], points.copy()
    for _ in range(3):
        for effect, labels in zip(effects, clusterings, strict=True):
            step = _means(rest, labels)[labels]
            effect += step
            rest -= step
    return effects


def _whitened(points: Floats, residuals: Floats | None = None) -> Floats:
    """In units in which the residuals, by default the points themselves, are uncorrelated."""
    residuals = points if residuals is None else residuals
    sizes, turn = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    kept = sizes > max(1e-6 * sizes[-1], 1e-12)
    return np.asarray(points @ turn[:, kept] / np.sqrt(sizes[kept]))


def _along(points: Floats, cut: Ints) -> Floats:
    """Centred points, projected on the direction that best tells the sides of a cut apart."""
    return np.asarray(points @ np.linalg.lstsq(points, cut - cut.mean(), rcond=None)[0])


def _cut(values: Floats) -> tuple[Ints, float]:
    """The best split of numbers into two normals of one variance, and how much likelier it is than one."""
    ordered, rows = np.sort(values - values.mean()), len(values)
    below = np.arange(1, rows)
    explained = ordered.cumsum()[:-1] ** 2 * rows / (below * (rows - below)) / max(ordered @ ordered, 1e-300)
    entropy = below * np.log(below / rows) + (rows - below) * np.log(1 - below / rows)
    gains = entropy - 0.5 * rows * np.log(np.maximum(1 - explained, 0.02))
    # Rows in the tails always do best by that, as a cut that is nearly none, so only local peaks count.
    peak = int(
        np.argmax(
            np.where(np.minimum(below, rows - below) >= min(4, rows // 2), gains - 0.3 * entropy, -np.inf)
        )
    )
    return (values - values.mean() > ordered[peak]).astype(np.int64), float(gains[peak] - 0.3 * entropy[peak])


def _ward(points: Floats, labels: Ints, keep: int) -> tuple[Ints, float]:
    """Merge clusters until so many are left; also what that adds to the sum of squares."""
    total = 0.0
    while labels.max() >= keep:
        means, sizes = _means(points, labels), np.bincount(labels)
        costs = ((means[:, None] - means) ** 2).sum(axis=2) / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        kept, gone = np.unravel_index(costs.argmin(), costs.shape)
        labels, total = canonical(np.where(labels == gone, kept, labels)), total + costs[kept, gone]
    return labels, total


def _crossed(first: Ints, second: Ints) -> Ints:
    """Their product, with slivers left where the first has them."""
    product = canonical(first * (second.max() + 1) + second)
    sizes = np.bincount(product)[product]
    largest = np.zeros(first.max() + 1, np.int64)
    order = np.argsort(sizes, kind="stable")
    largest[first[order]] = product[order]
    return canonical(np.where(sizes < _SMALLEST // 2, largest[first], product))


def _replaced(clusterings: Sequence[Ints], view: int, labels: Ints) -> list[Ints]:
    return [labels if place == view else one for place, one in enumerate(clusterings)]
