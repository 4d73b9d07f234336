"""The three-parameter Indian buffet: its probabilities, and the move that learns its parameters.

`parameters` is (mass, concentration, discount), and `counts` says how many of the `items` hold each feature.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import leaf
from paintbox.samplers.slicing import slice_each

MASS, CONCENTRATION, DISCOUNT = range(3)


@leaf
def take_probability(parameters: Floats, other_holders: int, items: int) -> float:
    """That the last of `items` takes a feature which one or more of the others hold."""
    return float((other_holders - parameters[DISCOUNT]) / (parameters[CONCENTRATION] + (items - 1)))


@leaf
def new_feature_rate(parameters: Floats, items: int) -> float:
    """The mean of the Poisson number of features that the last of `items` alone holds."""
    return math.exp(log_feature(parameters, 1, items))


@leaf
def log_feature(parameters: Floats, holders: int, items: int) -> float:
    """One feature's factor in the EFPF, mass included; for one or more holders."""
    concentration, discount = float(parameters[CONCENTRATION]), float(parameters[DISCOUNT])
    return (
        math.log(parameters[MASS])
        + _log_rising(1.0 - discount, holders - 1)
        + _log_rising(concentration + discount, items - holders)
        - _log_rising(concentration + 1.0, items - 1)
    )


@leaf
def log_efpf(parameters: Floats, counts: Ints, items: int) -> float:
    """The log probability of K uniformly ordered features, without its factor 1 / K!. Zeros are skipped."""
    total, novelty = 0.0, 1.0
    for earlier in range(items):
        total -= parameters[MASS] * novelty
        base = parameters[CONCENTRATION] + earlier
        novelty *= (base + parameters[DISCOUNT]) / (base + 1.0)
    for k in range(len(counts)):
        if counts[k] > 0:
            total += log_feature(parameters, counts[k], items)
    return total


@leaf
def learn_buffet(
    priors: Floats, parameters: Floats, counts: Ints, items: int, rng: np.random.Generator
) -> None:
    """One slice step, in place, for each learned parameter."""
    slice_each(log_efpf, (parameters, counts, items), priors, parameters, rng)


@leaf
def _log_rising(base: float, steps: int) -> float:
    if base > 1e8 * steps:  # the difference of log-gammas would be all rounding error
        return steps * math.log(base + 0.5 * steps)
    return math.lgamma(base + steps) - math.lgamma(base)
