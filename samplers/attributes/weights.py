"""Slice steps on the weights, the bias and the weights' scale.

`odds` is nodes x nodes: the odds of a link, and zero for a pair that is unobserved. Of an undirected
network only the part above the diagonal is used.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.attributes.nodes import FULL_PRODUCT
from paintbox.samplers.attributes.state import (
    BIAS,
    LARGEST_BIAS,
    LARGEST_SCALE,
    LINK,
    SCALE,
    UNOBSERVED,
    Problem,
    Signs,
    Slots,
    set_weight,
)
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.maths import LOG_2PI, random_order
from paintbox.samplers.priors import FIXED, NORMAL
from paintbox.samplers.slicing import open_slice, propose, shrink


@helper
def move_weights(problem: Problem, slots: Slots, link: Floats, rng: np.random.Generator) -> float:
    """Draw every weight and then the bias, and return the log likelihood. Members must be in order."""
    signs = problem.signs
    sides, nodes, _ = signs.shape
    directed, base = sides == 2, math.exp(link[BIAS])
    odds, pooled = np.empty((nodes, nodes), np.float64), np.empty(nodes * nodes, np.float64)
    for i in range(nodes):
        for j in range(0 if directed else i + 1, nodes):
            odds[i, np.uint64(j)] = base * (signs[0, i, np.uint64(j)] != UNOBSERVED)
    for m in range(len(slots.counts)):
        _multiply(odds, slots, m, slots.factors[m], directed)
    for m in random_order(len(slots.counts), rng):  # slots are in order of age, which the weights affect
        _move_feature(signs, slots, m, link[SCALE], odds, pooled, rng)

    count, links, log_odds = 0, 0, 0.0
    for i in range(nodes):
        for j in range(0 if directed else i + 1, nodes):
            pooled[count] = odds[i, j]
            count += 1
            if signs[0, i, j] == LINK:
                links += 1
                log_odds += math.log(odds[i, j])
    old = link[BIAS]
    if int(problem.link_priors[BIAS, 0]) != FIXED:
        link[BIAS] = _slice(problem.link_priors[BIAS], old, LARGEST_BIAS, links, pooled, 0, count, rng)
    return log_odds + _log_likelihood(link[BIAS] - old, links, pooled, 0, count)


@leaf
def move_scale(problem: Problem, slots: Slots, link: Floats, rng: np.random.Generator) -> float:
    """Draw the weights' scale, and return their log density."""
    count, _, squares = _moments(slots, len(problem.signs) == 2)
    prior = problem.link_priors[SCALE]
    if int(prior[0]) != FIXED:
        bracket = open_slice(prior, link[SCALE], _log_normal(count, squares, link[SCALE]), rng)
        while True:
            position, link[SCALE], needed = propose(prior, bracket, rng)
            allowed = needed < math.inf and link[SCALE] <= LARGEST_SCALE
            if needed == -math.inf or (allowed and _log_normal(count, squares, link[SCALE]) >= needed):
                break
            bracket = shrink(bracket, position)
    return _log_normal(count, squares, link[SCALE])


@leaf
def trade_bias(problem: Problem, slots: Slots, link: Floats, rng: np.random.Generator) -> None:
    """Add to the bias what is taken from every weight of an always-on feature: no pair's odds change."""
    prior, old = problem.link_priors[BIAS], link[BIAS]
    if int(prior[0]) == FIXED:
        return
    count, total, _ = _moments(slots, len(problem.signs) == 2)
    bracket = open_slice(prior, old, 0.0, rng)
    while True:
        position, link[BIAS], needed = propose(prior, bracket, rng)
        shift = link[BIAS] - old
        if (
            abs(link[BIAS]) <= LARGEST_BIAS
            and shift * (total - count * shift / 2) >= needed * link[SCALE] ** 2
        ):
            break
        bracket = shrink(bracket, position)
    for k in range(slots.blocks[0]):
        for other in range(slots.blocks[0]):
            set_weight(slots, 0, k, other, slots.weights[0, k, other] - shift, True)


