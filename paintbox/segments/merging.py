"""Joining groups of rows two at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from paintbox.samplers.arrays import Ints
from paintbox.segments.gaps import Contrast, contrast
from paintbox.segments.shapes import Shapes
from paintbox.segments.space import Cloud

FEWEST = 5  # rows in a group; fewer are strays
_LAST = 1e12  # a cost above any other
_NEIGHBOURS = 3  # of each group, that are looked at


def substantial(labels: Ints) -> Ints:
    """Number the groups from 0 without gaps, and give -1 to the rows of any that is too small to be one."""
    sizes = np.bincount(labels[labels >= 0], minlength=1)
    if sizes.max() == 1:  # rows that are all alone are no groups
        return np.minimum(labels, 0)
    kept = sizes >= min(FEWEST, max(1, sizes.max()))
    return np.where((labels >= 0) & kept[labels], (kept.cumsum() - 1)[labels], -1)


def without_gaps(cloud: Cloud, labels: Ints) -> Ints:
    """Join groups that have no gap between them, nearest first, until every pair has one."""
    labels = labels if cloud.links is None else cloud.links.united(labels)
    if cloud.overlapping:
        return labels
    return [labels, *_joins(cloud, labels, lambda pair: np.inf if pair.gap else pair.distance, np.inf)][-1]


def coarser(cloud: Cloud, labels: Ints) -> list[Ints]:
    """Nested groupings from one group up to `labels`. Each join is the one that loses least."""
    return [labels, *_joins(cloud, labels, lambda pair: pair.gain, _LAST)][::-1]


def _joins(cloud: Cloud, labels: Ints, cost: Callable[[Contrast], float], toll: float) -> Iterator[Ints]:
    """The labels after each join of least cost, while any is finite. Rows that must be apart cost the `toll`."""
    if labels.max() < 1:
        return
    shapes = Shapes.of(cloud, labels)
    apart = shapes.distances(shapes.centres)  # later, between the nearest parts of two groups
    np.fill_diagonal(apart, np.inf)
    groups = [np.flatnonzero(labels == group) for group in range(len(apart))]
    alive, costs = np.ones(len(groups), dtype=np.bool_), np.full(apart.shape, np.nan)
    while alive.sum() > 1:
        barred = np.zeros(apart.shape, np.bool_)
        if cloud.links is not None:
            barred[np.ix_(alive, alive)] = cloud.links.barred(labels)
        order = np.argsort(apart + _LAST * barred, axis=1, kind="stable")
        nearest = order[:, : min(_NEIGHBOURS, alive.sum() - 1)]
        pairs = sorted({(min(a, b), max(a, b)) for a in np.flatnonzero(alive) for b in nearest[a]})
        for a, b in pairs:
            if np.isnan(costs[a, b]):
                costs[a, b] = cost(contrast(cloud, groups[a], groups[b], shapes.covariance))
                costs[a, b] += toll if barred[a, b] else 0.0
        kept, gone = min(pairs, key=lambda pair: costs[pair])
        if np.isinf(costs[kept, gone]):
            return
        groups[kept], alive[gone] = np.concatenate([groups[kept], groups[gone]]), False
        costs[kept] = costs[:, kept] = np.nan
        apart[kept] = apart[:, kept] = np.minimum(apart[kept], apart[gone])
        apart[gone] = apart[:, gone] = apart[kept, kept] = np.inf
        labels = np.full(len(labels), -1)
        for number, group in enumerate(np.flatnonzero(alive)):
            labels[groups[group]] = number
        yield labels
