"""Slice steps on the weights, the bias and the weights' scale, one number at a time."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.attributes.odds import Pairs, log_likelihood, multiply, pool
from paintbox.samplers.attributes.state import (
    BIAS,
    LARGEST_BIAS,
    LARGEST_SCALE,
    LINK,
    SCALE,
    Problem,
    Signs,
    Slots,
    set_weight,
)
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.maths import random_order
from paintbox.samplers.priors import FIXED, NORMAL
from paintbox.samplers.slicing import learn_scale, log_normals, slice_step


@helper
def move_weights(signs: Signs, slots: Slots, scale: float, pairs: Pairs, rng: np.random.Generator) -> None:
    """Draw every weight. Given the other features, a feature's blocks are independent."""
    directed, prior = len(signs) == 2, np.empty(3, np.float64)
    prior[0], prior[1], prior[2] = NORMAL, 0.0, scale
    for m in random_order(len(slots.counts), rng):  # slots are in order of age, which the weights affect
        pool(signs, slots, m, pairs)
        for k in range(slots.blocks[m]):
            for other in range(0 if directed else k, slots.blocks[m]):
                links, start, end = pairs.links[k, other], pairs.starts[k, other], pairs.ends[k, other]
                old = slots.weights[m, k, other]
                new = _slice(
                    prior, slots.weights[m, k], other, math.inf, links, pairs.pooled, start, end, rng
                )
                set_weight(slots, m, k, other, new, directed)
                pairs.factors[k, other] = math.exp(new - old)
                if not directed:
                    pairs.factors[other, k] = pairs.factors[k, other]
        multiply(slots, m, directed, pairs)


@leaf
def move_bias(problem: Problem, link: Floats, moving: bool, pairs: Pairs, rng: np.random.Generator) -> float:
    """Draw the bias if it is `moving`, and return the log likelihood. The odds are left out of date."""
    signs, prior, old = problem.signs, problem.link_priors[BIAS], link[BIAS]
    sides, nodes, _ = signs.shape
    count, links, log_odds = 0, 0, 0.0
    for i in range(nodes):
        for j in range(0 if sides == 2 else i + 1, nodes):
            pairs.pooled[count] = pairs.odds[i, j]
            count += 1
            if signs[0, i, j] == LINK:
                links += 1
                log_odds += math.log(pairs.odds[i, j])
    if moving and int(prior[0]) != FIXED:
        _slice(prior, link, BIAS, LARGEST_BIAS, links, pairs.pooled, 0, count, rng)
    return log_odds + log_likelihood(link[BIAS] - old, links, pairs.pooled, 0, count)


@leaf
def move_scale(problem: Problem, slots: Slots, link: Floats, moving: bool, rng: np.random.Generator) -> float:
    """Draw the weights' scale if it is `moving`, and return their log density."""
    count, squares = _moments(slots, len(problem.signs) == 2)
    if not moving:
        return log_normals(count, squares, link[SCALE])
    return learn_scale(problem.link_priors[SCALE], link, SCALE, LARGEST_SCALE, count, squares, rng)


@leaf
def _slice(
    prior: Floats,
    terms: Floats,
    which: int,
    limit: float,
    links: int,
    odds: Floats,
    start: int,
    end: int,
    rng: np.random.Generator,
) -> float:
    """Redraw and return a term that is in the log odds of all these pairs."""
    given = terms, which, terms[which], limit, links, odds, start, end
    slice_step(_log_shifted, given, log_likelihood(0.0, links, odds, start, end), prior, terms, which, rng)
    return float(terms[which])


@leaf
def _log_shifted(
    terms: Floats, which: int, old: float, limit: float, links: int, odds: Floats, start: int, end: int
) -> float:
    if abs(terms[which]) > limit:
        return -math.inf
    return log_likelihood(terms[which] - old, links, odds, start, end)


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
