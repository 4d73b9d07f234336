"""CrossCat's sweep: every stage in turn, each making its moves as often as the schedule says."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.compiling import kernel, leaf
from paintbox.samplers.crosscat.factors.moves import FactorSchedule
from paintbox.samplers.crosscat.state import Problem, State, copy_to_keep, count_factors
from paintbox.samplers.partitions.bookkeeping import count_views

# The columns of a trace. Those about clusters and the row law are means over the table's columns, each
# standing for its view, so that none depends on how views are numbered.
LOG_JOINT, VIEWS, CLUSTERS, ENTROPY, ROW_LAW, _, COLUMN_LAW, _ = range(8)  # a law has two parameters
CLUSTER_JUMPS, COLUMN_MOVES, BIRTHS, VIEW_JUMPS = range(8, 12)  # the moves accepted
# Under factors: their number, the weighted cells' term of LOG_JOINT, and what `move_rows_with_factors` returns.
FACTORS, DENSITY, DOUBT, CARRIED_JUMPS, TAILS, SHARED_VARIANCE = range(12, 18)
TRACE_WIDTH = 18
_MOST_KEPT_LABELS = 4_000_000  # in one call, after which the caller stores them in a smaller type
VIEW_SPREAD = 8.0  # the most that a law multiplies the attempts to split and merge by


class Schedule(NamedTuple):
    """The mean number of attempts of each move in a sweep."""

    births: float = 0.0
    view_jumps: float = 0.0  # this and the next are times `spread_of` the column law
    fresh_view_jumps: float = 0.0
    columns: float = 0.0  # per column, at most 1
    bulk: float = 0.0  # this and the next two are per view
    collapsed_rows: float = 0.0
    cluster_jumps: float = 0.0  # times `spread_of` the row law, as one such pair in that many is a split
    latent: float = 0.0  # this and the next two are per primitive or parameter, at most 1
    hypers: float = 0.0
    laws: float = 0.0
    prefer_cheaper: bool = (
        False  # whether a collapsed scan of all rows replaces a bulk move that would cost more
    )
    factors: FactorSchedule = FactorSchedule()
    groups: float = 0.0  # of every group of rows that share a cluster; at most 1


# True, where a stage that fails gives False; and the normals to keep, of which the last stage's count.
Outcome = tuple[bool, Floats]
# The two numbers are `only`, a view or EVERY_VIEW, and `seated`. They are for the stage that updates views.
Stage = Callable[[Problem, State, Schedule, int, int, Floats, np.random.Generator], Outcome]
EVERY_VIEW = -1


@leaf
def spare_views(schedule: Schedule) -> int:
    """The most views that one sweep can add, and two to work in."""
    return int(schedule.births + VIEW_SPREAD * (schedule.view_jumps + schedule.fresh_view_jumps)) + 5


@kernel
def run_sweeps(
    stages: tuple[Stage, ...], problem: Problem, state: State, schedule: Schedule, seated: int, first_kept: int,
    stride: int, traces: Floats, rng: np.random.Generator,
) -> tuple[int, list[State]]:  # fmt: skip
    """Sweep until `traces` is full or the state is short of spare views or factors.

    Rows from `seated` on have no cluster yet, and are given one first. Return the number of sweeps, and the kept
    states.
    """
    kept: list[State] = []
    rows, kept_labels = state.labels.shape[1], 0
    spare = spare_views(schedule)
    for sweep in range(len(traces)):
        factors = min(count_factors(state) + math.ceil(schedule.factors.births), problem.factors.most)
        cramped = count_views(state.views) + spare > len(state.labels) or factors > len(state.scales)
        if cramped or kept_labels > _MOST_KEPT_LABELS:
            return sweep, kept
        normals = state.normals
        for stage in stages:
            finished, normals = stage(problem, state, schedule, EVERY_VIEW, seated, traces[sweep], rng)
            if not finished:  # to allocate is all that a stage can fail at
                raise MemoryError("There is not enough memory for a sweep.")
        seated = rows
        if sweep >= first_kept and (sweep - first_kept) % stride == 0:
            kept.append(copy_to_keep(state, normals))
            kept_labels += count_views(state.views) * rows
    return len(traces), kept


@kernel
def run_stage(
    stage: Stage, problem: Problem, state: State, schedule: Schedule, only: int, seated: int, trace: Floats,
    rng: np.random.Generator,
) -> Outcome:  # fmt: skip
    """The way for Python to call a stage."""
    return stage(problem, state, schedule, only, seated, trace, rng)
