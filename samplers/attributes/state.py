"""What the network kernels work on: the problem, a chain's state, and that state with room to change."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.bits import put, words_for
from paintbox.samplers.compiling import helper, inlined, leaf
from paintbox.samplers.partitions.laws import PackedLaw

OFF = -1  # the label of a node that lacks a feature
LINKED, HIDDEN = range(2)  # the two kinds of pair that are listed; any other is observed, with no link
BIAS, SCALE = range(2)
LARGEST_BIAS, LARGEST_SCALE = 50.0, 20.0  # priors are cut off here, so that odds stay finite

Nodes = NDArray[np.uint32]
Subclusters = NDArray[np.int16]


class Tuning(NamedTuple):
    """What bears on a sweep's time and its mixing, and not on the law that it keeps."""

    bulk_cost: float = 2.5  # of a group, in single nodes: it takes a logarithm where they take a product
    far_features: float = 4.0  # one with no neighbour is tried this many times as often as the prior takes it
    far_subclusters: float = 8.0  # about this many with no neighbour are tried


class Problem(NamedTuple):
    starts: Ints  # (kinds, sides, nodes + 1), in `partners`; a directed network's second side is incoming
    partners: Nodes
    always_on: bool  # whether there is one feature, which every node has
    law: PackedLaw  # of a feature's subclusters
    buffet_priors: Floats  # (3, 3)
    link_priors: Floats  # (2, 3)
    tuning: Tuning = Tuning()


class State(NamedTuple):
    """One point of the posterior. Each feature has a node, and subclusters numbered from 0 without gaps."""

    labels: Subclusters  # (features, nodes)
    weights: Floats  # each feature's square matrix in turn, by rows
    law_parameters: Floats  # (features + 1, 2); the last row is the common value, where they are shared
    buffet: Floats  # mass, concentration, discount
    link: Floats  # bias, scale


class Schedule(NamedTuple):
    """The moves of one sweep, in order."""

    nodes: bool = True
    births: int = 20  # attempts at the birth or death of a feature
    splits: int = 2  # attempts to split or merge subclusters
    trades: bool = True
    weights: bool = True
    stretch: bool = True
    bias: bool = True
    scale: bool = True
    laws: bool = True


class Slots(NamedTuple):
    """The features, with spare slots and spare subclusters. A slot with no members is free."""

    labels: Subclusters  # (slots, nodes)
    members: Nodes  # (slots, nodes)
    holds: Ints  # (nodes, words): each node's slots, as a set of bits
    counts: Ints  # (slots,): of members
    blocks: Ints  # (slots,): the number of subclusters
    sizes: Ints  # (slots, width)
    weights: Floats  # (slots, width, width)
    factors: Floats  # their exponentials
    law_parameters: Floats  # (slots + 1, 2)


@helper
def spread(labels: Subclusters, weights: Floats, law_parameters: Floats, spare: int, room: int) -> Slots:
    """Lay out a state's features, with `spare` free slots, and `room` for more subclusters in every slot."""
    features, nodes = labels.shape
    total, width = features + spare, 1 + room
    for m in range(features):
        width = max(width, count_subclusters(labels, m) + room)
    slots = Slots(
        np.empty((total, nodes), np.int16),
        np.empty((total, nodes), np.uint32),
        np.empty((nodes, words_for(total)), np.int64),
        np.empty(total, np.int64),
        np.empty(total, np.int64),
        np.empty((total, width), np.int64),
        np.empty((total, width, width), np.float64),
        np.empty((total, width, width), np.float64),
        np.empty((total + 1, 2), np.float64),
    )
    for i in range(nodes):
        for word in range(words_for(total)):
            slots.holds[i, word] = 0
    read = 0
    for m in range(total):
        slots.counts[m], slots.blocks[m] = 0, 0
        for k in range(width):
            slots.sizes[m, k] = 0
        for i in range(nodes):
            slots.labels[m, i] = OFF
        for i in range(nodes if m < features else 0):
            if labels[m, i] != OFF:
                join(slots, m, i, int(labels[m, i]))
        for k in range(slots.blocks[m]):
            for other in range(slots.blocks[m]):
                set_weight(slots, m, k, other, weights[read], True)
                read += 1
    for m in range(total + 1):
        for which in range(2):
            slots.law_parameters[m, which] = law_parameters[min(m, features), which]
    return slots


@helper
def gather(slots: Slots) -> tuple[Subclusters, Floats, Floats]:
    """The inverse of `spread`."""
    total, nodes = slots.labels.shape
    features, written = 0, 0
    for m in range(total):
        features += slots.counts[m] > 0
        written += slots.blocks[m] * slots.blocks[m]
    labels = np.empty((features, nodes), np.int16)
    weights, law_parameters = np.empty(written, np.float64), np.empty((features + 1, 2), np.float64)
    feature, written = 0, 0
    for m in range(total + 1):
        if m < total and slots.counts[m] == 0:
            continue
        for which in range(2):
            law_parameters[feature, which] = slots.law_parameters[m, which]
        if m < total:
            for i in range(nodes):
                labels[feature, i] = slots.labels[m, i]
            for k in range(slots.blocks[m]):
                for other in range(slots.blocks[m]):
                    weights[written] = slots.weights[m, k, other]
                    written += 1
        feature += 1
    return labels, weights, law_parameters


@inlined
def label_of(slots: Slots, m: int, node: int) -> int:
    """Widened, since Numba's `int` is not, and each callee would be compiled again for the narrow type."""
    return int(np.int64(slots.labels[m, node]))


@leaf
def count_subclusters(labels: Subclusters, m: int) -> int:
    highest = np.int16(OFF)
    for i in range(labels.shape[1]):
        highest = max(highest, labels[m, i])
    return int(highest) + 1


@leaf
def free_slot(slots: Slots) -> int:
    m = 0
    while slots.counts[m] > 0:
        m += 1
    return m


@leaf
def clear(slots: Slots, m: int) -> None:
    for place in range(slots.counts[m]):
        slots.labels[m, slots.members[m, place]] = OFF
        put(slots.holds, slots.members[m, place], m, False)
    for k in range(slots.blocks[m]):
        slots.sizes[m, k] = 0
    slots.counts[m], slots.blocks[m] = 0, 0


@inlined
def join(slots: Slots, m: int, node: int, k: int) -> None:
    """Put a node that lacks feature m in its subcluster k."""
    slots.labels[m, node] = k
    put(slots.holds, node, m, True)
    slots.members[m, slots.counts[m]] = node
    slots.counts[m] += 1
    slots.sizes[m, k] += 1
    slots.blocks[m] = max(slots.blocks[m], k + 1)


@inlined
def set_weight(slots: Slots, m: int, k: int, other: int, weight: float, directed: bool) -> None:
    factor = math.exp(weight)
    slots.weights[m, k, other], slots.factors[m, k, other] = weight, factor
    if not directed:
        slots.weights[m, other, k], slots.factors[m, other, k] = weight, factor
