"""From each row's weights on a column's mixture components to medians, intervals and probabilities."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from paintbox.families.base import Column, Encoding, OrderedEncoding
from paintbox.families.predictives import Predictive
from paintbox.samplers.arrays import Floats, Ints

Holes: TypeAlias = Mapping[int, Ints]  # a column's position -> the rows in which it is wanted
Weights: TypeAlias = Any  # (rows, components), dense or sparse; each row sums to one

TOLERANCE = 2e-3  # how far a component's CDF may bend between grid points before they are halved once more
MOST_POINTS = 2048
_SEEDS = 33
_ROUNDS = 40
_REACH = 2.0 ** np.array([-4, -2, 0, 2, 5, 10, 20])  # points beyond the data, in units of its range


@dataclass(frozen=True, eq=False)
class Forecast:
    """One column's predictive distribution in each of some rows."""

    encoding: Encoding

    def best(self) -> Column:
        """The point prediction: the median, or the most probable level."""
        if self.encoding.numeric:
            return self.quantiles([0.5])[0]
        labels, found = self.probabilities()
        return labels.take(found.argmax(axis=1))

    def quantiles(self, probabilities: list[float]) -> list[Column]:
        """For an ordered column, values for each probability."""
        raise TypeError("A category has no quantiles.")

    def probabilities(self) -> tuple[Column, Floats]:
        """For a column of levels, their labels and their probabilities, (rows, levels)."""
        raise TypeError("A real column has no levels.")


@dataclass(frozen=True, eq=False)
class Levels:
    """The probability of each known level in each component, (components, levels)."""

    labels: Column
    table: Floats

    @classmethod
    def of(cls, encoding: Encoding, predictives: Sequence[Predictive]) -> "Levels":
        """Tabulate a column's components, given a predictive for each of its primitives."""
        labels, cells = known_levels(encoding)
        scores, first = np.zeros((len(labels), len(predictives[0]))), 0
        for primitive, predictive in zip(encoding.primitives, predictives, strict=True):
            scores += predictive.log_scores(cells[first : first + primitive.sources])
            first += primitive.sources
        return cls(labels, np.exp(scores.T, order="C"))

    def probabilities(self, weights: Weights) -> Floats:
        """Each row's probabilities, given that its level is a known one: (rows, levels)."""
        mass: Floats = weights @ self.table
        return np.asarray(mass / mass.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Curves:
    """Each component's CDF, (components, points), on a grid fine enough to interpolate.

    The grid depends on the fit alone, so a row's answer does not depend on the rows asked about with it.
    """

    encoding: OrderedEncoding
    grid: Floats
    table: Floats

    @classmethod
    def of(
        cls, encoding: OrderedEncoding, predictives: Sequence[Predictive], observed: Column, tail: float
    ) -> "Curves":
        """Halve the gaps between the column's own quantiles until `tail` and ``1 - tail`` can be read off."""
        tolerance = min(TOLERANCE, tail / 25)
        grid = _first_grid(encoding, observed)
        cdf = encoding.cdf(predictives, grid)
        gaps = np.flatnonzero(np.diff(cdf, axis=0).max(axis=1) > tolerance)
        for _ in range(_ROUNDS):
            middle = encoding.snap(grid[gaps] / 2 + grid[gaps + 1] / 2)
            inside = (grid[gaps] < middle) & (middle < grid[gaps + 1])
            gaps, middle = gaps[inside], middle[inside]
            if not len(gaps) or len(grid) > MOST_POINTS:
                break
            low, high, found = cdf[gaps], cdf[gaps + 1], encoding.cdf(predictives, middle)
            share = (middle / 2 - grid[gaps] / 2) / (grid[gaps + 1] / 2 - grid[gaps] / 2)
            bend = np.abs(low + share[:, None] * (high - low) - found)
            # A component centred in a gap looks straight at the middle, but holds most of its mass there.
            rough = ((bend > tolerance) | (high - low > 0.25)).any(axis=1)
            grid, cdf = np.insert(grid, gaps + 1, middle), np.insert(cdf, gaps + 1, found, axis=0)
            left = (gaps + np.arange(len(gaps)))[rough]
            gaps = np.column_stack([left, left + 1]).ravel()
        return cls(encoding, grid, np.ascontiguousarray(cdf.T))

    def quantiles(self, weights: Weights, probabilities: Sequence[float]) -> Floats:
        """The least numbers at which each row's CDF reaches these probabilities: (rows, probabilities)."""
        cdf: Floats = weights @ self.table
        return np.column_stack([self._invert(cdf, probability) for probability in probabilities])

    def _invert(self, cdf: Floats, probability: float) -> Floats:
        above = np.minimum((cdf < probability).sum(axis=1), len(self.grid) - 1)
        below, rows = np.maximum(above - 1, 0), np.arange(len(cdf))
        low, high, start = self.grid[below], self.grid[above], cdf[rows, below]
        share = np.clip((probability - start) / np.maximum(cdf[rows, above] - start, 1e-300), 0, 1)
        values: Floats = np.clip((1 - share) * low + share * high, np.nextafter(low, high), high)
        return _round_up(self.encoding, values, high) if self.encoding.has_atoms else values


def known_levels(encoding: Encoding) -> tuple[Column, Floats]:
    """A column's levels, in its own dtype, and their cells."""
    names: Sequence[Hashable] = cast(Any, encoding).levels
    cells = encoding.encode(pd.Series(list(names), dtype=object))[0]
    if isinstance(encoding, OrderedEncoding):
        return encoding.from_numbers(np.arange(len(names), dtype=np.float64)), cells
    inside = cells if len(cells) == 1 else cells.clip(-1e6, 1e6).mean(axis=0, keepdims=True)  # each bin
    return encoding.decode(inside), cells


def _first_grid(encoding: OrderedEncoding, observed: Column) -> Floats:
    numbers = encoding.to_numbers(observed)
    numbers = numbers[~np.isnan(numbers)]
    seeds = np.quantile(numbers if numbers.size else [0.0, 1.0], np.linspace(0, 1, _SEEDS), method="nearest")
    largest = np.finfo(float).max
    with np.errstate(over="ignore"):
        reach = _REACH * (seeds[-1] - seeds[0] or 1.0)
        points = [seeds, seeds[0] - reach, seeds[-1] + reach, np.zeros(1)]
    if encoding.has_atoms:  # a point just below a spike, so that its jump is not spread over a gap
        points.append(np.nextafter([0.0, *seeds[1:][np.diff(seeds) == 0]], -np.inf))
    return np.unique(encoding.snap(np.clip(np.concatenate(points), -largest, largest)))


def _round_up(encoding: OrderedEncoding, values: Floats, limits: Floats) -> Floats:
    """The least possible number at or above each value, by bisection up to a possible limit."""
    low, high = values, np.where(encoding.snap(values) >= values, values, limits)
    for _ in range(20):
        middle = low / 2 + high / 2
        enough = encoding.snap(middle) >= values
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return encoding.snap(high)
