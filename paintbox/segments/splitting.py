"""Cutting a segment in two, when more segments are asked for than the gaps give."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.segments.gaps import Contrast, contrast
from paintbox.segments.merging import coarser, substantial
from paintbox.segments.shapes import Shapes
from paintbox.segments.space import Cloud

_ROWS_A_DIMENSION = 10  # with fewer, 2-means finds a gap in noise
# 2-means parts any rows neatly, so its gain counts for less than that of the model's clusters.
_UNMODELLED = 0.25
_ONE_DRAW = (
    0.5  # and so does a single draw's, or the luckiest would win, and another seed would cut elsewhere
)
_SLIVER = 0.03  # of a segment's rows. Fewer, with no gap around them, are a tail that happened to be cut off


class Cut(NamedTuple):
    gain: float
    sides: Ints  # 0 or 1 for the segment's rows in the sample, and -1 for the rest


def best_cut(
    cloud: Cloud, inside: Bools, shared: Iterable[Ints], drawn: Iterable[Ints], dimensions: int
) -> Cut:
    """The best of the cuts that clusterings offer, `shared` by the draws or `drawn` once; and of 2-means."""
    if inside.sum() < 2:
        return Cut(-np.inf, np.where(inside, 0, -1))
    sides = halves(cloud, inside, dimensions)
    cuts = [Cut(_UNMODELLED * _contrast(cloud, sides).gain, sides)]
    for labels, worth in [*((one, 1.0) for one in shared), *((one, _ONE_DRAW) for one in drawn)]:
        if (parts := substantial(np.where(inside, labels, -1))).max() > 0:
            sides = coarser(cloud, parts)[1]
            found = _contrast(cloud, sides)
            share = np.average(sides[sides >= 0], weights=cloud.weights[sides >= 0])
            if found.gap or _SLIVER <= share <= 1 - _SLIVER:
                cuts.append(Cut(worth * found.gain, sides))
    return max(cuts, key=lambda cut: cut.gain)


def at_plain_gap(cloud: Cloud, whole: Ints, dimensions: int) -> Ints:
    """Cut the one group, labelled 0, if it has a plain gap across its main direction.

    The model can miss one, since two camps on many binary columns look much like the two ends of a factor.
    """
    if np.count_nonzero(whole == 0) < _ROWS_A_DIMENSION * cloud.points.shape[1]:
        return whole
    sides = halves(cloud, whole == 0, dimensions)
    return sides if substantial(sides).max() > 0 and _contrast(cloud, sides).plain else whole


def halves(cloud: Cloud, inside: Bools, dimensions: int) -> Ints:
    """2-means of two or more rows, in the first `dimensions`. The other rows get -1."""
    sides = np.full(len(inside), -1)
    sides[inside] = _two_means(cloud.points[inside, :dimensions], cloud.weights[inside])
    return sides


def _contrast(cloud: Cloud, sides: Ints) -> Contrast:
    first, second = np.flatnonzero(sides == 0), np.flatnonzero(sides == 1)
    return contrast(cloud, first, second, Shapes.of(cloud, sides).covariance)


def _two_means(points: Floats, weights: Floats) -> Ints:
    """From a cut across the main direction of variation. Neither side is left empty."""
    from scipy.cluster import vq

    points = points - np.average(points, axis=0, weights=weights)
    along = points @ np.linalg.eigh((points.T * weights) @ points)[1][:, -1]
    sides = np.argsort(np.argsort(along, kind="stable")) >= len(points) // 2
    first = np.array([np.average(points[side], axis=0, weights=weights[side]) for side in (~sides, sides)])
    # SciPy takes no weights, so it is given each point about as often as its weight says.
    repeated = np.repeat(
        points, np.diff(np.rint(weights.cumsum() / weights.mean()), prepend=0).astype(int), 0
    )
    nearest = vq.vq(points, vq.kmeans(repeated, first, thresh=0)[0])[0]
    return np.asarray(nearest if np.ptp(nearest) else sides, np.int64)
