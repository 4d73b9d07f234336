"""Slice sampling of one parameter under a packed prior, by shrinkage (Neal 2003).

A step changes the parameter in its array, and calls ``log_likelihood(*given)``, so `given` holds that array too.
Whatever takes a function is inlined: the function's address would otherwise keep Numba from caching the kernel.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.compiling import inlined, leaf
from paintbox.samplers.maths import LOG_2PI
from paintbox.samplers.priors import FIXED, SLICE_WIDTH, from_line, log_density_on_line, to_line

_NARROWEST = 1e-11  # rounding can leave even the start outside the slice


@inlined
def slice_step(
    log_likelihood: Callable[..., float], given: tuple[Any, ...], current: float, prior: Floats, values: Floats,
    which: int, rng: np.random.Generator,
) -> float:  # fmt: skip
    """Redraw `values[which]`, whose log likelihood is `current`, unless it is fixed; return the new one."""
    if int(prior[0]) == FIXED:
        return current
    old = values[which]
    start = to_line(prior, old)
    level = current + log_density_on_line(prior, start) - rng.standard_exponential()
    low = start - SLICE_WIDTH * rng.random()
    high = low + SLICE_WIDTH
    while high - low >= _NARROWEST:
        position = low + (high - low) * rng.random()
        density = log_density_on_line(prior, position)
        if density > -math.inf:
            values[which] = from_line(prior, position)
            found = log_likelihood(*given)
            if found > level - density:
                return found
        low, high = (position, high) if position < start else (low, position)
    values[which] = old
    return current


@inlined
def slice_each(
    log_likelihood: Callable[..., float], given: tuple[Any, ...], priors: Floats, values: Floats,
    rng: np.random.Generator,
) -> None:  # fmt: skip
    """One step for each of the values that is learned."""
    for which in range(len(values)):
        if int(priors[which, 0]) != FIXED:
            slice_step(log_likelihood, given, log_likelihood(*given), priors[which], values, which, rng)


@leaf
def learn_scale(
    prior: Floats, scales: Floats, which: int, largest: float, count: int, squares: float,
    rng: np.random.Generator,
) -> float:  # fmt: skip
    """Redraw the standard deviation of `count` centred normals with this sum of squares; return their log density."""
    given = scales, which, largest, count, squares
    return slice_step(
        _log_cut_off, given, log_normals(count, squares, scales[which]), prior, scales, which, rng
    )


@leaf
def log_normals(count: int, squares: float, scale: float) -> float:
    return -count * (math.log(scale) + 0.5 * LOG_2PI) - 0.5 * squares / (scale * scale)


@leaf
def _log_cut_off(scales: Floats, which: int, largest: float, count: int, squares: float) -> float:
    return log_normals(count, squares, scales[which]) if scales[which] <= largest else -math.inf
