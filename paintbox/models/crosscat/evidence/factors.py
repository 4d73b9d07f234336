"""Importance draws of a new row's weight and factors, under each of many states.

Where a column's variance is small its cell all but fixes the factors, and draws from their prior would miss. So each
try guesses the row's clusters and draws from the normal that they imply. All tries are weighed as one mixture.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.state import State

_TRIES, _FROM_PRIOR = 16, 3  # those from the prior bound the importance weights
_WIDENING = 1.5  # of a cell's variance, since its true tails are Student's


class Hint(NamedTuple):
    """Roughly what one cell says of the factors."""

    loading: int  # its row in `State.loadings`
    clusterings: Ints  # (states,): each state's view of it, among the views of all the states
    gaps: Floats  # (states, slots): from each cluster's centre
    variances: Floats  # (states, slots)


class Hidden(NamedTuple):
    weights: Floats  # (states, tries)
    factors: Floats  # (states, tries, the most factors)
    parts: Floats  # (rows of `State.loadings`, states, tries): what the factors add to each primitive
    log_ratios: Floats  # (states, tries): of the prior's density to the proposal's


def pick(log_weights: Floats, rng: np.random.Generator) -> Ints:
    """An index along the last axis, drawn in proportion to the weights."""
    return np.asarray(np.argmax(log_weights + rng.gumbel(size=log_weights.shape), axis=-1))


def draw_hidden(
    states: Sequence[State], hints: Sequence[Hint], seating: Floats, rng: np.random.Generator
) -> Hidden:
    """`seating` has the log prior probability of each slot, in each view of each state."""
    count, weighted = len(states), len(states[0].loadings)
    if not weighted:
        return Hidden(
            np.ones((count, 1)), np.zeros((count, 1, 0)), np.zeros((0, count, 1)), np.zeros((count, 1))
        )
    most = max(len(state.scales) for state in states)
    loadings = np.zeros((weighted, count, most))
    for number, state in enumerate(states):
        loadings[:, number, : len(state.scales)] = state.loadings
    tails = np.array([state.tails for state in states])
    weights = rng.gamma(tails / 2, 2 / tails, (count, _TRIES))
    means, roots = _proposals(loadings, hints, seating, rng)
    noise = rng.standard_normal((*means.shape, 1)) / np.sqrt(weights[..., None, None])
    factors = means + np.linalg.solve(roots, noise)[..., 0]
    # Each proposal's density at every try's factors, over the prior's. Both have precisions in proportion to the weight.
    standard = (factors[:, None] - means[:, :, None]) @ roots.swapaxes(2, 3)
    logs = weights[:, None] * ((factors**2).sum(axis=2)[:, None] - (standard**2).sum(axis=3)) / 2
    logs += np.log(np.diagonal(roots, axis1=2, axis2=3)).sum(axis=2, keepdims=True)
    log_ratios = np.log(_TRIES) - np.logaddexp.reduce(logs, axis=1)
    return Hidden(weights, factors, np.einsum("psf,stf->pst", loadings, factors), log_ratios)


def _proposals(
    loadings: Floats, hints: Sequence[Hint], seating: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """For each state and try, a normal's mean, and the upper triangular root of its precision."""
    _, count, most = loadings.shape
    scores = seating.copy()
    for hint in hints:
        total = hint.variances + (loadings[hint.loading] ** 2).sum(axis=1, keepdims=True)
        scores[hint.clusterings] -= (np.log(total) + hint.gaps**2 / total) / 2
    guesses = pick(np.repeat(scores[:, None], _TRIES - _FROM_PRIOR, axis=1), rng)
    precisions, pulls = np.tile(np.eye(most), (count, _TRIES, 1, 1)), np.zeros((count, _TRIES, most, 1))
    for hint in hints:
        own, seats = loadings[hint.loading][:, None, :, None], guesses[hint.clusterings]
        gaps, variances = (
            np.take_along_axis(x, seats, 1)[..., None, None] for x in (hint.gaps, hint.variances)
        )
        precisions[:, _FROM_PRIOR:] += own * own.swapaxes(2, 3) / (_WIDENING * variances)
        pulls[:, _FROM_PRIOR:] += own * gaps / (_WIDENING * variances)
    means, lower = np.linalg.solve(precisions, pulls)[..., 0], np.linalg.cholesky(precisions)
    return np.asarray(means, float), np.asarray(lower.swapaxes(2, 3), float)
