"""Clusters with explicit parameters: draw them from their posterior, and score a tile of rows under them.

A cluster's *terms* are laid out as its statistics are:

    normal       constant, mean, -1 / (2 variance); the same if weighted
    Poisson      -rate, log rate
    categorical  0 (for a missing cell), then each level's log probability
"""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.samplers.compiling import leaf
from paintbox.samplers.likelihoods.conjugate import (
    mass_place,
    negative_binomial_terms,
    normal_posterior,
    student_terms,
)
from paintbox.samplers.likelihoods.layout import (
    CATEGORICAL,
    KIND,
    NORMAL,
    POISSON,
    ROW_WEIGHTS,
    SHARES,
    WEIGHTED,
    Data,
    values_of,
)
from paintbox.samplers.maths import LOG_2PI, log, log_gamma, zero_if_missing
from paintbox.samplers.priors import log_gamma_variate


@leaf
def draw_normal(
    data: Data, primitive: int, hypers: Floats, statistics: Floats, at: int, rng: np.random.Generator
) -> tuple[float, float]:
    """A cluster's mean and log precision, from their posterior."""
    mass = statistics[at + mass_place(data.layout[primitive, KIND])]
    centre, strength, shape, rate = normal_posterior(
        statistics[at], mass, statistics[at + 1], statistics[at + 2], hypers
    )
    # The bound matters only for a cluster with no cell in this column, and keeps its terms finite.
    log_precision = max(log_gamma_variate(shape, rng) - math.log(rate), -600.0)
    mean = centre + rng.standard_normal() * math.exp(-0.5 * log_precision) / math.sqrt(strength)
    return mean, log_precision


@leaf
def draw_cluster(
    data: Data, hypers: Floats, members: Ints, offsets: Ints, statistics: Floats, terms: Floats,
    rng: np.random.Generator,
) -> None:  # fmt: skip
    """Draw one cluster's terms given its statistics."""
    for p in range(len(members)):
        kind, own, at = data.layout[members[p], KIND], hypers[members[p]], offsets[p]
        if kind == NORMAL or kind == WEIGHTED:
            mean, log_precision = draw_normal(data, members[p], own, statistics, at, rng)
            terms[at], terms[at + 1] = 0.5 * (log_precision - LOG_2PI), mean
            terms[at + 2] = -0.5 * math.exp(log_precision)
        elif kind == POISSON:
            log_rate = log_gamma_variate(own[0] + statistics[at + 1], rng)
            log_rate -= math.log(own[0] / own[1] + statistics[at])
            terms[at], terms[at + 1] = -math.exp(log_rate), log_rate
        else:
            shares, top, total = data.layout[members[p], SHARES] - at - 1, -math.inf, 0.0
            for j in range(at + 1, offsets[p + 1]):
                terms[j] = log_gamma_variate(own[0] * data.shares[shares + j] + statistics[j], rng)
                top = max(top, terms[j])
            for j in range(at + 1, offsets[p + 1]):
                terms[j] -= top
                total += math.exp(terms[j]) if terms[j] > -40.0 else 0.0
            total = math.log(total)
            for j in range(at + 1, offsets[p + 1]):
                terms[j] -= total


@leaf
def prior_terms(data: Data, hypers: Floats, members: Ints, offsets: Ints, terms: Floats) -> None:
    """The terms of the prior predictive, which `score_tile` expects in slot 0."""
    for p in range(len(members)):
        kind, own, at = data.layout[members[p], KIND], hypers[members[p]], offsets[p]
        if kind == NORMAL or kind == WEIGHTED:
            terms[at], terms[at + 1] = student_terms(own[1], own[2], own[2] * own[3])
        elif kind == POISSON:
            terms[at], terms[at + 1] = negative_binomial_terms(own[0], own[0] / own[1])
        else:
            shares, total = data.layout[members[p], SHARES] - at - 1, 0.0
            for j in range(at + 1, offsets[p + 1]):
                total += data.shares[shares + j]
            for j in range(at + 1, offsets[p + 1]):
                terms[j] = log(data.shares[shares + j] / total)


@leaf
def score_tile(
    data: Data, latent: Cells, hypers: Floats, members: Ints, offsets: Ints, terms: Floats,
    first_slot: int, end_slot: int, start: int, count: int, scores: Floats, work: Floats,
) -> None:  # fmt: skip
    """Write the log densities of `count` rows from `start` on, for a range of slots, into `scores`."""
    x, present, codes = work[0], work[1], work[2]
    for slot in range(first_slot, end_slot):
        out = scores[slot]
        for t in range(count):
            out[t] = 0.0
    for p in range(len(members)):
        kind, own, at = data.layout[members[p], KIND], hypers[members[p]], offsets[p]
        values = values_of(data, latent, members[p])[start : start + count]
        for t in range(count):
            x[t], present[t] = zero_if_missing(values[t]), not math.isnan(values[t])
        if kind == CATEGORICAL:
            for t in range(count):
                codes[t] = x[t] + present[t]
            for slot in range(first_slot, end_slot):
                out, table = scores[slot], terms[slot, at : offsets[p + 1]]
                for t in range(count):
                    out[t] += table[np.uint32(np.int32(codes[t]))]
            continue
        for slot in range(first_slot, end_slot):
            out, constant, second = scores[slot], terms[slot, at], terms[slot, at + 1]
            if kind == NORMAL and slot == 0:
                mean, power = own[0], own[2] + 0.5
                for t in range(count):
                    out[t] += present[t] * (
                        constant - power * log(1.0 + second * (x[t] - mean) * (x[t] - mean))
                    )
            elif kind == NORMAL:
                curvature = terms[slot, at + 2]
                for t in range(count):
                    out[t] += present[t] * (constant + curvature * (x[t] - second) * (x[t] - second))
            elif kind == WEIGHTED and slot == 0:
                mean, strength, power, weights = own[0], own[1], own[2] + 0.5, latent[ROW_WEIGHTS, start:]
                for t in range(count):
                    share = (strength + 1.0) / (strength + weights[t])
                    distance = share * weights[t] * second * (x[t] - mean) * (x[t] - mean)
                    out[t] += present[t] * (constant + 0.5 * log(share) - power * log(1.0 + distance))
            elif kind == WEIGHTED:
                curvature, weights = terms[slot, at + 2], latent[ROW_WEIGHTS, start:]
                for t in range(count):
                    out[t] += present[t] * (
                        constant + curvature * weights[t] * (x[t] - second) * (x[t] - second)
                    )
            elif slot == 0:
                shape = own[0]
                for t in range(count):
                    out[t] += present[t] * (constant + log_gamma(shape + x[t]) - second * x[t])
            else:
                for t in range(count):
                    out[t] += present[t] * constant + second * x[t]
