"""The move of one node: Gibbs over off, each subcluster and a new one, in every feature that others have.

A pair with odds o of a link has likelihood o**y / (1 + o), and a weight w multiplies o by exp(w). So a choice is
scored by the node's links, and by a product over its row of odds.

Choices far from the node's links are many and unlikely, so each is scored only with some chance, which does not
depend on the node's place. Its present place is always scored. Gibbs given that shortlist divides each choice's
probability by its chance, and is exact.
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.bits import has, put
from paintbox.samplers.attributes.groups import Groups
from paintbox.samplers.attributes.rows import Row, list_terms, log_terms, open_row, shift_row
from paintbox.samplers.attributes.state import BIAS, LINKED, OFF, SCALE, Problem, Slots, join, set_weight
from paintbox.samplers.compiling import helper, inlined, leaf
from paintbox.samplers.maths import choose, log, random_index
from paintbox.samplers.partitions.buffet import take_probability
from paintbox.samplers.partitions.laws import discount_of, draw_law_parameters, log_opening


class Scratch(NamedTuple):
    nearby: Ints  # (1, words): the features of the node's neighbours
    order: Ints  # (slots,)
    links: Floats  # (sides, width): the node's links to each subcluster
    choices: Ints  # (width + 1,): the shortlist
    scores: Floats


@helper
def make_scratch(sides: int, slots: Slots) -> Scratch:
    total, width = slots.sizes.shape
    return Scratch(
        np.empty((1, slots.holds.shape[1]), np.int64),
        np.empty(total, np.int64),
        np.empty((sides, width), np.float64),
        np.empty(width + 1, np.int64),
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
    problem: Problem, slots: Slots, groups: Groups, buffet: Floats, link: Floats, node: int, row: Row,
    scratch: Scratch, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Draw a node's place in each feature that another node has. It must not be its group's example."""
    sides, nodes = len(scratch.links), len(slots.holds)
    open_row(problem, slots, groups, link[BIAS], node, OFF, row)
    for turn in range(_pick_features(problem, slots, buffet, node, scratch, rng)):
        m = scratch.order[turn]
        own = int(slots.labels[m, node])
        if own != OFF and _leave(slots, m, node):
            own = slots.blocks[m]  # its own weights stand for the new subcluster (Neal 2000, algorithm 8)
        take = 1.0 if problem.always_on else take_probability(buffet, slots.counts[m], nodes)
        count = _shortlist(problem, slots, m, node, own, take, link[SCALE], scratch, rng)
        for side in range(sides):
            singles, terms = list_terms(slots, groups, m, side, own, row)
            for place in range(count):
                k, score = scratch.choices[place], 0.0
                for other in range(slots.blocks[m]):
                    row.factors[other] = 1.0
                    if k != OFF:
                        source, target = (other, k) if side else (k, other)
                        row.factors[other] = slots.factors[m, source, target]
                        score += scratch.links[side, other] * slots.weights[m, source, target]
                scratch.scores[place] += score - log_terms(row, singles, terms)
        chosen = scratch.choices[min(choose(scratch.scores, count, rng.random(), -1)[0], count - 1)]
        if chosen != own:
            shift_row(slots, groups, m, own, chosen, row)
        if chosen != OFF:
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


@inlined
def _pick_features(
    problem: Problem, slots: Slots, buffet: Floats, node: int, scratch: Scratch, rng: np.random.Generator
) -> int:
    """List the features to try, and count them. The slots' order tells of their ages, so it would bias a scan."""
    nearby, order, picked = scratch.nearby, scratch.order, 0
    for word in range(nearby.shape[1]):
        bits = 0
        for side in range(len(scratch.links)):
            for at in range(problem.starts[LINKED, side, node], problem.starts[LINKED, side, node + 1]):
                bits |= slots.holds[problem.partners[at], word]
        nearby[0, word] = bits
    for m in range(len(order)):
        held = has(slots.holds, node, m)
        if slots.counts[m] > held and (
            held
            or has(nearby, 0, m)
            or rng.random()
            < problem.tuning.far_features * take_probability(buffet, slots.counts[m], len(slots.holds))
        ):
            place = random_index(picked + 1, rng)
            order[picked] = order[place]
            order[place] = m
            picked += 1
    return picked


@inlined
def _shortlist(
    problem: Problem, slots: Slots, m: int, node: int, own: int, take: float, scale: float, scratch: Scratch,
    rng: np.random.Generator,
) -> int:  # fmt: skip
    """List the choices, each with the log of its prior over its chance of being listed, and count them."""
    blocks, others, parameters = slots.blocks[m], slots.counts[m], slots.law_parameters[m]
    links, sides = scratch.links, len(scratch.links)
    for side in range(sides):
        for k in range(blocks + 1):
            links[side, k] = 0.0
        for at in range(problem.starts[LINKED, side, node], problem.starts[LINKED, side, node + 1]):
            k = slots.labels[m, problem.partners[at]]
            links[side, max(k, 0)] += k != OFF
    discount = discount_of(problem.law, parameters)
    opening = math.exp(log_opening(problem.law, parameters, others + 1, blocks))
    common, count = take / (others - blocks * discount + opening), 0
    far = problem.tuning.far_subclusters / (blocks + 1)
    if not has(scratch.nearby, 0, m):
        common /= min(problem.tuning.far_features * take, 1.0)
    for k in range(blocks + (opening > 0.0)):
        chance = 1.0 if links[0, k] + links[sides - 1, k] > 0.0 else min(far, 1.0)
        if k == own or chance == 1.0 or rng.random() < chance:
            prior = opening if k == blocks else slots.sizes[m, k] - discount
            scratch.choices[count], scratch.scores[count] = k, log(common * prior / chance)
            count += 1
    if own != blocks and count > 0 and scratch.choices[count - 1] == blocks:
        for k in range(blocks + 1):
            set_weight(slots, m, blocks, k, scale * rng.standard_normal(), sides == 2)
            if sides == 2 and k < blocks:
                set_weight(slots, m, k, blocks, scale * rng.standard_normal(), True)
    if not problem.always_on:
        scratch.choices[count], scratch.scores[count] = OFF, math.log1p(-take)
        count += 1
    return count


@leaf
def _leave(slots: Slots, m: int, node: int) -> bool:
    """Take a node out, and say if that emptied its subcluster, whose weights are then just past the last."""
    own, place = int(slots.labels[m, node]), 0
    while slots.members[m, place] != node:
        place += 1
    slots.counts[m] -= 1
    slots.members[m, place] = slots.members[m, slots.counts[m]]
    slots.labels[m, node] = OFF
    put(slots.holds, node, m, False)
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
