"""The stage that moves rows between clusters together with their factors."""

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.crosscat.factors.moves import move_rows_with_factors
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import CARRIED_JUMPS, DOUBT, Outcome, Schedule
from paintbox.samplers.staging import stage


@stage
def carry_rows(
    problem: Problem, state: State, schedule: Schedule, only: int, seated: int, trace: Floats,
    rng: np.random.Generator,
) -> Outcome:  # fmt: skip
    trace[DOUBT], trace[CARRIED_JUMPS] = move_rows_with_factors(problem, state, schedule.factors, rng)
    return True, state.normals
