"""CrossCat's sweep: every move in turn, as often as the schedule says."""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import helper, kernel, leaf
from paintbox.samplers.crosscat.bulk import bulk_sweep
from paintbox.samplers.crosscat.collapsed import collapsed_scan
from paintbox.samplers.crosscat.columns import move_column_with_birth, scan_columns
from paintbox.samplers.crosscat.factors.moves import FactorSchedule, move_rows_with_factors, update_factors
from paintbox.samplers.crosscat.factors.normals import stack_normals
from paintbox.samplers.crosscat.seating import DRAW, RESEAT
from paintbox.samplers.crosscat.split_merge import split_or_merge_clusters
from paintbox.samplers.crosscat.state import Problem, State, copy_to_keep, count_factors
from paintbox.samplers.crosscat.views import split_or_merge_views
from paintbox.samplers.likelihoods.conjugate import offsets_of, tally, tally_members
from paintbox.samplers.likelihoods.hypers import learn_hypers
from paintbox.samplers.likelihoods.intervals import redraw_latent
from paintbox.samplers.likelihoods.layout import (
    LATENT,
    is_weighted,
    primitives_in,
)
from paintbox.samplers.maths import attempts, random_index
from paintbox.samplers.partitions.bookkeeping import (
    cluster_sizes,
    count_clusters,
    count_views,
    view_sizes,
    with_length,
)
from paintbox.samplers.partitions.laws import learn_law, log_eppf, spread_of
from paintbox.samplers.priors import log_priors

# The columns of a trace. Those about clusters and the row law are means over the table's columns, each
# standing for its view, so that none depends on how views are numbered.
LOG_JOINT, VIEWS, CLUSTERS, ENTROPY, ROW_LAW, _, COLUMN_LAW, _ = range(8)  # a law has two parameters
CLUSTER_JUMPS, COLUMN_MOVES, BIRTHS, VIEW_JUMPS = range(8, 12)  # the moves accepted
# Under factors: their number, the weighted cells' term of LOG_JOINT, and what `move_rows_with_factors` returns.
FACTORS, DENSITY, DOUBT, CARRIED_JUMPS, TAILS, SHARED_VARIANCE = range(12, 18)
TRACE_WIDTH = 18
_MOST_KEPT_LABELS = 4_000_000  # in one call, after which the caller stores them in a smaller type
_VIEW_SPREAD, _CLUSTER_SPREAD = 8.0, 50.0  # the most that a law multiplies the attempts to split and merge by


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


@leaf
def spare_views(schedule: Schedule) -> int:
    """The most views that one sweep can add, and two to work in."""
    return int(schedule.births + _VIEW_SPREAD * (schedule.view_jumps + schedule.fresh_view_jumps)) + 5


@kernel
def run_sweeps(
    problem: Problem, state: State, schedule: Schedule, factor_moves: FactorSchedule | None, seated: int,
    first_kept: int, stride: int, traces: Floats, rng: np.random.Generator,
) -> tuple[int, list[State]]:  # fmt: skip
    """Sweep until `traces` is full or the state is short of spare views or factors.

    Rows from `seated` on have no cluster yet, and are given one first. Return the number of sweeps, and the kept
    states. `factor_moves` is the schedule's, or None if no primitive is weighted, which spares compiling them.
    """
    kept: list[State] = []
    rows, kept_labels = state.labels.shape[1], 0
    batch = min(rows, 128)  # a collapsed scan first tallies the whole view, so it takes many rows or none
    spare = spare_views(schedule)
    for sweep in range(len(traces)):
        factors = min(count_factors(state) + math.ceil(schedule.factors.births), problem.factors.most)
        cramped = count_views(state.views) + spare > len(state.labels) or factors > len(state.scales)
        if cramped or kept_labels > _MOST_KEPT_LABELS:
            return sweep, kept
        trace = traces[sweep]
        for _ in range(attempts(schedule.births, rng)):
            trace[BIRTHS] += move_column_with_birth(problem, state, rng)
        for afresh in range(2):
            rate = schedule.fresh_view_jumps if afresh else schedule.view_jumps
            for _ in range(
                attempts(rate * spread_of(problem.column_law, state.column_parameters, _VIEW_SPREAD), rng)
            ):
                trace[VIEW_JUMPS] += split_or_merge_views(problem, state, afresh == 1, rng)
        if schedule.columns > 0:
            trace[COLUMN_MOVES] = scan_columns(problem, state, schedule.columns, rng)
        if factor_moves is not None:
            trace[DOUBT], trace[CARRIED_JUMPS] = move_rows_with_factors(problem, state, factor_moves, rng)

        for view in range(count_views(state.views)):
            data, law, latent, hypers = problem.data, problem.row_law, state.latent, state.hypers
            labels, parameters = state.labels[view], state.row_parameters[view]
            members = primitives_in(data, state.views, view)
            offsets = offsets_of(data, members)
            # Effort may depend on the law's parameters and the view's columns, since row moves change neither.
            spread = spread_of(law, parameters, _CLUSTER_SPREAD)
            bulk, scanned = (
                attempts(schedule.bulk, rng),
                batch * attempts(schedule.collapsed_rows / batch, rng),
            )
            if schedule.prefer_cheaper and _collapsed_is_cheaper(rows, len(members), offsets[-1], spread):
                bulk, scanned = 0, max(scanned, bulk * rows)
            chosen = _rows_to_seat(seated, rows, scanned, rng)
            if len(chosen) > 0:
                mode = DRAW if seated < rows else RESEAT
                sizes = cluster_sizes(labels[:seated])
                statistics = tally_members(data, latent, members, offsets, 0, labels[:seated], len(sizes))
                collapsed_scan(
                    data, latent, hypers, members, statistics, sizes, law, parameters, chosen, labels, mode, rng
                )  # fmt: skip
            for _ in range(attempts(schedule.cluster_jumps * spread, rng)):
                trace[CLUSTER_JUMPS] += split_or_merge_clusters(
                    data, latent, hypers, members, law, parameters, labels, rng
                )
            for _ in range(bulk):
                statistics = tally_members(data, latent, members, offsets, 0, labels, count_clusters(labels))
                bulk_sweep(data, latent, hypers, members, offsets, statistics, law, parameters, labels, rng)
            statistics = tally_members(data, latent, members, offsets, 0, labels, count_clusters(labels))
            trace[LOG_JOINT] += _update_primitives(
                problem, state, schedule, members, offsets, statistics, view, rng
            )
        seated = rows
        _update_laws(problem, state, schedule.laws, trace, rng)
        normals = state.normals
        if factor_moves is not None:
            drawn, trace[DENSITY], trace[SHARED_VARIANCE] = update_factors(problem, state, factor_moves, rng)
            trace[FACTORS], trace[TAILS] = count_factors(state), state.tails[0]
            trace[LOG_JOINT] += trace[DENSITY]
            normals = stack_normals(drawn)
        if sweep >= first_kept and (sweep - first_kept) % stride == 0:
            kept.append(copy_to_keep(state, normals))
            kept_labels += count_views(state.views) * rows
    return len(traces), kept


