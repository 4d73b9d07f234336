"""Heavy tails: the degrees of freedom with the rows' weights integrated out, and then the weights."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.crosscat.factors.normals import Normals, factor_of, read_errors
from paintbox.samplers.crosscat.state import State, count_factors
from paintbox.samplers.likelihoods.layout import ROW_WEIGHTS
from paintbox.samplers.maths import log, log_gamma
from paintbox.samplers.priors import FIXED
from paintbox.samplers.slicing import slice_step

TILE = 256
_LIGHTEST = 1e-30  # keeps a weight and its inverse within float32


@helper
def redraw_weights(prior: Floats, state: State, normals: Normals, rng: np.random.Generator) -> None:
    rows, factors = state.labels.shape[1], count_factors(state)
    distances, dimensions, work = np.zeros(rows), np.zeros(rows), np.zeros((2, TILE))
    for start in range(0, rows, TILE):
        count = min(TILE, rows - start)
        errors, precisions = work[0][:count], work[1][:count]
        distance, dimension = distances[start:], dimensions[start:]
        for n in range(len(normals.views)):
            read_errors(state, normals, n, start, errors, precisions)
            for t in range(count):
                distance[t] += precisions[t] * errors[t] * errors[t]
                dimension[t] += precisions[t] > 0.0
    for h in range(factors):
        factor = factor_of(state, h)
        for i in range(rows):
            distances[i] += np.float64(factor[i]) * factor[i]
            dimensions[i] += 1.0
    if int(prior[0]) != FIXED:
        given = state.tails, distances, dimensions, work[0]
        slice_step(log_student, given, log_student(*given), prior, state.tails, 0, rng)
    for i in range(rows):
        state.latent[ROW_WEIGHTS, i] = draw_weight(state.tails[0], distances[i], dimensions[i], rng)


@leaf
def draw_weight(tails: float, distance: float, dimension: float, rng: np.random.Generator) -> float:
    """A row's weight, given the squared length of its standardised errors and factors."""
    return max(2.0 * rng.standard_gamma(0.5 * (tails + dimension)) / (tails + distance), _LIGHTEST)


@leaf
def log_student(freedom: Floats, distances: Floats, dimensions: Floats, work: Floats) -> float:
    """The sum of standard multivariate Student log densities, at points of these squared lengths."""
    tails = freedom[0]
    inverse, log_area, total = 1.0 / tails, math.log(math.pi * tails), 0.0
    for start in range(0, len(distances), len(work)):
        distance, dimension = distances[start : start + len(work)], dimensions[start:]
        for t in range(len(distance)):
            power = 0.5 * (tails + dimension[t])
            work[t] = (
                log_gamma(power) - power * log(1.0 + inverse * distance[t]) - 0.5 * dimension[t] * log_area
            )
        for t in range(len(distance)):
            total += work[t]
    return total - len(distances) * math.lgamma(0.5 * tails)
