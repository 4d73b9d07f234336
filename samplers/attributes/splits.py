"""Split a subcluster in two, or merge two, with new weights proposed from the links.

Two nodes are drawn, and a feature that both have. A split allocates the rest of their subcluster one by one,
and a merge replays that path. Each weight that changes is proposed near its mode given the other features.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.odds import FULL_PRODUCT, Pairs, apply_feature, log_likelihood, pool
from paintbox.samplers.attributes.state import (
    LINK,
    OFF,
    Problem,
    Signs,
    Slots,
    clear,
    free_slot,
    join,
    set_weight,
)
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.maths import LOG_2PI, random_index, random_order, random_pair
from paintbox.samplers.partitions.laws import log_eppf

_LINKS, _GAPS, _EXPECTED_LINKS, _EXPECTED_GAPS = range(4)
_PRIOR_COUNT = 0.5  # added to each of those four
_NEWTON_STEPS, _LONGEST_STEP = 20, 2.0
_LOGISTIC_SCALE = (
    0.6  # about a standard normal's spread, with tails for blocks that bound a weight on one side
)


@helper
def split_or_merge(
    problem: Problem, slots: Slots, scale: float, pairs: Pairs, rng: np.random.Generator
) -> None:
    """There must be a free slot, with room for one more subcluster. It holds the proposal."""
    signs = problem.signs
    sides, nodes, _ = signs.shape
    (i, j), m, shared = random_pair(nodes, rng), 0, 0
    for slot in range(len(slots.counts)):
        if slots.labels[slot, i] != OFF and slots.labels[slot, j] != OFF:
            shared += 1
            m = slot if random_index(shared, rng) == 0 else m
    if shared == 0:
        return
    first, second, blocks = int(slots.labels[m, i]), int(slots.labels[m, j]), slots.blocks[m]
    apply_feature(slots, m, True, sides == 2, pairs)
    groups = np.empty(nodes, np.int64)
    log_path = _allocate(signs, slots, m, i, j, groups, pairs.odds, rng)

    new = free_slot(slots)
    for place in range(slots.counts[m]):
        node = int(slots.members[m, place])
        k = int(slots.labels[m, node])
        if first != second:
            k = _after_merge(k, first, second, blocks)
        elif groups[node] == blocks + 1:
            k = blocks
        join(slots, new, node, k)
    for k in range(blocks):
        for other in range(blocks):
            source, target = (
                _after_merge(k, first, second, blocks),
                _after_merge(other, first, second, blocks),
            )
            set_weight(slots, new, source, target, slots.weights[m, k, other], True)
    for which in range(2):
        slots.law_parameters[new, which] = slots.law_parameters[m, which]

    ratio = -log_path if first == second else log_path
    ratio += _log_weight(problem, slots, new, i, j, scale, True, pairs, rng)
    ratio -= _log_weight(problem, slots, m, i, j, scale, False, pairs, rng)
    kept, dropped = (new, m) if ratio > math.log(rng.random()) else (m, new)
    apply_feature(slots, kept, False, sides == 2, pairs)
    clear(slots, dropped)


@leaf
def _after_merge(k: int, first: int, second: int, blocks: int) -> int:
    """A subcluster's number once `second` has joined `first`, and the last has filled the gap."""
    k = first if k == second else k
    return second if first != second and k == blocks - 1 else k


@helper
def _allocate(
    signs: Signs, slots: Slots, m: int, i: int, j: int, groups: Ints, odds: Floats, rng: np.random.Generator
) -> float:
    """Divide the subclusters of i and j between them, as they are if apart; return the path's log probability.

    In `groups`, the two halves are numbered after the feature's subclusters. A half's effect on the odds
    with each group is guessed from its links so far, against those that the other features predict.
    """
    sides, count, blocks = len(signs), slots.counts[m], slots.blocks[m]
    first, second = slots.labels[m, i], slots.labels[m, j]
    tallies = np.empty((2 * sides, blocks + 2, 4), np.float64)  # by half and side, and group
    factors = np.empty(blocks + 2, np.float64)
    for row in range(2 * sides):
        for k in range(blocks + 2):
            for which in range(4):
                tallies[row, k, which] = _PRIOR_COUNT
    for place in range(count):
        k = slots.labels[m, slots.members[m, place]]
        groups[slots.members[m, place]] = OFF if k in (first, second) else k
    order, log_path, left, right = random_order(count, rng), 0.0, 0, 0
    for turn in range(-2, count):
        node = int(slots.members[m, order[turn]]) if turn >= 0 else (i if turn == -2 else j)
        if groups[node] != OFF:
            continue
        half = turn + 2
        if turn >= 0:
            lean = math.log(right / left)
            for row in range(2 * sides):
                for k in range(blocks + 2):
                    seen = tallies[row, k, _LINKS] / tallies[row, k, _GAPS]
                    factors[k] = seen * tallies[row, k, _EXPECTED_GAPS] / tallies[row, k, _EXPECTED_LINKS]
                score = _score(signs, slots, m, node, row % sides, groups, factors, odds)
                lean += score if row >= sides else -score
            if first == second:
                half = int(rng.random() * (1.0 + math.exp(-lean)) < 1.0)
            else:
                half = int(slots.labels[m, node] == second)
            against = -lean if half else lean
            log_path -= max(against, 0.0) + math.log1p(math.exp(-abs(against)))
        for side in range(sides):
            for place in range(count):
                other = int(slots.members[m, place])
                k, pair = groups[other], _odds_of(odds, node, other, side, sides)
                if k != OFF and pair > 0.0:
                    linked = signs[side, node, other] == LINK
                    _tally(tallies, half * sides + side, k, linked, pair)
                    if k >= blocks and (
                        sides == 2 or k != blocks + half
                    ):  # the block, seen from its other end
                        _tally(tallies, (k - blocks) * sides + sides - 1 - side, blocks + half, linked, pair)
        groups[node], left, right = blocks + half, left + 1 - half, right + half
    return log_path


