"""The birth or death of a small feature, whole.

Under a buffet, features are a Poisson process. A birth proposes one more from that process, with subclusters
and weights from their priors, and a death removes one at random. So the acceptance ratio of a birth is the
likelihood ratio, times the expected number of such features over the number that there would be.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.attributes.groups import Groups, drop_feature
from paintbox.samplers.attributes.pools import log_likelihood, pool_inside
from paintbox.samplers.attributes.state import (
    BIAS,
    OFF,
    SCALE,
    Problem,
    Slots,
    free_slot,
    join,
    set_weight,
)
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.maths import random_index
from paintbox.samplers.partitions.buffet import log_feature
from paintbox.samplers.partitions.laws import discount_of, draw_law_parameters, log_opening

MOST_MEMBERS, MOST_SUBCLUSTERS = 16, 6  # of a small feature; a larger draw from the prior hardly ever fits


@helper
def birth_or_death(
    problem: Problem,
    slots: Slots,
    groups: Groups,
    buffet: Floats,
    link: Floats,
    attempts: int,
    rng: np.random.Generator,
) -> None:
    """There must be a free slot for each attempt, with room for `MOST_SUBCLUSTERS`."""
    nodes = len(slots.holds)
    rates, log_subsets = np.empty(min(nodes, MOST_MEMBERS) + 1, np.float64), 0.0
    rates[0] = 0.0  # cumulative: the expected number of features of up to each size
    for size in range(1, len(rates)):
        log_subsets += math.log((nodes - size + 1) / size)
        rates[size] = rates[size - 1] + math.exp(log_subsets + log_feature(buffet, size, nodes))
    for _ in range(attempts):
        small, dying = 0, rng.random() < 0.5
        for m in range(len(slots.counts)):
            small += _is_small(slots, m)
        if dying and small == 0:
            continue
        if dying:
            m, skipped = -1, random_index(small, rng)
            while skipped >= 0:
                m += 1
                skipped -= _is_small(slots, m)
            odds = small / rates[-1]
        else:
            m, size, target = free_slot(slots), 1, rng.random() * rates[-1]
            while rates[size] < target:
                size += 1
            if not _draw_feature(problem, slots, m, size, link[SCALE], rng):
                drop_feature(slots, groups, m)
                continue
            odds = rates[-1] / (small + 1)
        gain = _log_gain(problem, slots, groups, link[BIAS], m) if slots.counts[m] > 1 else 0.0
        accepted = (-gain if dying else gain) + math.log(odds) > math.log(rng.random())
        if accepted == dying:
            drop_feature(slots, groups, m)


@leaf
def _is_small(slots: Slots, m: int) -> bool:
    return bool(0 < slots.counts[m] <= MOST_MEMBERS and slots.blocks[m] <= MOST_SUBCLUSTERS)


@leaf
def _draw_feature(
    problem: Problem, slots: Slots, m: int, size: int, scale: float, rng: np.random.Generator
) -> bool:
    """Fill a free slot from the prior, unless the feature has too many subclusters."""
    sides, nodes = problem.starts.shape[1], len(slots.holds)
    law, parameters = problem.law, slots.law_parameters[m]
    draw_law_parameters(law, slots.law_parameters[len(slots.counts)], parameters, rng)
    discount, node = discount_of(law, parameters), -1
    for seated in range(size):
        # Each node is taken with chance wanted / left, and one uniform skips many.
        uniform, passed = rng.random(), 1.0
        while passed > uniform:
            node += 1
            passed *= (nodes - node - size + seated) / (nodes - node)
        blocks, k = slots.blocks[m], 0
        opening = math.exp(log_opening(law, parameters, seated + 1, blocks))
        target = rng.random() * (seated - blocks * discount + opening)
        while k < blocks - (opening == 0.0) and target >= slots.sizes[m, k] - discount:
            target -= slots.sizes[m, k] - discount
            k += 1
        if k == MOST_SUBCLUSTERS:
            return False
        join(slots, m, node, k)
    for k in range(slots.blocks[m]):
        for other in range(0 if sides == 2 else k, slots.blocks[m]):
            set_weight(slots, m, k, other, scale * rng.standard_normal(), sides == 2)
    return True


@helper
def _log_gain(problem: Problem, slots: Slots, groups: Groups, bias: float, m: int) -> float:
    """What a feature adds to the log likelihood."""
    pool, blocks, total = pool_inside(problem, slots, groups, bias, m, m, OFF, OFF), slots.blocks[m], 0.0
    for k in range(blocks):
        for other in range(0 if problem.starts.shape[1] == 2 else k, blocks):
            block = k * blocks + other
            total += log_likelihood(slots.weights[m, k, other], pool, block) - log_likelihood(
                0.0, pool, block
            )
    return total
