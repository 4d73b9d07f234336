"""One node's odds of a link with every other: a number for each group, and a factor for the exceptions.

The exceptions are the node itself, its unobserved pairs, whose factor is zero, and those who share a narrow
feature with it. Links need be no exceptions, since every observed pair has a term 1 / (1 + odds).
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.bits import has, lowest
from paintbox.samplers.attributes.groups import Groups
from paintbox.samplers.attributes.pools import FULL_PRODUCT, log_bulk
from paintbox.samplers.attributes.state import HIDDEN, OFF, Nodes, Problem, Slots, label_of
from paintbox.samplers.compiling import helper, inlined, leaf


class Row(NamedTuple):
    bulk: Floats  # (sides, groups)
    ordinary: Floats  # (groups,): how many of each are no exceptions
    near: Floats  # (sides, nodes): the factor, which is 1 for all but exceptions
    exceptions: Nodes
    marks: Ints  # (nodes + 1,): whether each node is an exception; then their number
    # The terms of one feature's members: first the single nodes, and then the groups.
    odds: Floats
    labels: Nodes
    counts: Floats
    shifted: Floats
    factors: Floats  # (width,)


@helper
def make_row(sides: int, slots: Slots) -> Row:
    nodes = len(slots.holds)
    row = Row(
        np.empty((sides, nodes), np.float64),
        np.empty(nodes, np.float64),
        np.empty((sides, nodes), np.float64),
        np.empty(nodes, np.uint32),
        np.empty(nodes + 1, np.int64),
        np.empty(nodes + 2, np.float64),
        np.empty(nodes + 2, np.uint32),
        np.empty(nodes + 2, np.float64),
        np.empty(nodes + 2, np.float64),
        np.empty(slots.sizes.shape[1], np.float64),
    )
    for j in range(nodes):
        row.exceptions[j] = j  # so that the first opening resets them all
    row.marks[nodes] = nodes
    return row


@leaf
def open_row(
    problem: Problem, slots: Slots, groups: Groups, bias: float, node: int, without: int, row: Row
) -> None:
    """Fill in a node's odds, leaving out one feature unless `without` is OFF."""
    (sides, nodes), base = row.near.shape, math.exp(bias)
    for place in range(row.marks[nodes]):
        j = row.exceptions[place]
        row.marks[j], row.near[0, j], row.near[sides - 1, j] = 0, 1.0, 1.0
    row.marks[nodes] = 0
    for group in range(groups.used[0]):
        row.ordinary[group], row.bulk[0, group], row.bulk[sides - 1, group] = groups.sizes[group], base, base
    _single_out(groups, np.uint32(node), row)
    for side in range(sides):
        row.near[side, node] = 0.0
        for at in range(problem.starts[HIDDEN, side, node], problem.starts[HIDDEN, side, node + 1]):
            _single_out(groups, problem.partners[at], row)
            row.near[side, problem.partners[at]] = 0.0
    for word in range(slots.holds.shape[1]):
        bits = slots.holds[node, word]
        while bits:
            m = lowest(word, bits)
            if m != without:
                shift_row(slots, groups, m, OFF, label_of(slots, m, node), row)
            bits &= bits - 1


@leaf
def shift_row(slots: Slots, groups: Groups, m: int, old: int, new: int, row: Row) -> None:
    """Change the odds as the node moves between two subclusters of a feature, either of which may be OFF."""
    for side in range(len(row.near)):
        _fill_factors(slots, m, side, old, new, row)
        if has(groups.wide, 0, m):
            for group in range(groups.used[0]):
                k = slots.labels[m, groups.examples[group]]
                if k != OFF:
                    row.bulk[side, group] *= row.factors[np.uint16(k)]
        else:
            for place in range(slots.counts[m]):
                j = slots.members[m, place]
                _single_out(groups, j, row)
                row.near[side, j] *= row.factors[np.uint16(slots.labels[m, j])]


@leaf
def list_terms(slots: Slots, groups: Groups, m: int, side: int, own: int, row: Row) -> tuple[int, int]:
    """List the odds with a feature's members, less the weights of subcluster `own`, which may be OFF.

    Return where the single nodes end, which is at an even place, and where the groups do.
    """
    _fill_factors(slots, m, side, own, OFF, row)
    wide, count = has(groups.wide, 0, m), np.uint64(0)
    for place in range(row.marks[len(groups.of)] if wide else slots.counts[m]):
        j = row.exceptions[place] if wide else slots.members[m, place]
        k, factor = slots.labels[m, j], row.near[side, j]
        label = np.uint16(max(k, 0))
        row.odds[count], row.labels[count] = row.bulk[side, groups.of[j]] * factor * row.factors[label], label
        count += np.uint64((k != OFF) & (factor > 0.0))  # without a branch, which would often be mispredicted
    row.odds[count], row.labels[count] = 0.0, 0
    singles = terms = (np.int64(count) + 1) // 2 * 2
    for group in range(groups.used[0] if wide else 0):
        k = slots.labels[m, groups.examples[group]]
        if k != OFF and row.ordinary[group] > 0.0:
            row.odds[terms], row.labels[terms] = row.bulk[side, group] * row.factors[k], k
            row.counts[terms] = row.ordinary[group]
            terms += 1
    return int(singles), int(terms)


@inlined
def log_terms(row: Row, singles: int, terms: int) -> float:
    """The sum of log(1 + odds) over the listed pairs, if each subcluster's were multiplied by `row.factors`."""
    odds, labels, factors = row.odds, row.labels, row.factors
    total, product = 0.0, 1.0
    for half in range(singles // 2):
        a, b = np.uint64(2 * half), np.uint64(2 * half + 1)
        product *= (1.0 + odds[a] * factors[labels[a]]) * (1.0 + odds[b] * factors[labels[b]])
        if product > FULL_PRODUCT:
            total += math.log(product)
            product = 1.0
    if terms > singles:
        for at in range(np.uint64(singles), np.uint64(terms)):
            row.shifted[at] = odds[at] * factors[labels[at]]
        total += log_bulk(1.0, row.shifted, row.counts, singles, terms)
    return total + math.log(product)


@inlined
def _fill_factors(slots: Slots, m: int, side: int, old: int, new: int, row: Row) -> None:
    for k in range(slots.blocks[m]):
        factor = 1.0
        if new != OFF:
            factor = slots.factors[m, k, new] if side else slots.factors[m, new, k]
        if old != OFF:
            factor /= slots.factors[m, k, old] if side else slots.factors[m, old, k]
        row.factors[k] = factor


@inlined
def _single_out(groups: Groups, j: np.uint32, row: Row) -> None:
    if not row.marks[j]:
        last = np.uint64(len(groups.of))
        row.exceptions[np.uint64(row.marks[last])], row.marks[j] = j, 1
        row.marks[last] += 1
        row.ordinary[groups.of[j]] -= 1.0
