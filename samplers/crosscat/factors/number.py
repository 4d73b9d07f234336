"""Add a factor or remove one, with its values in the rows integrated out.

A new factor's scale and loadings come from the prior, so it is nearly always too small to matter. The other
moves make it grow if the residuals are correlated, and shrink a factor that is not needed until it can go.
"""

import math

import numpy as np

from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.crosscat.factors.normals import Normals, factor_of, read_errors, residuals_of
from paintbox.samplers.crosscat.state import FactorPrior, State, count_factors
from paintbox.samplers.likelihoods.layout import ROW_WEIGHTS
from paintbox.samplers.maths import log, random_index
from paintbox.samplers.priors import draw_parameter


@helper
def add_or_remove_factor(
    prior: FactorPrior, state: State, normals: Normals, rng: np.random.Generator
) -> None:
    """One attempt. `state` needs a spare factor, unless it has the most allowed."""
    rows, count, adding = state.labels.shape[1], count_factors(state), rng.random() < 0.5
    if count == (prior.most if adding else prior.fewest):
        return
    h = count if adding else random_index(count, rng)
    scale = draw_parameter(prior.scale, rng) if adding else state.scales[h]
    factor, weights, work = factor_of(state, h), state.latent[ROW_WEIGHTS], np.zeros((4, rows))
    errors, precisions, information, pull = work[0], work[1], work[2], work[3]
    for n in range(len(normals.views)):
        if adding:
            state.loadings[n, h] = scale * rng.standard_normal()
        loading = state.loadings[n, h]
        read_errors(state, normals, n, 0, errors, precisions)
        for i in range(rows):
            information[i] += loading * loading * precisions[i]
            pull[i] += loading * precisions[i] * errors[i]
    log_odds = prior.log_odds
    for i in range(rows):
        pull[i] += 0.0 if adding else information[i] * factor[i]
        log_odds += 0.5 * (
            weights[i] * pull[i] * pull[i] / (1.0 + information[i]) - log(1.0 + information[i])
        )
    if not -rng.standard_exponential() < (log_odds if adding else -log_odds):
        return

    for i in range(rows if adding else 0):
        precision = 1.0 + information[i]
        factor[i] = pull[i] / precision + rng.standard_normal() / math.sqrt(weights[i] * precision)
    for n in range(len(normals.views)):
        residuals, loading = residuals_of(state, n), -state.loadings[n, h] if adding else state.loadings[n, h]
        for i in range(rows):
            residuals[i] += loading * factor[i]
    state.scales[h] = scale if adding else 0.0
    # The last factor fills a gap, so the reverse must be able to put a new one anywhere.
    _swap(state, h, random_index(count + 1, rng) if adding else count - 1)


@leaf
def _swap(state: State, h: int, g: int) -> None:
    state.scales[h], state.scales[g] = state.scales[g], state.scales[h]
    for n in range(len(state.loadings)):
        state.loadings[n, h], state.loadings[n, g] = state.loadings[n, g], state.loadings[n, h]
    first, second = factor_of(state, h), factor_of(state, g)
    for i in range(len(first)):
        first[i], second[i] = second[i], first[i]
