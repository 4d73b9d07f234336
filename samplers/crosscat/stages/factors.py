"""The stage that updates the factors, their loadings and the rows' weights."""

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.crosscat.factors.moves import update_factors
from paintbox.samplers.crosscat.factors.normals import stack_normals
from paintbox.samplers.crosscat.state import Problem, State, count_factors
from paintbox.samplers.crosscat.sweep import (
    DENSITY,
    FACTORS,
    LOG_JOINT,
    SHARED_VARIANCE,
    TAILS,
    Outcome,
    Schedule,
)
from paintbox.samplers.staging import stage


@stage
def move_factors(
    problem: Problem, state: State, schedule: Schedule, only: int, seated: int, trace: Floats,
    rng: np.random.Generator,
) -> Outcome:  # fmt: skip
    drawn, trace[DENSITY], trace[SHARED_VARIANCE] = update_factors(problem, state, schedule.factors, rng)
    trace[FACTORS], trace[TAILS] = count_factors(state), state.tails[0]
    trace[LOG_JOINT] += trace[DENSITY]
    return True, stack_normals(drawn)
