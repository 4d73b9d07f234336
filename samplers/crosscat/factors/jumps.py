"""Split a cluster or merge two, with the factors carried along.

Two clusters that lie along a factor can merge only if their rows' factors take up the gap between their means.
So the two sides' factors also move apart by a random shift, drawn from nearly its conditional distribution,
which is as good as integrating it out. Rows are allocated in the merged state, by their factors too.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.compiling import helper
from paintbox.samplers.crosscat.factors.algebra import add_outer, draw_vector, log_density_at
from paintbox.samplers.crosscat.factors.normals import Normals, factor_of
from paintbox.samplers.crosscat.factors.shifts import resistance, shift_factors
from paintbox.samplers.crosscat.split_merge import allocate, draw_anchors, log_apart_and_together, relabel
from paintbox.samplers.crosscat.state import Problem, State, count_factors
from paintbox.samplers.likelihoods.conjugate import tally
from paintbox.samplers.likelihoods.layout import (
    HYPERPARAMETERS,
    LATENT,
    ROW_WEIGHTS,
    Data,
    is_weighted,
    make_weighted,
    primitives_in,
    values_of,
)
from paintbox.samplers.partitions.laws import discount_of, log_opening

_FACTOR_HYPERS = (0.0, 1.0, 8.0, 0.7)  # under which a factor counts as one more column in the allocation


@helper
def jump_with_factors(
    problem: Problem, state: State, normals: Normals, view: int, rng: np.random.Generator
) -> bool:
    """One attempt, with the view's own `normals` integrated out. If it is accepted, they are out of date."""
    law, labels, parameters = problem.row_law, state.labels[view], state.row_parameters[view]
    rows, all_sides, clusters = draw_anchors(labels, rng)
    splitting, discount = labels[rows[0]] == labels[rows[1]], discount_of(law, parameters)
    opening = log_opening(law, parameters, len(labels), clusters if splitting else clusters - 1)
    if opening == -math.inf:
        return False
    members, factors = primitives_in(problem.data, state.views, view), count_factors(state)
    data, values, hypers = _excerpt(problem.data, state, members, rows)
    own, everything, order = np.arange(len(members)), np.arange(len(hypers)), np.arange(len(rows))
    sides = np.zeros(len(rows), np.int32)
    for i in range(len(rows)):
        sides[i] = all_sides[rows[i]]
    log_ratio = opening if splitting else -opening
    if splitting:
        log_ratio -= allocate(
            data, values, hypers, everything, law, parameters, order, sides, True, -math.inf, rng
        )
    apart, together = log_apart_and_together(data, values, hypers, own, order, sides, discount)
    log_ratio -= together if splitting else apart

    shifts, gain = _draw_shifts(problem.data, state, normals, view, members, rows, sides, data, values, rng)
    for p in range(len(hypers)):
        for side in range(2):
            change = shifts[side, p - len(members)] if p >= len(members) else 0.0
            if p < len(members) and is_weighted(data, p):
                for h in range(factors):
                    change -= state.loadings[problem.data.layout[members[p], LATENT] - 1, h] * shifts[side, h]
            for i in range(len(rows)):
                values[1 + p, i] += change * (sides[i] == side)
    apart, together = log_apart_and_together(data, values, hypers, own, order, sides, discount)
    floor = -rng.standard_exponential() - (log_ratio + gain + (apart if splitting else together))
    if not floor < 0.0:
        return False
    if not splitting:
        floor -= allocate(data, values, hypers, everything, law, parameters, order, sides, False, floor, rng)
    if not floor < 0.0:
        return False
    shift_factors(state, rows, sides, shifts)
    for i in range(len(rows)):
        all_sides[rows[i]] = sides[i]
    relabel(labels, rows, all_sides, clusters)
    return True


@helper
def _excerpt(data: Data, state: State, members: Ints, rows: Ints) -> tuple[Data, Cells, Floats]:
    """These rows of the members, and then of the factors, as a small table with its latent rows and hypers."""
    count = len(members) + count_factors(state)
    layout, hypers = np.zeros((count, data.layout.shape[1]), np.int64), np.zeros((count, HYPERPARAMETERS))
    values = np.zeros((1 + count, len(rows)), np.float32)
    for i in range(len(rows)):
        values[ROW_WEIGHTS, i] = state.latent[ROW_WEIGHTS, rows[i]]
    for p in range(count):
        if p < len(members):
            source = values_of(data, state.latent, members[p])
            for j in range(layout.shape[1]):
                layout[p, j] = data.layout[members[p], j]
        else:
            source = factor_of(state, p - len(members))
            make_weighted(layout, p)
        layout[p, LATENT] = 1 + p
        for which in range(HYPERPARAMETERS):
            hypers[p, which] = state.hypers[members[p], which] if p < len(members) else _FACTOR_HYPERS[which]
        for i in range(len(rows)):
            values[1 + p, i] = source[np.uint64(rows[i])]
    return Data(data.cells, layout, data.shares), values, hypers


@helper
def _draw_shifts(
    data: Data, state: State, normals: Normals, view: int, members: Ints, rows: Ints, sides: Labels,
    excerpt: Data, values: Cells, rng: np.random.Generator,
) -> tuple[Floats, float]:  # fmt: skip
    """Each side's shift; and the log of its gain outside the view, times the reverse's density over its own."""
    factors, splitting = count_factors(state), state.labels[view, rows[0]] == state.labels[view, rows[1]]
    second = 0.0
    for i in range(len(rows)):
        second += sides[i] / len(rows)
    shares = (-second, 1.0 - second)  # of the shift: the smaller side moves more
    by_side, pulls = resistance(state, normals, view, rows, sides, 2)
    # The first of each pair is for the rows as two clusters, and the second as one.
    precisions, linear = np.zeros((2, factors, factors)), np.zeros((2, factors))
    for merged in range(2):
        for side in range(2):
            for h in range(factors):
                linear[merged, h] += shares[side] * pulls[side, h]
                for g in range(h + 1):
                    precisions[merged, h, g] += shares[side] ** 2 * by_side[side, h, g]
    for p in range(len(members)):
        if not is_weighted(data, members[p]):
            continue
        sums, loadings = np.zeros((2, 4)), state.loadings[data.layout[members[p], LATENT] - 1]
        tally(excerpt, values, p, sides, sums, 0)
        if sums[0, 0] > 0 and sums[1, 0] > 0:
            precision = 1.0 / (state.hypers[members[p], 3] * (1.0 / sums[0, 3] + 1.0 / sums[1, 3]))
            add_outer(precisions[1], loadings, precision)
            for h in range(factors):
                linear[1, h] += precision * loadings[h] * (sums[1, 1] / sums[1, 3] - sums[0, 1] / sums[0, 3])

    forth, back = (0, 1) if splitting else (1, 0)
    shift, reverse, shifts = linear[forth], np.zeros(factors), np.zeros((2, factors))
    gain = -draw_vector(precisions[forth], shift, rng)
    for h in range(factors):
        reverse[h], shifts[0, h], shifts[1, h] = -shift[h], shares[0] * shift[h], shares[1] * shift[h]
        for g in range(factors):
            linear[back, h] -= precisions[back, max(h, g), min(h, g)] * shift[g]
    for side in range(2):
        for h in range(factors):
            gain += pulls[side, h] * shifts[side, h]
            for g in range(factors):
                gain -= 0.5 * shifts[side, h] * by_side[side, max(h, g), min(h, g)] * shifts[side, g]
    return shifts, gain + log_density_at(precisions[back], linear[back], reverse)
