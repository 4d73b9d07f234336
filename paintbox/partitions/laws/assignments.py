"""The probability of a partition under given weights: a sum over the ways to give each block its own stick.

Blocks of equal size are interchangeable, so the sticks are taken in turn, and a table holds the sum for each
number of blocks of each distinct size that have a stick so far. Blocks of one item may be dust instead.
"""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np
from scipy.special import gammaln, xlogy

from paintbox.partitions.laws.base import IMPOSSIBLE
from paintbox.samplers.arrays import Floats, Ints

MOST_TERMS = 50_000_000


class Assignments:
    def __init__(self, weights: Floats, dust: float, counts: Ints) -> None:
        self.sticks, self.counts, self.dust = np.flatnonzero(weights), counts, dust
        self.log_weights = np.log(weights[self.sticks])
        self.sizes, self.repeats = np.unique(counts, return_counts=True)
        self.shape = tuple((np.minimum(self.repeats, len(self.sticks)) + 1).tolist())
        self.possible = np.count_nonzero(counts > (dust > 0)) <= len(self.sticks)

    def log_probability(self) -> float:
        if not self.possible:
            return -math.inf
        return float(np.logaddexp.reduce(self._endings(deque(self._tables(), maxlen=1)[0])))

    def draw(self, rng: np.random.Generator) -> Ints:
        """Each block's stick, or -1 for dust, given the partition."""
        if not self.possible:
            raise ValueError(IMPOSSIBLE)
        tables = list(self._tables())
        left, endings = self.repeats.copy(), self._endings(tables.pop())
        left[0] = np.argmax(endings + rng.gumbel(size=len(endings)))
        waiting = [rng.permutation(np.flatnonzero(self.counts == size)) for size in self.sizes]
        chosen, steps = np.full(len(self.counts), -1), np.eye(len(left), dtype=np.int64)
        for stick in reversed(range(len(self.sticks))):
            table = tables[stick]
            scores = [
                table[tuple(left - step)] + size * self.log_weights[stick] if count else -math.inf
                for step, size, count in zip(steps, self.sizes, left, strict=True)
            ]
            axis = np.argmax(np.append(scores, table[tuple(left)]) + rng.gumbel(size=len(left) + 1))
            if axis < len(left):
                left[axis] -= 1
                chosen[waiting[axis][left[axis]]] = self.sticks[stick]
        return chosen

    def _tables(self) -> Iterator[Floats]:
        """The table before any stick, and after each."""
        if math.prod(self.shape) * len(self.shape) * len(self.sticks) > MOST_TERMS:
            raise ValueError(
                f"Exact scoring of {len(self.counts):,} blocks of {len(self.sizes)} distinct sizes on "
                f"{len(self.sticks):,} sticks takes more than the limit of {MOST_TERMS:,} terms. "
                "Use pb.eppf.monte_carlo."
            )
        table = np.full(self.shape, -math.inf)
        table.flat[0] = 0.0
        yield table
        for log_weight in self.log_weights:
            before, table = table, table.copy()
            for axis, size in enumerate(self.sizes):
                source, target = before.swapaxes(0, axis)[:-1], table.swapaxes(0, axis)[1:]
                np.logaddexp(target, source + size * log_weight, out=target)
            yield table

    def _endings(self, table: Floats) -> Floats:
        """The probability, split by how many of the smallest blocks have a stick; the others are dust."""
        in_dust = self.repeats[0] - np.arange(self.shape[0])
        dust = self.dust if self.sizes[0] == 1 else 0.0
        orders = gammaln(self.repeats + 1).sum() - gammaln(in_dust + 1)
        return np.asarray(table[(slice(None), *self.repeats[1:])] + orders + xlogy(in_dust, dust))
