"""The stage that moves each view's rows, latent values and hyperparameters. No view reads what another writes."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.crosscat.bulk import bulk_sweep
from paintbox.samplers.crosscat.collapsed import collapsed_scan
from paintbox.samplers.crosscat.seating import DRAW, RESEAT
from paintbox.samplers.crosscat.split_merge import split_or_merge_clusters
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import CLUSTER_JUMPS, EVERY_VIEW, LOG_JOINT, Outcome, Schedule
from paintbox.samplers.likelihoods.conjugate import offsets_of, tally, tally_members
from paintbox.samplers.likelihoods.hypers import learn_hypers
from paintbox.samplers.likelihoods.intervals import redraw_latent
from paintbox.samplers.likelihoods.layout import LATENT, is_weighted, primitives_in
from paintbox.samplers.maths import attempts, random_index
from paintbox.samplers.partitions.bookkeeping import cluster_sizes, count_clusters, count_views
from paintbox.samplers.partitions.laws import spread_of
from paintbox.samplers.priors import log_priors
from paintbox.samplers.staging import stage

_CLUSTER_SPREAD = 50.0  # the most that a law multiplies the attempts to split and merge by


@stage
def update_views(
    problem: Problem, state: State, schedule: Schedule, only: int, seated: int, trace: Floats,
    rng: np.random.Generator,
) -> Outcome:  # fmt: skip
    """Rows from `seated` on have no cluster yet, and are given one first."""
    rows = state.labels.shape[1]
    batch = min(rows, 128)  # a collapsed scan first tallies the whole view, so it takes many rows or none
    first, end = (0, count_views(state.views)) if only == EVERY_VIEW else (only, only + 1)
    for view in range(first, end):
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
    return True, state.normals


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
