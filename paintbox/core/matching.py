"""Match features across draws, in which they have no fixed order or number.

Here a draw is an array of booleans, shape (features, items): which items hold each feature. It may have no
features. The items are whatever the buffet serves: rows, nodes, or the columns that take views.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Bools, Floats, Ints

_CANDIDATES = 16
_JUDGES = 40
_TRACED_DRAWS = 200  # a chain
_TRACED_ITEMS = 1_000
_REFERENCES = 8


class Consensus(NamedTuple):
    """The features of a central draw, the most held first, and what all the draws say of them."""

    reference: int  # the central draw; feature k is its feature matches[reference, k]
    matches: Ints  # (draws, features): each draw's counterpart of a feature, or -1
    probabilities: Floats  # (features, items): the share of all draws in which an item holds the counterpart

    @property
    def support(self) -> Floats:
        """For each feature, the share of draws that have a counterpart."""
        return np.asarray((self.matches >= 0).mean(axis=0))


def match(reference: Bools, other: Bools) -> Ints:
    """For each feature of `reference`, its counterpart in `other`, or -1.

    Pairs are one to one, with the greatest total Jaccard similarity; those that share no item are left apart.

    >>> match(np.array([[1, 1, 0, 0], [0, 0, 0, 1]], bool), np.array([[0, 0, 1, 0], [1, 1, 1, 0]], bool))
    array([ 1, -1])
    """
    from scipy.optimize import linear_sum_assignment

    shared = reference.astype(np.float32) @ other.astype(np.float32).T
    either = reference.sum(axis=1)[:, None] + other.sum(axis=1) - shared
    ours, theirs = linear_sum_assignment(shared / np.maximum(either, 1), maximize=True)
    matches = np.full(len(reference), -1, dtype=np.int64)
    matches[ours] = np.where(shared[ours, theirs] > 0, theirs, -1)
    return matches


def distance(first: Bools, second: Bools) -> float:
    """The number of holdings that one draw has and the other lacks, once their features are matched."""
    matches = match(first, second)
    shared = np.count_nonzero(first[matches >= 0] & second[matches[matches >= 0]])
    return float(np.count_nonzero(first) + np.count_nonzero(second) - 2 * shared)


def consensus(draws: Sequence[Bools]) -> Consensus:
    """Find a draw that is near the rest, and match every draw to it. The same draws give the same answer."""
    candidates, judges = evenly_spaced(len(draws), _CANDIDATES), evenly_spaced(len(draws), _JUDGES)
    losses = [sum(distance(draws[one], draws[judge]) for judge in judges) for one in candidates]
    reference = int(candidates[np.argmin(losses)])
    central = draws[reference]
    matches = np.stack([match(central, draw) for draw in draws])
    matches[reference] = np.arange(len(central))
    held = np.zeros(central.shape)
    for draw, found in zip(draws, matches, strict=True):
        held[found >= 0] += draw[found[found >= 0]]
    order = np.argsort(-held.sum(axis=1), kind="stable")
    return Consensus(reference, matches[:, order], held[order] / len(draws))


def feature_traces(kept: Sequence[Sequence[Bools]], noun: str = "features") -> dict[str, Floats]:
    """Each draw's `distance` from each chain's first, as named (chain, draw) traces, for the diagnostics.

    They are of an evenly spaced subset of the draws, and a fixed sample of the items.
    """
    chosen = evenly_spaced(min((len(chain) for chain in kept), default=0), _TRACED_DRAWS)
    # A draw is nearer to those that follow it than to other chains', even when all mix, so these are left out.
    skipped = max(1, len(chosen) // 10)
    if len(chosen) <= skipped:
        return {}
    items = np.random.default_rng(0).permutation(kept[0][0].shape[1])[:_TRACED_ITEMS]
    draws = [[chain[number][:, items] for number in chosen] for chain in kept]
    return {
        f"distance from chain {number}'s {noun}": np.array(
            [[distance(draws[number][0], draw) for draw in chain[skipped:]] for chain in draws]
        )
        for number in evenly_spaced(len(kept), _REFERENCES)
    }
