"""What the network kernels work on: the problem, a chain's state, and that state with room to change."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import helper, inlined, leaf
from paintbox.samplers.partitions.laws import PackedLaw

OFF = -1  # the label of a node that lacks a feature
LINK, UNOBSERVED, NO_LINK = 1, 0, -1
BIAS, SCALE = range(2)
LARGEST_BIAS, LARGEST_SCALE = 50.0, 20.0  # priors are cut off here, so that odds stay finite

Signs = NDArray[np.int8]
Subclusters = NDArray[np.int16]


class Problem(NamedTuple):
    signs: Signs  # (sides, nodes, nodes); a directed network has a second side, the transpose
    always_on: bool  # whether there is one feature, which every node has
    law: PackedLaw  # of a feature's subclusters
    buffet_priors: Floats  # (3, 3)
    link_priors: Floats  # (2, 3)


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
    stretch: bool = True
    weights: bool = True
    bias: bool = True
    scale: bool = True
    laws: bool = True


class Slots(NamedTuple):
    """The features, with spare slots and spare subclusters. A slot with no members is free."""

    labels: Subclusters  # (slots, nodes)
    members: NDArray[np.uint32]  # (slots, nodes); in increasing order until a node moves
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
        for i in range(nodes):
            width = max(width, labels[m, i] + 1 + room)
    slots = Slots(
        np.empty((total, nodes), np.int16),
        np.empty((total, nodes), np.uint32),
        np.empty(total, np.int64),
        np.empty(total, np.int64),
        np.empty((total, width), np.int64),
        np.empty((total, width, width), np.float64),
        np.empty((total, width, width), np.float64),
        np.empty((total + 1, 2), np.float64),
    )
    read = 0
    for m in range(total):
        slots.counts[m], slots.blocks[m] = 0, 0
        for k in range(width):
            slots.sizes[m, k] = 0
        for i in range(nodes):
            slots.labels[m, i] = OFF
            if m < features and labels[m, i] != OFF:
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
    for k in range(slots.blocks[m]):
        slots.sizes[m, k] = 0
    slots.counts[m], slots.blocks[m] = 0, 0


@inlined
def join(slots: Slots, m: int, node: int, k: int) -> None:
    """Put a node that lacks feature m in its subcluster k."""
    slots.labels[m, node] = k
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
