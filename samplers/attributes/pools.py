"""The odds of many pairs, sorted by block: what the moves of weights and of whole subclusters work on.

A pair with odds o has likelihood o**y / (1 + o). The links need only be counted, and the second factor is one
term for each pair that shares a narrow feature, and one for all other observed pairs between two groups.
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.bits import has, lowest, put
from paintbox.samplers.attributes.groups import Groups
from paintbox.samplers.attributes.state import HIDDEN, LINKED, OFF, Problem, Slots
from paintbox.samplers.compiling import helper, inlined, leaf, summing
from paintbox.samplers.maths import log

FULL_PRODUCT = 1e100  # a product is moved into a sum of logs once it passes this
_COUNTED, _IN_BULK, _SINGLY = range(3)  # sets of features


class Pool(NamedTuple):
    odds: Floats
    counts: Floats  # the pairs that each term stands for
    starts: Ints  # (2 * blocks + 1,): of each block's single pairs, and of its pairs of groups
    links: Ints  # (blocks,)


class _Wanted(NamedTuple):
    """Which pairs to pool."""

    m: int
    inside: bool
    first: int
    second: int
    directed: bool


@helper
def pool_inside(
    problem: Problem, slots: Slots, groups: Groups, bias: float, m: int, rival: int, first: int, second: int
) -> Pool:
    """A feature's pairs, with odds that leave out both it and `rival`.

    Those from subcluster k to l are block k * subclusters + l, with k <= l if undirected. Unless `first` is OFF,
    only the blocks of subclusters `first` and `second` are filled.
    """
    return _pool(
        problem, slots, groups, bias, rival, _Wanted(m, True, first, second, problem.starts.shape[1] == 2)
    )


@helper
def pool_outside(problem: Problem, slots: Slots, groups: Groups, bias: float, m: int) -> Pool:
    """As one block, the pairs that do not share a feature; or all of them, if it is OFF."""
    return _pool(problem, slots, groups, bias, m, _Wanted(m, False, OFF, OFF, problem.starts.shape[1] == 2))


@leaf
def log_likelihood(shift: float, pool: Pool, block: int) -> float:
    """Of a block whose log odds are all shifted, less the sum of its links' unshifted log odds."""
    odds, start, end, last = (
        pool.odds,
        pool.starts[2 * block],
        pool.starts[2 * block + 1],
        pool.starts[2 * block + 2],
    )
    factor, total, product = math.exp(shift), float(pool.links[block] * shift), 1.0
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
        product *= 1.0 + factor * odds[at]
        if product > FULL_PRODUCT:
            total -= math.log(product)
            product = 1.0
    return total - math.log(product) - log_bulk(factor, odds, pool.counts, end, last)


@summing
def log_bulk(factor: float, odds: Floats, counts: Floats, start: int, end: int) -> float:
    total = 0.0
    for at in range(np.uint64(start), np.uint64(end)):
        total += counts[at] * log(1.0 + factor * odds[at])
    return total


@leaf
def log_odds_of_links(problem: Problem, slots: Slots, bias: float) -> float:
    total, sides = 0.0, problem.starts.shape[1]
    for i in range(len(slots.holds)):
        for at in range(problem.starts[LINKED, 0, i], problem.starts[LINKED, 0, i + 1]):
            j = problem.partners[at]
            if sides == 2 or j > i:
                total += bias + math.log(_factor(slots, slots.holds, i, i, j))
    return total


@helper
def _pool(problem: Problem, slots: Slots, groups: Groups, bias: float, rival: int, wanted: _Wanted) -> Pool:
    m, nodes, base = wanted.m, len(slots.holds), math.exp(bias)
    wide = m != OFF and has(groups.wide, 0, m)
    used = groups.used[0] if wide or not wanted.inside else 0  # a narrow feature's pairs are all single
    sets, room = _sets(slots, groups, m, rival, used > 0), used * used
    for other in range(len(slots.counts)):
        room += has(sets, _SINGLY, other) * slots.counts[other] * slots.counts[other]
    room = min(room, nodes * nodes)
    odds, keys, seen = np.empty(room, np.float64), np.empty(room, np.int64), np.empty(nodes, np.int64)
    ordinary = np.empty((used, used), np.float64)  # pairs of nodes, each way, that are left for the bulk
    for g in range(used):
        for h in range(used):
            ordinary[g, h] = groups.sizes[g] * (groups.sizes[h] - (g == h))
    blocks = slots.blocks[m] * slots.blocks[m] if wanted.inside else 1
    links, starts = np.empty(blocks, np.int64), np.empty(2 * blocks + 1, np.int64)
    for block in range(blocks):
        links[block], starts[2 * block], starts[2 * block + 1] = 0, 0, 0
    starts[2 * blocks] = 0

    terms = singles = _list_singles(problem, slots, groups, wanted, sets, seen, ordinary, odds, keys, links)
    counts = np.empty(used * used, np.float64)
    for g in range(used):
        for h in range(0 if wanted.directed else g, used):
            i, j = groups.examples[g], groups.examples[h]
            block = _block(slots, wanted, i, j) if wide else 0
            if block >= 0 and ordinary[g, h] > 0.0:
                odds[terms], keys[terms] = _factor(slots, sets, _IN_BULK, i, j), 2 * block + 1
                counts[terms - singles] = ordinary[g, h] / (2 if g == h and not wanted.directed else 1)
                terms += 1

    pool = Pool(np.empty(terms, np.float64), np.empty(terms, np.float64), starts, links)
    for term in range(terms):
        starts[np.uint64(keys[term])] += 1
    for key in range(2 * blocks):
        starts[key + 1] += starts[key]
    for term in range(terms):
        starts[np.uint64(keys[term])] -= 1
        place = np.uint64(starts[np.uint64(keys[term])])
        pool.odds[place] = base * odds[term]
        pool.counts[place] = 1.0 if term < singles else counts[term - singles]
    return pool


