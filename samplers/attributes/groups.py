"""Nodes that can be counted in bulk, because they have the same pattern of labels.

Patterns over all features would be nearly as many as nodes. So only the *wide* features make them, and pairs
that share a *narrow* one are taken singly. Which are wide decides the time that a move takes, and not its law.
"""

from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Ints
from paintbox.samplers.attributes.bits import lowest, put, words_for
from paintbox.samplers.attributes.state import OFF, Nodes, Slots, Subclusters, clear, count_subclusters
from paintbox.samplers.compiling import helper, inlined, leaf

_VISITORS = 8.0  # about how many nodes try a feature for each that has it


class Groups(NamedTuple):
    """The nodes of a group agree in every wide feature. A group may be empty, and two may agree."""

    wide: Ints  # (1, words)
    of: Nodes  # each node's group
    sizes: Ints  # (nodes,)
    examples: Nodes  # a node of each group
    used: Ints  # (1,): the number of groups


@helper
def find_groups(labels: Subclusters, bulk_cost: float) -> Groups:
    """From the largest feature down, make each wide if that saves more single nodes than its new groups cost."""
    features, nodes = labels.shape
    groups = Groups(
        np.empty((1, words_for(features)), np.int64),
        np.empty(nodes, np.uint32),
        np.empty(nodes, np.int64),
        np.empty(nodes, np.uint32),
        np.empty(1, np.int64),
    )
    for word in range(words_for(features)):
        groups.wide[0, word] = 0
    for i in range(nodes):
        groups.of[i] = 0
    groups.sizes[0], groups.examples[0], groups.used[0] = nodes, 0, 1
    counts, visited = np.empty(features, np.int64), 0.0  # the wide features that a node tries
    for m in range(features):
        count = 0
        for i in range(nodes):
            count += labels[m, i] != OFF
        counts[m] = count
    for _ in range(features):
        m = 0
        for other in range(features):
            m = other if counts[other] > counts[m] else m
        count, counts[m] = counts[m], 0
        visits = min(_VISITORS * count / nodes, 1.0)
        saved = count * (visits + visited * count / nodes) / bulk_cost
        if saved <= visits + visited:
            break
        inside, total = _count_patterns(groups, labels, m)
        if saved > visits * inside + visited * (total - groups.used[0]):
            widen(groups, labels, m)
            visited += visits
    return groups


@helper
def widen(groups: Groups, labels: Subclusters, m: int) -> None:
    """Make a feature wide, and divide the groups by its labels."""
    numbers, used = _unnumbered(groups, labels, m), 0
    for i in range(len(groups.of)):
        old, k = groups.of[i], labels[m, i] + 1
        if numbers[old, k] < 0:
            numbers[old, k], groups.sizes[used], groups.examples[used] = used, 0, i
            used += 1
        groups.of[i] = numbers[old, k]
        groups.sizes[groups.of[i]] += 1
    groups.used[0] = used
    put(groups.wide, 0, m, True)


@leaf
def drop_feature(slots: Slots, groups: Groups, m: int) -> None:
    clear(slots, m)
    put(groups.wide, 0, m, False)


@leaf
def step_aside(groups: Groups, node: int) -> None:
    """Before a node's labels change, let another be its group's example, if there is one."""
    own, other = groups.of[node], node
    while groups.examples[own] == node and groups.sizes[own] > 1:
        other = other - 1 if other else len(groups.of) - 1  # backwards, to one that has had its turn
        if groups.of[other] == own:
            groups.examples[own] = other


@leaf
def regroup(slots: Slots, groups: Groups, node: int) -> None:
    """Put a node whose labels may have changed in a group that agrees with it."""
    group = int(np.int64(groups.of[node]))
    groups.sizes[group] -= 1
    if not _agrees(slots, groups, group, node):
        group = groups.used[0]
        for other in range(groups.used[0]):
            if _agrees(slots, groups, other, node):
                group = other
                break
            if groups.sizes[other] == 0:
                group = other
        if group == groups.used[0]:
            groups.sizes[group], groups.used[0] = 0, group + 1
        if groups.sizes[group] == 0:
            groups.examples[group] = node
    groups.of[node] = group
    groups.sizes[group] += 1


@inlined
def _agrees(slots: Slots, groups: Groups, group: int, node: int) -> bool:
    other = groups.examples[group]
    for word in range(slots.holds.shape[1]):
        bits = (slots.holds[node, word] | slots.holds[other, word]) & groups.wide[0, word]
        while bits:
            m = lowest(word, bits)
            if slots.labels[m, node] != slots.labels[m, other]:
                return False
            bits &= bits - 1
    return bool(groups.sizes[group] > 0)


@helper
def _count_patterns(groups: Groups, labels: Subclusters, m: int) -> tuple[int, int]:
    """The groups that there would be, inside a feature and in all, if it were wide."""
    numbers, inside, total = _unnumbered(groups, labels, m), 0, 0
    for i in range(len(groups.of)):
        if numbers[groups.of[i], labels[m, i] + 1] < 0:
            numbers[groups.of[i], labels[m, i] + 1] = total
            inside, total = inside + (labels[m, i] != OFF), total + 1
    return inside, total


@helper
def _unnumbered(groups: Groups, labels: Subclusters, m: int) -> Ints:
    numbers = np.empty((groups.used[0], count_subclusters(labels, m) + 1), np.int64)
    for group in range(numbers.shape[0]):
        for k in range(numbers.shape[1]):
            numbers[group, k] = -1
    return numbers
