"""The move of one node: Gibbs over off, each subcluster and a new one, in every feature that others have.

A pair with odds o of a link has likelihood o**y / (1 + o), and a weight w multiplies o by exp(w). So the
node's odds with every other are kept, zero where unobserved, and a choice is scored by one long product.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.odds import FULL_PRODUCT
from paintbox.samplers.attributes.state import (
    BIAS,
    LINK,
    OFF,
    SCALE,
    UNOBSERVED,
    Problem,
    Signs,
    Slots,
    join,
    set_weight,
)
from paintbox.samplers.compiling import helper, inlined, leaf
from paintbox.samplers.maths import choose, random_index
from paintbox.samplers.partitions.buffet import take_probability
from paintbox.samplers.partitions.laws import discount_of, draw_law_parameters, log_opening


class Scratch(NamedTuple):
    odds: Floats  # (sides, nodes): of the moving node's links
    order: Ints  # (slots,)
    member_odds: Floats  # (nodes + 1,): `odds` for one feature's members
    member_labels: NDArray[np.uint32]
    links: Floats  # (width,): the node's links to each subcluster
    factors: Floats  # (width,)
    scores: Floats  # (width + 1,)


@helper
def make_scratch(sides: int, slots: Slots) -> Scratch:
    (total, nodes), width = slots.labels.shape, slots.sizes.shape[1]
    return Scratch(
        np.empty((sides, nodes), np.float64),
        np.empty(total, np.int64),
        np.empty(nodes + 1, np.float64),
        np.empty(nodes + 1, np.uint32),
        np.empty(width, np.float64),
        np.empty(width, np.float64),
        np.empty(width + 1, np.float64),
    )


@leaf
def has_room(slots: Slots, new_features: int) -> bool:
    """Whether a node can open a subcluster in every feature, and this many features."""
    free = 0
    for m in range(len(slots.counts)):
        free += slots.counts[m] == 0
        if slots.blocks[m] >= slots.sizes.shape[1]:
            return False
    return free >= new_features


@leaf
def move_node(
    problem: Problem,
    slots: Slots,
    buffet: Floats,
    link: Floats,
    node: int,
    scratch: Scratch,
    rng: np.random.Generator,
) -> None:
    """Draw a node's place in each feature that another node has."""
    signs, order = problem.signs, scratch.order
    sides, nodes, _ = signs.shape
    base, shared = math.exp(link[BIAS]), 0
    for side in range(sides):
        for j in range(nodes):
            scratch.odds[side, j] = base * (signs[side, node, j] != UNOBSERVED)
    for m in range(len(order)):
        held = slots.labels[m, node] != OFF
        if slots.counts[m] > held:
            # The slots' order tells of the features' ages, so a scan in that order would be biased.
            place = random_index(shared + 1, rng)
            order[shared] = order[place]
            order[place] = m
            shared += 1
            if held:
                _apply(slots, m, int(slots.labels[m, node]), False, scratch)
    for place in range(shared):
        m = order[place]
        own, was_alone = int(slots.labels[m, node]), False
        if own != OFF:
            _apply(slots, m, own, True, scratch)
            was_alone = _leave(slots, m, node)
        blocks = slots.blocks[m]
        if not was_alone:  # else its own weights stand for the new subcluster (Neal 2000, algorithm 8)
            for k in range(blocks + 1):
                set_weight(slots, m, blocks, k, link[SCALE] * rng.standard_normal(), sides == 2)
                if sides == 2 and k < blocks:
                    set_weight(slots, m, k, blocks, link[SCALE] * rng.standard_normal(), True)
        take = 1.0 if problem.always_on else take_probability(buffet, slots.counts[m], nodes)
        _score_prior(problem, slots, m, take, scratch.scores)
        choices = blocks + 1 if problem.always_on else blocks + 2
        for side in range(sides):
            _score_links(signs, slots, m, node, side, choices, scratch)
        chosen = min(choose(scratch.scores, choices, rng.random(), -1)[0], choices - 1)
        if chosen <= blocks:
            _apply(slots, m, chosen, False, scratch)
            join(slots, m, node, chosen)


