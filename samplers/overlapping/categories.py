"""Moves on one view's experts for a category. Given the other logits, each level is a logistic regression."""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Labels
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.maths import exp, log

UPDATE, JOIN, LEAVE = range(3)
_SCORE, _SLOPE, _CURVE, _PRODUCT, _FACTOR = range(5)
_LONGEST_STEP = 2.0  # Newton's method overshoots on rare levels


@helper
def visit_levels(
    cells: Cells,
    rest: Floats,
    labels: Labels,
    clusters: int,
    experts: Floats,
    levels: int,
    spread: float,
    purpose: int,
    rng: np.random.Generator,
) -> float:
    """Update the logits, or propose them level by level for a column that joins, or replay that proposal.

    The last two return the log odds of the data with the experts against without, over the proposal's density.
    """
    width, rows = len(experts), len(cells)
    later, earlier, odds = np.zeros((width, rows)), np.zeros(rows), np.zeros(rows)
    now, then, tried = np.zeros((5, clusters)), np.zeros((5, clusters)), np.zeros(clusters)
    for row in range(rows):
        later[width - 1, row] = levels - width
    for w in range(width - 1, 0, -1):
        for row in range(rows):
            own = experts[w, labels[row]] if purpose == UPDATE else 0.0
            later[w - 1, row] = later[w, row] + exp(rest[w, row] + own)
    ratio = 0.0
    for w in range(width):
        level, logits = w + levels - width, experts[w]
        for row in range(rows):
            odds[row] = exp(rest[w, row]) / (earlier[row] + later[w, row])
        if purpose == UPDATE:
            _weigh(cells, level, odds, labels, logits, spread, now)
            share = 1.0 - rng.random() ** 2  # of a Newton step; short ones get out of the tails
            variance = share * (2.0 - share)
            for k in range(clusters):
                noise = rng.standard_normal() * math.sqrt(variance / now[_CURVE, k])
                tried[k] = logits[k] + share * _step(now, k) + noise
            _weigh(cells, level, odds, labels, tried, spread, then)
            for k in range(clusters):
                move = tried[k] - logits[k]
                back = _log_normal(-move - share * _step(then, k), then[_CURVE, k] / variance)
                forth = _log_normal(move - share * _step(now, k), now[_CURVE, k] / variance)
                if then[_SCORE, k] - now[_SCORE, k] + back - forth > -rng.standard_exponential():
                    logits[k] = tried[k]
        else:
            for k in range(clusters):
                tried[k] = 0.0
            for step in range(3):
                _weigh(cells, level, odds, labels, tried, spread, now)
                for k in range(clusters):
                    ratio -= now[_SCORE, k] if step == 0 else 0.0
                    tried[k] += _step(now, k)
            if purpose == JOIN:
                for k in range(clusters):
                    logits[k] = tried[k] + rng.standard_normal() / math.sqrt(now[_CURVE, k])
            _weigh(cells, level, odds, labels, logits, spread, then)
            for k in range(clusters):
                ratio += (
                    then[_SCORE, k] - math.log(spread) - _log_normal(logits[k] - tried[k], now[_CURVE, k])
                )
        if w < width - 1:
            for row in range(rows):
                earlier[row] += exp(rest[w, row] + logits[labels[row]])
    return ratio


@leaf
def category_log_likelihood(cells: Cells, totals: Floats, levels: int) -> float:
    width = 1 if levels == 2 else levels
    total = 0.0
    for row in range(len(cells)):
        if not math.isnan(cells[row]):
            normaliser, slot = float(levels - width), int(cells[row]) - (levels - width)
            for w in range(width):
                normaliser += exp(totals[w, row])
            total += (totals[slot, row] if slot >= 0 else 0.0) - log(normaliser)
    return total


@leaf
def _step(sums: Floats, k: int) -> float:
    return float(max(-_LONGEST_STEP, min(sums[_SLOPE, k] / sums[_CURVE, k], _LONGEST_STEP)))


@leaf
def _log_normal(gap: float, precision: float) -> float:
    return 0.5 * (math.log(precision) - precision * gap * gap)


@leaf
def _weigh(
    cells: Cells, level: int, odds: Floats, labels: Labels, logits: Floats, spread: float, out: Floats
) -> None:
    """Each cluster's log conditional density of one logit, up to a constant, with its slope and curvature."""
    weight = 1.0 / (spread * spread)
    for k in range(out.shape[1]):
        out[_SCORE, k], out[_SLOPE, k] = -0.5 * weight * logits[k] * logits[k], -weight * logits[k]
        out[_CURVE, k], out[_PRODUCT, k], out[_FACTOR, k] = weight, 1.0, math.exp(logits[k])
    for row in range(len(cells)):
        if not math.isnan(cells[row]):
            k, hit = labels[row], 1.0 if cells[row] == level else 0.0
            miss = 1.0 / (1.0 + odds[row] * out[_FACTOR, k])
            out[_SCORE, k] += hit * logits[k]
            out[_SLOPE, k] += hit - 1.0 + miss
            out[_CURVE, k] += miss * (1.0 - miss)
            out[_PRODUCT, k] *= miss  # one logarithm serves many rows
            if out[_PRODUCT, k] < 1e-150:
                out[_SCORE, k] += math.log(out[_PRODUCT, k])
                out[_PRODUCT, k] = 1.0
    for k in range(out.shape[1]):
        out[_SCORE, k] += math.log(out[_PRODUCT, k])
