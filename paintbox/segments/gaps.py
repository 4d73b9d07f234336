"""Whether there is a gap between two groups of rows."""

from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.segments.space import Cloud

VALLEY = 0.85  # of the lower peak: a density that dips below this, beyond its noise, has a gap
_ERRORS = 1.0  # standard errors by which it must
_SMOOTHING = 0.5  # a kernel's width, in its own group's standard deviations
_GRID = np.linspace(0, 1, 25)


class Contrast(NamedTuple):
    distance: float  # between the groups' centres, in standard deviations within them
    valley: float  # the lowest density between them, plus its error, as a share of the lower peak
    gain: float  # in log likelihood, from giving each group a mean of its own

    @property
    def gap(self) -> bool:
        return self.valley < VALLEY


def contrast(cloud: Cloud, first: Ints, second: Ints, covariance: Floats) -> Contrast:
    """Look at two groups of rows along the direction that best tells them apart.

    That is Fisher's discriminant, with the pair's covariance shrunk towards `covariance`. Each row is placed by
    the direction that the others give, since with many columns some direction parts any two groups.
    """
    rows = np.concatenate([first, second])
    side = np.arange(len(rows)) >= len(first)
    total = float(cloud.weights[rows].sum())
    weights = cloud.weights[rows] * (len(rows) / total)
    share = float(weights @ side) / len(rows)
    points = cloud.points[rows]
    points = points - weights @ points / len(rows)
    target, weighted = side - share, points.T * weights
    inverse = np.linalg.inv(weighted @ points + len(rows) * cloud.blur + len(covariance) * covariance)
    direction = inverse @ (weighted @ target)
    leverage = np.minimum(weights * (((points @ inverse) * points).sum(axis=1) + 1 / len(rows)), 0.99)
    scores = (points @ direction - leverage * target) / (1 - leverage)
    blurs = cloud.blurs[rows] @ (cloud.axes @ direction) ** 2

    parts = (slice(len(first)), slice(len(first), None))
    middles = [_median(scores[part]) for part in parts]
    if middles[1] <= middles[0]:
        return Contrast(0.0, np.inf, 0.0)
    # A few rows say little about their own spread, so the pair's counts for a few more.
    deviations = np.abs(scores - np.where(side, middles[1], middles[0]))
    pooled = _median(deviations) ** 2
    spreads = [
        2.2 * (len(scores[part]) * _median(deviations[part]) ** 2 + 4 * pooled) / (len(scores[part]) + 4)
        for part in parts
    ]
    variances = np.where(side, spreads[1], spreads[0]) + blurs + 1e-12
    distance = float((middles[1] - middles[0]) / np.sqrt(weights @ variances / len(rows)))
    widths = np.sqrt(np.maximum(_SMOOTHING**2 * variances + blurs, ((middles[1] - middles[0]) / 50) ** 2))
    grid = middles[0] + _GRID * (middles[1] - middles[0])
    kernels = np.exp(-np.minimum(((grid[:, None] - scores) / widths) ** 2 / 2, 50)) * (weights / widths)
    gain = total / 2 * np.log1p(share * (1 - share) * distance**2)
    return Contrast(distance, _valley(kernels.sum(axis=1), (kernels**2).sum(axis=1)), float(gain))


def _valley(density: Floats, variance: Floats) -> float:
    """The deepest dip that has a peak on either side."""
    places = np.arange(len(density))
    left = np.where(places <= places[:, None], density, -1).argmax(axis=1)
    right = np.where(places >= places[:, None], density, -1).argmax(axis=1)
    peaks = np.where(density[left] < density[right], left, right)
    return float(np.min((density + _ERRORS * np.sqrt(variance + variance[peaks])) / density[peaks]))


def _median(values: Floats) -> float:
    ordered = np.sort(values)  # several times quicker than np.median on a short array
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2
