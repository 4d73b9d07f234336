"""Every pair's odds of a link, which the moves of weights and of whole subclusters keep up to date.

`odds` is nodes x nodes, and zero for a pair that is unobserved. Of an undirected network only the part above
the diagonal is used, so each feature's members must be in increasing order.
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.state import LINK, UNOBSERVED, Signs, Slots
from paintbox.samplers.compiling import helper, leaf

FULL_PRODUCT = 1e100  # a product is moved into a sum of logs once it passes this


class Pairs(NamedTuple):
    """The odds, and room to sort one feature's by block: the pairs between two of its subclusters."""

    odds: Floats
    pooled: Floats  # (nodes * nodes,)
    starts: Ints  # (width, width): where each block begins in `pooled`
    ends: Ints
    links: Ints
    factors: Floats  # (width, width)


@helper
def make_pairs(nodes: int, width: int) -> Pairs:
    return Pairs(
        np.empty((nodes, nodes), np.float64),
        np.empty(nodes * nodes, np.float64),
        np.empty((width, width), np.int64),
        np.empty((width, width), np.int64),
        np.empty((width, width), np.int64),
        np.empty((width, width), np.float64),
    )


@leaf
def fill_odds(signs: Signs, slots: Slots, bias: float, pairs: Pairs) -> None:
    sides, nodes, _ = signs.shape
    base = math.exp(bias)
    for i in range(nodes):
        for j in range(0 if sides == 2 else i + 1, nodes):
            pairs.odds[i, np.uint64(j)] = base * (signs[0, i, np.uint64(j)] != UNOBSERVED)
    for m in range(len(slots.counts)):
        apply_feature(slots, m, False, sides == 2, pairs)


@leaf
def apply_feature(slots: Slots, m: int, undo: bool, directed: bool, pairs: Pairs) -> None:
    """Put a feature's weights into the odds, or take them out."""
    for k in range(slots.blocks[m]):
        for other in range(slots.blocks[m]):
            factor = slots.factors[m, k, other]
            pairs.factors[k, other] = 1.0 / factor if undo else factor
    multiply(slots, m, directed, pairs)


@leaf
def multiply(slots: Slots, m: int, directed: bool, pairs: Pairs) -> None:
    """Multiply the odds in each of a feature's blocks by its entry of `pairs.factors`."""
    count, odds, factors = slots.counts[m], pairs.odds, pairs.factors
    for a in range(count):
        i = slots.members[m, a]
        k = np.uint16(slots.labels[m, i])
        for b in range(0 if directed else a + 1, count):
            j = slots.members[m, np.uint64(b)]
            odds[i, j] *= factors[k, np.uint16(slots.labels[m, j])]


@leaf
def pool(signs: Signs, slots: Slots, m: int, pairs: Pairs) -> None:
    """Sort a feature's odds by block, and count each block's links."""
    odds, pooled, starts, ends, links, _ = pairs
    directed, blocks, count, used = len(signs) == 2, slots.blocks[m], slots.counts[m], 0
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


@leaf
def log_likelihood(shift: float, links: int, odds: Floats, start: int, end: int) -> float:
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
        product *= 1.0 + factor * odds[at]
        if product > FULL_PRODUCT:
            total -= math.log(product)
            product = 1.0
    return total - math.log(product)
