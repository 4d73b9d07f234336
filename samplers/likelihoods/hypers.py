"""Learn a primitive's hyperparameters by slice sampling, with the clusters' parameters integrated out."""

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.compiling import leaf
from paintbox.samplers.likelihoods.conjugate import log_marginal
from paintbox.samplers.likelihoods.layout import HYPERPARAMETERS, Data
from paintbox.samplers.priors import FIXED
from paintbox.samplers.slicing import slice_step


@leaf
def learn_hypers(
    data: Data, primitive: int, priors: Floats, hypers: Floats, statistics: Floats, offset: int, share: float,
    rng: np.random.Generator,
) -> float:  # fmt: skip
    """Step each learned hyperparameter with probability `share`; return the new log marginal likelihood."""
    given = data, primitive, hypers, statistics, offset
    current = log_marginal(*given)
    for which in range(HYPERPARAMETERS):
        if int(priors[which, 0]) != FIXED and rng.random() < share:
            current = slice_step(log_marginal, given, current, priors[which], hypers, which, rng)
    return current
