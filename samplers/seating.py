"""Seat rows one at a time, each in proportion to its cluster's prior weight times its predictive density.

With the rows taken out first, this is collapsed Gibbs sampling. From empty clusters it is the sequential
allocation that proposes splits and new views, and replaying given labels gives that proposal's probability.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.bookkeeping import with_length, with_rows
from paintbox.samplers.compiling import helper
from paintbox.samplers.laws import discount_of, log_opening
from paintbox.samplers.maths import choose
from paintbox.samplers.mixture import Mixture, clear, score, shift, take_row
from paintbox.samplers.state import Data, PackedLaw

RESEAT, DRAW, REPLAY = range(3)


@helper
def seat_rows(
    data: Data,
    latent: Cells,
    mixture: Mixture,
    clusters: Floats,
    sizes: Ints,
    law: PackedLaw,
    parameters: Floats,
    rows: Ints,
    labels: Labels,
    mode: int,
    may_open: bool,
    floor: float,
    rng: np.random.Generator,
) -> tuple[float, Ints]:
    """Seat `rows` in order; return the log probability of their labels, and the clusters' new sizes.

    `clusters` has one row more than `sizes`. Once the log probability is below `floor`, it stops.
    """
    discount = discount_of(law, parameters)
    scores, log_joining = np.zeros(len(sizes)), np.zeros(len(sizes))
    occupied, used = 0, 0
    for k in range(len(sizes)):
        if sizes[k] > 0:
            log_joining[k] = math.log(sizes[k] - discount)
            occupied, used = occupied + 1, k + 1
    total = 0.0
    for row in rows:
        if may_open and occupied == len(sizes):
            clusters, sizes = with_rows(clusters, 2 * occupied + 1), with_length(sizes, 2 * occupied)
            scores, previous = np.zeros(2 * occupied), log_joining
            log_joining = np.zeros(2 * occupied)
            for k in range(occupied):
                log_joining[k] = previous[k]
                clear(clusters, occupied + 1 + k, occupied)
        take_row(mixture, data, latent, row)
        if mode == RESEAT:
            own = np.int64(labels[row])
            sizes[own] -= 1
            if sizes[own] == 0:
                clear(clusters, own, len(sizes))
                occupied -= 1
            else:
                shift(mixture, clusters[own], -1.0)
                log_joining[own] = math.log(sizes[own] - discount)
        given = np.int64(labels[row]) if mode == REPLAY else -1
        offered = min(max(used + 1, given + 1), len(sizes))
        # Empty clusters are all alike, so a replay offers the very one that the row is about to open.
        fresh = given if given >= 0 and sizes[given] == 0 else -1
        for k in range(offered):
            if sizes[k] > 0:
                scores[k] = log_joining[k] + score(mixture, clusters[k])
            elif may_open and (fresh < 0 or fresh == k):
                fresh = k
                scores[k] = log_opening(law, parameters, len(labels), occupied) + score(mixture, clusters[k])
            else:
                scores[k] = -math.inf
        chosen, log_probability = choose(scores, offered, rng.random(), given)
        total += log_probability
        if total < floor:
            break
        labels[row] = chosen
        occupied, used = occupied + (sizes[chosen] == 0), max(used, chosen + 1)
        sizes[chosen] += 1
        log_joining[chosen] = math.log(sizes[chosen] - discount)
        shift(mixture, clusters[chosen], 1.0)
    return total, sizes
