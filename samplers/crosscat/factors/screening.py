"""A quick approximation to the density of cells that are intervals, for comparing states in a search."""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.compiling import kernel

_HOPELESS = 20.0  # nats behind the row's own clusters


@kernel
def filter_rows(
    cells: Cells, bounds: Ints, labels: Labels, views: Ints, loadings: Floats, normals: Floats, tails: float,
    trail: Floats, rival: bool, out: Floats,
) -> None:  # fmt: skip
    """Write each row's log density in the weighted primitives, given its clusters, by assumed density filtering.

    A row's factors are updated by one cell after another, and kept normal by matching moments. That is exact
    for cells that are points. `bounds` holds each primitive's two rows of `cells`.

    `trail`, (rows, primitives), gets the log density so far before each interval. If the clusters are a `rival`
    to those that filled it, it is read instead, and a row that falls hopelessly behind is given up.
    """
    count, factors = loadings.shape
    mean, covariance, gain = np.zeros(factors), np.zeros((factors, factors)), np.zeros(factors)
    constants = np.zeros(count + 1)  # of Student's density in so many dimensions
    for n in range(count + 1):
        constants[n] = (
            math.lgamma(0.5 * (tails + n)) - math.lgamma(0.5 * tails) - 0.5 * n * math.log(math.pi * tails)
        )
    for i in range(cells.shape[1]):
        points, distance, total, volume = 0, tails, 0.0, 1.0
        for h in range(factors):
            mean[h] = 0.0
            for g in range(factors):
                covariance[h, g] = h == g
        for step in range(2 * count):  # points first, since they tell the row's weight
            n = step if step < count else step - count
            if step == count:
                total += constants[points] - 0.5 * (
                    math.log(volume) + (tails + points) * math.log(distance / tails)
                )
            low, high = np.float64(cells[bounds[n, 0], i]), np.float64(cells[bounds[n, 1], i])
            if not (low == high if step < count else low < high):
                continue
            if step >= count and not rival:
                trail[i, n] = total
            elif step >= count and total < trail[i, n] - _HOPELESS:
                total = -math.inf
                break
            k = labels[views[n], i]
            centre, variance = normals[k, n], 1.0 / normals[k, count + n]
            for h in range(factors):
                gain[h] = 0.0
                for g in range(factors):
                    gain[h] += covariance[h, g] * loadings[n, g]
                centre, variance = centre + loadings[n, h] * mean[h], variance + loadings[n, h] * gain[h]
            shift, shrinkage = low - centre, 1.0
            if low == high:
                points, distance, volume = points + 1, distance + shift * shift / variance, volume * variance
                if not 1e-200 < volume < 1e200:
                    total, volume = total - 0.5 * math.log(volume), 1.0
            else:
                spread = math.sqrt(variance * distance / (tails + points - 1))
                a, b = max((low - centre) / spread, -30.0), min((high - centre) / spread, 30.0)
                sign = 1.0 if a + b > 0 else -1.0  # in the upper tail, erfc keeps its digits
                mass = 0.5 * abs(math.erfc(sign * a / math.sqrt(2)) - math.erfc(sign * b / math.sqrt(2)))
                if not (a < b and mass > 1e-12):
                    total += math.log(1e-12)
                    continue
                left, right = math.exp(-0.5 * a * a) / mass, math.exp(-0.5 * b * b) / mass
                first = (left - right) / math.sqrt(2 * math.pi)
                shift, shrinkage = (
                    spread * first,
                    first * first - (a * left - b * right) / math.sqrt(2 * math.pi),
                )
                total += math.log(mass)
            for h in range(factors):
                mean[h] += gain[h] * shift / variance
                step_size = gain[h] * min(max(shrinkage, 0.0), 1.0) / variance
                for g in range(factors):
                    covariance[h, g] -= step_size * gain[g]
        out[i] = total
