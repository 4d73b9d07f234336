"""One view's clusters, with everything else held fixed: a mixture whose columns have weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from paintbox.models.crosscat.variational.likelihoods import Block
from paintbox.models.crosscat.variational.sticks import expected_log_weights, log_sticks
from paintbox.samplers.arrays import Bools, Floats

_DELETIONS = 2  # of the smallest clusters, tried in one pass
_EMPTY = 1e-3  # expected rows
_PAIR_ENTRIES = 1_000_000


@dataclass(frozen=True)
class Clustering:
    chances: Floats  # (clusters, rows)
    statistics: list[Floats]  # for each block
    entropy: float
    bound: float  # the terms that depend on this view's chances

    @property
    def sizes(self) -> Floats:
        return np.asarray(self.chances.sum(axis=1))


class Mixture:
    """`weights` is the chance that each primitive is in the view, and `law` its concentration and discount."""

    def __init__(self, blocks: list[Block], weights: Floats, hypers: Floats, law: Floats) -> None:
        self.blocks = [block.of(weights > 0) for block in blocks if weights[block.owners].any()]
        self.parameters = [block.parameters(hypers) for block in self.blocks]
        self.weights = [weights[block.owners] for block in self.blocks]
        self.law = law

    def clustering(self, chances: Floats, entropy: float | None = None) -> Clustering:
        statistics = [block.tally(chances) for block in self.blocks]
        entropy = float(entr(chances).sum()) if entropy is None else entropy
        bound = self._evidence(statistics).sum() + log_sticks(chances.sum(axis=1), *self.law) + entropy
        return Clustering(chances, statistics, entropy, float(bound))

    def reassigned(self, statistics: list[Floats], sizes: Floats) -> Clustering:
        """The best chances, given the parameters and sticks that these statistics and sizes imply."""
        logs = expected_log_weights(sizes, *self.law)[:, None]
        for block, *terms in zip(self.blocks, statistics, self.parameters, self.weights, strict=True):
            logs = logs + block.scores(*terms)
        logs -= logs.max(axis=0)
        np.maximum(logs, -200.0, out=logs)  # subnormal numbers are slow
        chances = np.exp(logs)
        totals = chances.sum(axis=0)
        chances /= totals
        return self.clustering(chances, float(np.log(totals).sum() - np.einsum("kn,kn->", chances, logs)))

    def settle(self, old: Clustering, steps: int, tolerance: float) -> Clustering:
        """Coordinate ascent."""
        for _ in range(steps):
            old, before = self.reassigned(old.statistics, old.sizes), old.bound
            if old.bound - before < tolerance:
                break
        return old

    def refine(
        self, old: Clustering, steps: int, tolerance: float, out_of_time: Callable[[], bool]
    ) -> Clustering:
        """Coordinate ascent, and merges and deletions of clusters for as long as they raise the bound."""
        while True:
            settled = self.settle(old, steps, tolerance)
            old = self.merge(self._delete(settled, settled.sizes < _EMPTY, 0, tolerance))
            if len(old.chances) == len(settled.chances):
                for smallest in np.argsort(old.sizes)[:_DELETIONS]:
                    old = self._delete(old, np.arange(len(old.chances)) == smallest, 2, tolerance)
                    if len(old.chances) < len(settled.chances):
                        break
            if len(old.chances) == len(settled.chances) or out_of_time():
                return old

    def merge(self, old: Clustering) -> Clustering:
        """Merge disjoint pairs of clusters, the most promising first, each only if the bound rises."""
        sizes, chances = old.sizes, old.chances.copy()
        if len(sizes) == 1:
            return old
        first, second = np.triu_indices(len(sizes), 1)
        alone = self._evidence(old.statistics)
        parts = 1 + len(first) * sum(len(weights) for weights in self.weights) // _PAIR_ENTRIES
        joined = [
            self._evidence([each[:, first[part]] + each[:, second[part]] for each in old.statistics])
            for part in np.array_split(np.arange(len(first)), parts)
        ]
        gains = np.concatenate(joined) - alone[first] - alone[second]
        merged, pairs = np.tile(sizes, (len(first), 1)), np.arange(len(first))
        merged[pairs, first], merged[pairs, second] = sizes[first] + sizes[second], 0.0
        sticks = log_sticks(sizes, *self.law)
        hopes = gains + log_sticks(merged, *self.law) - sticks  # a merge also loses entropy

        entropies, entropy = entr(chances).sum(axis=1), old.entropy
        free, kept = np.ones(len(sizes), bool), np.ones(len(sizes), bool)
        for pair in np.argsort(-hopes)[: min(np.count_nonzero(hopes > 0), 3 * len(sizes))]:
            one, other = first[pair], second[pair]
            if not (free[one] and free[other]):
                continue
            union, fewer = chances[one] + chances[other], sizes.copy()
            fewer[one], fewer[other] = sizes[one] + sizes[other], 0.0
            lost = entropies[one] + entropies[other] - entr(union).sum()
            if gains[pair] + (new_sticks := log_sticks(fewer, *self.law)) - sticks > lost:
                chances[one], sizes, sticks, entropy = union, fewer, new_sticks, entropy - lost
                free[one] = free[other] = kept[other] = False
        return old if kept.all() else self.clustering(chances[kept], entropy)

    def _delete(self, old: Clustering, gone: Bools, steps: int, tolerance: float) -> Clustering:
        """Hand these clusters' rows to the others, if that raises the bound."""
        if gone.all() or not gone.any():
            return old
        new = self.reassigned([each[:, ~gone] for each in old.statistics], old.sizes[~gone])
        new = self.settle(new, steps, tolerance)
        return new if new.bound >= old.bound else old

    def _evidence(self, statistics: list[Floats]) -> Floats:
        """Each cluster's weighted log marginal likelihood."""
        terms = zip(self.blocks, statistics, self.parameters, self.weights, strict=True)
        return np.asarray(
            sum(
                block.primitive._slot_log_marginal(own, known) @ weights
                for block, own, known, weights in terms
            )
        )
