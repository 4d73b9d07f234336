"""Slice steps on the weights, the bias and the weights' scale, one number at a time."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.attributes.groups import Groups
from paintbox.samplers.attributes.pools import Pool, log_likelihood, pool_inside
from paintbox.samplers.attributes.state import (
    BIAS,
    LARGEST_BIAS,
    LARGEST_SCALE,
    OFF,
    SCALE,
    Problem,
    Slots,
    set_weight,
)
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.maths import random_order
from paintbox.samplers.priors import NORMAL
from paintbox.samplers.slicing import learn_scale, log_normals, slice_step


@helper
def move_weights(
    problem: Problem, slots: Slots, groups: Groups, link: Floats, rng: np.random.Generator
) -> None:
    """Draw every weight. Given the other features, a feature's blocks are independent."""
    directed, prior = problem.starts.shape[1] == 2, np.empty(3, np.float64)
    prior[0], prior[1], prior[2] = NORMAL, 0.0, link[SCALE]
    for m in random_order(len(slots.counts), rng):  # slots are in order of age, which the weights affect
        pool, blocks = pool_inside(problem, slots, groups, link[BIAS], m, m, OFF, OFF), slots.blocks[m]
        for k in range(blocks):
            for other in range(0 if directed else k, blocks):
                _slice(prior, slots.weights[m, k], other, 0.0, math.inf, pool, k * blocks + other, rng)
                set_weight(slots, m, k, other, slots.weights[m, k, other], directed)


@leaf
def move_bias(problem: Problem, link: Floats, pool: Pool, rng: np.random.Generator) -> None:
    """Draw the bias, given the pool of all pairs, which is left as it was."""
    _slice(problem.link_priors[BIAS], link, BIAS, link[BIAS], LARGEST_BIAS, pool, 0, rng)


@leaf
def move_scale(problem: Problem, slots: Slots, link: Floats, moving: bool, rng: np.random.Generator) -> float:
    """Draw the weights' scale if it is `moving`, and return their log density."""
    count, squares = _moments(slots, problem.starts.shape[1] == 2)
    if not moving:
        return log_normals(count, squares, link[SCALE])
    return learn_scale(problem.link_priors[SCALE], link, SCALE, LARGEST_SCALE, count, squares, rng)


@leaf
def _slice(
    prior: Floats, terms: Floats, which: int, pooled: float, limit: float, pool: Pool, block: int,
    rng: np.random.Generator,
) -> None:  # fmt: skip
    """Redraw a term that is in the log odds of a whole block, where it now stands at `pooled`."""
    given = terms, which, pooled, limit, pool, block
    slice_step(
        _log_shifted, given, log_likelihood(terms[which] - pooled, pool, block), prior, terms, which, rng
    )


@leaf
def _log_shifted(terms: Floats, which: int, pooled: float, limit: float, pool: Pool, block: int) -> float:
    if abs(terms[which]) > limit:
        return -math.inf
    return log_likelihood(terms[which] - pooled, pool, block)


@leaf
def _moments(slots: Slots, directed: bool) -> tuple[int, float]:
    """The number of free weights, and their sum of squares."""
    count, squares = 0, 0.0
    for m in range(len(slots.counts)):
        for k in range(slots.blocks[m]):
            for other in range(0 if directed else k, slots.blocks[m]):
                count += 1
                squares += slots.weights[m, k, other] * slots.weights[m, k, other]
    return count, squares
