"""Seat rows one at a time, each in proportion to its cluster's prior weight times its predictive density.

With the rows taken out first, this is collapsed Gibbs sampling. From empty clusters it is the sequential
allocation that proposes splits and new views, and replaying given labels gives that proposal's probability.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.likelihoods.layout import Data
from paintbox.samplers.likelihoods.mixture import Mixture, add_scores, shift, take_row, widened
from paintbox.samplers.maths import LANES, choose, log
from paintbox.samplers.partitions.bookkeeping import with_length
from paintbox.samplers.partitions.laws import PackedLaw, discount_of, log_opening

RESEAT, DRAW, REPLAY = range(3)


@helper
def seat_rows(
    data: Data, latent: Cells, mixture: Mixture, terms: Floats, sizes: Ints, law: PackedLaw, parameters: Floats,
    rows: Ints, labels: Labels, mode: int, may_open: bool, floor: float, rng: np.random.Generator,
) -> tuple[float, Ints]:  # fmt: skip
    """Seat `rows` in order; return the log probability of their labels, and the clusters' new sizes.

    It stops once that log probability is below `floor`. A replay needs room in `terms` for all its labels.
    """
    done, total = 0, 0.0
    while True:
        sizes, work = with_length(sizes, terms.shape[1] - 1), np.zeros((2, terms.shape[1]))
        seated, log_probability = _seat_while_there_is_room(
            data, latent, mixture, terms, sizes, law, parameters,
            rows[done:], labels, mode, may_open, floor - total, work, rng,
        )  # fmt: skip
        done, total = done + seated, total + log_probability
        if done == len(rows):
            return total, sizes
        terms = widened(terms, 2 * len(sizes))


@leaf
def _seat_while_there_is_room(
    data: Data, latent: Cells, mixture: Mixture, terms: Floats, sizes: Ints, law: PackedLaw, parameters: Floats,
    rows: Ints, labels: Labels, mode: int, may_open: bool, floor: float, work: Floats, rng: np.random.Generator,
) -> tuple[int, float]:  # fmt: skip
    discount, scores, log_weights = discount_of(law, parameters), work[0], work[1]
    occupied, used, total = 0, 0, 0.0
    for k in range(len(sizes)):
        log_weights[k] = math.log(sizes[k] - discount) if sizes[k] > 0 else -math.inf
        if sizes[k] > 0:
            occupied, used = occupied + 1, k + 1
    opening, opening_at, vacant = 0.0, -1, 0
    for seated in range(len(rows)):
        if may_open and occupied == len(sizes):
            return seated, total
        row = rows[seated]
        take_row(mixture, data, latent, row)
        own = int(labels[row])
        if mode == RESEAT:
            sizes[own] -= 1
            if sizes[own] > 0:
                log_weights[own] = log(sizes[own] - discount)
                shift(mixture, terms, own, -1.0)
            else:
                log_weights[own], occupied, vacant = -math.inf, occupied - 1, min(vacant, own)
                for j in range(len(terms)):  # a fresh start also sheds the rounding error of the sums
                    terms[j, own] = terms[j, len(sizes)]
        given = own if mode == REPLAY else -1
        if may_open and opening_at != occupied:
            opening, opening_at = log_opening(law, parameters, len(labels), occupied), occupied
        while may_open and sizes[vacant] > 0:
            vacant += 1
        # Empty clusters are all alike, so a replay offers the very one that the row is about to open.
        fresh = given if given >= 0 and sizes[given] == 0 else vacant
        offered = max(used, fresh + 1)
        padded = (offered + LANES - 1) // LANES * LANES
        for k in range(padded):
            scores[k] = log_weights[k]
        if may_open:
            scores[fresh] = opening
        add_scores(mixture, terms, padded, scores)
        chosen, log_probability = choose(scores, offered, rng.random(), given)
        total += log_probability
        if total < floor:
            break
        labels[row] = chosen
        occupied, used = occupied + (sizes[chosen] == 0), max(used, chosen + 1)
        sizes[chosen] += 1
        log_weights[chosen] = log(sizes[chosen] - discount)
        shift(mixture, terms, chosen, 1.0)
    return len(rows), total
