"""Gibbs-type laws of partitions: their probabilities, and the move that learns their parameters.

A partition of n items into blocks of sizes n_1..n_k has probability V(n, k) prod_i (1 - d)_(n_i - 1), where
d is the discount. A law's two parameters are, by kind:

    PITMAN_YOR        concentration, discount
    FINITE_DIRICHLET  concentration per block, number of blocks
    GNEDIN            gamma, unused
    TABULATED         concentration per block, unused; V(n, k) is read from `log_weights`
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import leaf
from paintbox.samplers.priors import draw_parameter
from paintbox.samplers.slicing import slice_each

PITMAN_YOR, FINITE_DIRICHLET, GNEDIN, TABULATED = range(4)


class PackedLaw(NamedTuple):
    """A Gibbs-type law: P(partition) = V(n, k) prod_i (1 - discount)_(n_i - 1)."""

    kind: int
    shared: bool  # whether all views have the same parameters
    priors: Floats  # (2, 3)
    log_weights: Floats  # log V(n, k) by k, for a law with no formula


@leaf
def discount_of(law: PackedLaw, parameters: Floats) -> float:
    """The d for which an item joins a block of size m with weight m - d."""
    if law.kind == PITMAN_YOR:
        return float(parameters[1])
    return -1.0 if law.kind == GNEDIN else float(-parameters[0])


@leaf
def log_opening(law: PackedLaw, parameters: Floats, items: int, blocks: int) -> float:
    """log V(items, blocks + 1) - log V(items, blocks): the weight of opening one more block."""
    if blocks == 0:
        return 0.0
    if law.kind == PITMAN_YOR:
        return math.log(parameters[0] + blocks * parameters[1])
    if law.kind == FINITE_DIRICHLET:
        return math.log(parameters[0] * (parameters[1] - blocks)) if blocks < parameters[1] else -math.inf
    if law.kind == GNEDIN:
        return math.log(blocks * (blocks - parameters[0]) / (items - blocks - 1 + parameters[0]))
    if blocks + 1 >= len(law.log_weights) or law.log_weights[blocks + 1] == -math.inf:
        return -math.inf
    return float(law.log_weights[blocks + 1] - law.log_weights[blocks])


@leaf
def breaks_sticks(law: PackedLaw) -> bool:
    """Whether the blocks' weights come from independent beta sticks."""
    return law.kind == PITMAN_YOR or law.kind == FINITE_DIRICHLET


@leaf
def spread_of(law: PackedLaw, parameters: Floats, most: float) -> float:
    """One over the prior probability that two items share a block, up to `most`; a guide to effort only."""
    odds = math.exp(log_opening(law, parameters, 2, 1)) / (1.0 - discount_of(law, parameters))
    return min(1.0 + odds, most) if law.kind != TABULATED else 2.0


@leaf
def log_block(size: int, discount: float) -> float:
    """log (1 - discount)_(size - 1): one block's factor."""
    return math.lgamma(size - discount) - math.lgamma(1.0 - discount)


@leaf
def log_eppf(law: PackedLaw, parameters: Floats, sizes: Ints) -> float:
    """The log probability of one partition with these block sizes; zeros are skipped."""
    discount = discount_of(law, parameters)
    items, blocks, total = 0, 0, 0.0
    for k in range(len(sizes)):
        if sizes[k] > 0:
            items += sizes[k]
            blocks += 1
            total += log_block(sizes[k], discount)
    for k in range(1, blocks):
        total += log_opening(law, parameters, items, k)
    if law.kind == TABULATED:
        return float(total + law.log_weights[1])
    if law.kind == GNEDIN:
        gamma = float(parameters[0])
        return total + math.log(gamma / (items - 1 + gamma)) - math.lgamma(items)
    mass = parameters[0] if law.kind == PITMAN_YOR else parameters[0] * parameters[1]
    if mass > 1e8 * items:  # the difference of log-gammas would be all rounding error
        return total - (items - 1) * math.log(mass + 0.5 * items)
    return total + math.lgamma(mass + 1.0) - math.lgamma(mass + items)


@leaf
def draw_law_parameters(law: PackedLaw, existing: Floats, out: Floats, rng: np.random.Generator) -> None:
    """A new view's parameters: from the prior, or a copy of an existing view's where they are shared."""
    for which in range(2):
        out[which] = existing[which] if law.shared else draw_parameter(law.priors[which], rng)


@leaf
def learn_law(law: PackedLaw, parameters: Floats, sizes: Ints, rng: np.random.Generator) -> None:
    """One slice step for each learned parameter, given partitions that share them: a row of `sizes` each."""
    slice_each(_log_eppfs, (law, parameters, sizes), law.priors, parameters, rng)


@leaf
def _log_eppfs(law: PackedLaw, parameters: Floats, sizes: Ints) -> float:
    total = 0.0
    for partition in range(len(sizes)):
        total += log_eppf(law, parameters, sizes[partition])
    return total