@leaf
def _collapsed_is_cheaper(rows: int, primitives: int, statistics: int, spread: float) -> bool:
    """The bulk move draws every level's probability in every cluster, which small clusters do not repay."""
    clusters = spread * math.log(1.0 + rows / spread)
    return rows * (primitives * (50.0 + 0.5 * clusters) + 80.0) < 100.0 * clusters * statistics


@helper
def _rows_to_seat(seated: int, rows: int, wanted: int, rng: np.random.Generator) -> Ints:
    """The rows with no cluster if there are any, else a run of rows from a random start."""
    start, count = (seated, rows - seated) if seated < rows else (random_index(rows, rng), wanted)
    chosen = np.zeros(count, np.int64)
    for i in range(count):
        chosen[i] = (start + i) % rows
    return chosen


@helper
def _update_primitives(
    problem: Problem, state: State, schedule: Schedule, members: Ints, offsets: Ints, statistics: Floats, view: int,
    rng: np.random.Generator,
) -> float:  # fmt: skip
    """Redraw a view's latent values and hyperparameters; return their terms of the log joint."""
    data, labels, total = problem.data, state.labels[view], 0.0
    for p in range(len(members)):
        primitive, at = members[p], offsets[p]
        hypers, priors = state.hypers[primitive], problem.priors[primitive]
        weighted = is_weighted(data, primitive)
        if not weighted and data.layout[primitive, LATENT] >= 0 and rng.random() < schedule.latent:
            redraw_latent(data, state.latent, primitive, hypers, statistics, at, labels, rng)
            for k in range(len(statistics)):
                statistics[k, at], statistics[k, at + 1], statistics[k, at + 2] = 0.0, 0.0, 0.0
            tally(data, state.latent, primitive, labels, statistics, at)
        marginal = learn_hypers(data, primitive, priors, hypers, statistics, at, schedule.hypers, rng)
        total += 0.0 if weighted else marginal  # the factors' moves count those cells
        total += log_priors(priors, hypers)
    return total


@helper
def _update_laws(
    problem: Problem, state: State, share: float, trace: Floats, rng: np.random.Generator
) -> None:
    """Learn both laws' parameters, and complete the sweep's trace."""
    law, parameters = problem.row_law, state.row_parameters
    widths = view_sizes(state.views, problem.unit_sizes)
    views, most, columns, learning = len(widths), 0, problem.unit_sizes.sum(), rng.random() < share
    for view in range(views):
        most = max(most, len(cluster_sizes(state.labels[view])))
    sizes = np.zeros((views + 1, max(most, views)), np.int64)  # each view's clusters, and last the views
    for view in range(views):
        counted = with_length(cluster_sizes(state.labels[view]), most)
        sizes[views, view] = widths[view]
        for k in range(most):
            sizes[view, k] = counted[k]
    if learning:
        learn_law(problem.column_law, state.column_parameters, sizes[views:], rng)
    trace[VIEWS] = views
    trace[LOG_JOINT] += log_eppf(problem.column_law, state.column_parameters, sizes[views])
    trace[LOG_JOINT] += log_priors(problem.column_law.priors, state.column_parameters)
    trace[COLUMN_LAW], trace[COLUMN_LAW + 1] = state.column_parameters[0], state.column_parameters[1]
    for view in range(views):
        owner = view == 0 or not law.shared
        if learning and owner:
            learn_law(law, parameters[view], sizes[view : views if law.shared else view + 1], rng)
        for which in range(2):
            parameters[view, which] = parameters[view if owner else 0, which]
            trace[ROW_LAW + which] += parameters[view, which] * widths[view] / columns
        trace[LOG_JOINT] += log_priors(law.priors, parameters[view]) if owner else 0.0
        trace[LOG_JOINT] += log_eppf(law, parameters[view], sizes[view])
        for size in sizes[view]:
            if size > 0:
                weight = size / state.labels.shape[1]
                trace[CLUSTERS] += widths[view]
                trace[ENTROPY] -= weight * math.log(weight) * widths[view] / columns
    trace[CLUSTERS] /= columns
