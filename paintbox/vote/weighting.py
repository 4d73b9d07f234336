"""The weights of a vote: those that minimise the empirical C-bound, or a PAC-Bayesian bound."""

import math
from typing import Any

import numpy as np
from scipy.optimize import minimize, minimize_scalar, nnls
from scipy.special import log_softmax, logit

from paintbox.errors import ConvergenceWarning, warn
from paintbox.samplers.arrays import Floats, Ints
from paintbox.vote import inversion
from paintbox.vote.ballots import Ballots

CERTIFIED = ("first_order", "tandem", "c_bound")

_DELTA = 0.05  # what the weights aim at; their bound holds at any other too
_RIVAL_ROUNDS = 30
_STANDARD_ERRORS = 2.0
_STEPS, _FLAT = 2000, 1e-3
_TINY = 1e-12
_FLOOR = 1e-3  # added to each share of the vote, so that no class is called impossible


def least_c_bound(ballots: Ballots, codes: Ints, prior: Floats) -> Floats:
    """Minimise 1 - E[M]^2 / E[M^2], where M is the lead of a row's class over its strongest rival.

    With two classes this is the multiview C-bound, and M = A q is linear in the weights. The minimum is then that
    of |A z - 1|^2 over z >= 0, with q = z / sum(z), which is exact. With more classes the rivals depend on the
    weights, so this solves for the present rivals, moves part of the way, and returns the best weights it met.
    Voters that tell nothing get no weight.
    """
    informative = _informative(ballots, codes)
    prior = prior * informative / (prior @ informative)
    own, classes = ballots.support(codes), ballots.cast.shape[2]
    is_own = codes[:, None] == np.arange(classes)
    weights, best, least = prior, prior, math.inf
    for step in range(1 if classes == 2 else _RIVAL_ROUNDS):
        rivals = np.where(is_own, -1.0, ballots.shares(weights)).argmax(axis=1)
        leads = own - ballots.support(rivals)
        value = _c_bound(leads @ weights)
        if value < least:
            best, least = weights, value
        solution = np.zeros(len(prior))
        solution[informative] = nnls(leads[:, informative], np.ones(len(codes)), maxiter=100 * len(prior))[0]
        if not solution.any():  # no voter leads on average, so all weights have a C-bound of 1
            break
        weights = weights + 2 / (step + 2) * (solution / solution.sum() - weights)
        if classes == 2:
            best = weights
    return np.asarray(np.maximum(best, 0.0))


def least_bound(margins: Floats, prior: Floats, bound: str) -> Floats:
    """Minimise one of the `CERTIFIED` bounds, by L-BFGS on the logarithms of the weights."""
    objective = _Objective(margins, prior, bound)
    starts = [np.log(prior)]
    if bound != "first_order":  # the bounds are not convex, so start also from the voters that err least
        starts.append(np.log(0.9 * least_bound(margins, prior, "first_order") + 0.1 * prior))
    options = {"maxiter": _STEPS, "ftol": 1e-13, "gtol": 1e-8}
    results = [minimize(objective, start, jac=True, method="L-BFGS-B", options=options) for start in starts]
    best = min(results, key=lambda result: result.fun)
    if not np.abs(best.jac).max() < _FLAT:
        warn(
            f"The search for the weights stopped early ({best.message}). The certificate holds, but other "
            "weights may have a lower one. Try fewer voters, or another objective.",
            ConvergenceWarning,
        )
    return np.asarray(np.exp(log_softmax(best.x)))


def sharpened(shares: Floats, power: float) -> Floats:
    """Log probabilities in proportion to a power of the shares, which keeps the order of the classes."""
    return np.asarray(log_softmax(power * np.log(shares + _FLOOR), axis=1))


def best_power(shares: Floats, codes: Ints) -> float:
    """The power of greatest likelihood. An average of voters is less sure of itself than it should be."""
    rows = np.arange(len(codes))

    def loss(power: float) -> float:
        return float(0.05 * (power - 1) ** 2 - sharpened(shares, power)[rows, codes].sum())

    return float(minimize_scalar(loss, bounds=(0.1, 20.0), method="bounded").x)


def _informative(ballots: Ballots, codes: Ints) -> Any:
    """Which voters covary with the labels by more than shuffled labels would. If none does, all are kept.

    The C-bound ignores scale, so it would give a large, harmless and misleading weight to a voter that says nearly
    nothing. The constant voters are always kept.
    """
    classes = ballots.cast.shape[2]
    truth = np.eye(classes)[codes] - np.bincount(codes, minlength=classes) / len(codes)
    scatter, found = truth.T @ truth, []
    for said in ballots.cast:
        centred = said - said.mean(axis=0)
        shuffled = math.sqrt(max(np.sum(centred.T @ centred * scatter), 0.0) / (len(codes) - 1))
        found.append(np.sum(centred * truth) > _STANDARD_ERRORS * shuffled + _TINY)
    return np.r_[np.array(found) | (not any(found)), np.ones(classes, dtype=bool)]


def _c_bound(margins: Floats) -> float:
    return float(1 - margins.mean() ** 2 / np.mean(margins**2)) if margins.mean() > 0 else 1.0


class _Objective:
    """An increasing function of a bound, and its gradient. Unlike the bound, it is not cut off at 1."""

    def __init__(self, margins: Floats, prior: Floats, bound: str) -> None:
        self.rows, self.log_prior, self.bound = len(margins), np.log(prior), bound
        self.mean, self.gram = margins.mean(axis=0), margins.T @ margins / self.rows
        self.cost = math.log(inversion.xi(self.rows) * (2 if bound == "c_bound" else 1) / _DELTA)

    def __call__(self, logits: Floats) -> tuple[float, Floats]:
        logs = log_softmax(logits)
        weights = np.exp(logs)
        value, gradient = self._at(weights, logs - self.log_prior)
        return value, weights * (gradient - weights @ gradient)

    def _at(self, weights: Floats, log_ratio: Floats) -> tuple[float, Floats]:
        pulled = self.gram @ weights
        first, second = float(self.mean @ weights), float(weights @ pulled)

        def limit(share: float, slope: Floats, voters: int, upper: bool = True) -> tuple[float, Floats]:
            """A confidence limit b with kl(share || b) = budget, differentiated implicitly."""
            share = min(max(share, _TINY), 1 - _TINY)
            budget = (voters * max(float(weights @ log_ratio), 0.0) + self.cost) / self.rows
            end = (inversion.kl_upper if upper else inversion.kl_lower)(share, budget)
            end = min(max(end, _TINY / 2), 1 - _TINY / 2)
            change = voters * log_ratio / self.rows - (logit(share) - logit(end)) * slope
            return end, change * end * (1 - end) / (end - share)

        if self.bound == "tandem":
            return limit((1 - 2 * first + second) / 4, (pulled - self.mean) / 2, 2)
        risk, risk_slope = limit((1 - first) / 2, -self.mean / 2, 1)
        if self.bound == "first_order":
            return risk, risk_slope
        apart, apart_slope = limit((1 - second) / 2, -pulled, 2, upper=False)
        root = math.sqrt(1 - 2 * apart)
        return (2 * risk - 1) / root, 2 * risk_slope / root + (2 * risk - 1) * apart_slope / root**3
