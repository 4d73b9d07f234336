"""A quick stand-in for the model, for the search alone: each view adds its clusters' means to its columns.

It is the product of experts with equal precisions. Rows have soft clusters, and the score is a variational
bound with a BIC-like charge for each mean, so structures of different sizes can be compared.
"""

import copy
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from paintbox.samplers.arrays import Bools, Cells, Floats, Ints
from paintbox.samplers.overlapping.state import LEVELS, Problem

_LEAST_VARIANCE = 1e-3
_JOINING = 2.0  # nats for a column to be in a view


class Layer(NamedTuple):
    """One view. A *signal* is a real column, or the indicator of a level."""

    weights: Cells  # (rows, clusters); each row sums to one
    members: Bools  # (columns,)
    signals: Ints  # those of its columns
    means: Cells  # (its signals, clusters)
    doubt: Cells  # (its signals,): the squares that uncertainty about the clusters adds
    charge: float


class Additive:
    """Layers, and what they leave unexplained. Arrays are replaced, never changed, except `residual`."""

    def __init__(self, problem: Problem, rows: Ints) -> None:
        parts = [_signals(*pair, rows) for pair in zip(problem.cells, problem.layout[:, LEVELS], strict=True)]
        values = np.concatenate(parts)
        self.owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        self.real = (problem.layout[:, LEVELS] == 0)[self.owners]
        self.seen = (~np.isnan(values)).astype(np.float32)
        self.complete = bool(self.seen.all())
        self.counts = np.maximum(self.seen.sum(axis=1), 1)
        self.residual: Cells = np.nan_to_num(values).astype(np.float32)
        self.squares: Floats = _squares(self.residual)
        self.doubt: Floats = np.zeros(len(values))
        self.layers: list[Layer] = []
        self.work = [0.0]  # cells visited, shared by copies

    def copy(self) -> Self:
        other = copy.copy(self)
        other.residual, other.squares = self.residual.copy(), self.squares.copy()
        other.doubt, other.layers = self.doubt.copy(), list(self.layers)
        return other

    @property
    def score(self) -> float:
        return -float(self._loss(self.squares + self.doubt).sum()) - sum(
            layer.charge for layer in self.layers
        )

    @property
    def precisions(self) -> Floats:
        return np.where(self.real, 1 / ((self.squares + self.doubt) / self.counts + _LEAST_VARIANCE), 1.0)

    def take(self, place: int) -> Layer:
        """Remove a layer."""
        layer = self.layers.pop(place)
        self._apply(layer, -1)
        return layer

    def put(self, layer: Layer, place: int | None = None) -> None:
        """Add a layer, unless no column wants it."""
        if layer.members.any() and layer.weights.shape[1] > 1:
            self.layers.insert(len(self.layers) if place is None else place, layer)
            self._apply(layer, 1)

    def layer_for(self, weights: Cells, members: Bools | None = None) -> tuple[Layer, float]:
        """Fit these clusters to the residual, in the columns that gain or in `members`; and the rise in score."""
        weights = weights[:, weights.sum(axis=0) > 0.5]
        sizes = weights.sum(axis=0)
        counts = (
            np.broadcast_to(sizes, (len(self.seen), len(sizes))) if self.complete else self.seen @ weights
        )
        sums = self.residual @ weights
        means = sums / (counts + np.float32(0.01))
        before = self.squares + self.doubt
        gains = self._loss(before) - self._loss(np.maximum(before - (sums * means).sum(axis=1), 0))
        costs = np.where(self.real, 1.0, 0.5) * np.log1p(sizes).sum() * (1 - 1 / len(sizes))
        rises, costs = np.bincount(self.owners, gains), np.bincount(self.owners, costs) + _JOINING
        members = rises > costs if members is None else members
        signals = np.flatnonzero(members[self.owners])
        means = means[signals]
        if self.complete:
            explained = ((means @ (weights.T @ weights)) * means).sum(axis=1)
        else:
            explained = _squares(self.seen[signals] * (means @ weights.T))
        doubt = np.maximum((counts[signals] * means**2).sum(axis=1) - explained, 0)
        naming = special.entr(sizes / len(weights)).sum() * len(weights) - special.entr(weights).sum()
        charge = float(naming + np.log1p(sizes).sum() / 2 + costs[members].sum())
        self.work[0] += self.residual.size * (1 + len(sizes) / 8) + 2e5
        return Layer(weights, members, signals, means, doubt, charge), float(rises[members].sum()) - charge

    def reweigh(self, layer: Layer) -> Cells:
        """Each row's soft clusters in a layer that has been taken out, or not yet put in."""
        signals, means, shares = layer.signals, layer.means, layer.weights.mean(axis=0)
        residual, seen = self.residual[signals], self.seen[signals]
        left = self.squares[signals] + self.doubt[signals] - self.counts[signals] * (means**2 @ shares)
        variances = np.maximum(left, 0) / self.counts[signals] + _LEAST_VARIANCE
        scaled = (means / np.where(self.real[signals], variances, 1.0)[:, None]).astype(np.float32)
        scores = residual.T @ scaled - seen.T @ (scaled * means) / 2 + np.log(shares)
        weights = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), dtype=np.float32)

    def refine(self, weights: Cells, steps: int) -> tuple[Layer, float]:
        """`layer_for`, after some steps of EM."""
        layer, gain = self.layer_for(weights)
        for _ in range(steps):
            if layer.members.any():
                layer, gain = self.layer_for(self.reweigh(layer))
        return layer, gain

    def backfit(self, passes: int = 1) -> None:
        """Refit each layer in turn, rows and columns, to what the others leave."""
        for _ in range(passes):
            for place in reversed(range(len(self.layers))):
                self.put(self.layer_for(self.reweigh(self.take(place)))[0], place)

    def _apply(self, layer: Layer, sign: int) -> None:
        signals, effect = layer.signals, (sign * layer.means) @ layer.weights.T
        left = self.residual[signals] - (effect if self.complete else effect * self.seen[signals])
        self.residual[signals], self.squares[signals] = left, _squares(left)
        self.doubt[signals] = np.maximum(self.doubt[signals] + sign * layer.doubt, 0)

    def _loss(self, squares: Floats) -> Floats:
        return np.where(self.real, self.counts * np.log(squares / self.counts + _LEAST_VARIANCE), squares) / 2


def _squares(values: Cells) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", values, values), dtype=np.float64)


def _signals(cells: Cells, levels: int, rows: Ints) -> Cells:
    """An indicator is scaled so that to explain it wholly gains just its share of the column's entropy."""
    if levels == 0:
        return cells[None, rows]
    seen = cells[~np.isnan(cells)].astype(np.int64)
    shares = (np.bincount(seen, minlength=levels) + 0.5) / (len(seen) + levels / 2)
    codes = np.arange(1 if levels == 2 else 0, levels)
    entropies = special.entr(shares).sum() if levels == 2 else special.entr(shares)
    chances = shares[codes]
    scales = np.sqrt(2 * entropies / (chances * (1 - chances)))
    values = ((cells[rows] == codes[:, None]) - chances[:, None]) * scales[:, None]
    return np.where(np.isnan(cells[rows]), np.nan, values).astype(np.float32)
