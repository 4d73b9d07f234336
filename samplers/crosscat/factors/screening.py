"""A quick approximation to the density of cells that are intervals, for comparing states in a search."""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.compiling import kernel


@kernel
def filter_rows(
    cells: Cells, bounds: Ints, labels: Labels, views: Ints, loadings: Floats, normals: Floats, tails: float,
    out: Floats,
) -> None:  # fmt: skip
    """Write each row's log density in the weighted primitives, given its clusters, by assumed density filtering.

    A row's factors are updated by one cell after another, and kept normal by matching moments. That is exact
    for cells that are points. `bounds` holds each primitive's two rows of `cells`.
    """
    count, factors = loadings.shape
    mean, covariance, gain = np.zeros(factors), np.zeros((factors, factors)), np.zeros(factors)
    ratios = np.zeros(count)
    for n in range(count):
        ratios[n] = math.lgamma(0.5 * (tails + n + 1)) - math.lgamma(0.5 * (tails + n))
    for i in range(cells.shape[1]):
        points, distance, total = 0, tails, 0.0
        for h in range(factors):
            mean[h] = 0.0
            for g in range(factors):
                covariance[h, g] = h == g
        for step in range(2 * count):  # points first, since they tell the row's weight
            n = step if step < count else step - count
            low, high = np.float64(cells[bounds[n, 0], i]), np.float64(cells[bounds[n, 1], i])
            if not (low == high if step < count else low < high):
                continue
            k = labels[views[n], i]
            centre, variance = normals[k, n], 1.0 / normals[k, count + n]
            for h in range(factors):
                gain[h] = 0.0
                for g in range(factors):
                    gain[h] += covariance[h, g] * loadings[n, g]
                centre, variance = centre + loadings[n, h] * mean[h], variance + loadings[n, h] * gain[h]
            shift, shrinkage = low - centre, 1.0
            if low == high:
                square = shift * shift / variance
                total += ratios[points] - 0.5 * math.log(math.pi * distance * variance)
                total -= 0.5 * (tails + points + 1) * math.log1p(square / distance)
                points, distance = points + 1, distance + square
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
