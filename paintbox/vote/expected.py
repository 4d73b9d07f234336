"""The bounds in expectation of Goyal et al. (2017). They describe a learning algorithm, and certify no one fit.

Each takes averages over training samples of `rows` rows: of the Gibbs risk r, the disagreement d or the joint
error e on the sample, and of the divergence K. Each bounds the average true *Gibbs* risk R or disagreement, and
the vote's average risk is at most 2R. The notation is that of `paintbox.vote.bounds`.

With the divergence of flat weights these are the single-view theorems. With `Hierarchy.divergence` they are the
multiview ones.
"""

import math

from paintbox.options import check_count
from paintbox.vote import checks, inversion
from paintbox.vote.deviation import Deviation, DeviationFunction

__all__ = ["catoni", "disagreement", "general", "mcallester", "seeger", "semi_supervised"]


def general(risk: float, *, deviation: DeviationFunction, rows: int, divergence: float) -> float:
    """Theorems 1 and 3: the largest R with D(r, R) <= (K + ln moment) / m.

    The moment E exp(m D) depends on the voters' unknown true risks, so it is replaced by a ceiling over all true
    risks, whose log is within 0.01 of the least possible. The work grows as m^1.5 at worst.

    Parameters
    ----------
    deviation
        D(observed, true), applied element by element to two arrays. It must be convex in both together, and
        finite unless the true rate is 0 or 1. It is refused if any of many chords shows that it is not convex.

    Examples
    --------
    >>> round(general(0.2, deviation=lambda a, b: 2 * (a - b) ** 2, rows=1000, divergence=2), 2)
    0.24
    """
    risk, divergence = checks.check_share("risk", risk), checks.check_divergence(divergence)
    return Deviation(deviation, check_count("rows", rows)).interval(risk, divergence)[1]


def disagreement(
    disagreement: float, *, rows: int, divergence: float, deviation: DeviationFunction | None = None
) -> tuple[float, float]:
    """Theorems 2 and 4: the least and greatest true disagreement b with D(d, b) <= (2K + ln moment) / m.

    `deviation` is as in `general`. Left out, it is kl, whose moment is xi(m).

    Examples
    --------
    >>> [round(limit, 3) for limit in disagreement(0.3, rows=1000, divergence=2)]
    [0.245, 0.359]
    """
    observed, twice = checks.check_disagreement(disagreement), 2 * checks.check_divergence(divergence)
    if deviation is None:
        budget = _budget(rows, twice)
        low, high = inversion.kl_lower(observed, budget), inversion.kl_upper(observed, budget)
    else:
        low, high = Deviation(deviation, check_count("rows", rows)).interval(observed, twice)
    return low, min(0.5, high)


def mcallester(risk: float, *, rows: int, divergence: float) -> float:
    """R <= r + sqrt((K + ln xi) / 2m): what the proof of Corollary 1 gives, before xi is rounded up to 2 sqrt(m).

    The corollary as printed also has a delta, which only loosens it: a bound in expectation cannot fail.

    Examples
    --------
    >>> round(mcallester(0.2, rows=1000, divergence=2), 4)
    0.2534
    """
    return inversion.squared_upper(checks.check_share("risk", risk), _budget(rows, divergence))


def seeger(risk: float, *, rows: int, divergence: float) -> float:
    """R <= up(r, (K + ln xi) / m).

    Examples
    --------
    >>> round(seeger(0.2, rows=1000, divergence=2), 4)
    0.2449
    """
    return inversion.kl_upper(checks.check_share("risk", risk), _budget(rows, divergence))


def catoni(risk: float, *, rows: int, divergence: float, c: float = 1.0) -> float:
    """R <= (1 - exp(-c r - K / m)) / (1 - exp(-c)), for any c > 0 that is the same for every sample.

    Examples
    --------
    >>> round(catoni(0.2, rows=1000, divergence=2, c=1), 4)
    0.2894
    """
    risk, c = checks.check_share("risk", risk), checks.check_positive("c", c)
    return inversion.catoni_upper(risk, checks.check_divergence(divergence) / check_count("rows", rows), c)


def semi_supervised(
    joint_error: float, disagreement: float, *, rows: int, unlabelled_rows: int, divergence: float
) -> float:
    """R <= up(e, (2K + ln xi(m)) / m) + up(d, (2K + ln xi(u)) / u) / 2, with d from u unlabelled rows.

    This is the bound that the paper's conclusion sketches, from R = e + d / 2.

    Examples
    --------
    >>> round(semi_supervised(0.05, 0.3, rows=1000, unlabelled_rows=100_000, divergence=2), 3)
    0.235
    """
    twice = 2 * checks.check_divergence(divergence)
    unlabelled_rows = check_count("unlabelled_rows", unlabelled_rows)
    both = inversion.kl_upper(checks.check_share("joint_error", joint_error), _budget(rows, twice))
    one = inversion.kl_upper(checks.check_disagreement(disagreement), _budget(unlabelled_rows, twice))
    return min(1.0, both + min(0.5, one) / 2)


def _budget(rows: int, divergence: float) -> float:
    rows = check_count("rows", rows)
    return (checks.check_divergence(divergence) + math.log(inversion.xi(rows))) / rows
