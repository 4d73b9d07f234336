"""Bounds on a weighted vote's risk on new rows, which hold with probability at least 1 - delta.

All but `holdout` hold for every posterior at once, so the weights may be learned on the rows that certify them.
The voters and the prior must not depend on those rows, and the rows must be independent draws from one law.

Throughout, m is `rows`, K is `divergence` (of the posterior from the prior), and r, d and e are the Gibbs risk,
disagreement and joint error on those rows. xi(m) <= 2 sqrt(m) is the exponential moment of the Bernoulli
divergence kl, and up(a, c) and lo(a, c) are the largest and smallest b with kl(a || b) <= c. No bound exceeds 1.
"""

import math

from scipy.special import betainc

from paintbox.options import check_count
from paintbox.vote import checks, expected, inversion, quantities
from paintbox.vote.deviation import DeviationFunction

__all__ = ["c_bound", "catoni", "general", "holdout", "joint_c_bound", "mcallester", "seeger", "tandem"]


def mcallester(risk: float, *, rows: int, divergence: float, delta: float = 0.05) -> float:
    """McAllester's bound, 2 (r + sqrt((K + ln(xi / delta)) / 2m)). It is never below `seeger`.

    Examples
    --------
    >>> round(mcallester(0.2, rows=1000, divergence=2), 4)
    0.5318
    """
    return min(1.0, 2 * expected.mcallester(risk, rows=rows, divergence=_penalty(divergence, delta)))


def seeger(risk: float, *, rows: int, divergence: float, delta: float = 0.05) -> float:
    """Seeger's bound, or the first-order bound: 2 up(r, (K + ln(xi / delta)) / m).

    Examples
    --------
    >>> round(seeger(0.2, rows=1000, divergence=2), 4)
    0.5121
    """
    return min(1.0, 2 * expected.seeger(risk, rows=rows, divergence=_penalty(divergence, delta)))


def catoni(risk: float, *, rows: int, divergence: float, delta: float = 0.05, c: float = 1.0) -> float:
    """Catoni's bound, 2 (1 - exp(-c r - (K + ln(1 / delta)) / m)) / (1 - exp(-c)).

    Choose `c` before seeing the rows. To take the best of G values, divide `delta` by G.

    Examples
    --------
    >>> round(catoni(0.2, rows=1000, divergence=2, c=1), 4)
    0.5864
    """
    return min(1.0, 2 * expected.catoni(risk, rows=rows, divergence=_penalty(divergence, delta), c=c))


def general(
    risk: float, *, deviation: DeviationFunction, rows: int, divergence: float, delta: float = 0.05
) -> float:
    """Twice the largest R with D(r, R) <= (K + ln(moment / delta)) / m, for any jointly convex deviation D.

    `deviation(observed, true)` is as in `expected.general`, and must be chosen before seeing the rows.

    Examples
    --------
    >>> round(general(0.2, deviation=lambda a, b: 2 * (a - b) ** 2, rows=1000, divergence=2), 2)
    0.52
    """
    penalty = _penalty(divergence, delta)
    return min(1.0, 2 * expected.general(risk, deviation=deviation, rows=rows, divergence=penalty))


def tandem(joint_error: float, *, rows: int, divergence: float, delta: float = 0.05) -> float:
    """The tandem bound of Masegosa et al. (2020), 4 up(e, (2K + ln(xi / delta)) / m).

    Examples
    --------
    >>> round(tandem(0.05, rows=1000, divergence=2), 4)
    0.3535
    """
    share, penalty = checks.check_share("joint_error", joint_error), _penalty(divergence, delta, voters=2)
    return min(1.0, 4 * expected.seeger(share, rows=rows, divergence=penalty))


