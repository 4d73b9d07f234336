"""The stage that moves rows which must share a cluster, a whole group at a time, by collapsed Gibbs sampling."""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import Outcome, Schedule
from paintbox.samplers.likelihoods.conjugate import offsets_of, tally_members
from paintbox.samplers.likelihoods.layout import SOURCE, UNIT, WIDTH, primitives_in
from paintbox.samplers.likelihoods.mixture import (
    Mixture,
    add_scores,
    load,
    open_mixture,
    shift,
    take_row,
    widened,
)
from paintbox.samplers.maths import attempts, choose
from paintbox.samplers.partitions.bookkeeping import close_gaps, cluster_sizes, with_length
from paintbox.samplers.partitions.laws import discount_of, log_block, log_opening
from paintbox.samplers.staging import stage


@stage
def move_groups(
    problem: Problem, state: State, schedule: Schedule, only: int, seated: int, trace: Floats,
    rng: np.random.Generator,
) -> Outcome:  # fmt: skip
    """It also gathers a group that a guess of the search has scattered."""
    if seated < state.labels.shape[1] or attempts(schedule.groups, rng) == 0:
        return True, state.normals
    data, layout = problem.data, problem.data.layout[problem.grouped]
    view = state.views[layout[UNIT]]
    labels, members = state.labels[view], primitives_in(data, state.views, view)
    sizes = cluster_sizes(labels)
    statistics = tally_members(data, state.latent, members, offsets_of(data, members), 0, labels, len(sizes))
    mixture, terms = open_mixture(data, state.hypers, members, len(sizes) + 1)
    for k in range(len(sizes)):
        load(mixture, terms, k, statistics[k], True)
    rows, starts = _by_group(data.cells[layout[SOURCE]], layout[WIDTH] - 1)
    sizes = with_length(sizes, terms.shape[1] - 1)
    for group in range(len(starts) - 2):
        if starts[group] < starts[group + 1]:
            if sizes[-1] > 0:
                terms = widened(terms, 2 * len(sizes))
                sizes = with_length(sizes, terms.shape[1] - 1)
            own, scores = rows[starts[group] : starts[group + 1]], np.zeros(len(sizes))
            _reseat(problem, state, view, mixture, terms, sizes, own, scores, rng)
    close_gaps(labels, sizes)
    return True, state.normals


@helper
def _by_group(codes: Cells, groups: int) -> tuple[Ints, Ints]:
    """The rows that have a group, in order of group, and where each group's start."""
    rows, starts = np.zeros(len(codes), np.int64), np.zeros(groups + 2, np.int64)
    for row in range(len(codes)):
        if not math.isnan(codes[row]):
            starts[int(codes[row]) + 2] += 1
    for group in range(groups):
        starts[group + 2] += starts[group + 1]
    for row in range(len(codes)):
        if not math.isnan(codes[row]):
            rows[starts[int(codes[row]) + 1]] = row
            starts[int(codes[row]) + 1] += 1
    return rows, starts


@leaf
def _reseat(
    problem: Problem, state: State, view: int, mixture: Mixture, terms: Floats, sizes: Ints, rows: Ints,
    scores: Floats, rng: np.random.Generator,
) -> None:  # fmt: skip
    """The rows are tried in every cluster at once, and then taken out of all but the one chosen."""
    data, labels, parameters = problem.data, state.labels[view], state.row_parameters[view]
    for row in rows:
        take_row(mixture, data, state.latent, row)
        shift(mixture, terms, labels[row], -1.0)
        sizes[labels[row]] -= 1
    discount, occupied, offered, fresh = discount_of(problem.row_law, parameters), 0, 0, -1
    for k in range(len(sizes)):
        scores[k] = -math.inf
        if sizes[k] > 0:
            scores[k] = log_block(sizes[k] + len(rows), discount) - log_block(sizes[k], discount)
            occupied, offered = occupied + 1, k + 1
        elif fresh < 0:
            fresh, offered = k, k + 1
    scores[fresh] = log_opening(problem.row_law, parameters, len(labels), occupied)
    scores[fresh] += log_block(len(rows), discount)
    for j in range(len(terms)):  # a fresh start also sheds the rounding error of the sums
        terms[j, fresh] = terms[j, len(sizes)]
    for row in rows:
        take_row(mixture, data, state.latent, row)
        add_scores(mixture, terms, offered, scores)
        for k in range(offered):
            shift(mixture, terms, k, 1.0)
    chosen, _ = choose(scores, offered, rng.random(), -1)
    for row in rows:
        take_row(mixture, data, state.latent, row)
        for k in range(offered):
            if k != chosen:
                shift(mixture, terms, k, -1.0)
        labels[row] = chosen
    sizes[chosen] += len(rows)
