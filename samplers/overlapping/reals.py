"""Moves on one view's experts for a real column. `rest` is the sum of the column's other experts, by row."""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Labels
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.maths import log
from paintbox.samplers.overlapping.state import ExpertPrior

_SCORE, _PULL, _WEIGHT, _PRODUCT = range(4)
_LOWEST, _STEP, _POINTS = -9.0, 2.0, 8  # a lattice of log precisions


@helper
def update_real(
    cells: Cells,
    rest: Floats,
    labels: Labels,
    clusters: int,
    experts: Floats,
    prior: ExpertPrior,
    rng: np.random.Generator,
) -> None:
    """Metropolis steps on each log precision with the mean integrated out, and then the mean given it."""
    now, then, tried = np.zeros((4, clusters)), np.zeros((4, clusters)), np.zeros(clusters)
    _weigh(cells, rest, labels, experts[0], prior, now)
    finest = math.sqrt(clusters / len(cells))
    for _ in range(2):
        for k in range(clusters):
            tried[k] = experts[0, k] * math.exp(3.0 * finest ** rng.random() * rng.standard_normal())
        _weigh(cells, rest, labels, tried, prior, then)
        for k in range(clusters):
            if then[_SCORE, k] - now[_SCORE, k] > -rng.standard_exponential():
                experts[0, k] = tried[k]
                for part in range(3):
                    now[part, k] = then[part, k]
    for k in range(clusters):
        experts[1, k] = _draw_weighted_mean(now[_PULL, k], now[_WEIGHT, k], rng)


@helper
def offer_real(
    cells: Cells,
    rest: Floats,
    labels: Labels,
    clusters: int,
    experts: Floats,
    prior: ExpertPrior,
    held: bool,
    rng: np.random.Generator,
) -> float:
    """The log odds of the data with these experts against without, over their proposal's density.

    Unless the view is `held`, they are first proposed: each precision from its conditional on a randomly shifted
    lattice, and each mean exactly. The ratio is then the lattice's estimate of the marginal likelihood.
    """
    shifts, totals, tried = np.zeros(clusters), np.zeros(clusters), np.zeros(clusters)
    sums = np.zeros((4, clusters))
    for k in range(clusters):
        place = (math.log(experts[0, k]) - _LOWEST) / _STEP if held else rng.random()
        if not 0.0 <= place < _POINTS:  # it could not have been proposed, so it cannot be taken away
            return math.inf
        shifts[k], totals[k] = place - math.floor(place), -math.inf
    for point in range(_POINTS):
        for k in range(clusters):
            tried[k] = math.exp(_LOWEST + _STEP * (point + shifts[k]))
        _weigh(cells, rest, labels, tried, prior, sums)
        for k in range(clusters):
            score = sums[_SCORE, k]
            totals[k] = max(totals[k], score) + math.log1p(math.exp(-abs(totals[k] - score)))
            if not held and score - totals[k] >= -rng.standard_exponential():
                experts[0, k] = tried[k]
                experts[1, k] = _draw_weighted_mean(sums[_PULL, k], sums[_WEIGHT, k], rng)
    ratio = -real_log_likelihood(cells, rest)
    for k in range(clusters):
        ratio += totals[k] + math.log(_STEP)
    return ratio


@leaf
def real_log_likelihood(cells: Cells, totals: Floats) -> float:
    """Without the factors of 2 pi."""
    total = 0.0
    for row in range(len(cells)):
        gap = totals[0, row] * cells[row] - totals[1, row]
        term = log(totals[0, row]) - gap * gap / totals[0, row]
        total += 0.0 if math.isnan(cells[row]) else term
    return 0.5 * total


@leaf
def real_log_prior(precision: float, weighted: float, prior: ExpertPrior) -> float:
    """An expert's log density in its natural parameters, up to a constant."""
    return (prior.shape - 1.5) * math.log(precision) - real_energy(precision, weighted, prior)


@leaf
def real_energy(precision: float, weighted: float, prior: ExpertPrior) -> float:
    """The part of minus the log prior that grows in proportion to an expert."""
    return prior.rate * precision + 0.5 * prior.strength * weighted * weighted / precision


@leaf
def _draw_weighted_mean(pull: float, weight: float, rng: np.random.Generator) -> float:
    return pull / weight + rng.standard_normal() / math.sqrt(weight)


@leaf
def _weigh(
    cells: Cells, rest: Floats, labels: Labels, precisions: Floats, prior: ExpertPrior, out: Floats
) -> None:
    """Each cluster's joint log density of its cells and log precision, and the normal law of its weighted mean."""
    for k in range(out.shape[1]):
        out[_SCORE, k], out[_PULL, k], out[_WEIGHT, k], out[_PRODUCT, k] = 0.0, 0.0, 0.0, 1.0
    for row in range(len(cells)):
        if not math.isnan(cells[row]):
            k = labels[row]
            precision = rest[0, row] + precisions[k]
            variance = 1.0 / precision
            gap = cells[row] - rest[1, row] * variance
            out[_SCORE, k] -= gap * gap * precision
            out[_PULL, k] += gap
            out[_WEIGHT, k] += variance
            out[_PRODUCT, k] *= precision  # one logarithm serves many rows
            if not 1e-150 < out[_PRODUCT, k] < 1e150:
                out[_SCORE, k] += math.log(out[_PRODUCT, k])
                out[_PRODUCT, k] = 1.0
    constant = prior.shape * math.log(prior.rate) - math.lgamma(prior.shape)
    for k in range(out.shape[1]):
        own = prior.strength / precisions[k]
        out[_WEIGHT, k] += own
        twice = out[_SCORE, k] + math.log(out[_PRODUCT, k] * own / out[_WEIGHT, k])
        twice += out[_PULL, k] * out[_PULL, k] / out[_WEIGHT, k]
        out[_SCORE, k] = 0.5 * twice + constant + prior.shape * math.log(precisions[k])
        out[_SCORE, k] -= prior.rate * precisions[k]
