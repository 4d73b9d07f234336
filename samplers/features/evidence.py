"""The probability of a complete table given its features, with weights and noise variances integrated out.

Column d is Z a_d plus noise of variance v_d ~ InvGamma(SHAPE, SHAPE noise^2), and a weight has variance
v_d weight_scale^2. Feature 0, which every row holds, is the offset. `size` counts it with the others.
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Bools, Floats
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.maths import LOG_2PI

NOISE, WEIGHT_SCALE = range(2)
SHAPE = 2.0
OFFSET_SCALE = 100.0  # in units of the noise: all but flat
SPARE = 8  # room for new features


class Tally(NamedTuple):
    """Features and their sufficient statistics, with room to spare; and what `factorise` works out."""

    held: Bools  # Z', (room, rows)
    gram: Floats  # Z'Z
    cross: Floats  # Z'X
    squares: Floats  # of each column of X
    lower: Floats  # the Cholesky factor of Z'Z plus the weights' prior precision
    solved: Floats  # lower^-1 Z'X
    unexplained: Floats  # squares, less those of solved


@helper
def gather(held: Bools, size: int, values: Floats) -> Tally:
    """Count afresh, from a copy of the first `size` features."""
    (rows, columns), room = values.shape, size + SPARE
    tally = Tally(
        np.zeros((room, rows), np.bool_),
        np.zeros((room, room)),
        np.zeros((room, columns)),
        np.zeros(columns),
        np.zeros((room, room)),
        np.zeros((room, columns)),
        np.zeros(columns),
    )
    for n in range(rows):
        for d in range(columns):
            tally.squares[d] += values[n, d] * values[n, d]
    for k in range(size):
        for n in range(rows):
            tally.held[k, n] = held[k, n]
        recount(tally, k, k + 1, values)
    return tally


@leaf
def recount(tally: Tally, feature: int, size: int, values: Floats) -> None:
    """Bring one feature's statistics up to date with its holders."""
    held, cross = tally.held, tally.cross
    rows, columns = values.shape
    for k in range(size):
        both = 0
        for n in range(rows):
            both += held[feature, n] & held[k, n]
        tally.gram[feature, k] = tally.gram[k, feature] = both
    for d in range(columns):
        cross[feature, d] = 0.0
    for n in range(rows):
        if held[feature, n]:
            for d in range(columns):
                cross[feature, d] += values[n, d]


@leaf
def copy_feature(held: Bools, square: Floats, wide: Floats, source: int, target: int) -> None:
    """Overwrite a feature in a features x features matrix, a features x columns one, and the holders."""
    for n in range(held.shape[1]):
        held[target, n] = held[source, n]
    for d in range(wide.shape[1]):
        wide[target, d] = wide[source, d]
    for k in range(len(square)):
        square[target, k] = square[source, k]
    for k in range(len(square)):
        square[k, target] = square[k, source]


@leaf
def factorise(tally: Tally, size: int, weight_scale: float) -> float:
    """Fill `lower`, `solved` and `unexplained`. Return half the log of |posterior| / |prior| covariance."""
    lower, solved, columns = tally.lower, tally.solved, len(tally.squares)
    for d in range(columns):
        tally.unexplained[d] = tally.squares[d]
    shrinkage = 0.0
    for k in range(size):
        scale = weight_scale if k else OFFSET_SCALE
        pivot = tally.gram[k, k]
        for d in range(columns):
            solved[k, d] = tally.cross[k, d]
        for j in range(k):
            entry = tally.gram[k, j]
            for i in range(j):
                entry -= lower[k, i] * lower[j, i]
            entry /= lower[j, j]
            lower[k, j] = entry
            pivot -= entry * entry
            for d in range(columns):
                solved[k, d] -= entry * solved[j, d]
        root = math.sqrt(max(pivot, 0.0) + 1.0 / (scale * scale))  # only rounding makes the pivot negative
        lower[k, k] = root
        shrinkage -= math.log(root * scale)
        for d in range(columns):
            solved[k, d] /= root
            tally.unexplained[d] = max(tally.unexplained[d] - solved[k, d] * solved[k, d], 0.0)
    return shrinkage


@leaf
def solve_back(lower: Floats, size: int, sides: Floats) -> None:
    """Multiply `sides`, in place, by the inverse of the transpose of `lower`."""
    for k in range(size - 1, -1, -1):
        for j in range(k + 1, size):
            for d in range(sides.shape[1]):
                sides[k, d] -= lower[j, k] * sides[j, d]
        for d in range(sides.shape[1]):
            sides[k, d] /= lower[k, k]


@leaf
def log_evidence(tally: Tally, size: int, scales: Floats) -> float:
    """log p(X | Z, scales). It leaves the tally factorised."""
    half, rate = 0.5 * tally.held.shape[1], SHAPE * scales[NOISE] * scales[NOISE]
    each = factorise(tally, size, scales[WEIGHT_SCALE]) + SHAPE * math.log(rate) - half * LOG_2PI
    total = len(tally.squares) * (each + math.lgamma(SHAPE + half) - math.lgamma(SHAPE))
    for d in range(len(tally.squares)):
        total -= (SHAPE + half) * math.log(rate + 0.5 * tally.unexplained[d])
    return float(total)
