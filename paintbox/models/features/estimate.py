"""One set of features that stands for the draws.

A feature's complement, the sum of disjoint features and the difference of nested ones fit equally well, and the
chains move between such codings. So each draw is first rewritten in the coding of the most probable draw.
"""

from typing import NamedTuple

import numpy as np

from paintbox.core.matching import feature_traces
from paintbox.inference.chains import Chains
from paintbox.models.features.state import Draw
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Bools, Floats, Ints

_DRAWS = 200  # a chain
_RELIABLE = 1 / 3  # the least share of a feature's variance that is between rows, and not between draws
_RARE = 1 / 3


class Estimate(NamedTuple):
    """In standard units, with the most held feature first."""

    probabilities: Floats  # (features, rows)
    weights: Floats  # (features, columns)
    offsets: Floats
    support: Floats  # the share of draws that have each feature


def spaced_numbers(chains: Chains[Draw]) -> Ints:
    return evenly_spaced(len(chains.kept[0]), _DRAWS)


def spaced(chains: Chains[Draw]) -> list[list[Draw]]:
    return [[chain[number] for number in spaced_numbers(chains)] for chain in chains.kept]


def mean_signal(chains: Chains[Draw]) -> Floats:
    """The posterior mean of the table without its noise."""
    draws = [draw for chain in spaced(chains) for draw in chain]
    return np.asarray(sum(draw.signal() for draw in draws) / len(draws))


def rewritten(reference: Bools, held: Bools) -> Bools:
    """Each reference feature as a draw has it: its least-squares fit by the draw's features, rounded."""
    basis = held.astype(float)
    gram = basis @ basis.T + 1e-6 * np.eye(len(basis))
    return np.asarray(np.linalg.solve(gram, basis @ reference.T).T @ basis > 0.5)


def structure_traces(chains: Chains[Draw]) -> dict[str, Floats]:
    if not all(chains.kept):
        return {}
    reference = _reference(chains)
    return feature_traces([[rewritten(reference, draw.held) for draw in chain] for chain in spaced(chains)])


def point_estimate(chains: Chains[Draw], values: Floats) -> Estimate:
    """`values` is the table, with its missing cells filled in."""
    reference, draws = _reference(chains), [draw for chain in spaced(chains) for draw in chain]
    size, rows = len(reference) + 1, len(values)
    mean, gram, support = np.zeros((size, rows)), np.zeros((size, size)), np.zeros(size)
    for draw in draws:
        held = np.vstack([np.ones(rows), rewritten(reference, draw.held)])
        mean += held
        gram += held @ held.T
        support += held.any(axis=1)
    mean, gram, support = mean / len(draws), gram / len(draws), support / len(draws)

    shares = mean.mean(axis=1)
    firm = (support > 0.5) & (mean.var(axis=1) > _RELIABLE * shares * (1 - shares))
    firm[0] = True
    # The weights of least expected squared error, which allow for doubt about who holds a feature.
    solution = np.linalg.lstsq(gram[np.ix_(firm, firm)], mean[firm] @ values, rcond=None)[0]
    offsets, weights, probabilities, shares = solution[0], solution[1:], mean[firm][1:], shares[firm][1:]

    turned = (shares > _RARE) & (weights.sum(axis=1) < 0)
    offsets = offsets + weights[turned].sum(axis=0)
    weights[turned], probabilities[turned] = -weights[turned], 1 - probabilities[turned]
    order = np.argsort(-probabilities.sum(axis=1), kind="stable")
    return Estimate(probabilities[order], weights[order], offsets, support[firm][1:][order])


def _reference(chains: Chains[Draw]) -> Bools:
    """The features of the kept draw with the highest log joint, each as its rarer side."""
    scores = chains.traces["log_joint"][:, :: chains.stride][:, : len(chains.kept[0])]
    chain, number = np.unravel_index(np.argmax(scores), scores.shape)
    held = chains.kept[chain][number].held[1:]
    return np.asarray(held ^ (held.mean(axis=1, keepdims=True) > 0.5))
