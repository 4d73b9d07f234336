"""Pitman-Yor stick-breaking: stick k takes a Beta(1 - d, t + k d) share of what is left.

Blocks take the sticks in order of expected size, which is the order with the highest bound. Later sticks keep
their prior, so the approximation is truncated and the model is not.
"""

import numpy as np
from scipy.special import betaln, digamma

from paintbox.samplers.arrays import Floats


def log_sticks(counts: Floats, concentration: Floats | float, discount: Floats | float) -> Floats:
    """The log probability of labels with these counts, on the last axis, with the sticks integrated out."""
    counts = -np.sort(-counts, axis=-1)
    taken, left = _prior(counts.shape[-1], concentration, discount)
    return np.asarray((betaln(taken + counts, left + _later(counts)) - betaln(taken, left)).sum(axis=-1))


def expected_log_weights(counts: Floats, concentration: float, discount: float) -> Floats:
    """Each block's expected log weight, under the sticks' posterior given these counts."""
    order = np.argsort(-counts, kind="stable")
    taken, left = _prior(len(counts), concentration, discount)
    taken, left = taken + counts[order], left + _later(counts[order])
    whole = digamma(taken + left)
    logs = digamma(taken) - whole
    logs[1:] += np.cumsum(digamma(left) - whole)[:-1]
    return np.asarray(logs[np.argsort(order)])


def _prior(sticks: int, concentration: Floats | float, discount: Floats | float) -> tuple[Floats, Floats]:
    step = np.asarray(discount)[..., None]
    return 1 - step, np.asarray(concentration)[..., None] + step * np.arange(1, sticks + 1)


def _later(counts: Floats) -> Floats:
    return np.asarray(np.cumsum(counts[..., ::-1], axis=-1)[..., ::-1] - counts)
