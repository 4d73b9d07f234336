"""One sweep of the latent attribute model: every node, every weight, and the hyperparameters."""

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.attributes.nodes import has_room, make_scratch, move_node, renew_own_features
from paintbox.samplers.attributes.state import SCALE, Problem, Slots, State, Subclusters, gather, spread
from paintbox.samplers.attributes.weights import move_scale, move_weights, trade_bias
from paintbox.samplers.buffet import learn_buffet, log_efpf, new_feature_rate
from paintbox.samplers.compiling import kernel, leaf
from paintbox.samplers.laws import learn_law, log_eppf
from paintbox.samplers.priors import log_prior
from paintbox.samplers.state import PackedLaw

_SPARE_SLOTS = 4


@kernel
def sweep(
    problem: Problem, state: State, weights_only: bool, rng: np.random.Generator
) -> tuple[Subclusters, Floats, Floats, float, float]:
    """Return the new labels, weights and law's parameters, the log likelihood and the log prior.

    The state's `buffet` and `link` are changed in place.
    """
    sides, nodes, _ = problem.signs.shape
    labels, weights, parameters, buffet, link = state
    rate, node = 0.0 if problem.always_on else new_feature_rate(buffet, nodes), nodes if weights_only else 0
    own = _poisson(rate, rng)
    while node < nodes:  # once, unless the features outgrow their slots
        slots = spread(labels, weights, parameters, own + _SPARE_SLOTS)
        scratch = make_scratch(sides, slots)
        while node < nodes and has_room(slots, own):
            move_node(problem, slots, buffet, link, node, scratch, rng)
            renew_own_features(problem, slots, link[SCALE], node, own, rng)
            node, own = node + 1, _poisson(rate, rng)
        labels, weights, parameters = gather(slots)

    slots = spread(labels, weights, parameters, 0)
    log_likelihood = move_weights(problem, slots, link, rng)
    if problem.always_on:
        trade_bias(problem, slots, link, rng)
    prior = move_scale(problem, slots, link, rng) + _move_law(problem.law, slots, rng)
    for which in range(2):
        prior += log_prior(problem.link_priors[which], link[which])
    if not problem.always_on:
        learn_buffet(problem.buffet_priors, buffet, slots.counts, nodes, rng)
        prior += log_efpf(buffet, slots.counts, nodes)
        for which in range(3):
            prior += log_prior(problem.buffet_priors[which], buffet[which])
    labels, weights, parameters = gather(slots)
    return labels, weights, parameters, log_likelihood, prior


@leaf
def _poisson(rate: float, rng: np.random.Generator) -> int:
    """By counting arrivals, which compiles far sooner than `rng.poisson`."""
    count, time = 0, rng.standard_exponential()
    while time < rate:
        count, time = count + 1, time + rng.standard_exponential()
    return count


@leaf
def _move_law(law: PackedLaw, slots: Slots, rng: np.random.Generator) -> float:
    """Draw the parameters of the subclusters' law, and return their log prior with that of the subclusters."""
    features, parameters, total = len(slots.counts), slots.law_parameters, 0.0
    for m in range(features if law.shared else 0, features + 1 if law.shared else features):
        learn_law(law, parameters[m], slots.sizes[(0 if law.shared else m) : m + 1], rng)
        for which in range(2):
            total += log_prior(law.priors[which], parameters[m, which])
    for m in range(features):
        if law.shared:
            parameters[m, 0], parameters[m, 1] = parameters[features, 0], parameters[features, 1]
        total += log_eppf(law, parameters[m], slots.sizes[m])
    return total
