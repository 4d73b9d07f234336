"""How a draw's clusters vote for segments.

A cluster goes to the segment that holds most of it. If it straddles segments, holds most of several, or is a few
strays, then the draw leaves the choice open, and the row's own values decide.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import special

from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.segments.merging import substantial
from paintbox.segments.shapes import Shapes
from paintbox.segments.space import Cloud

Labels: TypeAlias = NDArray[np.integer]

_SAMPLE = 3_000  # rows on which gaps are judged
_STRADDLE = 0.25  # of a cluster's rows in one segment, that another must have to share it


def sample(clusters: Ints, always: Ints | None = None) -> tuple[Ints, Floats]:
    """Rows, and how many each stands for. Small clusters are taken whole, so that none is missed; and so are `always`."""
    sizes = np.bincount(clusters)
    taken = np.minimum(sizes, np.ceil(_SAMPLE * np.maximum(sizes / len(clusters), 0.25 / len(sizes))))
    shuffled = np.random.default_rng(0).permutation(len(clusters))
    order = shuffled[np.argsort(clusters[shuffled], kind="stable")]
    places = np.arange(len(order)) - np.repeat(sizes.cumsum() - sizes, sizes)
    rows = np.sort(order[places < np.repeat(taken, sizes)])
    rows = rows if always is None else np.union1d(rows, always)
    return rows, sizes[clusters[rows]] / np.bincount(clusters[rows])[clusters[rows]]


class Ballot:
    """A vote among the `groups` of a sample's rows. A *choice* is a set of groups that some cluster may go to."""

    def __init__(self, cloud: Cloud, groups: Ints) -> None:
        self._weights, self._groups = cloud.weights, groups
        self.shapes = Shapes.of(cloud, groups)
        self.choices: dict[bytes, int] = {}

    def plan(self, clusters: Labels, width: int) -> Ints:
        """The choice of each of `width` clusters, from a draw's clusters of the sample."""
        own, kept, count = clusters.astype(np.int64), self._groups >= 0, len(self.shapes.sizes)
        overlaps = np.bincount(own[kept] * count + self._groups[kept], self._weights[kept], width * count)
        overlaps = overlaps.reshape(width, count)
        allowed = (overlaps > self.shapes.sizes / 2) | (
            overlaps >= _STRADDLE * overlaps.max(axis=1, keepdims=True)
        )
        allowed[~np.isin(np.arange(width), own[substantial(np.where(kept, own, -1)) >= 0])] = True
        return np.array([self.choices.setdefault(row.tobytes(), len(self.choices)) for row in allowed])

    def count(self, points: Floats, votes: NDArray[np.number]) -> Floats:
        """Share out each row's `votes`, (rows, choices), among the groups."""
        odds, totals = self.shapes.log_odds(points), np.zeros((len(points), len(self.shapes.sizes)))
        for choice, number in self.choices.items():
            among: Bools = np.frombuffer(choice, dtype=np.bool_)
            voters = np.flatnonzero(votes[:, number])
            shares = special.softmax(odds[voters][:, among], axis=1)
            totals[np.ix_(voters, among)] += votes[voters, number, None] * shares
        return totals
