"""Split one cluster or merge two, by sequential allocation (Dahl 2003).

Two anchor rows are drawn uniformly. If they share a cluster, its other rows are seated with one anchor or the
other in random order. If not, the merge is proposed, and the same seating is replayed for its reverse.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.compiling import helper
from paintbox.samplers.conjugate import log_marginal, tally
from paintbox.samplers.laws import discount_of, log_block, log_opening
from paintbox.samplers.maths import random_index, random_pair
from paintbox.samplers.mixture import open_mixture, shift, take_row
from paintbox.samplers.seating import DRAW, REPLAY, seat_rows
from paintbox.samplers.state import KIND, WIDTH, Data, PackedLaw, values_of


@helper
def split_or_merge_clusters(
    data: Data, latent: Cells, hypers: Floats, members: Ints, law: PackedLaw, parameters: Floats,
    labels: Labels, rng: np.random.Generator,
) -> bool:  # fmt: skip
    """One attempt in one view; return whether it was accepted."""
    first, second = random_pair(len(labels), rng)
    kept, other = labels[first], labels[second]
    splitting = kept == other
    rows, sides = np.empty(len(labels) + 1, np.int64), np.empty(len(labels), np.int32)
    rows[0], rows[1], count, clusters = first, second, 2, 0
    for i in range(len(labels)):  # without a branch, which the labels would defeat
        rows[np.uint64(count)], sides[i], clusters = i, labels[i] != kept, max(clusters, labels[i] + 1)
        count += ((labels[i] == kept) | (labels[i] == other)) & (i != first) & (i != second)
    rows, sides[first], sides[second] = rows[:count], 0, 1

    discount = discount_of(law, parameters)
    log_odds = log_opening(law, parameters, len(labels), clusters if splitting else clusters - 1)
    log_uniform, floor = -rng.standard_exponential(), -math.inf
    if not splitting:
        floor = log_uniform + log_odds + _log_gain(data, latent, hypers, members, rows, sides, discount)
    if log_odds == -math.inf or floor > 0.0:  # no replay could rescue this merge
        return False
    for i in range(3, count):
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
        rows[2:], sides, DRAW if splitting else REPLAY, False, floor, rng,
    )  # fmt: skip
    if splitting:
        log_odds += _log_gain(data, latent, hypers, members, rows, sides, discount)
        if not log_uniform < log_odds - log_proposal:
            return False
        for row in rows:
            labels[row] = clusters if sides[row] else kept
        return True
    if log_proposal < floor:
        return False
    for i in range(len(labels)):
        label = kept if labels[i] == other else labels[i]
        labels[i] = other if label == clusters - 1 else label
    return True


@helper
def _log_gain(
    data: Data, latent: Cells, hypers: Floats, members: Ints, rows: Ints, sides: Labels, discount: float
) -> float:
    """How much likelier the rows are as two clusters than as one, but for the weight of opening a cluster."""
    values, halves, moved = np.empty(len(rows), np.float32), np.empty(len(rows), np.int32), 0
    for i in range(len(rows)):
        halves[i] = sides[rows[i]]
        moved += halves[i]
    gain = (
        log_block(moved, discount) + log_block(len(rows) - moved, discount) - log_block(len(rows), discount)
    )
    for primitive in members:
        column = values_of(data, latent, primitive)
        for i in range(len(rows)):
            values[i] = column[np.uint64(rows[i])]
        statistics = np.zeros((2, data.layout[primitive, WIDTH]))
        tally(data.layout[primitive, KIND], values, halves, statistics, 0)
        gain += log_marginal(data, primitive, hypers[primitive], statistics, 0)
        for j in range(statistics.shape[1]):
            statistics[0, j], statistics[1, j] = statistics[0, j] + statistics[1, j], 0.0
        gain -= log_marginal(data, primitive, hypers[primitive], statistics, 0)
    return gain
