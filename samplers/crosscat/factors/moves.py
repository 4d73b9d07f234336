"""The two places in CrossCat's sweep at which the factors' moves come in."""

from typing import NamedTuple

import numpy as np

from paintbox.samplers.compiling import helper
from paintbox.samplers.crosscat.factors.jumps import jump_with_factors
from paintbox.samplers.crosscat.factors.loadings import change_basis, redraw_loadings
from paintbox.samplers.crosscat.factors.normals import Normals, draw_normals, redraw_view
from paintbox.samplers.crosscat.factors.number import add_or_remove_factor
from paintbox.samplers.crosscat.factors.rows import reseat_with_factors
from paintbox.samplers.crosscat.factors.shifts import ALL_VIEWS, recentre_clusters
from paintbox.samplers.crosscat.factors.values import redraw_factors, to_residuals, to_values
from paintbox.samplers.crosscat.factors.weights import redraw_weights
from paintbox.samplers.crosscat.state import Problem, State, count_factors
from paintbox.samplers.maths import attempts
from paintbox.samplers.partitions.bookkeeping import view_sizes


class FactorSchedule(NamedTuple):
    """The mean number of attempts of each move in a sweep."""

    jumps: float = 0.0  # this and the next two are shared among the views, by their numbers of columns
    rows: float = 0.0  # this and the next are at most 1 a view
    centres: float = 0.0
    births: float = 0.0
    weights: float = 0.0  # this and the rest are at most 1
    factors: float = 0.0
    loadings: float = 0.0
    basis: float = 0.0
    latent: float = 0.0
    prefer_cheaper: bool = (
        False  # whether `jumps` and `rows` are left to CrossCat's moves while there is no factor
    )


@helper
def move_rows_with_factors(
    problem: Problem, state: State, schedule: FactorSchedule, rng: np.random.Generator
) -> tuple[float, int]:
    """Return the sum of what `reseat_with_factors` returns, and the number of jumps accepted."""
    doubt, accepted = 0.0, 0
    if schedule.jumps + schedule.rows == 0.0 or (schedule.prefer_cheaper and count_factors(state) == 0):
        return doubt, accepted
    normals, widths = draw_normals(problem.data, state, rng), view_sizes(state.views, problem.unit_sizes)
    for view in range(len(widths)):
        share = widths[view] / problem.unit_sizes.sum()
        for _ in range(attempts(schedule.jumps * share, rng)):
            if jump_with_factors(problem, state, normals, view, rng):
                normals, accepted = redraw_view(problem.data, state, normals, view, rng), accepted + 1
        if rng.random() < schedule.rows * share:
            doubt += reseat_with_factors(problem, state, normals, view, rng)
    return doubt, accepted


@helper
def update_factors(
    problem: Problem, state: State, schedule: FactorSchedule, rng: np.random.Generator
) -> tuple[Normals, float, float]:
    """Return the clusters' parameters, the values' log density, and the factors' mean share of a variance."""
    data, prior = problem.data, problem.factors
    normals, widths = draw_normals(data, state, rng), view_sizes(state.views, problem.unit_sizes)
    if rng.random() < schedule.weights:
        redraw_weights(prior.tails, state, normals, rng)
    for _ in range(attempts(schedule.births, rng)):
        add_or_remove_factor(prior, state, normals, rng)
    factors = count_factors(state)
    for view in range(ALL_VIEWS, len(widths) if factors else ALL_VIEWS):
        share = 1.0 if view == ALL_VIEWS else widths[view] / problem.unit_sizes.sum()
        if rng.random() < schedule.centres * share:
            recentre_clusters(state, normals, view, rng)
    if factors:
        to_values(data, state, normals)
    log_density = redraw_factors(state, normals, rng.random() < schedule.factors, rng)
    if factors and rng.random() < schedule.loadings:
        redraw_loadings(state, normals, rng)
    if factors and rng.random() < schedule.basis:
        change_basis(prior.scale, state, rng)
    to_residuals(data, state, normals, schedule.latent, rng)
    shared = 0.0
    for n in range(len(normals.views)):
        common = 0.0
        for h in range(factors):
            common += state.loadings[n, h] ** 2
        shared += common / (common + state.hypers[normals.primitives[n], 3])
    return normals, log_density, shared / len(normals.views)
