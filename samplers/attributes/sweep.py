"""One sweep of the latent attribute model: every node, whole features and subclusters, every weight, and the hyperparameters."""

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.attributes.births import MOST_SUBCLUSTERS, birth_or_death
from paintbox.samplers.attributes.groups import find_groups, regroup, step_aside
from paintbox.samplers.attributes.joint_steps import stretch, trade_bias
from paintbox.samplers.attributes.nodes import has_room, make_scratch, move_node, renew_own_features
from paintbox.samplers.attributes.pools import log_likelihood, log_odds_of_links, pool_outside
from paintbox.samplers.attributes.rows import make_row
from paintbox.samplers.attributes.splits import split_or_merge
from paintbox.samplers.attributes.state import (
    BIAS,
    OFF,
    SCALE,
    Problem,
    Schedule,
    Slots,
    State,
    Subclusters,
    gather,
    spread,
)
from paintbox.samplers.attributes.weights import move_bias, move_scale, move_weights
from paintbox.samplers.compiling import kernel, leaf
from paintbox.samplers.maths import random_order
from paintbox.samplers.partitions.buffet import learn_buffet, log_efpf, new_feature_rate
from paintbox.samplers.partitions.laws import PackedLaw, learn_law, log_eppf
from paintbox.samplers.priors import log_priors

_SPARE_SLOTS, _SPARE_SUBCLUSTERS = 4, 3


@kernel
def sweep(
    problem: Problem, state: State, schedule: Schedule, rng: np.random.Generator
) -> tuple[Subclusters, Floats, Floats, float, float]:
    """Return the new labels, weights and law's parameters, the log likelihood and the log prior.

    The state's `buffet` and `link` are changed in place.
    """
    sides, nodes = problem.starts.shape[1], state.labels.shape[1]
    (labels, weights, parameters, buffet, link), bulk_cost = state, problem.tuning.bulk_cost
    rate, node = 0.0 if problem.always_on else new_feature_rate(buffet, nodes), 0 if schedule.nodes else nodes
    own = _poisson(rate, rng)
    while node < nodes:  # once, unless the features outgrow their slots
        slots = spread(labels, weights, parameters, own + _SPARE_SLOTS, _SPARE_SUBCLUSTERS)
        groups, row, scratch = (
            find_groups(slots.labels, bulk_cost),
            make_row(sides, slots),
            make_scratch(sides, slots),
        )
        while node < nodes and has_room(slots, own):
            step_aside(groups, node)
            move_node(problem, slots, groups, buffet, link, node, row, scratch, rng)
            renew_own_features(problem, slots, link[SCALE], node, own, rng)
            regroup(slots, groups, node)
            node, own = node + 1, _poisson(rate, rng)
        labels, weights, parameters = gather(slots)

    births = 0 if problem.always_on else schedule.births
    slots = spread(labels, weights, parameters, births + 1, MOST_SUBCLUSTERS + schedule.splits)
    groups, row = find_groups(slots.labels, bulk_cost), make_row(sides, slots)
    if births > 0:
        birth_or_death(problem, slots, groups, buffet, link, births, rng)
    for _ in range(schedule.splits):
        split_or_merge(problem, slots, groups, link, row, rng)
    labels, weights, parameters = gather(slots)

    slots, groups = spread(labels, weights, parameters, 0, 0), find_groups(labels, bulk_cost)
    for m in random_order(len(labels), rng):
        if schedule.trades and 2 * slots.counts[m] > nodes:  # a smaller feature cannot stand in for the bias
            trade_bias(problem, slots, groups, m, link, rng)
    if schedule.weights:
        move_weights(problem, slots, groups, link, rng)
    pool = pool_outside(problem, slots, groups, link[BIAS], OFF)
    if schedule.stretch:
        stretch(problem, slots, link, pool, rng)
    pooled_bias = link[BIAS]
    if schedule.bias:
        move_bias(problem, link, pool, rng)
    likelihood = log_odds_of_links(problem, slots, pooled_bias)
    likelihood += log_likelihood(link[BIAS] - pooled_bias, pool, 0)
    prior = move_scale(problem, slots, link, schedule.scale, rng)
    prior += _move_law(problem.law, slots, schedule.laws, rng)
    prior += log_priors(problem.link_priors, link)
    if not problem.always_on:
        if schedule.laws:
            learn_buffet(problem.buffet_priors, buffet, slots.counts, nodes, rng)
        prior += log_efpf(buffet, slots.counts, nodes) + log_priors(problem.buffet_priors, buffet)
    labels, weights, parameters = gather(slots)
    return labels, weights, parameters, likelihood, prior


@leaf
def _poisson(rate: float, rng: np.random.Generator) -> int:
    """By counting arrivals, which compiles far sooner than `rng.poisson`."""
    count, time = 0, rng.standard_exponential()
    while time < rate:
        count, time = count + 1, time + rng.standard_exponential()
    return count


@leaf
def _move_law(law: PackedLaw, slots: Slots, moving: bool, rng: np.random.Generator) -> float:
    """Draw the parameters of the subclusters' law, and return their log prior with that of the subclusters."""
    features, parameters, total = len(slots.counts), slots.law_parameters, 0.0
    for m in range(features if law.shared else 0, features + 1 if law.shared else features):
        if moving:
            learn_law(law, parameters[m], slots.sizes[(0 if law.shared else m) : m + 1], rng)
        total += log_priors(law.priors, parameters[m])
    for m in range(features):
        if law.shared:
            parameters[m, 0], parameters[m, 1] = parameters[features, 0], parameters[features, 1]
        total += log_eppf(law, parameters[m], slots.sizes[m])
    return total
