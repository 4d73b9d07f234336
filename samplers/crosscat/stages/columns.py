"""The stage that moves columns between views, and makes and drops views."""

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.crosscat.columns import move_column_with_birth, scan_columns
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import BIRTHS, COLUMN_MOVES, VIEW_JUMPS, VIEW_SPREAD, Outcome, Schedule
from paintbox.samplers.crosscat.views import split_or_merge_views
from paintbox.samplers.maths import attempts
from paintbox.samplers.partitions.laws import spread_of
from paintbox.samplers.staging import stage


@stage
def move_columns(
    problem: Problem, state: State, schedule: Schedule, only: int, seated: int, trace: Floats,
    rng: np.random.Generator,
) -> Outcome:  # fmt: skip
    for _ in range(attempts(schedule.births, rng)):
        trace[BIRTHS] += move_column_with_birth(problem, state, rng)
    for afresh in range(2):
        rate = schedule.fresh_view_jumps if afresh else schedule.view_jumps
        spread = spread_of(problem.column_law, state.column_parameters, VIEW_SPREAD)
        for _ in range(attempts(rate * spread, rng)):
            trace[VIEW_JUMPS] += split_or_merge_views(problem, state, afresh == 1, rng)
    if schedule.columns > 0:
        trace[COLUMN_MOVES] = scan_columns(problem, state, schedule.columns, rng)
    return True, state.normals