@leaf
def renew_own_features(
    problem: Problem, slots: Slots, scale: float, node: int, count: int, rng: np.random.Generator
) -> None:
    """Replace the features that only this node has by `count` from the prior: they touch no pair."""
    total = len(slots.counts)
    for m in range(total):
        if slots.counts[m] == 1 and slots.labels[m, node] != OFF:
            _leave(slots, m, node)
        if slots.counts[m] == 0 and count > 0:
            count -= 1
            join(slots, m, node, 0)
            set_weight(slots, m, 0, 0, scale * rng.standard_normal(), True)
            draw_law_parameters(problem.law, slots.law_parameters[total], slots.law_parameters[m], rng)


@leaf
def _apply(slots: Slots, m: int, k: int, undo: bool, scratch: Scratch) -> None:
    """Put into the node's odds, or take out, the weights of its being in subcluster k."""
    for side in range(len(scratch.odds)):
        for other in range(slots.blocks[m]):
            factor = slots.factors[m, other, k] if side else slots.factors[m, k, other]
            scratch.factors[other] = 1.0 / factor if undo else factor
        for place in range(slots.counts[m]):
            j = slots.members[m, place]
            scratch.odds[side, j] *= scratch.factors[np.uint16(slots.labels[m, j])]


@leaf
def _leave(slots: Slots, m: int, node: int) -> bool:
    """Take a node out, and say if that emptied its subcluster, whose weights are then just past the last."""
    own, place = int(slots.labels[m, node]), 0
    while slots.members[m, place] != node:
        place += 1
    slots.counts[m] -= 1
    slots.members[m, place] = slots.members[m, slots.counts[m]]
    slots.labels[m, node] = OFF
    slots.sizes[m, own] -= 1
    if slots.sizes[m, own] > 0:
        return False
    last = slots.blocks[m] - 1
    slots.blocks[m] = last
    slots.sizes[m, own] = slots.sizes[m, last]
    slots.sizes[m, last] = 0
    for place in range(slots.counts[m]):
        if slots.labels[m, slots.members[m, place]] == last:
            slots.labels[m, slots.members[m, place]] = own
    for table in (slots.weights, slots.factors):
        for k in range(last + 1):
            table[m, own, k], table[m, last, k] = table[m, last, k], table[m, own, k]
        for k in range(last + 1):
            table[m, k, own], table[m, k, last] = table[m, k, last], table[m, k, own]
    return True


@inlined
def _score_prior(problem: Problem, slots: Slots, m: int, take: float, scores: Floats) -> None:
    """The log prior of each subcluster, a new one, and off."""
    blocks, others, parameters = slots.blocks[m], slots.counts[m], slots.law_parameters[m]
    discount = discount_of(problem.law, parameters)
    opening = log_opening(problem.law, parameters, others + 1, blocks)
    common = math.log(take / (others - blocks * discount + math.exp(opening)))
    for k in range(blocks):
        scores[k] = common + math.log(slots.sizes[m, k] - discount)
    scores[blocks] = common + opening
    scores[blocks + 1] = math.log(1.0 - take) if take < 1.0 else -math.inf


@inlined
def _score_links(
    signs: Signs, slots: Slots, m: int, node: int, side: int, choices: int, scratch: Scratch
) -> None:
    """Add to each choice the log likelihood of the node's pairs with the feature's members."""
    odds, labels, factors = scratch.member_odds, scratch.member_labels, scratch.factors
    blocks, count = slots.blocks[m], slots.counts[m]
    for k in range(blocks):
        scratch.links[k] = 0.0
    for place in range(count):
        j = slots.members[m, place]
        odds[place], labels[place] = scratch.odds[side, j], slots.labels[m, j]
        if signs[side, node, j] == LINK:
            scratch.links[labels[place]] += 1.0
    odds[count], labels[count] = 0.0, 0  # the product takes two at a time
    for k in range(choices):
        score, product = 0.0, 1.0
        for other in range(blocks):
            factors[other] = 1.0
            if k <= blocks:
                source, target = (other, k) if side else (k, other)
                factors[other] = slots.factors[m, source, target]
                score += scratch.links[other] * slots.weights[m, source, target]
        for half in range((count + 1) // 2):
            a, b = np.uint64(2 * half), np.uint64(2 * half + 1)
            product *= (1.0 + odds[a] * factors[labels[a]]) * (1.0 + odds[b] * factors[labels[b]])
            if product > FULL_PRODUCT:
                score -= math.log(product)
                product = 1.0
        scratch.scores[k] += score - math.log(product)
