"""The features that a fit reports: those of one central draw, less any whose weights are nil."""

import math
from collections.abc import Sequence

import numpy as np

from paintbox.models.attributes.links import log_odds, pair_probabilities, pairs_among, sample_pairs
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.state import OFF, State
from paintbox.tables.networks.network import Network, among

_CANDIDATES, _AVERAGED_DRAWS = 50, 400
_JUDGED_PAIRS = 20_000  # of one feature
_LEAST_LOSS = 3.0  # nats


def features(draws: Sequence[State], network: Network, *, always_on: bool) -> tuple[Ints, list[Floats]]:
    """Labels, nodes x features, and each feature's weights. Features and subclusters go by decreasing size."""
    draw = _central_draw(draws, network)
    counts, matrices = (draw.labels != OFF).sum(axis=1), _weight_matrices(draw)
    by_size = np.argsort(-counts, kind="stable")
    shown = [m for m in by_size if always_on or _matters(draw, draw.labels[m], matrices[m], network)]
    labels, weights = np.empty((draw.labels.shape[1], len(shown)), np.int64), []
    for column, m in zip(labels.T, shown, strict=True):
        row = draw.labels[m]
        order = np.argsort(-np.bincount(row[row != OFF]), kind="stable")
        column[:] = np.where(row == OFF, OFF, np.argsort(order)[row])
        weights.append(matrices[m][np.ix_(order, order)])
    return labels, weights


def _central_draw(draws: Sequence[State], network: Network) -> State:
    """Of some evenly spaced draws, the one whose probabilities are nearest the mean in squared distance."""
    (pairs, shares), averaged = sample_pairs(network), evenly_spaced(len(draws), _AVERAGED_DRAWS)
    mean = sum(pair_probabilities(draws[at], pairs) for at in averaged) / len(averaged)
    candidates: list[State] = [draws[at] for at in evenly_spaced(len(draws), _CANDIDATES)]
    return min(candidates, key=lambda draw: float(shares @ np.square(pair_probabilities(draw, pairs) - mean)))


def _weight_matrices(draw: State) -> list[Floats]:
    blocks = draw.labels.max(axis=1).astype(np.int64) + 1
    ends = np.cumsum(blocks**2)
    return [draw.weights[end - k * k : end].reshape(k, k) for k, end in zip(blocks, ends, strict=True)]


def _matters(draw: State, labels: Ints, weights: Floats, network: Network) -> bool:
    """Whether the observed pairs of some block would be expected to lose log likelihood, were its weight zero.

    A weight that the links cannot tell from zero costs up to one nat on average, and the most of many costs about
    the log of their number more. What the bias could do in the feature's place does not count.
    """
    members = np.flatnonzero(labels != OFF)
    pairs = pairs_among(members, network, _JUDGED_PAIRS)
    inside = len(members) * (len(members) - 1) / (1 if network.directed else 2)
    share, pairs = inside / max(len(pairs), 1), pairs[~among(pairs, network.unobserved)]
    if len(pairs) == 0:
        return False
    ends = np.array([labels[end] for end in network.ends(pairs)], np.int64)
    blocks = np.ravel_multi_index(tuple(ends if network.directed else np.sort(ends, axis=0)), weights.shape)
    logits, shifts = log_odds(draw, pairs), weights.ravel()[blocks]
    softplus = np.logaddexp(0, logits)
    shifts -= inside / network.pair_count * np.average(shifts, weights=np.exp(logits - 2 * softplus) + 1e-300)
    divergences = np.exp(logits - softplus) * shifts - softplus + np.logaddexp(0, logits - shifts)
    losses = share * np.bincount(blocks, divergences)
    return bool(losses.max() > _LEAST_LOSS + math.log(len(np.unique(blocks))))
