"""Local search over the layers of the additive stand-in.

Where views overlap, CrossCat finds products of their clusterings. A product pays twice to name each row's
cluster, so the score rises when it is dropped, or is replaced by small layers found in what it had explained.
"""

import numpy as np

from paintbox.core.search import Scored, Search, k_means
from paintbox.inference.sampler import Budget
from paintbox.models.overlapping.additive import Additive, Layer
from paintbox.samplers.arrays import Bools, Cells

WORK = 5e9  # cells visited, at most
_ROUNDS = 4
_SEEDS = 6  # tried for each new layer
_NEIGHBOURS = 4
_SMALL = (2, 3, 4)  # clusters in a new layer; it may grow by splits
_WORTHWHILE = 1.0  # nats


def improve(start: Additive, rng: np.random.Generator, budget: Budget) -> Additive:
    search = Search(Budget(lambda: budget.out_of_time() or start.work[0] > WORK), work=np.inf)

    def regroup(current: Scored[Additive], _: int) -> Scored[Additive]:
        fit = current.state
        discover(fit, np.ones(fit.owners[-1] + 1, dtype=bool), rng, search)
        for old in sorted(fit.layers, key=lambda layer: -layer.weights.shape[1]):
            factors = [(size,) for size in _SMALL[:2] if 2 * size <= old.weights.shape[1] <= 6 * size]
            for sizes in [_SMALL, *factors]:
                if fit.layers and not search.over:
                    fit = _rebuild(fit, old.members, sizes, rng, search)
        for place in reversed(range(len(fit.layers))):
            if not search.over:
                fit.put(_resize(fit, fit.take(place), rng), place)
        fit.backfit(2)
        return Scored(fit.score, fit)

    start.backfit(2)
    return search.climb(Scored(start.score, start), regroup, gain=10 * _WORTHWHILE, rounds=_ROUNDS).state


def _rebuild(
    fit: Additive, columns: Bools, sizes: tuple[int, ...], rng: np.random.Generator, search: Search
) -> Additive:
    """Try doing without the layer most like these columns: others take them up, and new layers the rest."""
    trial = fit.copy()
    likeness = [(layer.members & columns).sum() / (layer.members | columns).sum() for layer in fit.layers]
    freed = trial.take(int(np.argmax(likeness))).members
    trial.backfit()
    discover(trial, freed, rng, search, most=3, sizes=sizes)
    trial.backfit()
    return trial if trial.score > fit.score + _WORTHWHILE else fit


def discover(
    fit: Additive,
    columns: Bools,
    rng: np.random.Generator,
    search: Search,
    most: int = 12,
    sizes: tuple[int, ...] = _SMALL,
) -> None:
    """Add layers, grown from these columns, for as long as they pay."""
    signals = np.flatnonzero(columns[fit.owners])
    for _ in range(most):
        if search.over:
            return
        lengths = np.sqrt(fit.squares) + 1e-6
        seeds = rng.permutation(signals)[:64]
        ties = np.abs(fit.residual[seeds] @ fit.residual.T) / lengths / lengths[seeds, None]
        nearest = np.argsort(-ties, axis=1)[:, :_NEIGHBOURS]
        strengths = np.take_along_axis(ties, nearest, axis=1).sum(axis=1) * rng.uniform(0.7, 1, len(seeds))
        found = []
        for number, seed in enumerate(np.resize(np.argsort(-strengths)[:_SEEDS], _SEEDS)):
            scales = ties[seed, nearest[seed]] ** 2 / lengths[nearest[seed]]
            points = fit.residual[nearest[seed]].T * scales.astype(np.float32)
            labels = k_means(points, min(sizes[number % len(sizes)], len(points)), rng, runs=1)
            found.append(fit.refine(np.eye(labels.max() + 1, dtype=np.float32)[labels], 2))
        layer, gain = fit.refine(max(found, key=lambda pair: pair[1])[0].weights, 4)
        if gain < _WORTHWHILE or layer.weights.shape[1] < 2 or not layer.members.any():
            return
        fit.put(layer)


def _resize(fit: Additive, layer: Layer, rng: np.random.Generator) -> Layer:
    """Merge and split the clusters of a layer that has been taken out, while that pays."""
    best, height = fit.refine(layer.weights, 1)
    for change in (_merged, _split):
        failures = 0
        while failures < 2 and best.members.any():
            tried, gain = fit.refine(change(fit, best, failures, rng), 3)
            if gain > height + _WORTHWHILE and tried.weights.shape != best.weights.shape:
                best, height, failures = tried, gain, 0
            else:
                failures += 1
    return best if height > 0 else best._replace(members=np.zeros_like(best.members))


def _merged(fit: Additive, layer: Layer, rank: int, rng: np.random.Generator) -> Cells:
    """Join the pair of clusters that is this far down the list by Ward's criterion."""
    sizes, means = layer.weights.sum(axis=0), layer.means.T * np.sqrt(fit.precisions[layer.signals])
    first, second = np.triu_indices(len(sizes), 1)
    if len(first) <= max(rank, 1):
        return layer.weights
    products = means @ means.T
    gaps = products[first, first] + products[second, second] - 2 * products[first, second]
    pair = np.argsort(gaps / (1 / sizes[first] + 1 / sizes[second]))[rank]
    weights = layer.weights.copy()
    weights[:, first[pair]] += weights[:, second[pair]]
    return np.delete(weights, second[pair], axis=1)


def _split(fit: Additive, layer: Layer, rank: int, rng: np.random.Generator) -> Cells:
    """Halve the cluster that is this far down the list by scatter."""
    labels = layer.weights.argmax(axis=1)
    points = (fit.residual[layer.signals] - fit.seen[layer.signals] * layer.means[:, labels]).T
    scatter = np.bincount(labels, (points**2).sum(axis=1))
    cluster = np.argsort(-scatter)[min(rank, len(scatter) - 1)]
    rows = np.flatnonzero(labels == cluster)
    if len(rows) < 2:
        return layer.weights
    moved = rows[k_means(points[rows], 2, rng, runs=1) > 0]
    weights = np.column_stack([layer.weights, np.zeros(len(labels), np.float32)])
    weights[moved, -1], weights[moved, cluster] = weights[moved, cluster], 0
    return weights
