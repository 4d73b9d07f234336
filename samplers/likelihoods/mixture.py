"""One view's clusters with their parameters integrated out: add a row, remove it, score it in every cluster.

A cluster is a column of `terms`, so that loops over the clusters vectorise; the last column is always empty.
Each primitive has a band of rows, named below. A categorical's band goes on with each level's count and log
weight in turn.
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.likelihoods.conjugate import negative_binomial_terms, normal_posterior
from paintbox.samplers.likelihoods.layout import (
    CATEGORICAL,
    KIND,
    NORMAL,
    POISSON,
    ROW_WEIGHTS,
    SHARES,
    WEIGHTED,
    WIDTH,
    Data,
    values_of,
)
from paintbox.samplers.maths import LANES, log, log_gamma

# RATIO is (gamma(shape + 1/2) / gamma(shape))^2, which a normal cluster updates by a division.
# A WEIGHTED primitive's predictive depends on the row, so its SLOPE and CONSTANT leave the row's weight out.
COUNT, TOTAL, SQUARES, MASS, CONSTANT, CENTRE, SLOPE, POWER, RATIO, LEVELS = range(10)
NUMBER, SORT, BAND, WEIGHTS = range(4)  # the columns of `Mixture.members`
VALUE, WEIGHT = 4, 5  # the columns of `Mixture.hypers` that hold the row in hand


class Mixture(NamedTuple):
    members: Ints  # (primitives, 4): the primitive's number and kind, and where its band and its shares start
    hypers: Floats  # (primitives, 6); a categorical's second entry is its total weight
    shares: Floats


@helper
def open_mixture(data: Data, hypers: Floats, members: Ints, clusters: int) -> tuple[Mixture, Floats]:
    """A mixture over these primitives, and the terms of at least this many empty clusters."""
    index, table, bands = np.zeros((len(members), 4), np.int64), np.zeros((len(members), 6)), 0
    for p in range(len(members)):
        layout = data.layout[members[p]]
        index[p, NUMBER], index[p, SORT] = members[p], layout[KIND]
        index[p, BAND], index[p, WEIGHTS] = bands, layout[SHARES]
        bands += LEVELS + (2 * (layout[WIDTH] - 1) if layout[KIND] == CATEGORICAL else 0)
        for which in range(VALUE):
            table[p, which] = hypers[members[p], which]
        if layout[KIND] == CATEGORICAL:
            table[p, 1] = 0.0
            for level in range(layout[WIDTH] - 1):
                table[p, 1] += table[p, 0] * data.shares[layout[SHARES] + level]
    mixture, terms = Mixture(index, table, data.shares), np.zeros((bands, 1))
    load(mixture, terms, 0, np.zeros(bands), False)
    return mixture, widened(terms, clusters)


@helper
def widened(terms: Floats, clusters: int) -> Floats:
    """A copy with room for at least this many clusters, in whole vectors."""
    wider = np.empty((len(terms), (clusters + LANES - 1) // LANES * LANES + 1))
    for j in range(len(terms)):
        for k in range(wider.shape[1]):
            wider[j, k] = terms[j, min(k, terms.shape[1] - 1)]
    return wider


@leaf
def load(mixture: Mixture, terms: Floats, k: int, statistics: Floats, only_seen: bool) -> None:
    """Fill a cluster from its row of the view's statistics; `only_seen` skips the levels that it lacks."""
    at = 0
    for p in range(len(mixture.members)):
        kind, band, own = mixture.members[p, SORT], mixture.members[p, BAND], mixture.hypers[p]
        end = mixture.members[p + 1, BAND] if p + 1 < len(mixture.members) else len(terms)
        sums = 4 if kind == WEIGHTED else 3 if kind == NORMAL else 2 if kind == POISSON else 1
        for j in range(sums):
            terms[band + j, k] = statistics[at + j]
        at += sums
        for level in range((end - band - LEVELS) // 2):
            if statistics[at] > 0 or not only_seen:
                weight = own[0] * mixture.shares[mixture.members[p, WEIGHTS] + level]
                terms[band + LEVELS + 2 * level, k] = statistics[at]
                terms[band + LEVELS + 2 * level + 1, k] = math.log(weight + statistics[at])
            at += 1
        if kind == NORMAL or kind == WEIGHTED:
            shape = own[2] + 0.5 * terms[band, k]
            terms[band + RATIO, k] = math.exp(2.0 * (math.lgamma(shape + 0.5) - math.lgamma(shape)))
        own[VALUE] = 0.0
    shift(mixture, terms, k, 0.0)


@leaf
def take_row(mixture: Mixture, data: Data, latent: Cells, row: int) -> None:
    """Put a row in hand, for `shift` and `add_scores`."""
    for p in range(len(mixture.members)):
        mixture.hypers[p, VALUE] = values_of(data, latent, mixture.members[p, NUMBER])[row]
        if mixture.members[p, SORT] == WEIGHTED:
            mixture.hypers[p, WEIGHT] = latent[ROW_WEIGHTS, row]


@leaf
def shift(mixture: Mixture, terms: Floats, k: int, sign: float) -> None:
    """Add the row in hand to a cluster (sign 1), take it out (-1), or only work out the cluster's terms (0)."""
    for p in range(len(mixture.members)):
        own, kind = mixture.hypers[p], mixture.members[p, SORT]
        x = own[VALUE]
        if math.isnan(x):
            continue
        band = terms[mixture.members[p, BAND] :, k]
        count = band[COUNT] = band[COUNT] + sign
        if kind == NORMAL or kind == WEIGHTED:
            weight = sign * own[WEIGHT] if kind == WEIGHTED else sign
            band[TOTAL] += weight * x
            band[SQUARES] += weight * x * x
            band[MASS] = max(band[MASS] + weight, 0.0) if kind == WEIGHTED else count
            band[CENTRE], strength, shape, rate = normal_posterior(
                count, band[MASS], band[TOTAL], band[SQUARES], own
            )
            if sign != 0.0:
                smaller = shape - 0.5 if sign > 0.0 else shape
                band[RATIO] = smaller * smaller / band[RATIO]
            band[SLOPE], band[POWER] = strength / (2.0 * rate * (strength + (kind == NORMAL))), shape + 0.5
            band[CONSTANT] = 0.5 * log(band[RATIO] * band[SLOPE] * (1 / math.pi))
        elif kind == POISSON:
            band[TOTAL] += sign * x
            band[POWER] = own[0] + band[TOTAL]
            band[CONSTANT], band[SLOPE] = negative_binomial_terms(band[POWER], own[0] / own[1] + count)
        else:
            place = LEVELS + 2 * int(x)
            band[place] += sign
            band[place + 1] = log(own[0] * mixture.shares[mixture.members[p, WEIGHTS] + int(x)] + band[place])
            band[CONSTANT] = -log(own[1] + count)


@leaf
def add_scores(mixture: Mixture, terms: Floats, clusters: int, scores: Floats) -> None:
    """Add the log predictive density of the row in hand to the scores of the first `clusters` clusters."""
    for p in range(len(mixture.members)):
        x, kind, band = mixture.hypers[p, VALUE], mixture.members[p, SORT], mixture.members[p, BAND]
        if math.isnan(x):
            continue
        constant, slope, power = terms[band + CONSTANT], terms[band + SLOPE], terms[band + POWER]
        if kind == NORMAL:
            centre = terms[band + CENTRE]
            for k in range(clusters):
                scores[k] += constant[k] - power[k] * log(1.0 + slope[k] * (x - centre[k]) * (x - centre[k]))
        elif kind == WEIGHTED:
            centre, mass = terms[band + CENTRE], terms[band + MASS]
            strength, weight = mixture.hypers[p, 1], mixture.hypers[p, WEIGHT]
            for k in range(clusters):
                share = weight * (strength + mass[k]) / (strength + mass[k] + weight)
                distance = share * slope[k] * (x - centre[k]) * (x - centre[k])
                scores[k] += constant[k] + 0.5 * log(share) - power[k] * log(1.0 + distance)
        elif kind == POISSON:
            for k in range(clusters):
                scores[k] += constant[k] + log_gamma(power[k] + x) - x * slope[k]
        else:
            level = terms[band + LEVELS + 2 * int(x) + 1]
            for k in range(clusters):
                scores[k] += constant[k] + level[k]
