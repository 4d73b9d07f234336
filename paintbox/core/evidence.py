"""The marginal likelihood from the weights of independent runs, and whether to trust it."""

import math

import numpy as np

from paintbox.eppf.simulation import FEW_DRAWS, Estimate, average
from paintbox.errors import ConvergenceWarning, warn
from paintbox.samplers.arrays import Floats


def estimate_from(log_weights: Floats) -> Estimate:
    """The mean of two or more independent weights, each unbiased for the evidence, with its standard error.

    It warns when few of them carry the mean: the large weights that were not drawn are then missing from both.
    """
    log_weights = np.asarray(log_weights, dtype=float)
    if not (log_weights < math.inf).all():
        raise ValueError(
            "A run's weight is NaN or infinite. Check that every density of the model is finite."
        )
    estimate, runs = average(log_weights), len(log_weights)
    if estimate.effective_draws == 0:
        warn(
            f"All {runs:,} particles gave the data probability 0: they are impossible under the model, or too "
            "rare for this many. Check the model, or raise particles=.",
            ConvergenceWarning,
        )
    elif estimate.effective_draws < FEW_DRAWS and estimate.relative_error > 0:
        warn(
            f"About {estimate.effective_draws:.0f} of {runs:,} particles carry the evidence, so it is probably "
            "too low, and its standard error too small. Raise steps= or particles=.",
            ConvergenceWarning,
        )
    return estimate
