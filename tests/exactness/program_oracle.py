"""The posterior of a linear program by enumeration, from the laws' definitions. It imports nothing from the library.

Each block has a standard normal effect. An item's signal is the sum of its blocks' effects, each times its feature's
scale, and the data are the signals plus normal noise. So all that matters of a state is `shared`, of shape (features,
items, items): how many of a feature's blocks hold both of two items. A prior is a pair: states, and their chances.
"""

import itertools
import math
from collections import Counter

import numpy as np
from scipy import stats
from scipy.special import betaln

from .oracle import partitions

SCALES = np.array([1.0, 0.8, 0.9])


def sizes_of(labels):
    return list(Counter(labels).values())


# Laws of one partition, beside those in `oracle`: the log probability of blocks of these sizes.


def given_sticks(sizes, weights):
    """Each block has a stick of its own, or is a speck of dust."""
    total = 0.0
    for sticks in itertools.product(range(-1, len(weights)), repeat=len(sizes)):
        if all(sticks.count(stick) == 1 for stick in sticks if stick >= 0):
            total += math.prod(
                weights[stick] ** size if stick >= 0 else (1 - sum(weights)) * (size == 1)
                for stick, size in zip(sticks, sizes, strict=True)
            )
    return math.log(total) if total else -math.inf


def beta_sticks(sizes, a, b):
    """Sum over the order of the blocks, and over the empty sticks before each."""

    def moment(on, beyond):
        return math.exp(betaln(a + on, b + beyond) - betaln(a, b))

    return math.log(
        sum(
            math.prod(
                moment(n, sum(order[j + 1 :])) / (1 - moment(0, sum(order[j:]))) for j, n in enumerate(order)
            )
            for order in itertools.permutations(sizes)
        )
    )


# Priors.


def _of_labels(states, chances):
    labels, chances = np.array(states), np.array(chances)
    return (labels[..., None] == labels[..., None, :])[chances > 0] * 1.0, chances[chances > 0]


def factorial(items, *laws):
    rows = partitions(items).tolist()
    chances = [[math.exp(law(sizes_of(labels))) for labels in rows] for law in laws]
    return _of_labels(
        list(itertools.product(rows, repeat=len(laws))),
        [math.prod(one) for one in itertools.product(*chances)],
    )


def dependent(items, laws, colours):
    """Each block is broken into pieces, and a law of colours joins those; or with None, nothing does."""
    rows = partitions(items).tolist()

    def step(parents, children, law, colouring):
        total = 0.0
        for pieces in rows if colouring else [children]:
            ends = set(zip(pieces, parents, children, strict=True))
            if len(ends) == len(set(pieces)):
                inside = [np.array(pieces)[np.array(parents) == parent] for parent in set(parents)]
                joined = colouring(sizes_of(child for *_, child in ends)) if colouring else 0.0
                total += math.exp(sum(law(sizes_of(own)) for own in inside) + joined)
        return total

    states = list(itertools.product(rows, repeat=len(laws)))
    steps = [map(step, [[0] * items, *state], state, laws, [None, *colours]) for state in states]
    return _of_labels(states, [math.prod(one) for one in steps])


def markov_colours(items, tables):
    """Each item's colours are a Markov chain."""
    paths = list(itertools.product(*(range(len(table[0])) for table in tables)))
    chance = {
        path: math.prod(
            table[before][after] for table, before, after in zip(tables, (0, *path), path, strict=False)
        )
        for path in paths
    }
    states = list(itertools.product(paths, repeat=items))
    return _of_labels(np.swapaxes(states, 1, 2), [math.prod(map(chance.get, state)) for state in states])


def allocations(items, features, chance_of):
    """`chance_of` takes a matrix of ones and zeros, (items, features)."""
    held = np.array(list(itertools.product([0.0, 1.0], repeat=items * features))).reshape(-1, items, features)
    chances = np.array([chance_of(matrix) for matrix in held])
    return np.einsum("sif,sjf->sfij", held, held)[chances > 0], chances[chances > 0]


def buffet(items, mass, concentration, discount, most=11):
    """The numbers of features with each set of holders are independent and Poisson. All count as one feature."""
    sets = np.array(list(itertools.product([0.0, 1.0], repeat=items))[1:])
    holders, spare = sets.sum(axis=1), concentration + discount
    rates = mass * np.exp(betaln(holders - discount, spare + items - holders) - betaln(1 - discount, spare))
    bars = np.array(list(itertools.combinations(range(most + len(sets)), len(sets))))
    counts = np.diff(bars, prepend=-1) - 1
    chances = stats.poisson.pmf(counts, rates).prod(axis=1)
    return np.einsum("sk,ki,kj->sij", counts, sets, sets)[:, None], chances


def signal_covariance(shared):
    return np.einsum("f,...fij->...ij", SCALES[: shared.shape[-3]] ** 2, shared)


def log_marginal(shared, y, noise):
    """Of the data of the first items, given each state."""
    covariance = (signal_covariance(shared) + noise)[..., : len(y), : len(y)]
    return -0.5 * (np.linalg.slogdet(2 * np.pi * covariance)[1] + np.linalg.inv(covariance) @ y @ y)


def log_evidence(prior, y, noise):
    shared, chances = prior
    return math.log(chances @ np.exp(log_marginal(shared, y, noise)))


class Posterior:
    def __init__(self, prior, y, noise):
        self.shared, self.y, self.noise = prior[0], y, noise
        self.likelihoods = np.exp(log_marginal(self.shared, y, noise))
        self.chances = prior[1] * self.likelihoods / (prior[1] @ self.likelihoods)

    def of_blocks(self, shared):
        """Statistics of states, which may lie along any leading axes."""
        features, items = shared.shape[-3:-1]
        found = {"log marginal": log_marginal(shared, self.y, self.noise)}
        for f in range(features):
            own = shared[..., f, :, :]
            found |= {f"shared {f, i, j}": own[..., i, j] for i in range(items) for j in range(i, items)}
            found[f"pairs in {f}"] = own.sum(axis=(-2, -1))
            found[f"blocks in {f}"] = (own / np.maximum(own.sum(axis=-1, keepdims=True), 1) ** 2).sum(
                axis=(-2, -1)
            )
            if f:
                found[f"changes in {f}"] = np.abs(own - shared[..., f - 1, :, :]).sum(axis=(-2, -1))
        return found

    def of_signals(self, signals):
        misfit = (((signals - self.y) @ np.linalg.inv(self.noise)) * (signals - self.y)).sum(axis=-1)
        return {f"signal {i}": signals[..., i] for i in range(len(self.y))} | {
            "misfit": misfit,
            "size": (signals**2).sum(axis=-1),
        }

    def expectations(self):
        """Both kinds of statistic. Given the blocks the signals are normal, and theirs are at most quadratic."""
        prior = signal_covariance(self.shared)
        gain = prior @ np.linalg.inv(prior + self.noise)
        spread = prior - gain @ prior
        found = self.of_blocks(self.shared) | self.of_signals(gain @ self.y)
        found["misfit"] += np.trace(spread @ np.linalg.inv(self.noise), axis1=1, axis2=2)
        found["size"] += np.trace(spread, axis1=1, axis2=2)
        return {name: self.chances @ values for name, values in found.items()}

    def effects(self, design, rng):
        """A draw, given the matrix that turns them into signals."""
        weighed = design.T @ np.linalg.inv(self.noise)
        covariance = np.linalg.inv(np.eye(len(weighed)) + weighed @ design)
        return covariance @ weighed @ self.y + np.linalg.cholesky(covariance) @ rng.standard_normal(
            len(weighed)
        )
