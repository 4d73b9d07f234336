"""Slice sampling of one parameter under a packed prior, by shrinkage (Neal 2003).

The caller owns the loop and the likelihood, since Numba does not cache a function that takes a function.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.compiling import leaf
from paintbox.samplers.priors import SLICE_WIDTH, from_line, log_density_on_line, to_line

Bracket = tuple[float, float, float, float, float]  # low, high, the start, its value, the slice's level


@leaf
def open_slice(prior: Floats, value: float, log_likelihood: float, rng: np.random.Generator) -> Bracket:
    """Draw the slice's level, and place a bracket at random around the current value."""
    start = to_line(prior, value)
    level = log_likelihood + log_density_on_line(prior, start) - rng.standard_exponential()
    low = start - SLICE_WIDTH * rng.random()
    return low, low + SLICE_WIDTH, start, value, level


@leaf
def propose(prior: Floats, bracket: Bracket, rng: np.random.Generator) -> tuple[float, float, float]:
    """A position in the bracket, its value, and the log likelihood that it needs to be in the slice."""
    low, high, start, value, level = bracket
    if high - low < 1e-11:  # rounding can leave even the start outside the slice
        return start, value, -math.inf
    position = low + (high - low) * rng.random()
    density = log_density_on_line(prior, position)
    return position, from_line(prior, position), level - density if density > -math.inf else math.inf


@leaf
def shrink(bracket: Bracket, rejected: float) -> Bracket:
    """Cut the bracket at a rejected position."""
    low, high, start, value, level = bracket
    if rejected < start:
        return rejected, high, start, value, level
    return low, rejected, start, value, level