@leaf
def _odds_of(odds: Floats, node: int, other: int, side: int, sides: int) -> float:
    if node == other:
        return 0.0
    return float(odds[other, node] if side == 1 or (sides == 1 and other < node) else odds[node, other])


@leaf
def _tally(tallies: Floats, row: int, k: int, linked: bool, odds: float) -> None:
    gap = 1.0 / (1.0 + odds)
    tallies[row, k, _LINKS if linked else _GAPS] += 1.0
    tallies[row, k, _EXPECTED_LINKS] += odds * gap
    tallies[row, k, _EXPECTED_GAPS] += gap


@leaf
def _score(
    signs: Signs, slots: Slots, m: int, node: int, side: int, groups: Ints, factors: Floats, odds: Floats
) -> float:
    """The log likelihood, up to a constant, of a node's pairs if each group multiplied its odds by a factor."""
    total, product = 0.0, 1.0
    for place in range(slots.counts[m]):
        other = int(slots.members[m, place])
        if groups[other] != OFF:
            factor, pair = factors[groups[other]], _odds_of(odds, node, other, side, len(signs))
            product *= 1.0 / factor + pair if signs[side, node, other] == LINK else 1.0 + factor * pair
            if not 1.0 / FULL_PRODUCT < product < FULL_PRODUCT:
                total, product = total - math.log(product), 1.0
    return total - math.log(product)


@leaf
def _log_weight(
    problem: Problem,
    slots: Slots,
    m: int,
    i: int,
    j: int,
    scale: float,
    draw: bool,
    pairs: Pairs,
    rng: np.random.Generator,
) -> float:
    """Log posterior over proposal density, for the subclusters of i and j; with `draw`, at new weights."""
    directed, first, second = len(problem.signs) == 2, slots.labels[m, i], slots.labels[m, j]
    total = log_eppf(problem.law, slots.law_parameters[m], slots.sizes[m])
    pool(problem.signs, slots, m, pairs)
    for k in range(slots.blocks[m]):
        for other in range(0 if directed else k, slots.blocks[m]):
            if k not in (first, second) and other not in (first, second):
                continue
            links, start, end = pairs.links[k, other], pairs.starts[k, other], pairs.ends[k, other]
            mode, spread = _mode(links, pairs.pooled, start, end, scale)
            if draw:
                uniform = max(rng.random(), 2.0**-53)
                set_weight(slots, m, k, other, mode + spread * math.log(uniform / (1.0 - uniform)), directed)
            weight = slots.weights[m, k, other]
            distance = abs(weight - mode) / spread
            total += log_likelihood(weight, links, pairs.pooled, start, end)
            total += math.log(spread / scale) - 0.5 * (LOG_2PI + (weight / scale) * (weight / scale))
            total += distance + 2.0 * math.log1p(math.exp(-distance))
    return total


@leaf
def _mode(links: int, odds: Floats, start: int, end: int, scale: float) -> tuple[float, float]:
    """The centre and scale of a logistic law near one weight's posterior. They ignore its present value."""
    mode, precision, longest, step = 0.0, 1.0, _LONGEST_STEP, 0.0
    for _ in range(_NEWTON_STEPS):
        factor, precision = math.exp(mode), 1.0 / (scale * scale)
        slope = links - mode * precision
        for at in range(start, end):
            gap = 1.0 / (1.0 + factor * odds[np.uint64(at)])
            slope -= 1.0 - gap
            precision += gap * (1.0 - gap)
        longest *= 0.5 if slope * step < 0.0 else 1.0  # it has overshot
        step = min(max(slope / precision, -longest), longest)
        mode += step
        if slope * slope < 0.1 * precision:
            break
    return mode, _LOGISTIC_SCALE / math.sqrt(precision)
