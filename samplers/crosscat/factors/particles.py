"""What is known of a row's factors f and precision w, given a cluster in each of some views: a *particle*.

Under it w is chi-squared over s, and ``f | w ~ N(m, C / w)``. It holds the matrix ``[[-C, m], [m', s]]``. Reversing
the sweep operator turns that into sums of squares and products, to which exact cells simply add.
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import leaf, summing
from paintbox.samplers.maths import exp, log, log_gamma


class Normals(NamedTuple):
    """One draw's normal primitives. Each view's clusters end with a new one."""

    views: Ints  # (normals,)
    sequence: Ints  # the views, in the order to take them
    order: Ints  # the normals, view by view
    starts: Ints  # (views + 1,): into `order`
    clusters: Ints  # (views + 1,): where each view's clusters start, when laid end to end
    sources: Ints  # (normals, 2): the rows of cells that hold the lower and upper bound
    loadings: Floats  # (normals, factors)
    means: Floats  # (normals, clusters)
    variances: Floats
    precisions: Floats  # 1 / variances
    constants: Floats  # -log(pi * variances) / 2
    products: Floats  # (factors, factors, all clusters): the sum of l l' / variance over the view's normals
    tails: float


class Particles(NamedTuple):
    weights: Floats
    df: Floats  # of w
    moments: Floats  # (particles, factors + 1, factors + 1)
    paths: Ints  # (particles, views): -1 where no normal cell was seen, so that any cluster may follow


@leaf
def project(moments: Floats, p: int, loadings: Floats, j: int, work: Floats) -> tuple[float, float]:
    """``l'm`` and ``l'Cl`` for one primitive's loadings l, leaving ``Cl`` in `work`."""
    h, spread = len(work) - 1, 0.0
    for b in range(h + 1):
        work[b] = 0.0
    for a in range(h):
        weight = loadings[j, a]
        for b in range(h + 1):
            work[b] -= moments[p, a, b] * weight
    for a in range(h):
        spread += work[a] * loadings[j, a]
    return -work[h], max(spread, 0.0)


@leaf
def sweep(moments: Floats, p: int, sign: float, work: Floats) -> float:
    """Goodnight's sweep on all pivots but the last, reversed if `sign` is -1. Returns the log determinant."""
    size, determinant = len(work), 0.0
    for k in range(size - 1):
        inverse = 1 / moments[p, k, k]
        determinant -= log(abs(inverse))
        for a in range(size):
            work[a] = moments[p, k, a]
        for a in range(size):
            weight = work[a] * inverse
            for b in range(size):
                moments[p, a, b] -= weight * work[b]
        for a in range(size):
            moments[p, a, k] = moments[p, k, a] = sign * work[a] * inverse
        moments[p, k, k] = -inverse
    return determinant


@leaf
def log_volume(df: float, s: float, determinant: float) -> float:
    """The integral over f and w, up to constants, given the log determinant of f's precision."""
    return log_gamma(df / 2) - 0.5 * (df * log(s) + determinant)


@leaf
def normalise(scores: Floats, start: int, end: int) -> float:
    """Turn log weights into probabilities, and return the log of their sum."""
    top = -1e300
    for p in range(np.uint64(start), np.uint64(end)):  # unsigned, so that no index is checked for its sign
        top = max(top, scores[p])
    for p in range(np.uint64(start), np.uint64(end)):
        scores[p] = exp(scores[p] - top)
    total = _split(scores, start, end, math.inf)[1]
    inverse = 1 / total
    for p in range(np.uint64(start), np.uint64(end)):
        scores[p] *= inverse
    return top + math.log(total)


@summing
def _split(weights: Floats, start: int, end: int, level: float) -> tuple[int, float]:
    """How many weights are above a level, and the sum of the others."""
    above, rest = 0, 0.0
    for p in range(np.uint64(start), np.uint64(end)):
        above += weights[p] > level
        rest += 0.0 if weights[p] > level else weights[p]
    return above, rest


@leaf
def thin(weights: Floats, start: int, end: int, most: int, floor: float, uniform: float) -> None:
    """Raise each small weight to a common level, at least `floor`, or else zero it; at most `most` are left."""
    level = floor
    if end - start > most:
        level, large = 1.0, -1
        while level > floor:
            above, rest = _split(weights, start, end, level)
            if above <= large or above >= most:
                break
            level, large = max(rest / (most - above), floor), above
    left = uniform * level
    for p in range(np.uint64(start), np.uint64(end)):
        if weights[p] < level:
            left -= weights[p]
            weights[p] = 0.0
            if left < 0:
                weights[p], left = level, left + level


@leaf
def move(source: Particles, start: int, end: int, most: int, target: Particles, to: int) -> int:
    """Copy the particles that have weight, and count them."""
    count = 0
    for p in range(start, end):
        if source.weights[p] > 0 and count < most:
            copy(source, p, target, to + count)
            count += 1
    return count


@leaf
def copy(source: Particles, p: int, target: Particles, q: int) -> None:
    target.weights[q], target.df[q] = source.weights[p], source.df[p]
    for a in range(source.moments.shape[1]):
        for b in range(source.moments.shape[1]):
            target.moments[q, a, b] = source.moments[p, a, b]
    for v in range(source.paths.shape[1]):
        target.paths[q, v] = source.paths[p, v]
