"""Learn a primitive's hyperparameters by slice sampling, with the clusters' parameters integrated out."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.compiling import leaf
from paintbox.samplers.crosscat.state import HYPERPARAMETERS, Data
from paintbox.samplers.likelihoods.conjugate import log_marginal
from paintbox.samplers.priors import FIXED
from paintbox.samplers.slicing import open_slice, propose, shrink


@leaf
def learn_hypers(
    data: Data, primitive: int, priors: Floats, hypers: Floats, statistics: Floats, offset: int, share: float,
    rng: np.random.Generator,
) -> float:  # fmt: skip
    """Step each learned hyperparameter with probability `share`; return the new log marginal likelihood."""
    current = log_marginal(data, primitive, hypers, statistics, offset)
    for which in range(HYPERPARAMETERS):
        prior = priors[which]
        if int(prior[0]) == FIXED or rng.random() >= share:
            continue
        bracket = open_slice(prior, hypers[which], current, rng)
        while True:
            position, value, needed = propose(prior, bracket, rng)
            hypers[which] = value
            if needed < math.inf:
                current = log_marginal(data, primitive, hypers, statistics, offset)
                if current >= needed or needed == -math.inf:
                    break
            bracket = shrink(bracket, position)
    return current
