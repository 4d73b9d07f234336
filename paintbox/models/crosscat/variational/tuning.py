"""Point estimates of learned parameters, on the scales on which the Gibbs sampler moves them.

Priors are packed as (kind, a, b) on the last axis.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from paintbox.samplers.arrays import Floats
from paintbox.samplers.priors import BETA, FIXED, GAMMA, LOG_NORMAL, LOG_UNIFORM, NORMAL, SLICE_WIDTH, UNIFORM

# No step comes first, so that it wins ties.
_STEPS = np.array([0.0, *(sign * size for size in (0.03, 0.1, 0.3, 0.8, 2.0) for sign in (1, -1))])[:, None]


def penalty(priors: Floats, values: Floats) -> Floats:
    """The log of each prior's density over its highest: at most 0, and 0 for a fixed parameter."""
    kinds, a, b = np.moveaxis(priors, -1, 0)
    total = np.zeros(np.broadcast_shapes(kinds.shape, values.shape))
    with np.errstate(all="ignore"):  # each formula also meets the other kinds' values
        for kind in set(kinds.ravel().tolist()) - {FIXED}:
            total = np.where(kinds == kind, _log_ratio(kind, a, b, values), total)
    return np.where(np.isnan(total), -np.inf, total)


def improve(priors: Floats, values: Floats, gain: Callable[[Floats], Floats]) -> Floats:
    """Take the best of a few steps from each value. `gain` scores (steps, values), each value on its own."""
    kinds, a, b = priors.T
    if (kinds == FIXED).all():
        return values
    with np.errstate(all="ignore"):
        steps = np.select(
            [(kinds == FIXED) | (_STEPS == 0), kinds == NORMAL, kinds == UNIFORM, kinds == BETA],
            [
                values,
                values + b * _STEPS,
                values + (b - a) * _STEPS / SLICE_WIDTH,
                expit(np.log(values / (1 - values)) + _STEPS),
            ],
            values * np.exp(_STEPS),
        )
        heights = gain(steps) + penalty(priors, steps)
    best = np.where(np.isfinite(heights), heights, -np.inf).argmax(axis=0)
    return np.asarray(steps[best, np.arange(len(values))])


def _log_ratio(kind: float, a: Floats, b: Floats, values: Floats) -> Floats:
    if kind == GAMMA:
        return np.asarray(a * np.log(values * b / a) - b * values + a)
    if kind == BETA:
        return np.asarray(a * np.log(values * (a + b) / a) + b * np.log((1 - values) * (a + b) / b))
    if kind in (UNIFORM, LOG_UNIFORM):
        return np.where((a < values) & (values < b), 0.0, -np.inf)
    return np.asarray(-0.5 * (((np.log(values) if kind == LOG_NORMAL else values) - a) / b) ** 2)
