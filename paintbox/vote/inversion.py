"""From a limit on the deviation between an observed and a true rate to limits on the true rate.

Every inversion rounds outward, so that rounding can only loosen a bound.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

# Far above the rounding of the formulas here, and far below anything that a bound is read for.
OUTWARD = 1e-12


@lru_cache(maxsize=256)
def xi(rows: int) -> float:
    """E exp(m kl(k/m || b)) for binomial k, whatever b: the sum of C(m, k) (k/m)^k (1 - k/m)^(m - k).

    That equals the sum over j of m! / ((m - j)! m^j), whose terms fall below 1e-20 within 10 sqrt(m) steps.
    """
    steps = np.arange(min(rows, 10 * math.isqrt(rows) + 10))
    return float(1 + np.cumprod(1 - steps / rows).sum())


def kl(observed: float, true: float) -> float:
    """The divergence between two Bernoulli laws, for a true rate strictly between 0 and 1."""
    ones = observed * (math.log(observed) - math.log(true)) if observed > 0 else 0.0
    zeros = (1 - observed) * (math.log1p(-observed) - math.log1p(-true)) if observed < 1 else 0.0
    return ones + zeros


def edge(allowed: Callable[[float], bool], inside: float, outside: float) -> float:
    """Bisect for the end of an interval that holds `inside`, and return a point just past it, or `outside`."""
    for _ in range(64):
        middle = (inside + outside) / 2
        if middle in (inside, outside):
            break
        if allowed(middle):
            inside = middle
        else:
            outside = middle
    return outside


def kl_upper(observed: float, budget: float) -> float:
    """The largest true rate with kl(observed || true) <= budget."""
    return edge(lambda true: kl(observed, true) <= budget + OUTWARD, observed, 1.0)


def kl_lower(observed: float, budget: float) -> float:
    """The smallest true rate with kl(observed || true) <= budget."""
    return edge(lambda true: kl(observed, true) <= budget + OUTWARD, observed, 0.0)


def squared_upper(observed: float, budget: float) -> float:
    """The largest true rate with 2 (observed - true)^2 <= budget."""
    return min(1.0, observed + math.sqrt(budget / 2) + OUTWARD)


def catoni_upper(observed: float, budget: float, c: float) -> float:
    """The largest true rate with -ln(1 - true (1 - exp(-c))) - c observed <= budget."""
    return min(1.0, math.expm1(-c * observed - budget) / math.expm1(-c) + OUTWARD)


def largest_c_bound(joint_error: float, disagreement: float, budget: float) -> float:
    """The largest C-bound among true (joint error, disagreement) within `budget` of these, in three-outcome kl.

    A C-bound is the minimum over z >= 0 of E[(1 - z M)^2]. With w = (1 - z) / (1 + z), that is 4 / (1 + w)^2
    times the mean of a loss f of a pair of voters: 1 if both are wrong, w if they differ, w^2 if both are right.
    By duality the mean's largest value within the budget is the minimum over 0 < x < 1 of
    (1 - exp(E_observed[ln(1 - x f)] - budget)) / x. Every w and x thus give a valid bound, so a search that stops
    short errs outward, where a search over the true rates would err inward.
    """
    from scipy.optimize import minimize_scalar

    both_right = max(0.0, 1 - joint_error - disagreement)

    def least(function: Callable[[float], float], low: float) -> float:
        return float(
            minimize_scalar(function, bounds=(low, 1), method="bounded", options={"xatol": 1e-8}).fun
        )

    def bound(w: float) -> float:
        def dual(x: float) -> float:
            mean_log = joint_error * math.log1p(-x) + disagreement * math.log1p(-x * w)
            return -math.expm1(mean_log + both_right * math.log1p(-x * w * w) - budget - OUTWARD) / x

        return 4 * least(dual, 0) / (1 + w) ** 2

    return min(1.0, bound(1.0), least(bound, -1))
