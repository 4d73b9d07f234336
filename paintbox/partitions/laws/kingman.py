"""Kingman's paintbox: items are uniform points in [0, 1), and those on one stick form a block."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from paintbox.options import Seed
from paintbox.partitions.labels import canonical
from paintbox.partitions.laws.assignments import Assignments
from paintbox.partitions.laws.base import IMPOSSIBLE, Law
from paintbox.partitions.laws.batches import fill_in_parts
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions import sticks as kernels

ROUNDING = 1e-12  # weights whose sum is this close to 1 leave no dust


class Sticks(Law):
    """A paintbox that is no longer random: given by the user, or drawn from a law."""

    @property
    @abstractmethod
    def dust(self) -> float:
        """The probability that an item lies on no stick, and so stays alone."""

    @abstractmethod
    def _locate(self, points: Floats) -> Ints: ...

    @abstractmethod
    def _weights_and_dust(self, blocks: int) -> tuple[Floats, float]:
        """The weights and the dust with which to score this many blocks."""

    weights: Sequence[float] | Floats

    def locate(self, points: ArrayLike) -> Ints:
        """The stick under each point of [0, 1), or -1 for dust. The sticks lie end to end from 0."""
        array = np.asarray(points, dtype=float)
        if not ((array >= 0) & (array < 1)).all():
            raise ValueError("points must lie in [0, 1), as uniform draws do.")
        return self._locate(array.ravel()).reshape(array.shape)

    def paintbox(self, *, seed: Seed = None) -> "Sticks":
        """This paintbox itself, since it is not random."""
        return self

    def _log_eppf(self, counts: Ints) -> Floats:
        rows = np.ascontiguousarray(np.sort(counts, axis=1))
        keys = rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()  # far quicker than axis=0 on wide rows
        _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
        return np.array([self._score(row[row > 0]) for row in rows[firsts]])[which]

    def _score(self, counts: Ints) -> float:
        return (
            Assignments(*self._weights_and_dust(len(counts)), counts).log_probability()
            if len(counts)
            else 0.0
        )

    def _next(self, counts: Ints, draws: int, rng: np.random.Generator) -> Floats:
        known, grown = self._score(counts), np.append(counts, 0)
        if known == -math.inf:
            raise ValueError(IMPOSSIBLE)
        _, firsts, which = np.unique(grown, return_index=True, return_inverse=True)
        scores = self._log_eppf(grown + (np.arange(len(grown)) == firsts[:, None]))[which]
        return np.asarray(np.exp(scores - np.logaddexp.reduce(scores)))

    def _extend(self, counts: Ints, items: int, draws: int, rng: np.random.Generator) -> Ints:
        held = Assignments(*self._weights_and_dust(len(counts)), counts).draw(rng)
        sticks = np.append(held, self._locate(rng.random(items)))
        return canonical(np.where(sticks < 0, -1 - np.arange(len(sticks)), sticks))[len(counts) :]


def size_biased(weights: Floats, blocks: int, draws: int, rng: np.random.Generator) -> Floats:
    """These weights in order of appearance, with 0 for dust."""
    out = np.zeros((draws, blocks))
    kernels.draw_size_biased(weights, np.append(0.0, weights.cumsum()), out, rng)
    return out


@dataclass(frozen=True)
class Paintbox(Sticks):
    """Each item joins block i with probability `weights[i]`, or else is dust and stays alone.

    Exact scoring takes about (sticks) x (distinct block sizes) x prod(1 + blocks of each size) terms. Past 50
    million, such as 18 distinct sizes on 18 sticks, it raises an error: use `pb.eppf.monte_carlo`.

    Parameters
    ----------
    weights : sequence of float
        Not negative, with a sum of at most 1. What is left is `dust`.

    Examples
    --------
    >>> box = Paintbox([0.5, 0.25])
    >>> box.dust
    0.25
    >>> box.locate([0.1, 0.6, 0.9])
    array([ 0,  1, -1])
    >>> round(math.exp(box.logpmf([0, 0])), 4)
    0.3125
    """

    weights: Sequence[float] | Floats

    def __post_init__(self) -> None:
        try:
            weights = np.asarray(self.weights, dtype=float)
        except (TypeError, ValueError) as error:
            raise TypeError(f"weights must be a list of numbers, not {self.weights!r}.") from error
        if weights.ndim != 1:
            raise ValueError(f"weights must be a flat list, such as [0.5, 0.3]; not {self.weights!r}.")
        if not (weights >= 0).all():
            bad = np.argmin(weights >= 0)
            raise ValueError(f"weights must be 0 or more, but weight {bad} is {weights[bad]}.")
        if weights.sum() > 1 + ROUNDING:
            raise ValueError(
                f"weights must sum to at most 1, not {weights.sum():.13g}. Divide them by their sum."
            )
        object.__setattr__(self, "weights", tuple(weights.tolist()))

    @cached_property
    def dust(self) -> float:
        """The probability that an item lies on no stick, and so stays alone."""
        left = 1 - math.fsum(self.weights)
        return left if left > ROUNDING else 0.0

    @cached_property
    def _weights(self) -> Floats:
        return np.array(self.weights, dtype=float)

    @cached_property
    def _aliases(self) -> tuple[Floats, Ints]:
        return kernels.alias_table(np.append(self._weights, self.dust))

    def _weights_and_dust(self, blocks: int) -> tuple[Floats, float]:
        return self._weights, self.dust

    def _locate(self, points: Floats) -> Ints:
        sticks = np.searchsorted(self._weights.cumsum(), points, side="right")
        beyond = -1 if self.dust else np.flatnonzero(self._weights)[-1]
        return np.where(sticks < len(self._weights), sticks, beyond).astype(np.int64)

    def _sample(self, items: int, size: int, rng: np.random.Generator) -> Ints:
        shares, aliases = self._aliases

        def fill(out: Ints, rng: np.random.Generator) -> None:
            kernels.draw_slots(shares, aliases, out, rng)
            kernels.number_in_order(out, len(shares) - 1)

        return fill_in_parts(fill, size, items, rng)

    def _frequencies(self, blocks: int, draws: int, rng: np.random.Generator) -> Floats:
        return size_biased(self._weights, blocks, draws, rng)

    def _blocks_pmf(self, items: int) -> Floats | None:
        """Each stick in turn takes a binomial share of the items that are left; the last ones are dust."""
        from scipy.stats import binom

        weights = self._weights[self._weights > 0]
        if len(weights) * (items + 1) ** 2 > 20_000_000:
            return None
        left, table = np.arange(items + 1), np.zeros((items + 1, min(items, len(weights)) + 1))
        table[items, 0] = 1.0  # by the numbers of items left and of sticks used
        for share in weights / (weights[::-1].cumsum()[::-1] + self.dust):
            steps = binom.pmf(left - left[:, None], left, share)
            used, table = np.triu(steps, 1) @ table, np.diag(steps)[:, None] * table
            table[:, 1:] += used[:, :-1]
        blocks = left[:, None] + np.arange(table.shape[1])
        return np.bincount(blocks.ravel(), table.ravel())[: items + 1].astype(float)
