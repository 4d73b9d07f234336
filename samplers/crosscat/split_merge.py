"""Split one cluster or merge two, by sequential allocation (Dahl 2003).

Two anchor rows are drawn uniformly. If they share a cluster, its other rows are seated with one anchor or the
other in random order. If not, the merge is proposed, and the same seating is replayed for its reverse.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.crosscat.seating import DRAW, REPLAY, seat_rows
from paintbox.samplers.likelihoods.conjugate import log_marginal, tally_values
from paintbox.samplers.likelihoods.layout import (
    ROW_WEIGHTS,
    WIDTH,
    Data,
    is_weighted,
    values_of,
)
from paintbox.samplers.likelihoods.mixture import open_mixture, shift, take_row
from paintbox.samplers.maths import random_index, random_pair
from paintbox.samplers.partitions.laws import PackedLaw, discount_of, log_block, log_opening


@helper
def split_or_merge_clusters(
    data: Data, latent: Cells, hypers: Floats, members: Ints, law: PackedLaw, parameters: Floats,
    labels: Labels, rng: np.random.Generator,
) -> bool:  # fmt: skip
    """One attempt in one view; return whether it was accepted."""
    rows, sides, clusters = draw_anchors(labels, rng)
    splitting, discount = labels[rows[0]] == labels[rows[1]], discount_of(law, parameters)
    log_odds = log_opening(law, parameters, len(labels), clusters if splitting else clusters - 1)
    log_uniform, floor = -rng.standard_exponential(), -math.inf
    if not splitting:
        apart, together = log_apart_and_together(data, latent, hypers, members, rows, sides, discount)
        floor = log_uniform + log_odds + apart - together
    if log_odds == -math.inf or floor > 0.0:  # no replay could rescue this merge
        return False
    log_proposal = allocate(
        data, latent, hypers, members, law, parameters, rows, sides, splitting, floor, rng
    )
    if splitting:
        apart, together = log_apart_and_together(data, latent, hypers, members, rows, sides, discount)
        if not log_uniform < log_odds + apart - together - log_proposal:
            return False
    elif log_proposal < floor:
        return False
    relabel(labels, rows, sides, clusters)
    return True


@helper
def draw_anchors(labels: Labels, rng: np.random.Generator) -> tuple[Ints, Labels, int]:
    """The two anchors followed by their clusters' other rows; each row's side; and the number of clusters."""
    first, second = random_pair(len(labels), rng)
    kept, other = labels[first], labels[second]
    rows, sides = np.empty(len(labels) + 1, np.int64), np.empty(len(labels), np.int32)
    rows[0], rows[1], count, clusters = first, second, 2, 0
    for i in range(len(labels)):  # without a branch, which the labels would defeat
        rows[np.uint64(count)], sides[i], clusters = i, labels[i] != kept, max(clusters, labels[i] + 1)
        count += ((labels[i] == kept) | (labels[i] == other)) & (i != first) & (i != second)
    sides[first], sides[second] = 0, 1
    return rows[:count], sides, clusters


@helper
def allocate(
    data: Data, latent: Cells, hypers: Floats, members: Ints, law: PackedLaw, parameters: Floats,
    rows: Ints, sides: Labels, drawing: bool, floor: float, rng: np.random.Generator,
) -> float:  # fmt: skip
    """Shuffle the rows after the anchors, and draw or replay their sides; return the log probability."""
    for i in range(3, len(rows)):
        place = 2 + random_index(i - 1, rng)
        rows[i], rows[place] = rows[place], rows[i]
    mixture, halves = open_mixture(data, hypers, members, 2)
    sizes = np.zeros(2, np.int64)
    for side in range(2):
        take_row(mixture, data, latent, rows[side])
        shift(mixture, halves, side, 1.0)
        sizes[side] = 1
    log_proposal, _ = seat_rows(
        data, latent, mixture, halves, sizes, law, parameters,
        rows[2:], sides, DRAW if drawing else REPLAY, False, floor, rng,
    )  # fmt: skip
    return log_proposal


@leaf
def relabel(labels: Labels, rows: Ints, sides: Labels, clusters: int) -> None:
    """Carry out the split, or the merge, whose anchors lead `rows`."""
    kept, other = labels[rows[0]], labels[rows[1]]
    if kept == other:
        for row in rows:
            labels[row] = clusters if sides[row] else kept
        return
    for i in range(len(labels)):
        label = kept if labels[i] == other else labels[i]
        labels[i] = other if label == clusters - 1 else label


@helper
def log_apart_and_together(
    data: Data, latent: Cells, hypers: Floats, members: Ints, rows: Ints, sides: Labels, discount: float
) -> tuple[float, float]:
    """The rows' log joint as two clusters and as one, but for the weight of opening a cluster."""
    values, weights = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    halves, moved, weighed = np.empty(len(rows), np.int32), 0, False
    for i in range(len(rows)):
        halves[i] = sides[rows[i]]
        moved += halves[i]
    apart = log_block(moved, discount) + log_block(len(rows) - moved, discount)
    together = log_block(len(rows), discount)
    for primitive in members:
        column = values_of(data, latent, primitive)
        for i in range(len(rows)):
            values[i] = column[np.uint64(rows[i])]
        if is_weighted(data, primitive) and not weighed:
            for i in range(len(rows)):
                weights[i], weighed = latent[ROW_WEIGHTS, rows[i]], True
        statistics = np.zeros((2, data.layout[primitive, WIDTH]))
        tally_values(data, primitive, values, weights, halves, statistics, 0)
        apart += log_marginal(data, primitive, hypers[primitive], statistics, 0)
        for j in range(statistics.shape[1]):
            statistics[0, j], statistics[1, j] = statistics[0, j] + statistics[1, j], 0.0
        together += log_marginal(data, primitive, hypers[primitive], statistics, 0)
    return apart, together
