"""Summaries of a CrossCat posterior that do not depend on how draws number their views and clusters."""

from dataclasses import dataclass

import numpy as np

from paintbox.models.crosscat.state import Draw
from paintbox.partitions.estimates import MAX_DRAWS, certainty, typical_partition
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats, Ints

_MEMBERSHIP_CELLS = 1 << 22
_ENOUGH = 0.25  # of the draws


@dataclass(frozen=True)
class PointEstimate:
    """Views, and each view's clusters, are numbered from 0 by decreasing size."""

    views: Ints  # (columns,)
    clusters: Ints  # (rows, views)
    column_certainty: Floats  # (columns,): the share of draws that agree on the column's view
    row_certainty: Floats  # (rows, views): the share of draws that agree on the row's cluster

    def columns(self, view: int) -> Ints:
        """A view's columns. Views without clusters stand together, since what parts them means nothing."""
        clustered = self.clusters.max(axis=0) > 0
        return np.flatnonzero(self.views == view if clustered[view] else ~clustered[self.views])


def point_estimate(kept: list[list[Draw]]) -> PointEstimate:
    """Minimise expected variation of information over all chains: for the views, then for their clusters.

    In each draw, an estimated view takes the clusters of the view that holds most of its columns. Draws in which a
    larger one has taken those are passed over, if enough are left, or it would repeat that view's clusters.
    """
    pooled = _pool(kept)
    draws = [pooled[number] for number in evenly_spaced(len(pooled), MAX_DRAWS)]
    groupings = np.stack([draw.views for draw in draws])
    views = typical_partition(groupings)
    shape = (draws[0].labels.shape[1], int(views.max()) + 1)
    clusters, row_certainty = np.empty(shape, dtype=np.int64), np.empty(shape)
    matches = np.empty((shape[1], len(draws)), dtype=np.int64)
    for view in range(shape[1]):
        columns = np.flatnonzero(views == view)
        matches[view] = [matching_view(draw, columns) for draw in draws]
        labels = np.stack([draw.labels[own] for draw, own in zip(draws, matches[view], strict=True)])
        apart = (matches[:view] != matches[view]).all(axis=0)
        clusters[:, view] = typical_partition(labels[apart] if _ENOUGH <= apart.mean() < 1 else labels)
        row_certainty[:, view] = certainty(labels, clusters[:, view])
    return PointEstimate(views, clusters, certainty(groupings, views), row_certainty)


def matching_view(draw: Draw, columns: Ints) -> int:
    """The draw's view that stands for an estimated one: it holds most of these columns.

    Of several, it is the first to appear, however they are numbered.
    """
    views = draw.views[columns].astype(np.int64)
    return int(views[np.argmax(np.bincount(views)[views])])


def dependence(kept: list[list[Draw]]) -> Floats:
    """Return the share of all draws in which two columns are in one view, shape (columns, columns)."""
    groupings = np.stack([draw.views for draw in _pool(kept)]).astype(np.int64)
    draws, columns = groupings.shape
    width = int(groupings.max()) + 1
    together = np.zeros((columns, columns))
    step = max(1, _MEMBERSHIP_CELLS // (columns * width))
    for start in range(0, draws, step):
        member = groupings[start : start + step].T[:, :, None] == np.arange(width)
        flat = member.reshape(columns, -1).astype(np.float32)  # exact for counts this small
        together += flat @ flat.T
    together /= draws
    return together


def _pool(kept: list[list[Draw]]) -> list[Draw]:
    draws = [draw for chain in kept for draw in chain]
    if not draws:
        raise ValueError("There are no draws to summarise. Run the fit for at least one draw.")
    return draws
