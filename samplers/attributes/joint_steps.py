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
from paintbox.samplers.slicing import slice_step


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
    given = link, old, weights, total, links, pairs.pooled[:outside]
    slice_step(_log_traded, given, _log_traded(*given), prior, link, BIAS, rng)
    shift = link[BIAS] - old
    for k in range(slots.blocks[m]):
        for other in range(slots.blocks[m]):
            set_weight(slots, m, k, other, slots.weights[m, k, other] - shift, True)
    factor = math.exp(shift)
    for i in range(nodes if outside else 0):
        for j in range(0 if sides == 2 else i + 1, nodes):
            if slots.labels[m, i] == OFF or slots.labels[m, j] == OFF:
                pairs.odds[i, j] *= factor


@leaf
def _log_traded(link: Floats, old: float, weights: int, total: float, links: int, odds: Floats) -> float:
    """Up to a constant: the log prior of this many weights with this sum, and the likelihood of the other pairs."""
    if abs(link[BIAS]) > LARGEST_BIAS:
        return -math.inf
    shift, scale = float(link[BIAS] - old), float(link[SCALE])
    of_weights = shift * (total - weights * shift / 2) / (scale * scale)
    return of_weights + log_likelihood(shift, links, odds, 0, len(odds))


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
    given = link, old, bias_prior, bias, of_links, fixed, count, pairs
    slice_step(_log_stretched, given, _log_stretched(*given), prior, link, SCALE, rng)
    ratio = link[SCALE] / old
    link[BIAS] = fixed + ratio * bias
    for m in range(len(slots.counts)):
        for k in range(slots.blocks[m]):
            for other in range(slots.blocks[m]):
                set_weight(slots, m, k, other, ratio * slots.weights[m, k, other], True)
    fill_odds(signs, slots, link[BIAS], pairs)


@leaf
def _log_stretched(
    link: Floats, old: float, bias_prior: Floats, bias: float, of_links: float, fixed: float, count: int,
    pairs: Pairs,
) -> float:  # fmt: skip
    """The log density, up to a constant, of log odds `fixed + ratio * pooled`. It overwrites the odds."""
    ratio = float(link[SCALE] / old)
    if link[SCALE] > LARGEST_SCALE or abs(ratio * bias) > LARGEST_BIAS:
        return -math.inf
    total, logits, terms = ratio * of_links, pairs.pooled, pairs.odds
    if int(bias_prior[0]) == NORMAL:
        total += math.log(ratio) + log_prior(bias_prior, ratio * bias)
    width = len(terms)
    for start in range(0, count, width):  # a row at a time, so that the exponentials are vectorised
        length = min(width, count - start)
        for at in range(length):
            logit = fixed + ratio * logits[np.uint64(start + at)]
            terms[0, at] = max(logit, 0.0) + log(1.0 + exp(-abs(logit)))
        for at in range(length):
            total -= terms[0, at]
    return total