@helper
def _sets(slots: Slots, groups: Groups, m: int, rival: int, with_bulk: bool) -> Ints:
    """The features that count in the odds, the wide ones of those, and the features whose pairs are single."""
    sets = np.empty((3, slots.holds.shape[1]), np.int64)
    for word in range(sets.shape[1]):
        sets[_COUNTED, word], sets[_SINGLY, word] = -1, ~groups.wide[0, word] if with_bulk else 0
    if m != OFF:
        put(sets, _COUNTED, m, False)
        put(sets, _COUNTED, rival, False)
    if not with_bulk:
        put(sets, _SINGLY, m, True)
    for word in range(sets.shape[1]):
        sets[_IN_BULK, word] = sets[_COUNTED, word] & groups.wide[0, word]
    return sets


@leaf
def _list_singles(
    problem: Problem, slots: Slots, groups: Groups, wanted: _Wanted, sets: Ints, seen: Ints, ordinary: Floats,
    odds: Floats, keys: Ints, links: Ints,
) -> int:  # fmt: skip
    """Count the links, list and count the single pairs, and take them and the unobserved from the bulk."""
    nodes, with_bulk, terms = len(seen), len(ordinary) > 0, 0
    for j in range(nodes):
        seen[j] = -1
    for place in range(slots.counts[wanted.m] if wanted.inside else nodes):
        i = slots.members[wanted.m, place] if wanted.inside else np.uint32(place)
        seen[i], group = i, groups.of[i]
        for at in range(problem.starts[LINKED, 0, i], problem.starts[LINKED, 0, i + 1]):
            block = _block(slots, wanted, i, problem.partners[at])
            if block >= 0 and (wanted.directed or problem.partners[at] > i):
                links[block] += 1
        for at in range(problem.starts[HIDDEN, 0, i], problem.starts[HIDDEN, 0, i + 1]):
            seen[problem.partners[at]] = i
            if with_bulk:
                ordinary[group, groups.of[problem.partners[at]]] -= 1.0
        for word in range(sets.shape[1]):
            bits = slots.holds[i, word] & sets[_SINGLY, word]
            while bits:
                shared = np.uint64(lowest(word, bits))
                bits &= bits - 1
                for other in range(slots.counts[shared]):
                    j = slots.members[shared, other]
                    if (j < i and not wanted.directed) or seen[j] == i:
                        continue
                    seen[j], block = i, _block(slots, wanted, i, j)
                    if block >= 0:
                        odds[terms], keys[terms] = _factor(slots, sets, _COUNTED, i, j), 2 * block
                        terms += 1
                    if with_bulk:
                        ordinary[group, groups.of[j]] -= 1.0
                        ordinary[groups.of[j], group] -= not wanted.directed
    return terms


@inlined
def _block(slots: Slots, wanted: _Wanted, i: np.uint32, j: np.uint32) -> int:
    """A pair's block, or -1 if it is not wanted."""
    if wanted.m == OFF:
        return 0
    m = np.uint64(wanted.m)
    k, other = np.int64(slots.labels[m, i]), np.int64(slots.labels[m, j])
    if min(k, other) == OFF or not wanted.inside:
        return 0 if min(k, other) == OFF and not wanted.inside else -1
    if wanted.first != OFF and not (
        (k == wanted.first) | (k == wanted.second) | (other == wanted.first) | (other == wanted.second)
    ):
        return -1
    if not wanted.directed:
        k, other = min(k, other), max(k, other)
    return int(k * slots.blocks[m] + other)


@inlined
def _factor(slots: Slots, sets: Ints, which: int, i: int | np.uint32, j: np.uint32) -> float:
    """What one set of features multiplies a pair's odds by."""
    factor = 1.0
    for word in range(sets.shape[1]):
        bits = slots.holds[i, word] & slots.holds[j, word] & sets[which, word]
        while bits:
            m = np.uint64(lowest(word, bits))
            factor *= slots.factors[m, np.uint16(slots.labels[m, i]), np.uint16(slots.labels[m, j])]
            bits &= bits - 1
    return factor
