"""Split one view in two, or merge two, with the rows' clusters proposed from the data.

A split draws a view and two anchor units, deals the other units between them by their dependence, and proposes
a clustering for the second anchor's side. The first side keeps the old clustering, which suits a view found
twice. With `afresh` it too gets a new one, which suits two views fused under a product of their clusterings.
A merge is the reverse, and replays those proposals.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Ints
from paintbox.samplers.compiling import helper
from paintbox.samplers.crosscat.births import weigh_view
from paintbox.samplers.crosscat.seating import DRAW, REPLAY
from paintbox.samplers.crosscat.state import Problem, State, copy_view, drop_view
from paintbox.samplers.likelihoods.conjugate import log_evidence
from paintbox.samplers.likelihoods.layout import primitives_in
from paintbox.samplers.maths import random_index, random_order, random_pair
from paintbox.samplers.partitions.bookkeeping import cluster_sizes, count_clusters, count_views
from paintbox.samplers.partitions.laws import (
    discount_of,
    draw_law_parameters,
    log_block,
    log_eppf,
    log_opening,
)

_LEAST_CHANCE = 0.01  # of a unit's going to either side, so that the reverse of any merge stays possible


@helper
def split_or_merge_views(problem: Problem, state: State, afresh: bool, rng: np.random.Generator) -> bool:
    """One attempt; return whether it was accepted. `state` needs two spare views."""
    data, views, law = problem.data, state.views, problem.row_law
    count = count_views(views)
    splitting = rng.random() < 0.5
    if not splitting and count == 1:
        return False
    first, second = (random_index(count, rng), count) if splitting else random_pair(count, rng)
    sides, log_dealing = _deal_units(views, problem.affinity, first, second, splitting, rng)
    if log_dealing == -math.inf:
        return False
    for pair in range(len(problem.apart)):
        if sides[problem.apart[pair, 0]] > 0 and sides[problem.apart[pair, 1]] > 0:
            return False

    # From here on, log_ratio is the acceptance ratio of the split; a merge takes its inverse.
    fewer = count if splitting else count - 1
    staying, leaving, involved = 0, 0, np.zeros(len(views), np.int64)
    for unit in range(len(views)):
        staying += problem.unit_sizes[unit] * (sides[unit] == 1)
        leaving += problem.unit_sizes[unit] * (sides[unit] == 2)
        involved[unit] = sides[unit] > 0
    discount = discount_of(problem.column_law, state.column_parameters)
    log_ratio = log_opening(problem.column_law, state.column_parameters, problem.unit_sizes.sum(), fewer)
    log_ratio += log_block(staying, discount) + log_block(leaving, discount)
    log_ratio -= log_block(staying + leaving, discount) + math.log(fewer + 1) + log_dealing
    log_uniform, spare = -rng.standard_exponential(), count + 1
    movers = primitives_in(data, sides, 2)
    if splitting:
        draw_law_parameters(law, state.row_parameters[0], state.row_parameters[second], rng)
    if afresh:
        copy_view(state, first, spare)
        stayers, everyone = primitives_in(data, sides, 1), primitives_in(data, involved, 1)
        proposed = weigh_view(data, law, state, stayers if splitting else everyone, spare, DRAW, rng)
        current = weigh_view(data, law, state, everyone if splitting else stayers, first, REPLAY, rng)
        log_ratio += proposed - current if splitting else current - proposed
    else:
        labels = state.labels[first]
        log_ratio -= log_evidence(data, state.latent, state.hypers, movers, labels, count_clusters(labels))
    if not splitting:
        # A proposal's probability is at most one, which mostly settles a merge without the replay.
        sizes = cluster_sizes(state.labels[second])
        least = log_eppf(law, state.row_parameters[second], sizes)
        least += log_evidence(data, state.latent, state.hypers, movers, state.labels[second], len(sizes))
        if log_uniform > -(log_ratio + least):
            return False
    log_ratio += weigh_view(data, law, state, movers, second, DRAW if splitting else REPLAY, rng)
    if not log_uniform < (log_ratio if splitting else -log_ratio):
        return False

    if afresh:
        copy_view(state, spare, first)
    for unit in range(len(views)):
        if sides[unit] == 2:
            views[unit] = second if splitting else first
    if not splitting:
        drop_view(state, second, count - 1)
    return True


@helper
def _deal_units(
    views: Ints, affinity: Cells, first: int, second: int, splitting: bool, rng: np.random.Generator
) -> tuple[Ints, float]:
    """Each unit's side (1, 2, or 0 if not involved), drawn for a split and read off for a merge.

    Also the log probability that a split draws these anchors and sides, over that of a merge's anchors.
    """
    sides, units, count = np.zeros(len(views), np.int64), np.zeros(len(views), np.int64), 0
    for unit in random_order(len(views), rng):
        if views[unit] == first or views[unit] == second:
            units[count] = unit
            count += 1
    if count < 2:
        return sides, -math.inf
    if not splitting:  # bring a uniform unit of each view to the front, and reshuffle the rest
        for place in range(2):
            found = random_index(count, rng)
            while views[units[found]] != (second if place else first):
                found = random_index(count, rng)
            units[place], units[found] = units[found], units[place]
        for place in range(3, count):
            found = 2 + random_index(place - 1, rng)
            units[place], units[found] = units[found], units[place]

    sharpness = 4.0 * rng.random()
    pulls, dealt, log_probability = np.zeros((2, count)), np.zeros(2), 0.0
    for place in range(count):
        side = place
        if place >= 2:
            lead = sharpness * (pulls[1, place] / dealt[1] - pulls[0, place] / dealt[0])
            chance = _LEAST_CHANCE + (1 - 2 * _LEAST_CHANCE) / (1.0 + math.exp(-lead) * dealt[0] / dealt[1])
            side = int(rng.random() < chance if splitting else views[units[place]] == second)
            log_probability += math.log(chance if side else 1.0 - chance)
        sides[units[place]] = side + 1
        dealt[side] += 1.0
        for later in range(place + 1, count):
            pulls[side, later] += affinity[units[place], units[later]]
    return sides, log_probability + math.log(dealt[0] * dealt[1] / (count * (count - 1)))
