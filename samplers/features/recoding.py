"""Metropolis moves on whole features, with weights and noise variances integrated out."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.features.evidence import Tally, copy_feature, log_evidence, recount
from paintbox.samplers.maths import random_index, random_pair
from paintbox.samplers.partitions.buffet import log_feature, new_feature_rate, take_probability

JUMPS = 4  # fewer than a tally's spare features
RECODINGS = 24  # at most, since each costs the cube of the size


@leaf
def recode(
    tally: Tally, size: int, values: Floats, scales: Floats, buffet: Floats, rng: np.random.Generator
) -> None:
    """Replace a feature by its complement, by its exclusive or with another, or by both; each undoes itself.

    The exclusive or is the sum of disjoint features and the difference of nested ones. These fit the table
    equally well with other weights, but one row at a time cannot get from one coding to another.
    """
    held, rows = tally.held, len(values)
    current = log_evidence(tally, size, scales)
    for _ in range(min(2 * (size - 1), RECODINGS)):  # these moves never change the size
        if size == 2 or rng.random() < 0.4:
            k, other, negated = 1 + random_index(size - 1, rng), 0, False
        else:
            k, other = random_pair(size - 1, rng)
            k, other, negated = k + 1, other + 1, rng.random() < 0.5
        copy_feature(held, tally.gram, tally.cross, k, size)
        before = current + log_feature(buffet, int(tally.gram[k, k]), rows)
        for n in range(rows):
            held[k, n] = (held[k, n] != held[other, n]) != negated
        recount(tally, k, size, values)
        if tally.gram[k, k] > 0:
            proposed = log_evidence(tally, size, scales)
            after = proposed + log_feature(buffet, int(tally.gram[k, k]), rows)
            if after - before > -rng.standard_exponential():
                current = proposed
                continue
        copy_feature(held, tally.gram, tally.cross, size, k)


@helper
def add_or_remove(
    tally: Tally, size: int, values: Floats, scales: Floats, buffet: Floats, rng: np.random.Generator
) -> int:
    """Propose a feature from the prior, or the loss of one, which clears what recoding has made redundant.

    The features are a Poisson process, so a birth's ratio is the evidence's, times the number expected
    over the number that there would be. Return the new size.
    """
    held, rows = tally.held, len(values)
    rates, expected = np.zeros(rows), 0.0
    for n in range(rows):
        rates[n] = new_feature_rate(buffet, n + 1)
        expected += rates[n]
    current = log_evidence(tally, size, scales)
    for _ in range(JUMPS):
        if rng.random() < 0.5:
            holders, remaining = 0, expected * rng.random()
            for n in range(rows):
                if holders:
                    held[size, n] = rng.random() < take_probability(buffet, holders, n + 1)
                else:
                    remaining -= rates[n]
                    held[size, n] = remaining < 0 or n == rows - 1
                holders += 1 if held[size, n] else 0
            recount(tally, size, size + 1, values)
            proposed = log_evidence(tally, size + 1, scales)
            if proposed - current + _log_birth(expected, size) > -rng.standard_exponential():
                size, current = size + 1, proposed
        elif size > 1:
            k = 1 + random_index(size - 1, rng)
            copy_feature(held, tally.gram, tally.cross, k, size)
            copy_feature(held, tally.gram, tally.cross, size - 1, k)
            proposed = log_evidence(tally, size - 1, scales)
            if proposed - current - _log_birth(expected, size - 1) > -rng.standard_exponential():
                size, current = size - 1, proposed
            else:
                copy_feature(held, tally.gram, tally.cross, size, k)
    return size


@leaf
def _log_birth(expected: float, features: int) -> float:
    return math.log(expected / features)
