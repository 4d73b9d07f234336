"""Slice steps along two ridges of the posterior, which steps on one number at a time hardly follow."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.attributes.odds import Pairs, fill_odds, log_likelihood
from paintbox.samplers.attributes.state import (
    BIAS,
    LARGEST_BIAS,
    LARGEST_SCALE,
    LINK,
    OFF,
    SCALE,
    Problem,
    Slots,
    set_weight,
)
from paintbox.samplers.compiling import leaf
from paintbox.samplers.maths import exp, log
from paintbox.samplers.priors import FIXED, NORMAL, log_prior
from paintbox.samplers.slicing import open_slice, propose, shrink


@leaf
def trade_bias(
    problem: Problem, slots: Slots, m: int, link: Floats, pairs: Pairs, rng: np.random.Generator
) -> None:
    """Add to the bias what is taken from every weight of a feature: only pairs outside it change their odds."""
    signs, prior, old = problem.signs, problem.link_priors[BIAS], link[BIAS]
    sides, nodes, _ = signs.shape
    if int(prior[0]) == FIXED:
        return
    outside, links, weights, total = 0, 0, 0, 0.0
    for i in range(nodes if slots.counts[m] < nodes else 0):
        for j in range(0 if sides == 2 else i + 1, nodes):
            if slots.labels[m, i] == OFF or slots.labels[m, j] == OFF:
                pairs.pooled[outside] = pairs.odds[i, j]
                outside, links = outside + 1, links + (signs[0, i, j] == LINK)
    for k in range(slots.blocks[m]):
        for other in range(0 if sides == 2 else k, slots.blocks[m]):
            weights, total = weights + 1, total + slots.weights[m, k, other]
    bracket = open_slice(prior, old, log_likelihood(0.0, links, pairs.pooled, 0, outside), rng)
    while True:
        position, link[BIAS], needed = propose(prior, bracket, rng)
        shift = link[BIAS] - old
        needed -= shift * (total - weights * shift / 2) / (link[SCALE] * link[SCALE])
        if (
            abs(link[BIAS]) <= LARGEST_BIAS
            and log_likelihood(shift, links, pairs.pooled, 0, outside) >= needed
        ):
            break
        bracket = shrink(bracket, position)
    for k in range(slots.blocks[m]):
        for other in range(slots.blocks[m]):
            set_weight(slots, m, k, other, slots.weights[m, k, other] - shift, True)
    factor = math.exp(shift)
    for i in range(nodes if outside else 0):
        for j in range(0 if sides == 2 else i + 1, nodes):
            if slots.labels[m, i] == OFF or slots.labels[m, j] == OFF:
                pairs.odds[i, j] *= factor


@leaf
def stretch(problem: Problem, slots: Slots, link: Floats, pairs: Pairs, rng: np.random.Generator) -> None:
    """Multiply the scale, every weight, and the bias if its prior is normal, by one number.

    This is a step on the scale with the others held fixed in units of it. In those units the weights' prior is
    free of the scale, and the bias's gains a Jacobian.
    """
    signs, prior, bias_prior = problem.signs, problem.link_priors[SCALE], problem.link_priors[BIAS]
    sides, nodes, _ = signs.shape
    if int(prior[0]) == FIXED:
        return
    with_bias, old = int(bias_prior[0]) == NORMAL, link[SCALE]
    bias, fixed = (link[BIAS], 0.0) if with_bias else (0.0, link[BIAS])
    count, of_links = 0, 0.0
    for i in range(nodes):
        for j in range(0 if sides == 2 else i + 1, nodes):
            if pairs.odds[i, j] > 0.0:
                pairs.pooled[count] = log(pairs.odds[i, j]) - fixed
                of_links += pairs.pooled[count] if signs[0, i, j] == LINK else 0.0
                count += 1
    bracket = open_slice(prior, old, _log_stretched(1.0, of_links, fixed, count, pairs), rng)
    while True:
        position, link[SCALE], needed = propose(prior, bracket, rng)
        ratio = link[SCALE] / old
        if needed < math.inf and link[SCALE] <= LARGEST_SCALE and abs(ratio * bias) <= LARGEST_BIAS:
            if with_bias:
                needed -= math.log(ratio) + log_prior(bias_prior, ratio * bias) - log_prior(bias_prior, bias)
            if _log_stretched(ratio, of_links, fixed, count, pairs) >= needed:
                break
        bracket = shrink(bracket, position)
    link[BIAS] = fixed + ratio * bias
    for m in range(len(slots.counts)):
        for k in range(slots.blocks[m]):
            for other in range(slots.blocks[m]):
                set_weight(slots, m, k, other, ratio * slots.weights[m, k, other], True)
    fill_odds(signs, slots, link[BIAS], pairs)


@leaf
def _log_stretched(ratio: float, of_links: float, fixed: float, count: int, pairs: Pairs) -> float:
    """The log likelihood, up to a constant, of log odds `fixed + ratio * pooled`. It overwrites the odds."""
    total, logits, terms = ratio * of_links, pairs.pooled, pairs.odds
    width = len(terms)
    for start in range(0, count, width):  # a row at a time, so that the exponentials are vectorised
        length = min(width, count - start)
        for at in range(length):
            logit = fixed + ratio * logits[np.uint64(start + at)]
            terms[0, at] = max(logit, 0.0) + log(1.0 + exp(-abs(logit)))
        for at in range(length):
            total -= terms[0, at]
    return total
