"""Experts in NumPy: their prior, and the distribution that a sum of them gives. Slots are on the last axis."""

import numpy as np

from paintbox.families.predictives import Values
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.maths import LOG_2PI
from paintbox.samplers.overlapping.state import LEVELS, WIDTH, ExpertPrior

# In standard units. A shape below 1 lets an expert all but abstain, which is how columns enter and leave views.
PRIOR = ExpertPrior(shape=0.5, rate=0.05, strength=0.05, spread=2.0)


def draw_experts(layout: Ints, clusters: int, prior: ExpertPrior, rng: np.random.Generator) -> Floats:
    """From the prior, for these rows of a layout: (clusters, their slots)."""
    widths = layout[:, WIDTH]
    real = (widths.cumsum() - widths)[layout[:, LEVELS] == 0]
    experts = rng.normal(0, prior.spread, (clusters, widths.sum()))
    experts[:, real] = precisions = rng.gamma(prior.shape, 1 / prior.rate, (clusters, len(real)))
    experts[:, real + 1] *= np.sqrt(precisions / prior.strength) / prior.spread
    return experts


def log_scores(totals: Floats, cells: Values, levels: int) -> Floats:
    """The log density or mass of cells, broadcast against sums of experts; 0 where missing."""
    if levels == 0:
        precision = totals[..., 0]
        with np.errstate(over="ignore"):
            scores = 0.5 * (
                np.log(precision) - LOG_2PI - (precision * cells - totals[..., 1]) ** 2 / precision
            )
    elif levels == 2:
        logit = totals[..., 0]
        scores = cells * logit - (np.maximum(logit, 0) + np.log1p(np.exp(-np.abs(logit))))
    else:
        codes = np.nan_to_num(cells).astype(np.int64)[..., None]
        scores = np.take_along_axis(log_probabilities(totals, levels), codes, axis=-1)[..., 0]
    missing = np.isnan(cells)
    return np.asarray(np.where(missing, 0.0, scores) if missing.any() else scores)


def log_probabilities(totals: Floats, levels: int) -> Floats:
    """Of each level, on the last axis."""
    logits = np.concatenate([np.zeros_like(totals), totals], axis=-1) if levels == 2 else totals
    logits = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(logits - np.log(np.exp(logits).sum(axis=-1, keepdims=True)))


def draw_cells(totals: Floats, levels: int, rng: np.random.Generator) -> Floats:
    """One cell from each sum of experts."""
    if levels == 0:
        return np.asarray(rng.normal(totals[..., 1] / totals[..., 0], totals[..., 0] ** -0.5))
    logs = log_probabilities(totals, levels)
    return np.asarray((logs + rng.gumbel(size=logs.shape)).argmax(axis=-1), dtype=np.float64)
