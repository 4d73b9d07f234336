"""Normal distributions of a few dimensions, given by a precision matrix P and a linear term b = P @ mean.

Only the lower triangle of P is read.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.compiling import leaf, summing


@summing
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@leaf
def add_outer(precision: Floats, vector: Floats, weight: float) -> None:
    """Add `weight` times the outer product of the vector's first entries."""
    for h in range(len(precision)):
        scaled = weight * vector[h]
        for g in range(h + 1):
            precision[h, g] += scaled * vector[g]


@leaf
def cholesky(precision: Floats) -> None:
    """Replace P by the lower triangle R for which R @ R.T is P."""
    for h in range(len(precision)):
        for g in range(h + 1):
            rest = precision[h, g]
            for earlier in range(g):
                rest -= precision[h, earlier] * precision[g, earlier]
            precision[h, g] = rest / precision[g, g] if g < h else math.sqrt(max(rest, 1e-12))


@leaf
def whiten(root: Floats, vector: Floats) -> None:
    """Replace b by the solution of R x = b."""
    for h in range(len(root)):
        for g in range(h):
            vector[h] -= root[h, g] * vector[g]
        vector[h] /= root[h, h]


@leaf
def colour(root: Floats, vector: Floats) -> None:
    """Replace b by the solution of R.T x = b."""
    for h in range(len(root) - 1, -1, -1):
        for g in range(h + 1, len(root)):
            vector[h] -= root[g, h] * vector[g]
        vector[h] /= root[h, h]


@leaf
def draw_vector(precision: Floats, linear: Floats, rng: np.random.Generator) -> float:
    """Replace b by a draw, and P by its root; return the draw's log density, less a constant."""
    cholesky(precision)
    whiten(precision, linear)
    log_density = 0.0
    for h in range(len(precision)):
        noise = rng.standard_normal()
        linear[h] += noise
        log_density += math.log(precision[h, h]) - 0.5 * noise * noise
    colour(precision, linear)
    return log_density


@leaf
def log_density_at(precision: Floats, linear: Floats, point: Floats) -> float:
    """Less the same constant. P and b are overwritten."""
    cholesky(precision)
    whiten(precision, linear)
    log_density = 0.0
    for h in range(len(precision)):
        noise = -linear[h]
        for g in range(h, len(precision)):
            noise += precision[g, h] * point[g]
        log_density += math.log(precision[h, h]) - 0.5 * noise * noise
    return log_density
