"""One view's clusters with their parameters integrated out: add a row, remove it, score it.

A cluster is a row of `clusters`: seven stripes with an entry per primitive, so that loops over the primitives
vectorise, then the counts and the log weights of all categorical levels. The last row is always empty.
"""

from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.samplers.compiling import helper, inlined, leaf, summing
from paintbox.samplers.conjugate import negative_binomial_terms, normal_posterior, student_terms
from paintbox.samplers.maths import log, log_gamma
from paintbox.samplers.state import CATEGORICAL, KIND, NORMAL, POISSON, SHARES, WIDTH, Data, values_of

COUNT, TOTAL, SQUARES, CONSTANT, CENTRE, SLOPE, POWER, STRIPES = range(8)
VALUE, PRESENT = 4, 5  # rows of `Mixture.members`, after the four hyperparameters


class Mixture(NamedTuple):
    members: (
        Floats  # (6, primitives): hyperparameters, and the row in hand; a categorical's value is its level
    )
    index: Ints  # (2, primitives): the primitive's number, and where its levels start
    weights: Floats  # every categorical level's prior weight
    normals: int  # the members are sorted by kind, and these are the ends of the first two kinds
    numbers: int


@helper
def open_mixture(data: Data, hypers: Floats, members: Ints, capacity: int) -> tuple[Mixture, Floats]:
    """A mixture over these primitives, which are sorted by kind, and its empty clusters."""
    table, index = np.zeros((6, len(members))), np.zeros((2, len(members)), np.int64)
    normals, numbers, levels = 0, 0, 0
    for p in range(len(members)):
        kind = data.layout[members[p], KIND]
        normals += kind == NORMAL
        numbers += kind != CATEGORICAL
        index[0, p], index[1, p] = members[p], levels
        levels += data.layout[members[p], WIDTH] - 1 if kind == CATEGORICAL else 0
        for which in range(4):
            table[which, p] = hypers[members[p], which]
    weights = np.zeros(levels)
    clusters = np.zeros((capacity, STRIPES * len(members) + 2 * levels))
    empty = clusters[capacity - 1]
    for p in range(numbers, len(members)):
        table[1, p] = 0.0  # a categorical's second hyperparameter is free to hold its total weight
        for level in range(data.layout[members[p], WIDTH] - 1):
            weight = table[0, p] * data.shares[data.layout[members[p], SHARES] + level]
            weights[index[1, p] + level] = weight
            empty[STRIPES * len(members) + levels + index[1, p] + level] = log(weight)
            table[1, p] += weight
    mixture = Mixture(table, index, weights, normals, numbers)
    refresh(mixture, empty)
    for k in range(capacity - 1):
        clear(clusters, k, capacity - 1)
    return mixture, clusters


@leaf
def clear(clusters: Floats, k: int, empty: int) -> None:
    """Make cluster `k` a copy of an empty one, which also sheds the rounding error of its sums."""
    for j in range(clusters.shape[1]):
        clusters[k, j] = clusters[empty, j]


@leaf
def refresh(mixture: Mixture, cluster: Floats) -> None:
    """Work out a cluster's predictive terms from its sums."""
    table, width = mixture.members, mixture.members.shape[1]
    for p in range(mixture.normals):
        centre, strength, shape, rate = normal_posterior(
            cluster[p], cluster[TOTAL * width + p], cluster[SQUARES * width + p],
            table[0, p], table[1, p], table[2, p], table[3, p],
        )  # fmt: skip
        cluster[CONSTANT * width + p], cluster[SLOPE * width + p] = student_terms(strength, shape, rate)
        cluster[CENTRE * width + p], cluster[POWER * width + p] = centre, shape + 0.5
    for p in range(max(mixture.normals, 0), mixture.numbers):
        shape = table[0, p] + cluster[TOTAL * width + p]
        terms = negative_binomial_terms(shape, table[0, p] / table[1, p] + cluster[p])
        cluster[CONSTANT * width + p], cluster[SLOPE * width + p] = terms
        cluster[POWER * width + p] = shape
    for p in range(max(mixture.numbers, 0), width):
        cluster[CONSTANT * width + p] = -log(table[1, p] + cluster[p])


@leaf
def take_row(mixture: Mixture, data: Data, latent: Cells, row: int) -> None:
    """Put a row in hand, for `shift` and `score`."""
    table = mixture.members
    for p in range(table.shape[1]):
        x = float(values_of(data, latent, mixture.index[0, p])[row])
        table[VALUE, p] = (x if x == x else 0.0) + (mixture.index[1, p] if p >= mixture.numbers else 0)
        table[PRESENT, p] = x == x


@leaf
def shift(mixture: Mixture, cluster: Floats, sign: float) -> None:
    """Add the row in hand to a cluster (sign 1) or take it out (sign -1)."""
    table, width = mixture.members, mixture.members.shape[1]
    for p in range(width):
        cluster[p] += sign * table[PRESENT, p]
    for p in range(mixture.numbers):
        cluster[TOTAL * width + p] += sign * table[VALUE, p]
        cluster[SQUARES * width + p] += sign * table[VALUE, p] * table[VALUE, p]
    for p in range(max(mixture.numbers, 0), width):
        level = int(table[VALUE, p])
        set_level(mixture, cluster, level, cluster[STRIPES * width + level] + sign * table[PRESENT, p])
    refresh(mixture, cluster)


@inlined
def set_level(mixture: Mixture, cluster: Floats, level: int, count: float) -> None:
    place = STRIPES * mixture.members.shape[1] + level
    cluster[place] = count
    cluster[place + len(mixture.weights)] = log(mixture.weights[level] + count)


@summing
def score(mixture: Mixture, cluster: Floats) -> float:
    """The log predictive density of the row in hand, in one cluster."""
    table, width, total = mixture.members, mixture.members.shape[1], 0.0
    for p in range(mixture.normals):
        gap = table[VALUE, p] - cluster[CENTRE * width + p]
        tail = cluster[POWER * width + p] * log(1.0 + cluster[SLOPE * width + p] * gap * gap)
        total += table[PRESENT, p] * (cluster[CONSTANT * width + p] - tail)
    for p in range(max(mixture.normals, 0), mixture.numbers):
        x = table[VALUE, p]
        rise = log_gamma(cluster[POWER * width + p] + x) - x * cluster[SLOPE * width + p]
        total += table[PRESENT, p] * (cluster[CONSTANT * width + p] + rise)
    log_weights = STRIPES * width + len(mixture.weights)
    for p in range(max(mixture.numbers, 0), width):
        level = cluster[np.uint64(log_weights + int(table[VALUE, p]))]
        total += table[PRESENT, p] * (cluster[CONSTANT * width + p] + level)
    return total


@leaf
def load(mixture: Mixture, data: Data, cluster: Floats, statistics: Floats, offsets: Ints) -> None:
    """Fill an empty cluster from one row of the view's statistics."""
    width = mixture.members.shape[1]
    for p in range(width):
        kind = data.layout[mixture.index[0, p], KIND]
        if kind == NORMAL or kind == POISSON:
            for stripe in range(offsets[p + 1] - offsets[p]):
                cluster[stripe * width + p] = statistics[offsets[p] + stripe]
        else:
            cluster[p] = statistics[offsets[p]]
            for level in range(offsets[p + 1] - offsets[p] - 1):
                if statistics[offsets[p] + 1 + level] > 0:
                    set_level(
                        mixture, cluster, mixture.index[1, p] + level, statistics[offsets[p] + 1 + level]
                    )
    refresh(mixture, cluster)