def c_bound(
    risk: float,
    disagreement: float,
    *,
    rows: int,
    divergence: float,
    delta: float = 0.05,
    unlabelled_rows: int | None = None,
) -> float:
    """The C-bound at up(r, (K + L) / m) and lo(d, (2K + L) / m), with L = ln(2 xi / delta).

    Parameters
    ----------
    unlabelled_rows
        The number of rows that gave `disagreement`, if they are not those that gave `risk`. They need no labels,
        and may include the labelled rows, but the voters must not depend on them either.

    Examples
    --------
    >>> round(c_bound(0.2, 0.3, rows=1000, divergence=2), 4)
    0.5605
    >>> round(c_bound(0.2, 0.3, rows=1000, divergence=2, unlabelled_rows=100_000), 4)
    0.4372
    """
    risk, disagreement = checks.check_share("risk", risk), checks.check_disagreement(disagreement)
    if unlabelled_rows is None:
        checks.check_same_vote(risk, disagreement)
    pair_rows = rows if unlabelled_rows is None else check_count("unlabelled_rows", unlabelled_rows)
    half = checks.check_delta(delta) / 2
    highest = min(0.5, expected.seeger(risk, rows=rows, divergence=_penalty(divergence, half)))
    per_voter = _penalty(divergence, half, voters=2) / 2
    lowest = expected.disagreement(disagreement, rows=pair_rows, divergence=per_voter)[0]
    if lowest > 2 * highest * (1 - highest):
        raise ValueError(
            f"No vote has a Gibbs risk below {highest:.4g} and a disagreement above {lowest:.4g}. Check that the "
            "labelled and unlabelled rows come from one population, and that the voters were fitted on neither."
        )
    return quantities.c_bound(highest, lowest)


def joint_c_bound(
    joint_error: float, disagreement: float, *, rows: int, divergence: float, delta: float = 0.05
) -> float:
    """The largest C-bound over one confidence region for the joint error and the disagreement together.

    The region is kl3(e, d || E, D) <= (2K + ln((xi + m) / delta)) / m, where kl3 is the divergence over a pair's
    three outcomes. This is PAC-Bound 2 of Germain et al. (2015), and `c_bound` is their PAC-Bound 1.

    Examples
    --------
    >>> round(joint_c_bound(0.05, 0.3, rows=1000, divergence=2), 4)
    0.3604
    """
    joint_error = checks.check_share("joint_error", joint_error)
    disagreement, rows = checks.check_disagreement(disagreement), check_count("rows", rows)
    most = 2 * (math.sqrt(joint_error + checks.ROUNDING) - joint_error)
    if disagreement > most:
        raise ValueError(
            f"A joint error of {joint_error:.6g} allows a disagreement of at most {most:.3g}, "
            f"not {disagreement:.6g}. Compute both from the same rows and weights."
        )
    budget = (_penalty(divergence, delta, voters=2) + math.log(inversion.xi(rows) + rows)) / rows
    return inversion.largest_c_bound(joint_error, disagreement, budget)


def holdout(errors: int, *, rows: int, delta: float = 0.05) -> float:
    """The Clopper-Pearson bound: the largest risk at which so few errors have probability at least delta.

    It holds for any one classifier, of any number of classes, that does not depend on these rows at all: its
    weights too must be learned elsewhere. `errors` is a count.

    Examples
    --------
    >>> round(holdout(0, rows=100), 4)
    0.0295
    """
    errors, rows = check_count("errors", errors, minimum=0), check_count("rows", rows)
    level = checks.check_delta(delta) * (1 - checks.ROUNDING)
    if errors > rows:
        raise ValueError(f"errors must be at most rows, {rows}, not {errors}.")
    if errors == rows:
        return 1.0
    return inversion.edge(lambda risk: bool(betainc(rows - errors, errors + 1, 1 - risk) >= level), 0.0, 1.0)


def _penalty(divergence: float, delta: float, *, voters: int = 1) -> float:
    """A loss of two voters, drawn independently, pays the divergence twice."""
    return voters * checks.check_divergence(divergence) - math.log(checks.check_delta(delta))
