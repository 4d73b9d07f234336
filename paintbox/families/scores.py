"""Normal scores: a rising map from a column's values to a line on which they look standard normal."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from paintbox.samplers.arrays import Floats, Ints

PRIOR_ROWS = 0.5  # given to each knot, to each gap between knots and to each tail
MOST_QUANTILES = 32
TAIL_POWER = 8
FARTHEST = 1e12  # in reaches; the square of its score is still finite


class NormalScores(NamedTuple):
    """Linear between `knots`, which map to `scores`. A knot given twice is an atom, and maps to an interval.

    Beyond the knots, scores grow as a high power of the distance. That turns the heavy tails of Student's t
    into light ones, which still leave every value above `bound` possible.
    """

    knots: tuple[float, ...]
    scores: tuple[float, ...]
    bound: float | None = None

    @classmethod
    def of(cls, seen: Floats, step: float, bound: float | None) -> Self:
        """Follow the values' frequencies. A common value takes a bin of width `step`, or is an atom if that is 0."""
        distinct, counts = np.unique(seen, return_counts=True)
        after = counts.cumsum()
        common = (counts >= max(3, seen.size / 200)) | (distinct == bound)
        quantiles = np.linspace(1, seen.size, 2 + min(MOST_QUANTILES, math.isqrt(seen.size) // 2))
        chosen: Ints = np.union1d(np.flatnonzero(common), np.searchsorted(after, quantiles))
        knots: list[float] = []
        rows: list[float] = []
        prior = 0.0
        for value, count, end, wide in zip(
            distinct[chosen].tolist(), counts[chosen], after[chosen], common[chosen], strict=True
        ):
            ends = [(value - step / 2, end - count), (value + step / 2, end)]
            points = ends if wide or step or len(distinct) == 1 else [(value, end - count / 2)]
            touching = bool(step and knots and knots[-1] == ends[0][0])
            for knot, below in points[touching:]:
                prior += PRIOR_ROWS
                knots.append(knot)
                rows.append(below + prior)
        scores = special.ndtri(np.array(rows) / (seen.size + prior + PRIOR_ROWS))
        return cls(tuple(knots), tuple(scores.tolist()), bound)

    def score(self, values: Floats, *, top: bool = True) -> Floats:
        """Each value's score. For an atom, the top of its interval, or else the bottom."""
        knots, scores = np.array(self.knots), np.array(self.scores)
        place = np.searchsorted(knots, values, side="right" if top else "left")
        left, right = np.maximum(place - 1, 0), np.minimum(place, len(knots) - 1)
        with np.errstate(all="ignore"):
            share = np.where(left < right, (values - knots[left]) / (knots[right] - knots[left]), 0.0)
            tail = (1 + self._beyond(values) / TAIL_POWER) ** TAIL_POWER - 1
        result = scores[left] + share * (scores[right] - scores[left]) + np.where(place == 0, -tail, tail)
        if self.bound is not None:
            result[(place == 0) & (values <= self.bound)] = -np.inf
        return np.where(np.isinf(values), values, result)

    def log_slope(self, values: Floats) -> Floats:
        """The log of the score's derivative, for values above the bound that are not atoms."""
        knots, (lower, upper) = np.array(self.knots), self._reaches
        place = np.searchsorted(knots, values, side="right")
        with np.errstate(all="ignore"):
            result = np.log(np.r_[1 / lower, np.diff(self.scores) / np.diff(knots), 1 / upper])[place]
            if self.bound is not None:
                result += np.where(place == 0, np.log((knots[0] - self.bound) / (values - self.bound)), 0.0)
            return np.asarray(result + (TAIL_POWER - 1) * np.log1p(self._beyond(values) / TAIL_POWER))

    def value(self, scores: Floats) -> Floats:
        """The inverse of `score`."""
        (lower, upper), first = self._reaches, self.knots[0]
        excess = np.maximum(np.maximum(self.scores[0] - scores, scores - self.scores[-1]), 0)
        beyond = TAIL_POWER * ((1 + excess) ** (1 / TAIL_POWER) - 1)
        below = first - lower * beyond
        if self.bound is not None:
            room = first - self.bound
            below = self.bound + room * np.exp(-lower * beyond / (room or 1))
        within = np.interp(scores, self.scores, self.knots)
        return np.asarray(np.where(scores < self.scores[0], below, within + upper * beyond))

    def bins(self, step: float) -> tuple[Floats, Floats]:
        """The low and high scores of the values that have a bin of width `step` to themselves."""
        own, scores = np.diff(self.knots) == step, np.array(self.scores)
        return scores[:-1][own], scores[1:][own]

    @property
    def _reaches(self) -> tuple[float, float]:
        """The distance that adds 1 to the score, just below the first knot and just above the last."""
        usual = (self.knots[-1] - self.knots[0]) / (self.scores[-1] - self.scores[0]) or 1.0
        return usual if self.bound is None else min(usual, self.knots[0] - self.bound) or usual, usual

    def _beyond(self, values: Floats) -> Floats:
        """How far each value is outside the knots, in reaches. The bound is infinitely far."""
        (lower, upper), first = self._reaches, self.knots[0]
        below = first - values
        if self.bound is not None:
            below = (first - self.bound) * np.log((first - self.bound) / (values - self.bound))
        outside = np.where(values < first, below / lower, np.maximum(values - self.knots[-1], 0) / upper)
        return np.minimum(outside, FARTHEST)
