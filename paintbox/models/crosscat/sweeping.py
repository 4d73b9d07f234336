"""The default schedule of moves, and the Python side of the compiled sweep."""

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.laws import breaks_sticks
from paintbox.samplers.state import Problem, State
from paintbox.samplers.sweep import TRACE_WIDTH, Record, Schedule, run_sweeps, spare_views

_RECORD_LABELS = 4_000_000  # room for labels in one call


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
        cluster_jumps=0.1 + 2.5 * short,
        latent=1.0,
        hypers=1.0 if units <= 100 else 0.3,
        laws=1.0,
        thrifty=True,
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
    while True:
        views = len(state.labels)
        room = views + spare_views(schedule) + 2
        working = State(
            state.views.copy(), np.empty((room, rows), np.int32), np.zeros((room, 2)),
            state.column_parameters.copy(), state.hypers.copy(), state.latent.copy(),
        )  # fmt: skip
        working.labels[:views, :seated], working.row_parameters[:views] = state.labels, state.row_parameters
        wanted_now = wanted[len(kept) :]
        stack = room + min(len(wanted_now) * (views + 1), _RECORD_LABELS // rows)
        record = Record(traces[done:], _room_for(working, min(len(wanted_now), stack), stack))
        first = wanted_now[0] - done if wanted_now else sweeps
        made = run_sweeps(problem, working, schedule, seated, first, stride, record, rng)
        kept += _unstack(record.states, len(range(first, made, stride)))
        views, seated, done = int(working.views.max()) + 1, rows, done + made
        state = working._replace(labels=working.labels[:views], row_parameters=working.row_parameters[:views])
        if done == sweeps:
            return state, traces, kept


def _room_for(state: State, draws: int, views: int) -> State:
    return State(
        np.empty((draws, *state.views.shape), np.int64),
        np.empty((views, state.labels.shape[1]), np.int32),
        np.empty((views, 2)),
        np.empty((draws, 2)),
        np.empty((draws, *state.hypers.shape)),
        np.empty((draws, *state.latent.shape), np.float32),
    )


def _unstack(states: State, draws: int) -> list[State]:
    """The record's draws, with labels in the smallest type. They share no memory, so thinning frees it."""
    ends = (states.views[:draws].max(axis=1) + 1).cumsum().tolist()
    small = np.min_scalar_type(states.labels[: ends[-1]].max()) if draws else np.uint8
    return [
        State(
            states.views[i].copy(), states.labels[start:end].astype(small), states.row_parameters[start:end].copy(),
            states.column_parameters[i].copy(), states.hypers[i].copy(), states.latent[i].copy(),
        )
        for i, (start, end) in enumerate(zip([0, *ends], ends, strict=False))
    ]  # fmt: skip
