"""Find a chain's first state. Nothing here is kept as a draw, so it need not be exact.

The columns are grouped by their dependence, a random sample of rows is clustered in each group, and the sample
grows to the whole table. Moves of whole views are cheap and readily accepted on a small sample, so most of the
regrouping happens there.
"""

from collections.abc import Callable

import numpy as np

from paintbox.core.packing import first_hypers, first_latent, first_law_parameters
from paintbox.core.search import Scored, Search, best_of, in_time
from paintbox.inference.sampler import Budget, Cost
from paintbox.models.crosscat import tangles
from paintbox.models.crosscat.setting import Setting
from paintbox.models.crosscat.sweeping import default_schedule, sweep
from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.samplers.crosscat.factors.moves import FactorSchedule
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import LOG_JOINT, Schedule

FIRST_ROWS = 1_000
GROWTH = 4
FIRST_CLIMB = 32  # sweeps
SETTLING_SWEEPS, _REGROUPING_SWEEPS, _GROWING_SWEEPS = 10, 30, 8


def first_state(
    setting: Setting,
    explore: Callable[[Problem, State, np.random.Generator, Budget], State],
    cost: Callable[[State], Cost],
    rng: np.random.Generator,
    budget: Budget,
) -> State:
    """`explore` improves a state for the first sample of rows."""
    problem, regroup = setting.problem, not setting.grouping.fixed
    views = setting.allowed(first_views(setting.beginning, problem, rng))
    count = int(views.max()) + 1
    state = State(
        views,
        np.zeros((count, 0), np.int32),
        first_law_parameters(setting.row_law, count, rng),
        first_law_parameters(setting.column_law, 1, rng)[0],
        first_hypers(setting.primitives, rng),
        first_latent(problem.data, slice(0)),
    )
    state = setting.blank(state)
    if setting.beginning != "search":
        return seat_remaining_rows(setting, problem, state, rng)

    rows = problem.data.cells.shape[1]
    order = rng.permutation(rows)
    size = min(rows, FIRST_ROWS)
    while True:
        data = problem.data._replace(cells=np.ascontiguousarray(problem.data.cells[:, order[:size]]))
        part = problem._replace(data=data, row_law=setting.row_law._pack(size))
        first_stage = state.labels.shape[1] == 0
        state = seat_remaining_rows(setting, part, state, rng)
        if first_stage:
            state = explore(part, state, rng, budget)
        else:
            for _ in in_time(budget, _GROWING_SWEEPS):
                state = sweep(part, state, eager(part, regroup), 1, rng)[0]
        if size * GROWTH >= rows or budget.out_of_time():
            return _level_off(setting, _spread(setting, state, order, rng), cost, rng, Search(budget))
        size *= GROWTH


def settle_and_regroup(
    setting: Setting, problem: Problem, state: State, rng: np.random.Generator, budget: Budget
) -> State:
    """Cluster the rows in the first views, and then let the columns move too. The factors stay as they are."""
    for regroup, sweeps in ((False, SETTLING_SWEEPS), (not setting.grouping.fixed, _REGROUPING_SWEEPS)):
        schedule = eager(problem, regroup)._replace(factors=FactorSchedule(latent=1.0))
        for _ in in_time(budget, sweeps):
            state = sweep(problem, state, schedule, 1, rng)[0]
    while regroup and not budget.out_of_time() and (rival := _untangled(setting, state)) is not None:
        tried = (sweep(problem, one, schedule, SETTLING_SWEEPS, rng) for one in (state, rival))
        before = len(state.labels)
        state = best_of(Scored(traces[-3:, LOG_JOINT].mean(), one) for one, traces, _ in tried).state
        regroup = len(state.labels) < before
    return state


def _untangled(setting: Setting, state: State) -> State | None:
    """Within what the user and the laws allow. No move of two views finds a dependence among three."""
    rival = tangles.fused(state)
    if rival is None or rival.labels.max() >= setting.row_law._most_blocks(rival.labels.shape[1]):
        return None
    return rival if np.array_equal(setting.allowed(rival.views), canonical(rival.views)) else None


def first_views(start: str, problem: Problem, rng: np.random.Generator) -> Ints:
    """Each unit's view, before any constraint."""
    from scipy.cluster import hierarchy

    units = len(problem.unit_sizes)
    if start in ("together", "apart") or units == 1:
        return np.arange(units) if start == "apart" else np.zeros(units, np.int64)
    tree, top = affinity_tree(problem.affinity, rng)
    return np.asarray(hierarchy.fcluster(tree, top - rng.uniform(0.3, 1.2), "distance") - 1, np.int64)


def eager(problem: Problem, regroup: bool) -> Schedule:
    """The default schedule with more splits and merges, which pay best far from equilibrium."""
    schedule = default_schedule(problem, regroup)
    return schedule._replace(
        cluster_jumps=3 * schedule.cluster_jumps,
        columns=min(1.0, 2 * schedule.columns),
        view_jumps=4 * schedule.view_jumps,
        fresh_view_jumps=2 * schedule.fresh_view_jumps,
    )


def _level_off(
    setting: Setting, state: State, cost: Callable[[State], Cost], rng: np.random.Generator, search: Search
) -> State:
    """Sweep until the later half of the log joint's trace is no higher than the quarter before it."""
    schedule, heights = eager(setting.problem, not setting.grouping.fixed), list[float]()
    if search.work < FIRST_CLIMB * cost(state).sweep:
        return state
    while not search.over:
        state, traces, _ = sweep(setting.problem, state, schedule, 1, rng)
        search.spend(cost(state).sweep)
        heights.append(traces[0, LOG_JOINT])
        if len(heights) >= FIRST_CLIMB:
            earlier, later = heights[len(heights) // 4 : len(heights) // 2], heights[len(heights) // 2 :]
            if np.mean(later) <= np.mean(earlier):
                break
    return state


def seat_remaining_rows(setting: Setting, problem: Problem, state: State, rng: np.random.Generator) -> State:
    """Give clusters and latent values to the problem's last rows, which the state lacks."""
    state = state._replace(latent=np.hstack([state.latent, setting.new_latent(problem, state)]))
    return sweep(problem, state, Schedule(), 1, rng)[0]


def _spread(setting: Setting, state: State, order: Ints, rng: np.random.Generator) -> State:
    """From a state for the first rows of `order`, one for the whole table in its own order."""
    problem = setting.problem
    shuffled = problem.data._replace(cells=np.take(problem.data.cells, order, axis=1))
    state = seat_remaining_rows(setting, problem._replace(data=shuffled), state, rng)
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    del shuffled  # as large as the table, and the latent values are about to be copied
    return state._replace(
        labels=np.take(state.labels, back, axis=1), latent=np.take(state.latent, back, axis=1)
    )


def affinity_tree(affinity: Cells, rng: np.random.Generator) -> tuple[Floats, float]:
    """Average linkage, with noise so that chains differ where there is doubt; and the height of no affinity."""
    from scipy.cluster import hierarchy

    exact = affinity[np.triu_indices(len(affinity), 1)]
    pairs = exact + rng.normal(0, 0.3, len(exact))
    return hierarchy.linkage(pairs.max() - pairs, "average"), pairs.max()
