"""Weighted means, shares and quantiles of several groups at once, with intervals for the error of sampling rows.

`weights` is (rows, groups), and holds each row's survey weight times its probability of being in each group.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from paintbox.samplers.arrays import Floats


class Interval(NamedTuple):
    value: Floats  # (groups,)
    lower: Floats
    upper: Floats


def reach(level: float, sizes: Floats) -> Floats:
    """The standard errors on either side of an interval: Student's t, for groups of these effective sizes."""
    return np.asarray(special.stdtrit(np.maximum(sizes - 1, 1), (1 + level) / 2))


def effective_sizes(weights: Floats) -> Floats:
    """Kish's: the number of equally weighted rows that would be as informative."""
    return np.asarray(weights.sum(axis=0) ** 2 / (weights**2).sum(axis=0))


def mean(values: Floats, weights: Floats, level: float) -> Interval:
    totals, sizes = weights.sum(axis=0), effective_sizes(weights)
    means = values @ weights / totals
    squares = ((weights * (values[:, None] - means)) ** 2).sum(axis=0) * sizes / (sizes - 1)
    errors = reach(level, sizes) * np.sqrt(squares) / totals
    return Interval(means, means - errors, means + errors)


def wilson(shares: Floats, sizes: Floats, level: float) -> Interval:
    """The score interval, which stays between 0 and 1 and has a width at both."""
    slack = special.ndtri((1 + level) / 2) ** 2 / sizes
    centres, halves = shares + slack / 2, np.sqrt(slack * shares * (1 - shares) + slack**2 / 4)
    lower, upper = (centres - halves) / (1 + slack), (centres + halves) / (1 + slack)
    return Interval(shares, np.clip(lower, 0, shares), np.clip(upper, shares, 1))


def quantiles(values: Floats, weights: Floats, shares: list[float], level: float) -> list[Interval]:
    """Each is one of the values. Its interval is that of its share, read off the same curve (Woodruff 1952)."""
    order, sizes = np.argsort(values, kind="stable"), effective_sizes(weights)
    below, found = weights[order].cumsum(axis=0) / weights.sum(axis=0), []
    for share in shares:
        ends = wilson(np.full(len(sizes), share), sizes, level)
        places = [np.minimum((below < end - 1e-12).sum(axis=0), len(order) - 1) for end in ends]
        found.append(Interval(*(np.where(sizes > 0, values[order[place]], np.nan) for place in places)))
    return found
