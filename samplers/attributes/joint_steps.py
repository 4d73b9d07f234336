"""Slice steps along two ridges of the posterior, which steps on one number at a time hardly follow."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.attributes.groups import Groups
from paintbox.samplers.attributes.pools import Pool, log_likelihood, log_odds_of_links, pool_outside
from paintbox.samplers.attributes.state import (
    BIAS,
    LARGEST_BIAS,
    LARGEST_SCALE,
    SCALE,
    Problem,
    Slots,
    set_weight,
)
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.maths import exp, log
from paintbox.samplers.priors import FIXED, NORMAL, log_prior
from paintbox.samplers.slicing import slice_step

_LARGEST_LOG_ODDS, _LEAST_ODDS = 700.0, 1e-300  # beyond these, floats give out


@helper
def trade_bias(
    problem: Problem, slots: Slots, groups: Groups, m: int, link: Floats, rng: np.random.Generator
) -> None:
    """Add to the bias what is taken from every weight of a feature: only pairs outside it change their odds."""
    prior, old, weights, total = problem.link_priors[BIAS], link[BIAS], 0, 0.0
    if int(prior[0]) == FIXED:
        return
    for k in range(slots.blocks[m]):
        for other in range(0 if problem.starts.shape[1] == 2 else k, slots.blocks[m]):
            weights, total = weights + 1, total + slots.weights[m, k, other]
    given = link, old, weights, total, pool_outside(problem, slots, groups, old, m)
    slice_step(_log_traded, given, _log_traded(*given), prior, link, BIAS, rng)
    shift = link[BIAS] - old
    for k in range(slots.blocks[m]):
        for other in range(slots.blocks[m]):
            set_weight(slots, m, k, other, slots.weights[m, k, other] - shift, True)


@leaf
def _log_traded(link: Floats, old: float, weights: int, total: float, outside: Pool) -> float:
    """Up to a constant: the log prior of this many weights with this sum, and the likelihood of the other pairs."""
    if abs(link[BIAS]) > LARGEST_BIAS:
        return -math.inf
    shift, scale = float(link[BIAS] - old), float(link[SCALE])
    of_weights = shift * (total - weights * shift / 2) / (scale * scale)
    return of_weights + log_likelihood(shift, outside, 0)


@helper
def stretch(problem: Problem, slots: Slots, link: Floats, pool: Pool, rng: np.random.Generator) -> None:
    """Multiply the scale, every weight, and the bias if its prior is normal, by one number.

    This is a step on the scale with the others held fixed in units of it. In those units the weights' prior is
    free of the scale, and the bias's gains a Jacobian. The pool, of all pairs, is kept up to date.
    """
    prior, bias_prior = problem.link_priors[SCALE], problem.link_priors[BIAS]
    if int(prior[0]) == FIXED:
        return
    with_bias, old = int(bias_prior[0]) == NORMAL, link[SCALE]
    bias, fixed = (link[BIAS], 0.0) if with_bias else (0.0, link[BIAS])
    logits = np.empty(len(pool.odds), np.float64)
    for at in range(len(logits)):
        logits[at] = log(max(pool.odds[at], _LEAST_ODDS)) - fixed
    given = link, old, bias_prior, bias, log_odds_of_links(problem, slots, bias), fixed, logits, pool
    slice_step(_log_stretched, given, _log_stretched(*given), prior, link, SCALE, rng)
    ratio = link[SCALE] / old
    link[BIAS] = fixed + ratio * bias
    for m in range(len(slots.counts)):
        for k in range(slots.blocks[m]):
            for other in range(slots.blocks[m]):
                set_weight(slots, m, k, other, ratio * slots.weights[m, k, other], True)
    _fill_odds(fixed, ratio, logits, pool.odds)


@leaf
def _log_stretched(
    link: Floats, old: float, bias_prior: Floats, bias: float, of_links: float, fixed: float, logits: Floats,
    pool: Pool,
) -> float:  # fmt: skip
    """The log density, up to a constant, of log odds `fixed + ratio * logits`. It overwrites the pool's odds."""
    ratio = float(link[SCALE] / old)
    if link[SCALE] > LARGEST_SCALE or abs(ratio * bias) > LARGEST_BIAS:
        return -math.inf
    if not _fill_odds(fixed, ratio, logits, pool.odds):
        return -math.inf
    total = ratio * of_links + log_likelihood(0.0, pool, 0)
    if int(bias_prior[0]) == NORMAL:
        total += math.log(ratio) + log_prior(bias_prior, ratio * bias)
    return total


@leaf
def _fill_odds(fixed: float, ratio: float, logits: Floats, odds: Floats) -> bool:
    """Say whether all are finite."""
    beyond = 0
    for at in range(len(logits)):
        logit = fixed + ratio * logits[at]
        odds[at] = exp(min(logit, _LARGEST_LOG_ODDS))
        beyond += logit > _LARGEST_LOG_ODDS
    return beyond == 0
