"""Whether there is a gap between two groups of rows."""

from typing import NamedTuple

import numpy as np
from scipy import special

from paintbox.samplers.arrays import Floats, Ints
from paintbox.segments.shapes import FLOOR
from paintbox.segments.space import Cloud

_VALLEY = 0.8  # of the lower peak, that two fitted normal curves must dip below
_DIP = 0.95  # the same, for the rows' own density, which smoothing makes shallower
_ERRORS = 3.0  # standard errors that make a dip plain
_EMPTY = 0.1  # a dip this low is plain too, however few the rows
_FEW = 10  # a group of fewer rows needs a plain gap, or it may be a clump in a tail
_ALONE = 3.0  # how many times more one column must differ than any other, to make a gap alone
_SMOOTHING = 0.5  # a kernel's width, in its own group's standard deviations
_GRID = np.linspace(0, 1, 25)


class Contrast(NamedTuple):
    distance: float  # between the groups' centres, in standard deviations within them
    gap: bool
    plain: bool  # whether the gap is beyond chance, so that it needs no support from the model
    gain: (
        float  # in log likelihood, from giving each group a mean of its own, less half the cost of the labels
    )


def contrast(cloud: Cloud, first: Ints, second: Ints, covariance: Floats) -> Contrast:
    """Look at two groups of rows along the direction that best tells them apart.

    That is Fisher's discriminant, with the pair's covariance shrunk towards `covariance`. Each row is placed by
    the direction that the others give, since with many columns some direction parts any two groups.

    There is a gap if two normal curves fitted to the groups have a valley between them, and the rows' own smoothed
    density bears it out. The curves are steadier on few rows, but would find a valley in a flat spread.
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
    blurs = cloud.blurs[rows] @ (cloud.axes[cloud.blurred] @ direction) ** 2

    parts = (slice(len(first)), slice(len(first), None))
    middles = [_median(scores[part]) for part in parts]
    if middles[1] <= middles[0]:
        return Contrast(0.0, False, False, 0.0)
    # A few rows say little about their own spread, so the pair's counts for a few more.
    deviations = np.abs(scores - np.where(side, middles[1], middles[0]))
    pooled = _median(deviations) ** 2
    spreads = [
        2.2 * (len(scores[part]) * _median(deviations[part]) ** 2 + 4 * pooled) / (len(scores[part]) + 4)
        for part in parts
    ]
    variances = np.where(side, spreads[1], spreads[0]) + blurs + 1e-12
    distance = float((middles[1] - middles[0]) / np.sqrt(weights @ variances / len(rows)))
    grid = middles[0] + _GRID * (middles[1] - middles[0])
    # Without the entropy a large group would always be cut first; with all of it, a sliver of tail would.
    entropy = special.entr(share) + special.entr(1 - share)
    gain = total / 2 * (np.log1p(share * (1 - share) * distance**2) - entropy)
    if cloud.overlapping:  # by Ward's criterion, or a few near copies would outrank a broad topic
        apart = np.average(points[side], 0, weights[side]) - np.average(points[~side], 0, weights[~side])
        gain = (
            total / 2 * share * (1 - share) * apart @ np.linalg.solve(cloud.blur + 0.01 * covariance, apart)
        )
    normals = np.zeros(len(grid))
    for size, middle, part in zip((1 - share, share), middles, parts, strict=True):
        normals += size * _bell(grid - middle, np.sqrt(variances[part].mean()))
    if not _dip(normals, normals)[0] < _VALLEY:
        return Contrast(distance, False, False, float(gain))
    widths = np.sqrt(np.maximum(_SMOOTHING**2 * variances + blurs, ((middles[1] - middles[0]) / 50) ** 2))
    kernels = weights * _bell(grid[:, None] - scores, widths)
    dip, errors = _dip(kernels.sum(axis=1), (kernels**2).sum(axis=1))
    gap = dip < _DIP
    plain = gap and (errors > _ERRORS or dip < _EMPTY)
    if gap and not plain:
        difference = points[side].mean(axis=0) - points[~side].mean(axis=0)
        error = np.sqrt(1 / len(first) + 1 / len(second))
        gap = min(len(first), len(second)) >= _FEW and not _by_one_column(
            cloud, difference / error, covariance
        )
    return Contrast(distance, gap, plain, float(gain))


def _dip(density: Floats, variance: Floats) -> tuple[float, float]:
    """The deepest dip between two peaks, as a share of the lower; and the standard errors between the two."""
    places = np.arange(len(density))
    left = np.where(places <= places[:, None], density, -1).argmax(axis=1)
    right = np.where(places >= places[:, None], density, -1).argmax(axis=1)
    peaks = np.where(density[left] < density[right], left, right)
    low = int(np.argmin(density / density[peaks]))
    peak = peaks[low]
    errors = (density[peak] - density[low]) / np.sqrt(variance[peak] + variance[low])
    return float(density[low] / density[peak]), float(errors)


def _by_one_column(cloud: Cloud, difference: Floats, covariance: Floats) -> bool:
    """Whether one column differs, and no other does by more than chance, for `difference` over its error.

    Such a gap must be plain, since the model slices a flat column just where chance has thinned it.
    """
    spreads = np.sqrt(((cloud.axes @ covariance) * cloud.axes).sum(axis=1) + FLOOR)
    second, first = np.sort(np.append(np.abs(cloud.axes @ difference) / spreads, 0))[-2:]
    return bool(second < min(first / _ALONE, np.sqrt(2 * np.log(len(spreads)) + _ERRORS**2)))


def _bell(offsets: Floats, widths: Floats) -> Floats:
    return np.asarray(np.exp(-np.minimum((offsets / widths) ** 2 / 2, 50)) / widths)


def _median(values: Floats) -> float:
    ordered = np.sort(values)  # several times quicker than np.median on a short array
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2