@helper
def _move_feature(
    signs: Signs, slots: Slots, m: int, scale: float, odds: Floats, pooled: Floats, rng: np.random.Generator
) -> None:
    """Given the other features, a feature's blocks are independent: sort its pairs' odds by block."""
    directed, blocks, count = len(signs) == 2, slots.blocks[m], slots.counts[m]
    starts, ends = np.empty((blocks, blocks), np.int64), np.empty((blocks, blocks), np.int64)
    links, changes = np.empty((blocks, blocks), np.int64), np.empty((blocks, blocks), np.float64)
    prior, used = np.empty(3, np.float64), 0
    prior[0], prior[1], prior[2] = NORMAL, 0.0, scale
    for k in range(blocks):
        for other in range(0 if directed else k, blocks):
            starts[k, other], ends[k, other], links[k, other] = used, used, 0
            used += slots.sizes[m, k] * slots.sizes[m, other]
    for a in range(count):
        i = slots.members[m, a]
        for b in range(0 if directed else a + 1, count):
            j = slots.members[m, np.uint64(b)]
            source, target = np.uint16(slots.labels[m, i]), np.uint16(slots.labels[m, j])
            if not directed:
                source, target = min(source, target), max(source, target)
            pooled[np.uint64(ends[source, target])] = odds[i, j]
            ends[source, target] += 1
            if signs[0, i, j] == LINK:
                links[source, target] += 1
    for k in range(blocks):
        for other in range(0 if directed else k, blocks):
            old = slots.weights[m, k, other]
            new = _slice(prior, old, math.inf, links[k, other], pooled, starts[k, other], ends[k, other], rng)
            set_weight(slots, m, k, other, new, directed)
            changes[k, other] = math.exp(new - old)
            if not directed:
                changes[other, k] = changes[k, other]
    _multiply(odds, slots, m, changes, directed)


@leaf
def _multiply(odds: Floats, slots: Slots, m: int, factors: Floats, directed: bool) -> None:
    count = slots.counts[m]
    for a in range(count):
        i = slots.members[m, a]
        k = np.uint16(slots.labels[m, i])
        for b in range(0 if directed else a + 1, count):
            j = slots.members[m, np.uint64(b)]
            odds[i, j] *= factors[k, np.uint16(slots.labels[m, j])]


@leaf
def _slice(
    prior: Floats,
    old: float,
    limit: float,
    links: int,
    odds: Floats,
    start: int,
    end: int,
    rng: np.random.Generator,
) -> float:
    """A new value for a term that is in the log odds of all these pairs."""
    bracket = open_slice(prior, old, _log_likelihood(0.0, links, odds, start, end), rng)
    while True:
        position, value, needed = propose(prior, bracket, rng)
        if needed == -math.inf:
            return value
        if abs(value) <= limit and _log_likelihood(value - old, links, odds, start, end) >= needed:
            return value
        bracket = shrink(bracket, position)


@leaf
def _log_likelihood(shift: float, links: int, odds: Floats, start: int, end: int) -> float:
    """Of pairs whose log odds are all shifted, less the sum of the links' unshifted log odds."""
    factor, total, product = math.exp(shift), links * shift, 1.0
    fours = (end - start) // 4
    for four in range(fours):
        at = start + 4 * four
        first = (1.0 + factor * odds[np.uint64(at)]) * (1.0 + factor * odds[np.uint64(at + 1)])
        both = first * ((1.0 + factor * odds[np.uint64(at + 2)]) * (1.0 + factor * odds[np.uint64(at + 3)]))
        if both > FULL_PRODUCT:  # it may have overflowed
            for place in range(at, at + 4):
                total -= math.log1p(factor * odds[place])
            continue
        product *= both
        if product > FULL_PRODUCT:
            total -= math.log(product)
            product = 1.0
    for at in range(start + 4 * fours, end):
        total -= math.log1p(factor * odds[at])
    return total - math.log(product)


@leaf
def _moments(slots: Slots, directed: bool) -> tuple[int, float, float]:
    """The number of free weights, their sum, and their sum of squares."""
    count, total, squares = 0, 0.0, 0.0
    for m in range(len(slots.counts)):
        for k in range(slots.blocks[m]):
            for other in range(0 if directed else k, slots.blocks[m]):
                count += 1
                total += slots.weights[m, k, other]
                squares += slots.weights[m, k, other] * slots.weights[m, k, other]
    return count, total, squares


@leaf
def _log_normal(count: int, squares: float, scale: float) -> float:
    return -count * (math.log(scale) + 0.5 * LOG_2PI) - 0.5 * squares / (scale * scale)
