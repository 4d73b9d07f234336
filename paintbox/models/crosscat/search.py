"""Find a chain's first state. Nothing here is kept as a draw, so it need not be exact.

The columns are grouped by their dependence, a random sample of rows is clustered in each group, and the sample
grows to the whole table. Moves of whole views are cheap and readily accepted on a small sample, so most of the
regrouping happens there.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from paintbox.core.packing import first_hypers, first_latent, first_law_parameters
from paintbox.models.crosscat.sweeping import default_schedule, sweep
from paintbox.samplers.arrays import Cells, Ints
from paintbox.samplers.crosscat.factors.moves import FactorSchedule
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import LOG_JOINT, Schedule

if TYPE_CHECKING:
    from paintbox.models.crosscat.sampler import CrossCatSampler

FIRST_ROWS = 1_000
GROWTH = 4
FIRST_CLIMB = 32  # sweeps
SETTLING_SWEEPS = 10


def first_state(
    sampler: "CrossCatSampler", rng: np.random.Generator, out_of_time: Callable[[], bool], patience: float
) -> State:
    problem = sampler.problem
    views = first_views(sampler.beginning, problem, rng)
    views = sampler.grouping.nearest_allowed(
        views, sampler.column_law._most_blocks(len(sampler.table.columns))
    )
    count = int(views.max()) + 1
    state = State(
        views,
        np.zeros((count, 0), np.int32),
        first_law_parameters(sampler.row_law, count, rng),
        first_law_parameters(sampler.column_law, 1, rng)[0],
        first_hypers(sampler.primitives, rng),
        first_latent(problem.data, slice(0)),
    )
    state = sampler.blank(state)
    if sampler.beginning != "search":
        return seat_remaining_rows(sampler, problem, state, rng)

    rows = problem.data.cells.shape[1]
    order = rng.permutation(rows)
    size = min(rows, FIRST_ROWS)
    while True:
        data = problem.data._replace(cells=np.ascontiguousarray(problem.data.cells[:, order[:size]]))
        part = problem._replace(data=data, row_law=sampler.row_law._pack(size))
        first_stage = state.labels.shape[1] == 0
        state = seat_remaining_rows(sampler, part, state, rng)
        if first_stage:
            state = sampler.explore(part, state, rng, out_of_time, patience)
        else:
            state = _sweep_each(part, state, [eager(part, not sampler.grouping.fixed)] * 8, rng, out_of_time)
        if size * GROWTH >= rows or out_of_time():
            return _climb(sampler, _spread(sampler, state, order, rng), rng, out_of_time, patience)
        size *= GROWTH


def settle_and_regroup(
    sampler: "CrossCatSampler",
    problem: Problem,
    state: State,
    rng: np.random.Generator,
    out_of_time: Callable[[], bool],
) -> State:
    """Cluster the rows in the first views, and then let the columns move too. The factors stay as they are."""
    settle, regroup = (
        eager(problem, moving)._replace(factors=FactorSchedule(latent=1.0))
        for moving in (False, not sampler.grouping.fixed)
    )
    return _sweep_each(problem, state, [settle] * SETTLING_SWEEPS + [regroup] * 30, rng, out_of_time)


def _sweep_each(
    problem: Problem,
    state: State,
    schedules: list[Schedule],
    rng: np.random.Generator,
    out_of_time: Callable[[], bool],
) -> State:
    for schedule in schedules:
        if not out_of_time():
            state = sweep(problem, state, schedule, 1, rng)[0]
    return state


def first_views(start: str, problem: Problem, rng: np.random.Generator) -> Ints:
    """Each unit's view, before any constraint."""
    units = len(problem.unit_sizes)
    if start in ("together", "apart"):
        return np.arange(units) if start == "apart" else np.zeros(units, np.int64)
    return _group_by_affinity(problem.affinity, rng)


def eager(problem: Problem, regroup: bool) -> Schedule:
    """The default schedule with more splits and merges, which pay best far from equilibrium."""
    schedule = default_schedule(problem, regroup)
    return schedule._replace(
        cluster_jumps=3 * schedule.cluster_jumps,
        columns=min(1.0, 2 * schedule.columns),
        view_jumps=4 * schedule.view_jumps,
        fresh_view_jumps=2 * schedule.fresh_view_jumps,
    )


def _climb(
    sampler: "CrossCatSampler",
    state: State,
    rng: np.random.Generator,
    out_of_time: Callable[[], bool],
    patience: float,
) -> State:
    """Sweep until the later half of the log joint's trace is no higher than the quarter before it."""
    schedule, heights = eager(sampler.problem, not sampler.grouping.fixed), list[float]()
    if patience < FIRST_CLIMB * sampler.cost(state).sweep:
        return state
    while patience > 0 and not out_of_time():
        state, traces, _ = sweep(sampler.problem, state, schedule, 1, rng)
        patience -= sampler.cost(state).sweep
        heights.append(traces[0, LOG_JOINT])
        if len(heights) >= FIRST_CLIMB:
            earlier, later = heights[len(heights) // 4 : len(heights) // 2], heights[len(heights) // 2 :]
            if np.mean(later) <= np.mean(earlier):
                break
    return state


def seat_remaining_rows(
    sampler: "CrossCatSampler", problem: Problem, state: State, rng: np.random.Generator
) -> State:
    """Give clusters and latent values to the problem's last rows, which the state lacks."""
    state = state._replace(latent=np.hstack([state.latent, sampler.new_latent(problem, state)]))
    return sweep(problem, state, Schedule(), 1, rng)[0]


def _spread(sampler: "CrossCatSampler", state: State, order: Ints, rng: np.random.Generator) -> State:
    """From a state for the first rows of `order`, one for the whole table in its own order."""
    problem = sampler.problem
    shuffled = problem.data._replace(cells=np.take(problem.data.cells, order, axis=1))
    state = seat_remaining_rows(sampler, problem._replace(data=shuffled), state, rng)
    back = np.argsort(order)
    del shuffled  # as large as the table, and the latent values are about to be copied
    return state._replace(
        labels=np.take(state.labels, back, axis=1), latent=np.take(state.latent, back, axis=1)
    )


def _group_by_affinity(affinity: Cells, rng: np.random.Generator) -> Ints:
    """Average linkage, with noise and a random cut, so that chains start differently where there is doubt."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if len(affinity) == 1:
        return np.zeros(1, np.int64)
    pairs = squareform(affinity, checks=False)
    pairs = pairs + rng.normal(0, 0.3, len(pairs))
    top = pairs.max()
    cut = top - rng.uniform(0.3, 1.2)
    return np.asarray(
        hierarchy.fcluster(hierarchy.linkage(top - pairs, "average"), cut, "distance") - 1, np.int64
    )
