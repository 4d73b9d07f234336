"""Move columns between views, by collapsed Gibbs sampling.

Among the existing views alone, a unit that is by itself stays: it could not come back. With births, one more
view is on offer: the unit's own if it is by itself, else one proposed from its data. Weighting that view by
prior x likelihood / proposal makes the step a Gibbs step on a space that includes the proposal.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import helper
from paintbox.samplers.crosscat.births import weigh_view
from paintbox.samplers.crosscat.seating import DRAW, REPLAY
from paintbox.samplers.crosscat.state import Problem, State, cluster_counts, drop_view
from paintbox.samplers.likelihoods.conjugate import log_evidence
from paintbox.samplers.likelihoods.layout import primitives_by_unit, primitives_in
from paintbox.samplers.maths import choose, random_index
from paintbox.samplers.partitions.bookkeeping import count_views, view_sizes
from paintbox.samplers.partitions.laws import discount_of, draw_law_parameters, log_block, log_opening


@helper
def scan_columns(problem: Problem, state: State, share: float, rng: np.random.Generator) -> int:
    """Offer each unit, with probability `share`, the existing views; return how many moved."""
    data, views = problem.data, state.views
    sizes, clusters = view_sizes(views, problem.unit_sizes), cluster_counts(state)
    scores, moved = np.zeros(len(sizes)), 0
    members, starts = primitives_by_unit(data, len(views))
    for unit in range(len(views)):
        own = views[unit]
        if rng.random() >= share or sizes[own] == problem.unit_sizes[unit] or len(sizes) == 1:
            continue
        sizes[own] -= problem.unit_sizes[unit]
        _score_views(problem, state, unit, members[starts[unit] : starts[unit + 1]], sizes, clusters, scores)
        views[unit], _ = choose(scores, len(sizes), rng.random(), -1)
        sizes[views[unit]] += problem.unit_sizes[unit]
        moved += views[unit] != own
    return moved


@helper
def move_column_with_birth(problem: Problem, state: State, rng: np.random.Generator) -> bool:
    """Offer one random unit every view and a new one; return whether a view was born or died."""
    views, law = state.views, problem.column_law
    unit, count = random_index(len(views), rng), count_views(views)
    own, size = views[unit], problem.unit_sizes[unit]
    sizes, clusters = view_sizes(views, problem.unit_sizes), cluster_counts(state)
    columns = problem.unit_sizes.sum()
    sizes[own] -= size
    alone = sizes[own] == 0
    members = primitives_in(problem.data, np.arange(len(views)), unit)
    scores = np.zeros(count + 1)
    _score_views(problem, state, unit, members, sizes, clusters, scores)

    extra = own if alone else count
    if not alone:
        draw_law_parameters(problem.row_law, state.row_parameters[0], state.row_parameters[extra], rng)
    scores[extra] = (
        log_opening(law, state.column_parameters, columns, count - 1 if alone else count)
        + log_block(size, discount_of(law, state.column_parameters))
        + weigh_view(problem.data, problem.row_law, state, members, extra, REPLAY if alone else DRAW, rng)
    )
    chosen, _ = choose(scores, count if alone else count + 1, rng.random(), -1)
    views[unit] = chosen
    if alone and chosen != own:
        drop_view(state, own, count - 1)
    return bool(alone != (chosen == extra))


@helper
def _score_views(
    problem: Problem, state: State, unit: int, members: Ints, sizes: Ints, clusters: Ints, scores: Floats
) -> None:
    """The log weight of the unit's joining each view, whose `sizes` leave it out."""
    discount, size = discount_of(problem.column_law, state.column_parameters), problem.unit_sizes[unit]
    for view in range(len(sizes)):
        scores[view] = 0.0 if sizes[view] > 0 else -math.inf
    for pair in range(len(problem.apart)):
        for side in range(2):
            if problem.apart[pair, side] == unit:
                scores[state.views[problem.apart[pair, 1 - side]]] = -math.inf
    for view in range(len(sizes)):
        if scores[view] == 0.0:
            joining = log_block(sizes[view] + size, discount) - log_block(sizes[view], discount)
            scores[view] = joining + log_evidence(
                problem.data, state.latent, state.hypers, members, state.labels[view], clusters[view]
            )
