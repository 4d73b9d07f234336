"""The default schedule of moves, and the Python side of the compiled sweep."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.crosscat.factors.moves import FactorSchedule
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import TRACE_WIDTH, Record, Schedule, run_sweeps, spare_views
from paintbox.samplers.partitions.laws import breaks_sticks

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
        cluster_jumps=0.1 + (1.5 if problem.factors.most else 2.5) * short,
        latent=1.0,
        hypers=1.0 if units <= 100 else 0.3,
        laws=1.0,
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
    factor_moves = schedule.factors if len(state.loadings) else None
    while True:
        views, wanted_now = len(state.labels), wanted[len(kept) :]
        factors = min(len(state.scales) + math.ceil(schedule.factors.births) + 1, problem.factors.most)
        working = _with_room(state, rows, views + spare_views(schedule) + 2, factors)
        stack = len(working.labels) + min(len(wanted_now) * (views + 1), _RECORD_LABELS // rows)
        record = Record(traces[done:], _room_for(working, min(len(wanted_now), stack), stack))
        first = wanted_now[0] - done if wanted_now else sweeps
        made, normals = run_sweeps(
            problem, working, schedule, factor_moves, seated, first, stride, record, rng
        )
        kept += _unstack(record.states, normals, len(range(first, made, stride)))
        state, seated, done = _without_room(working), rows, done + made
        if done == sweeps:
            return state, traces, kept


def _with_room(state: State, rows: int, views: int, factors: int) -> State:
    """A copy with room for this many rows, views and factors."""
    spare, weighted = factors - len(state.scales), len(state.loadings)
    working = State(
        state.views.copy(), np.empty((views, rows), np.int32), np.zeros((views, 2)),
        state.column_parameters.copy(), state.hypers.copy(), np.zeros((len(state.latent) + spare, rows), np.float32),
        np.zeros((weighted, factors)), np.append(state.scales, np.zeros(spare)), state.tails.copy(),
    )  # fmt: skip
    views, seated = state.labels.shape
    working.labels[:views, :seated], working.row_parameters[:views] = state.labels, state.row_parameters
    working.latent[: len(state.latent)] = state.latent.reshape(len(state.latent), rows)
    working.loadings[:, : len(state.scales)] = state.loadings
    return working


def _without_room(state: State) -> State:
    views, factors = int(state.views.max()) + 1, np.count_nonzero(state.scales)
    return state._replace(
        labels=state.labels[:views],
        row_parameters=state.row_parameters[:views],
        latent=state.latent[: len(state.latent) - len(state.scales) + factors],
        loadings=state.loadings[:, :factors].copy(),
        scales=state.scales[:factors],
    )


def _room_for(state: State, draws: int, views: int) -> State:
    """Under factors no latent rows are kept, since `normals` says all that questions need."""
    rows = state.labels.shape[1]
    return State(
        np.empty((draws, *state.views.shape), np.int64),
        np.empty((views, rows), np.int32),
        np.empty((views, 2)),
        np.empty((draws, 2)),
        np.empty((draws, *state.hypers.shape)),
        np.empty((draws, 0 if len(state.loadings) else len(state.latent), rows), np.float32),
        *(np.empty((draws, *field.shape)) for field in (state.loadings, state.scales, state.tails)),
    )


def _unstack(states: State, normals: Floats, draws: int) -> list[State]:
    """The record's draws, with labels in the smallest type. They share no memory, so thinning frees it."""
    ends = (states.views[:draws].max(axis=1) + 1).cumsum().tolist()
    small = np.min_scalar_type(states.labels[: ends[-1]].max()) if draws else np.uint8
    kept = []
    for i, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        labels, factors = states.labels[start:end].astype(small), np.count_nonzero(states.scales[i])
        clusters = int(labels.max()) + 1 if len(normals) else 0
        own, normals = normals[:clusters].copy(), normals[clusters:]
        kept.append(
            State(
                states.views[i].copy(), labels, states.row_parameters[start:end].copy(),
                states.column_parameters[i].copy(), states.hypers[i].copy(), states.latent[i].copy(),
                states.loadings[i, :, :factors].copy(), states.scales[i, :factors].copy(), states.tails[i].copy(), own,
            )
        )  # fmt: skip
    return kept
