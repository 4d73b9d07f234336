"""The default schedule of moves, and the Python side of the compiled sweep."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paintbox.models.crosscat.long_sweeps import in_python, is_long
from paintbox.partitions.laws.batches import cores
from paintbox.samplers.arrays import Floats
from paintbox.samplers.crosscat.factors.moves import FactorSchedule
from paintbox.samplers.crosscat.linking import link
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import TRACE_WIDTH, Schedule, spare_views
from paintbox.samplers.partitions.laws import breaks_sticks


def default_schedule(problem: Problem, regroup: bool) -> Schedule:
    """Every move. Those that seat rows one by one are slow on long tables, so they are tried less often there."""
    rows, units = problem.data.cells.shape[1], len(problem.unit_sizes)
    short = min(1.0, 500 / rows)
    schedule = Schedule(
        bulk=1.0,
        # Where the bulk move cannot open and close clusters, the collapsed one must.
        collapsed_rows=float(
            short * min(rows, 24) if breaks_sticks(problem.row_law) else min(rows, 64 + rows / 8)
        ),
        cluster_jumps=0.1 + (1.5 if problem.factors.most else 2.5) * short,
        latent=1.0,
        hypers=1.0 if units <= 100 else 0.3,
        laws=1.0,
        groups=1.0,
        prefer_cheaper=True,
        factors=FactorSchedule(
            jumps=0.1 + 0.7 * short,
            rows=2.0,
            centres=1.5,
            births=max(short, 0.25),
            weights=max(short, 0.5),
            factors=1.0,
            loadings=1.0,
            basis=1.0,
            latent=1.0,
            prefer_cheaper=True,
        ),
    )
    if not regroup:
        return schedule
    return schedule._replace(
        births=short * (0.3 + units / 24),
        view_jumps=short * 0.25,
        fresh_view_jumps=short * 0.15,
        columns=max(short * min(1.0, 200 / units), 0.2),
    )


def sweep(
    problem: Problem,
    state: State,
    schedule: Schedule,
    sweeps: int,
    rng: np.random.Generator,
    *,
    first_kept: int | None = None,
    stride: int = 1,
) -> tuple[State, Floats, list[State]]:
    """Sweep from a copy of `state`; return the new state, the traces, and the kept states.

    If `state` has fewer rows than the problem, the rest are seated first; only row moves may then be scheduled.
    """
    rows, seated = problem.data.cells.shape[1], state.labels.shape[1]
    traces, kept, done = np.zeros((sweeps, TRACE_WIDTH)), list[State](), 0
    wanted = range(sweeps if first_kept is None else first_kept, sweeps, stride)
    long = is_long(problem)
    while True:
        views, wanted_now = len(state.labels), wanted[len(kept) :]
        factors = min(len(state.scales) + math.ceil(schedule.factors.births) + 1, problem.factors.most)
        working = _with_room(state, rows, views + spare_views(schedule) + 2, factors)
        first = wanted_now[0] - done if wanted_now else sweeps
        linked = link(problem, working, schedule, stepwise=long, cores=cores())
        run_sweeps, stages, _ = in_python(linked) if long else linked
        made, new = run_sweeps(stages, problem, working, schedule, seated, first, stride, traces[done:], rng)
        kept += [one._replace(labels=one.labels.astype(np.min_scalar_type(one.labels.max()))) for one in new]
        state, seated, done = _without_room(working), rows, done + made
        if done == sweeps:
            return state, traces, kept


def _with_room(state: State, rows: int, views: int, factors: int) -> State:
    """A copy with room for this many rows, views and factors."""
    spare, latent = factors - len(state.scales), state.latent.reshape(len(state.latent), rows)
    return State(
        views=state.views.copy(),
        labels=_padded(state.labels, (views, rows), np.int32),
        row_parameters=_padded(state.row_parameters, (views, 2)),
        column_parameters=state.column_parameters.copy(),
        hypers=state.hypers.copy(),
        latent=_padded(latent, (len(latent) + spare, rows), np.float32),
        loadings=_padded(state.loadings, (len(state.loadings), factors)),
        scales=_padded(state.scales, (factors,)),
        tails=state.tails.copy(),
    )


def _padded(array: NDArray[Any], shape: tuple[int, ...], dtype: type = np.float64) -> NDArray[Any]:
    padded: NDArray[Any] = np.zeros(shape, dtype)
    if array.size:
        padded[tuple(map(slice, array.shape))] = array
    return padded


def _without_room(state: State) -> State:
    views, factors = int(state.views.max()) + 1, np.count_nonzero(state.scales)
    return state._replace(
        labels=state.labels[:views],
        row_parameters=state.row_parameters[:views],
        latent=state.latent[: len(state.latent) - len(state.scales) + factors],
        loadings=state.loadings[:, :factors].copy(),
        scales=state.scales[:factors],
    )
