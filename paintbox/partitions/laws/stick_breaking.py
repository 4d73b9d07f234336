"""A paintbox broken by the user's own function."""

import bisect
import itertools
import numbers
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from paintbox.options import Seed, generator
from paintbox.partitions.integrand import log_integrand
from paintbox.partitions.laws.base import Law, importance
from paintbox.partitions.laws.realised import RealisedPaintbox
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions.sticks import number_in_order

MOST_STICKS = 10_000_000


@dataclass(frozen=True)
class StickBreaking(Law):
    """Stick i takes the fraction ``function(i, rng)`` of what the sticks before it left, for i = 0, 1, ...

    The sticks may come in any order: they are put in size-biased order before Theorem 4 is applied. They must
    use up the whole length, in the limit or by a fraction of 1. There is no formula for a partition's
    probability, so use `pb.eppf.monte_carlo`.

    Parameters
    ----------
    function : callable
        Takes the stick's index and a NumPy Generator, which must be its only source of randomness, and returns
        a number from 0 to 1.

    Examples
    --------
    >>> law = StickBreaking(lambda index, rng: rng.beta(2, 3))
    >>> law.sample(8, seed=0).shape
    (8,)
    """

    function: Callable[[int, np.random.Generator], float]

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(
                f"function must be callable, such as lambda index, rng: rng.beta(1, 2); not {self.function!r}. "
                "For given weights, use pb.Paintbox."
            )

    def paintbox(self, *, seed: Seed = None) -> RealisedPaintbox:
        """Draw the law's random paintbox, with its sticks in the function's own order."""
        return RealisedPaintbox(self, int(generator(seed).integers(2**63)))

    def _fraction(self, index: int, rng: np.random.Generator) -> float:
        if index >= MOST_STICKS:
            raise _too_slow(index)
        value = self.function(index, rng)
        if not (isinstance(value, float | numbers.Real) and 0 <= float(value) <= 1):
            raise ValueError(
                f"function must return a number from 0 to 1, but gave {value!r} for stick {index}."
            )
        return float(value)

    def _fractions(self, start: int, stop: int, rng: np.random.Generator) -> Floats:
        fractions = []
        for index in range(start, stop):
            fractions.append(self._fraction(index, rng))
            if fractions[-1] == 1:
                break
        return np.array(fractions)

    def _seat_beyond(self, sticks: int, items: int, rng: np.random.Generator) -> Ints:
        if items > 1:
            raise _too_slow(sticks)
        return np.zeros(1, np.int64)

    def _sample(self, items: int, size: int, rng: np.random.Generator) -> Ints:
        depths = 1 - rng.random((size, items))
        # The deepest point is alone once it is the only one left, so its own stick is never needed.
        needed = np.partition(depths, 1, axis=1)[:, 1] if items > 1 else np.full(size, 2.0)
        sticks = np.empty((size, items), np.int64)
        for sample, depth in enumerate(needed.tolist()):
            left = [1.0]
            while left[-1] >= depth:
                left.append(left[-1] * (1 - self._fraction(len(left) - 1, rng)))
            sticks[sample] = np.searchsorted(left[::-1], depths[sample])
        number_in_order(sticks, int(sticks.max()) + 1)
        return sticks

    def _size_biased(self, rng: np.random.Generator) -> Iterator[float]:
        """One paintbox's weights in order of appearance, and then zeros."""
        passed: list[float] = []
        left, indices = 1.0, itertools.count()
        while passed or left > 0:
            point = rng.random() * (sum(passed) + left)
            if point >= left and passed:
                ends = itertools.accumulate(passed)
                yield passed.pop(next((i for i, end in enumerate(ends) if point - left < end), -1))
                continue
            # A point in the unbroken part is on the next stick with its fraction's chance.
            for index in indices:
                fraction = self._fraction(index, rng)
                weight, left = left * fraction, left * (1 - fraction)
                if rng.random() < fraction:
                    yield weight
                    break
                if weight > 0:
                    passed.append(weight)
        yield from itertools.repeat(0.0)

    def _frequencies(self, blocks: int, draws: int, rng: np.random.Generator) -> Floats:
        rows = [list(itertools.islice(self._size_biased(rng), blocks)) for _ in range(draws)]
        return np.array(rows).reshape(draws, blocks)

    def _log_eppf(self, counts: Ints) -> Floats:
        raise ValueError(
            "StickBreaking has no formula for a partition's probability. Use pb.eppf.monte_carlo."
        )

    def _next(self, counts: Ints, draws: int, rng: np.random.Generator) -> Floats:
        frequencies = self._frequencies(len(counts), draws, rng)
        joining = _draw_weights(frequencies, counts) @ frequencies
        return np.append(joining, max(1 - joining.sum(), 0.0))

    def _extend(self, counts: Ints, items: int, draws: int, rng: np.random.Generator) -> Ints:
        boxes = [self._size_biased(rng) for _ in range(draws)]
        frequencies = np.array([list(itertools.islice(box, len(counts))) for box in boxes])
        chosen = rng.choice(draws, p=_draw_weights(frequencies, counts))
        ends, labels = frequencies[chosen].cumsum().tolist(), np.empty(items, np.int64)
        for item, point in enumerate(rng.random(items).tolist()):
            labels[item] = bisect.bisect_right(ends, point)
            if labels[item] == len(ends):
                ends.append(ends[-1] + next(boxes[chosen]))
        return labels


def _draw_weights(frequencies: Floats, counts: Ints) -> Floats:
    """Each draw's weight given the partition: the integrand of Theorem 4."""
    return importance(np.where(frequencies[:, -1] > 0, log_integrand(counts, frequencies), -np.inf))


def _too_slow(sticks: int) -> ValueError:
    return ValueError(
        f"After {sticks:,} sticks, function has not used up enough of the length to place every item. Make its "
        "fractions shrink more slowly; or use pb.PitmanYor for a heavy tail, or pb.Paintbox for dust."
    )
