"""Quick ways to group points, for the search's guesses. Points are rows, and labels run from 0 without gaps."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Floats, Ints

SMALLEST = 4  # rows in a cluster that a guess makes
_ROUNDS = 24  # of the search for independent components
# A cut that leaves out only a tail is nearly no cut, and would beat any other on groups that overlap.
_ENTROPY_COST = 0.7


def means(points: Floats, labels: Ints) -> Floats:
    members = labels == np.arange(labels.max() + 1)[:, None]
    return np.asarray(members @ points / members.sum(axis=1, keepdims=True))


def effects(points: Floats, clusterings: Sequence[Ints]) -> list[Floats]:
    """Each clustering's part in a sum of one mean from each, by backfitting."""
    parts, rest = [np.zeros_like(points) for _ in clusterings], points.copy()
    for _ in range(3):
        for part, labels in zip(parts, clusterings, strict=True):
            step = means(rest, labels)[labels]
            part += step
            rest -= step
    return parts


def principal(points: Floats, count: int) -> Floats:
    """The first principal components."""
    centred = points - points.mean(axis=0)
    if centred.shape[1] <= count:
        return np.asarray(centred)
    basis = centred[:: max(1, len(centred) // (2 * count))].T  # subspace iteration, from some of the rows
    for _ in range(3):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    reduced = centred @ basis
    return np.asarray(reduced @ np.linalg.eigh(reduced.T @ reduced)[1][:, -count:])


def whitened(points: Floats, residuals: Floats | None = None) -> Floats:
    """In units in which the residuals, by default the points themselves, are uncorrelated."""
    residuals = points if residuals is None else residuals
    sizes, turn = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    kept = sizes > max(1e-6 * sizes.max(initial=0), 1e-12)
    return np.asarray(points @ turn[:, kept] / np.sqrt(sizes[kept]))


def independent(centred: Floats, rng: np.random.Generator) -> Floats:
    """The independent components (Hyvärinen 1999)."""
    points = whitened(centred)
    if not points.size:
        return points
    turn = rng.standard_normal((points.shape[1],) * 2)
    for _ in range(_ROUNDS):
        left, _, right = np.linalg.svd(turn)
        turn = left @ right
        bent = np.tanh(points @ turn)
        turn = points.T @ bent / len(points) - turn * (1 - bent**2).mean(axis=0)
    return np.asarray(points @ left @ right)


def cuts(centred: Floats, rng: np.random.Generator) -> list[tuple[float, Ints]]:
    """Cuts in two across the independent components, each after its gain, the best first."""
    if not (scores := independent(centred, rng)).size:
        return []
    ordered = np.sort(scores, axis=0)
    rows, below = len(scores), np.arange(1, len(scores))[:, None]
    explained = ordered.cumsum(axis=0)[:-1] ** 2 / (below * (rows - below))
    entropy = -below * np.log(below / rows) - (rows - below) * np.log(1 - below / rows)
    gains = -0.5 * rows * np.log(np.maximum(1 - explained, 0.02)) - _ENTROPY_COST * entropy
    gains[np.minimum(below, rows - below)[:, 0] < min(SMALLEST, rows // 2)] = -np.inf
    found = [
        (float(gains[peak, axis]), (scores[:, axis] > ordered[peak, axis]).astype(np.int64))
        for axis, peak in enumerate(gains.argmax(axis=0))
    ]
    return sorted((one for one in found if one[1].any()), key=lambda one: -one[0])


def merges(points: Floats, labels: Ints) -> Iterator[tuple[float, Ints]]:
    """Join two clusters at a time by Ward's criterion: what each join adds to the sum of squares, and the labels."""
    while labels.max() > 0:
        centres, sizes = means(points, labels), np.bincount(labels)
        lengths = (centres**2).sum(axis=1)
        costs = (lengths[:, None] + lengths - 2 * centres @ centres.T) / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        kept, gone = np.unravel_index(costs.argmin(), costs.shape)
        labels = canonical(np.where(labels == gone, kept, labels))
        yield float(costs[kept, gone]), labels


def coarsened(points: Floats, labels: Ints) -> Ints:
    """The clusters joined as far as is best for these columns, by BIC on the likelihood of points and labels."""

    def score(labels: Ints) -> float:
        squares, sizes = ((points - means(points, labels)[labels]) ** 2).sum(axis=0), np.bincount(labels)
        fit = sizes @ np.log(sizes) - 0.5 * len(labels) * np.log(squares + 1e-9).sum()
        return float(fit - 0.5 * len(sizes) * points.shape[1] * math.log(len(labels)))

    spreads = (points - means(points, labels)[labels]).std(axis=0) + 1e-6
    return max([labels, *(merged for _, merged in merges(points / spreads, labels))], key=score)


def crossed(first: Ints, second: Ints) -> Ints:
    """Their product, with each sliver left in the largest part of the first's cluster."""
    product = canonical(first * (second.max() + 1) + second)
    sizes = np.bincount(product)[product]
    largest, order = np.zeros(first.max() + 1, np.int64), np.argsort(sizes, kind="stable")
    largest[first[order]] = product[order]
    return canonical(np.where(sizes < SMALLEST, largest[first], product))
