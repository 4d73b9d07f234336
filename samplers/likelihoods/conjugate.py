"""The primitives' sufficient statistics, posteriors and marginal likelihoods.

A Poisson cell's factor 1 / x!, and a weighted cell's root of its weight, are the same under every structure,
so all kernels leave them out.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.compiling import helper, inlined, leaf
from paintbox.samplers.likelihoods.layout import (
    KIND,
    NORMAL,
    POISSON,
    ROW_WEIGHTS,
    SHARES,
    WEIGHTED,
    WIDTH,
    Data,
    is_weighted,
    values_of,
)
from paintbox.samplers.maths import LOG_2PI, log, log_gamma, zero_if_missing


@inlined
def normal_posterior(
    count: float, mass: float, total: float, squares: float, hypers: Floats
) -> tuple[float, float, float, float]:
    """The (mean, strength, shape, rate) of the normal-inverse-gamma posterior. `mass` is the total weight."""
    mean, strength, shape, variance = hypers[0], hypers[1], hypers[2], hypers[3]
    new_strength = strength + mass
    shift = total - mass * mean
    spread = squares - mean * (total + shift) - shift * shift / new_strength
    rate = shape * variance + 0.5 * (max(0.0, spread))
    return mean + shift / new_strength, new_strength, shape + 0.5 * count, rate


@inlined
def mass_place(kind: int) -> int:
    """Which of a normal primitive's statistics is its total weight."""
    return 3 if kind == WEIGHTED else 0


@inlined
def student_terms(strength: float, shape: float, rate: float) -> tuple[float, float]:
    """The (c, s) for which the predictive is c - (shape + 1/2) log(1 + s (x - mean)^2)."""
    sharpness = strength / (2.0 * rate * (strength + 1.0))
    return log_gamma(shape + 0.5) - log_gamma(shape) + 0.5 * log(sharpness * (1 / math.pi)), sharpness


@inlined
def negative_binomial_terms(shape: float, rate: float) -> tuple[float, float]:
    """The (c, s) for which the predictive is c + log_gamma(shape + x) - s x."""
    slope = log(rate + 1.0)
    return shape * (log(rate) - slope) - log_gamma(shape), slope


@helper
def tally_members(
    data: Data, latent: Cells, members: Ints, offsets: Ints, first_row: int, labels: Labels, clusters: int
) -> Floats:
    """The members' statistics in each cluster, from a run of rows: as many as have labels."""
    statistics = np.zeros((clusters, offsets[-1]))
    for p in range(len(members)):
        values = values_of(data, latent, members[p])[first_row:]
        weights = latent[ROW_WEIGHTS][first_row:] if is_weighted(data, members[p]) else values
        tally_values(data, members[p], values, weights, labels, statistics, offsets[p])
    return statistics


@leaf
def tally(data: Data, latent: Cells, primitive: int, labels: Labels, statistics: Floats, offset: int) -> None:
    """Add the first rows, as many as have labels, to their clusters' `statistics`, from column `offset` on."""
    values = values_of(data, latent, primitive)
    weights = latent[ROW_WEIGHTS] if is_weighted(data, primitive) else values
    tally_values(data, primitive, values, weights, labels, statistics, offset)


@leaf
def tally_values(
    data: Data, primitive: int, values: Cells, weights: Cells, labels: Labels, statistics: Floats, offset: int
) -> None:
    """The same for any values. Only a WEIGHTED primitive reads `weights`."""
    # Unsigned indices spare the check for negative ones, and a missing cell adds zero, which spares a branch.
    kind, first = data.layout[primitive, KIND], np.uint64(offset)
    second, third = first + np.uint64(1), first + np.uint64(2)
    if kind == WEIGHTED:
        for i in range(len(labels)):
            k, seen = np.uint32(labels[i]), not math.isnan(values[i])
            x, weight = np.float64(zero_if_missing(values[i])), np.float64(weights[i])
            statistics[k, first] += seen
            statistics[k, second] += weight * x
            statistics[k, third] += weight * x * x
            statistics[k, first + np.uint64(3)] += weight * seen
    elif kind == NORMAL or kind == POISSON:
        for i in range(len(labels)):
            k, seen = np.uint32(labels[i]), not math.isnan(values[i])
            x = np.float64(zero_if_missing(values[i]))
            statistics[k, first] += seen
            statistics[k, second] += x
            if kind == NORMAL:
                statistics[k, third] += x * x
    else:
        for i in range(len(labels)):
            k, seen = np.uint32(labels[i]), not math.isnan(values[i])
            statistics[k, first] += seen
            statistics[k, second + np.uint32(zero_if_missing(values[i]))] += seen


@leaf
def log_marginal(data: Data, primitive: int, hypers: Floats, statistics: Floats, offset: int) -> float:
    """The primitive's log likelihood, its parameters integrated out, summed over the rows of `statistics`."""
    kind, total, occupied = data.layout[primitive, KIND], 0.0, 0
    if kind == NORMAL or kind == WEIGHTED:
        for k in range(len(statistics)):
            count, mass = statistics[k, offset], statistics[k, offset + mass_place(kind)]
            if count > 0:
                _, strength, shape, rate = normal_posterior(
                    count, mass, statistics[k, offset + 1], statistics[k, offset + 2], hypers
                )
                total += log_gamma(shape) - shape * log(rate) - 0.5 * (log(strength) + count * LOG_2PI)
                occupied += 1
        prior = (
            hypers[2] * math.log(hypers[2] * hypers[3]) - math.lgamma(hypers[2]) + 0.5 * math.log(hypers[1])
        )
    elif kind == POISSON:
        for k in range(len(statistics)):
            if statistics[k, offset] > 0:
                shape = hypers[0] + statistics[k, offset + 1]
                total += log_gamma(shape) - shape * log(hypers[0] / hypers[1] + statistics[k, offset])
                occupied += 1
        prior = hypers[0] * math.log(hypers[0] / hypers[1]) - math.lgamma(hypers[0])
    else:
        mass = 0.0
        for level in range(data.layout[primitive, WIDTH] - 1):
            weight = hypers[0] * data.shares[data.layout[primitive, SHARES] + level]
            mass += weight
            empty = log_gamma(weight)
            for k in range(len(statistics)):
                if statistics[k, offset + 1 + level] > 0:
                    total += log_gamma(weight + statistics[k, offset + 1 + level]) - empty
        for k in range(len(statistics)):
            if statistics[k, offset] > 0:
                total -= log_gamma(mass + statistics[k, offset])
                occupied += 1
        prior = math.lgamma(mass)
    return float(total + occupied * prior)


@helper
def offsets_of(data: Data, members: Ints) -> Ints:
    """Where each member's statistics start in a row that holds them all, and where the last end."""
    offsets = np.zeros(len(members) + 1, np.int64)
    for i in range(len(members)):
        offsets[i + 1] = offsets[i] + data.layout[members[i], WIDTH]
    return offsets


@helper
def log_evidence(
    data: Data, latent: Cells, hypers: Floats, members: Ints, labels: Labels, clusters: int
) -> float:
    """The log marginal likelihood of these primitives under one clustering of the rows."""
    total = 0.0
    for primitive in members:
        statistics = np.zeros((clusters, data.layout[primitive, WIDTH]))
        tally(data, latent, primitive, labels, statistics, 0)
        total += log_marginal(data, primitive, hypers[primitive], statistics, 0)
    return total
