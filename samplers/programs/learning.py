"""The moves that learn a law's parameters, to be called from Python. Each changes `parameters` in place."""

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import kernel
from paintbox.samplers.partitions.buffet import learn_buffet
from paintbox.samplers.partitions.laws import PackedLaw, learn_law


@kernel
def step_law(law: PackedLaw, parameters: Floats, sizes: Ints, rng: np.random.Generator) -> None:
    learn_law(law, parameters, sizes, rng)


@kernel
def step_buffet(
    priors: Floats, parameters: Floats, counts: Ints, items: int, rng: np.random.Generator
) -> None:
    learn_buffet(priors, parameters, counts, items, rng)
