"""The path of a split: nodes are dealt one by one to two halves, by their links so far.

A half's effect on the odds with each subcluster is guessed from its links, against those that the other features
predict. Nothing here may depend on whether the halves are now apart, or a merge would not replay its split.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.groups import Groups
from paintbox.samplers.attributes.rows import Row, list_terms, open_row
from paintbox.samplers.attributes.state import HIDDEN, LINKED, OFF, Problem, Slots, label_of
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.maths import log, random_order

_LINKS, _GAPS, _EXPECTED_LINKS, _EXPECTED_GAPS = range(4)
_PRIOR_COUNT = 0.5  # added to each of those four
_TINY = 1e-9  # keeps a mean probability off 0 and 1


@helper
def allocate(
    problem: Problem, slots: Slots, groups: Groups, bias: float, m: int, i: int, j: int, parts: Ints, row: Row,
    rng: np.random.Generator,
) -> float:  # fmt: skip
    """Divide the subclusters of i and j between them, as they are if apart; return the path's log probability.

    In `parts`, the two halves are numbered after the feature's subclusters.
    """
    sides, count, blocks = problem.starts.shape[1], slots.counts[m], slots.blocks[m]
    first, second = label_of(slots, m, i), label_of(slots, m, j)
    tallies = np.empty((2 * sides, blocks + 2, 4), np.float64)  # by half and side, and part
    own, sizes = np.empty((sides, blocks + 2, 4), np.float64), np.empty(blocks + 2, np.int64)
    for k in range(blocks + 2):
        sizes[k] = 0 if k >= blocks or k in (first, second) else slots.sizes[m, k]
        for line in range(2 * sides):
            for which in range(4):
                tallies[line, k, which] = _PRIOR_COUNT
    for node in range(len(parts)):
        k = slots.labels[m, node]
        parts[node] = OFF if k in (first, second) else k
    order, log_path = random_order(count, rng), 0.0
    for turn in range(-2, count):
        node = int(np.int64(slots.members[m, order[turn]])) if turn >= 0 else (i if turn == -2 else j)
        if parts[node] != OFF:
            continue
        open_row(problem, slots, groups, bias, node, m, row)
        for side in range(sides):
            _count(problem, slots, groups, m, first, second, node, side, parts, sizes, row, own)
        half = turn + 2
        if turn >= 0:
            lean = (
                math.log(sizes[blocks + 1] / sizes[blocks])
                + _score(tallies, own, 1)
                - _score(tallies, own, 0)
            )
            if first == second:
                half = int(rng.random() * (1.0 + math.exp(-lean)) < 1.0)
            else:
                half = int(slots.labels[m, node] == second)
            against = -lean if half else lean
            log_path -= max(against, 0.0) + math.log1p(math.exp(-abs(against)))
        for side in range(sides):
            for k in range(blocks + 2):
                for which in range(4):
                    tallies[half * sides + side, k, which] += own[side, k, which]
                    if k >= blocks and (sides == 2 or k != blocks + half):  # the block, from its other end
                        tallies[(k - blocks + 1) * sides - 1 - side, blocks + half, which] += own[
                            side, k, which
                        ]
        parts[node] = blocks + half
        sizes[blocks + half] += 1
    return log_path


@leaf
def _count(
    problem: Problem, slots: Slots, groups: Groups, m: int, first: int, second: int, node: int, side: int,
    parts: Ints, sizes: Ints, row: Row, own: Floats,
) -> None:  # fmt: skip
    """Tally a node's pairs with each part. Both halves are expected to have the mean probability of their union."""
    blocks = slots.blocks[m]
    for k in range(blocks + 2):
        own[side, k, _LINKS], own[side, k, _GAPS] = 0.0, sizes[k]
        own[side, k, _EXPECTED_LINKS], own[side, k, _EXPECTED_GAPS] = _TINY, _TINY
    for kind in (LINKED, HIDDEN):
        for at in range(problem.starts[kind, side, node], problem.starts[kind, side, node + 1]):
            k = parts[problem.partners[at]]
            if k != OFF:
                own[side, k, _LINKS] += kind == LINKED
                own[side, k, _GAPS] -= 1.0
    singles, terms = list_terms(slots, groups, m, side, OFF, row)
    for at in range(terms):
        k, odds = int(np.int64(row.labels[at])), row.odds[at]
        k = blocks if k in (first, second) else k
        gaps = (1.0 * (odds > 0.0) if at < singles else row.counts[at]) / (1.0 + odds)
        own[side, k, _EXPECTED_LINKS] += gaps * odds
        own[side, k, _EXPECTED_GAPS] += gaps
    for k in range(blocks + 1, -1, -1):
        links, gaps = own[side, min(k, blocks), _EXPECTED_LINKS], own[side, min(k, blocks), _EXPECTED_GAPS]
        share = (own[side, k, _LINKS] + own[side, k, _GAPS]) / (links + gaps)
        own[side, k, _EXPECTED_LINKS], own[side, k, _EXPECTED_GAPS] = share * links, share * gaps


@leaf
def _score(tallies: Floats, own: Floats, half: int) -> float:
    """The log likelihood of a node's pairs, if each part multiplied its mean odds as it has the half's."""
    sides, total = len(own), 0.0
    for side in range(sides):
        for k in range(own.shape[1]):
            line, pairs = half * sides + side, own[side, k, _LINKS] + own[side, k, _GAPS]
            if pairs > 0.0:
                odds = (
                    tallies[line, k, _LINKS]
                    * tallies[line, k, _EXPECTED_GAPS]
                    * own[side, k, _EXPECTED_LINKS]
                )
                odds /= (
                    tallies[line, k, _GAPS] * tallies[line, k, _EXPECTED_LINKS] * own[side, k, _EXPECTED_GAPS]
                )
                total += own[side, k, _LINKS] * log(odds) - pairs * log(1.0 + odds)
    return total
