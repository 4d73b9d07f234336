"""Priors on single numbers, packed as (kind, a, b), and the scales on which they are slice sampled."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.compiling import leaf

FIXED, GAMMA, BETA, NORMAL, LOG_NORMAL, UNIFORM, LOG_UNIFORM = range(7)

SLICE_WIDTH = 4.0
_LARGEST_LOG = 300.0  # keeps products of two parameters finite


@leaf
def log_gamma_variate(shape: float, rng: np.random.Generator) -> float:
    """The log of a Gamma(shape, 1) draw; with a small shape the draw itself would underflow."""
    if shape >= 1.0:
        return math.log(rng.standard_gamma(shape))
    return math.log(rng.standard_gamma(shape + 1.0)) - rng.standard_exponential() / shape


@leaf
def to_line(prior: Floats, value: float) -> float:
    """Map a parameter to the scale on which it is slice sampled."""
    kind = int(prior[0])
    if kind == NORMAL:
        return float((value - prior[1]) / prior[2])
    if kind == UNIFORM:
        return float(SLICE_WIDTH * (value - prior[1]) / (prior[2] - prior[1]))
    if kind == BETA:
        return math.log(value) - math.log1p(-value)
    return math.log(value)


@leaf
def from_line(prior: Floats, position: float) -> float:
    """The inverse of `to_line`."""
    kind = int(prior[0])
    if kind == NORMAL:
        return float(prior[1] + prior[2] * position)
    if kind == UNIFORM:
        return float(prior[1] + (prior[2] - prior[1]) * position / SLICE_WIDTH)
    if kind == BETA:
        return 1.0 / (1.0 + math.exp(-position))
    return math.exp(position)


@leaf
def log_density_on_line(prior: Floats, position: float) -> float:
    """The prior's log density of `to_line(value)`, up to a constant."""
    kind, a, b = int(prior[0]), float(prior[1]), float(prior[2])
    if abs(position) > _LARGEST_LOG and kind != NORMAL:
        return -math.inf
    if kind == GAMMA:
        return a * position - b * math.exp(position)
    if kind == BETA:
        # Past 36 the value rounds to one.
        return a * position - (a + b) * math.log1p(math.exp(position)) if position < 36.0 else -math.inf
    if kind == NORMAL:
        return -0.5 * position * position
    if kind == LOG_NORMAL:
        return -0.5 * ((position - a) / b) ** 2
    if kind == UNIFORM:
        return 0.0 if 0.0 < position < SLICE_WIDTH else -math.inf
    return 0.0 if math.log(a) <= position <= math.log(b) else -math.inf


@leaf
def log_prior(prior: Floats, value: float) -> float:
    """A parameter's term in the log joint: zero if fixed, else its density on the sampled scale."""
    return 0.0 if int(prior[0]) == FIXED else log_density_on_line(prior, to_line(prior, value))


@leaf
def log_priors(priors: Floats, values: Floats) -> float:
    """The sum of `log_prior` over several parameters."""
    total = 0.0
    for which in range(len(values)):
        total += log_prior(priors[which], values[which])
    return total


@leaf
def draw_parameter(prior: Floats, rng: np.random.Generator) -> float:
    """One draw from a packed prior."""
    kind, a, b = int(prior[0]), float(prior[1]), float(prior[2])
    if kind == FIXED:
        return a
    while True:
        if kind == GAMMA:
            position = log_gamma_variate(a, rng) - math.log(b)
        elif kind == BETA:
            position = log_gamma_variate(a, rng) - log_gamma_variate(b, rng)
        elif kind == NORMAL:
            position = rng.standard_normal()
        elif kind == LOG_NORMAL:
            position = a + b * rng.standard_normal()
        elif kind == UNIFORM:
            position = SLICE_WIDTH * rng.random()
        else:
            position = math.log(a) + math.log(b / a) * rng.random()
        if log_density_on_line(prior, position) > -math.inf:
            return from_line(prior, position)
