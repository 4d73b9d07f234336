"""The parameters of the rows' law and of the buffet."""

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import kernel
from paintbox.samplers.overlapping.state import Views
from paintbox.samplers.partitions.buffet import learn_buffet
from paintbox.samplers.partitions.laws import PackedLaw, learn_law, log_eppf


@kernel
def learn_laws(
    views: Views,
    holders: Ints,
    law: PackedLaw,
    parameters: Floats,
    buffet_priors: Floats,
    buffet: Floats,
    rng: np.random.Generator,
) -> float:
    """Update both, and return the log probability of the views' clusterings.

    The background's row of `parameters` holds those that all views share, if they do.
    """
    count = len(views.labels)
    sizes = np.zeros((count, views.experts.shape[2]), np.int64)
    for view in range(1, count):
        for row in range(views.labels.shape[1]):
            sizes[view, views.labels[view, row]] += 1
    if law.shared:
        learn_law(law, parameters[0], sizes[1:], rng)
    total = 0.0
    for view in range(1, count):
        if law.shared:
            parameters[view, 0], parameters[view, 1] = parameters[0, 0], parameters[0, 1]
        else:
            learn_law(law, parameters[view], sizes[view : view + 1], rng)
        total += log_eppf(law, parameters[view], sizes[view])
    learn_buffet(buffet_priors, buffet, holders[1:], views.members.shape[1], rng)
    return total
