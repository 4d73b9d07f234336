"""Predictions for models whose features act on a cell together, so that a row's assignments must be sampled."""

from abc import abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

from paintbox.core.questions.predictive import PredictiveQuestions
from paintbox.core.questions.predictor import Filling, Forecast, Holes
from paintbox.families.base import Column, Encoding
from paintbox.inference.chains import DrawT
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats, Ints

_CHOICES = 32  # of a new row's assignments, in each state
_RUN = 256  # rows predicted at once
_HALVINGS = 24


class Weighed(NamedTuple):
    log_density: Floats  # (rows,)
    variance: Floats  # (rows,): of the estimated density, relative to its square
    choices: Ints  # (rows, count, ...): assignments drawn given each row's cells


class Mixture(Protocol):
    """The distribution of a row given one draw, as a mixture over its assignments."""

    def weigh(self, cells: Floats, count: int, rng: np.random.Generator) -> Weighed:
        """For new rows' cells, (columns, rows)."""

    def own(self, rows: Ints) -> Ints:
        """The assignments of these rows of the fitted table."""

    def totals(self, column: int, choices: Ints) -> Floats:
        """A column's natural parameters, on the last axis: for a real one, precision and precision * mean."""

    def draw(self, column: int, choices: Ints, rng: np.random.Generator) -> Floats:
        """A cell for each choice."""


@dataclass(frozen=True, eq=False)
class NormalForecast:
    """A mixture of normals for each row."""

    encoding: Encoding
    totals: Floats  # (rows, components, natural parameters)
    weights: Floats  # (rows, components)

    def best(self) -> Column:
        return self.quantiles([0.5])[0]

    def quantiles(self, probabilities: list[float]) -> list[Column]:
        return [self.encoding.decode(self._quantile(probability)[None]) for probability in probabilities]

    def probabilities(self) -> tuple[Column, Floats]:
        raise TypeError("A real column has no levels.")

    def _quantile(self, probability: float) -> Floats:
        """By bisection between the components' own."""
        totals, weights = self.totals, self.weights
        means, roots = totals[..., 1] / totals[..., 0], np.sqrt(totals[..., 0])
        own = means + special.ndtri(probability) / roots
        low, high = own.min(axis=1), own.max(axis=1)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            below = (weights * special.ndtr((middle[:, None] - means) * roots)).sum(axis=1) < probability
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return np.asarray((low + high) / 2)


class SampledQuestions(PredictiveQuestions[DrawT]):
    """Answers rest on 32 draws of each new row's assignments in each of 40 states, made with a fixed seed."""

    _usual_states = 40

    @abstractmethod
    def _mixture(self, number: int, rng: np.random.Generator) -> Mixture:
        """Of the state with this place among all those kept."""

    @abstractmethod
    def _forecast(self, position: int, totals: Floats, weights: Floats) -> Forecast:
        """From each row's components, (rows, components, natural parameters), and their weights."""

    def _known(self, cells: Floats) -> tuple[Floats, Floats]:
        """The cells that mixtures score, and each row's log probability of whatever that leaves out."""
        return cells, np.zeros(cells.shape[1])

    @cached_property
    def _usual(self) -> list[Mixture]:
        return self._mixtures(self._usual_states)

    @property
    def _for_own_rows(self) -> list[Mixture]:
        return self._usual

    def _mixtures(self, states: int) -> list[Mixture]:
        rng = np.random.default_rng(0)
        return [self._mixture(number, rng) for number in evenly_spaced(len(self.kept()), states)]

    def _log_density(self, states: int, cells: Floats) -> tuple[Floats, Floats]:
        mixtures = self._usual if states == self._usual_states else self._mixtures(states)
        (known, constant), rng = self._known(cells), np.random.default_rng(0)
        scores, variances = np.stack([mixture.weigh(known, 1, rng)[:2] for mixture in mixtures], axis=1)
        total = special.logsumexp(scores, axis=0) - np.log(len(mixtures)) + constant
        variance = (special.softmax(scores, axis=0) ** 2 * variances).sum(axis=0)
        return total, variance

    def _forecasts(self, cells: Floats | None, holes: Holes) -> Iterator[tuple[int, Forecast]]:
        mixtures, rng = self._for_own_rows if cells is None else self._usual, np.random.default_rng(0)
        wanted = np.unique(np.concatenate([np.zeros(0, np.int64), *holes.values()]))
        for position, rows in holes.items():
            if not len(rows):
                none = mixtures[0].totals(position, mixtures[0].own(rows)[:, None])
                yield position, self._forecast(position, none, np.ones((0, 1)))
        for run in (wanted[start : start + _RUN] for start in range(0, len(wanted), _RUN)):
            if cells is None:
                choices = [mixture.own(run)[:, None] for mixture in mixtures]
                weights = np.full((len(run), len(mixtures)), 1 / len(mixtures))
            else:
                known = self._known(cells[:, run])[0]
                found = [mixture.weigh(known, _CHOICES, rng) for mixture in mixtures]
                choices = [one.choices for one in found]
                shares = special.softmax([one.log_density for one in found], axis=0).T
                weights = np.repeat(shares / _CHOICES, _CHOICES, axis=1)
            for position, rows in holes.items():
                if (inside := np.isin(run, rows)).any():
                    totals = [
                        m.totals(position, own[inside]) for m, own in zip(mixtures, choices, strict=True)
                    ]
                    yield position, self._forecast(position, np.concatenate(totals, axis=1), weights[inside])

    def _completion(
        self, number: int, cells: Floats | None, holes: Holes, rng: np.random.Generator
    ) -> Filling:
        mixture, table, filled = self._mixture(number, rng), self._table, {}
        if cells is None:
            choices = mixture.own(np.arange(len(table.frame)))
        else:
            choices = mixture.weigh(self._known(cells)[0], 1, rng).choices[:, 0]
        for position, rows in holes.items():
            values = mixture.draw(position, choices[rows], rng)
            filled[table.columns[position]] = rows, table.encodings[position].decode(values[None])
        return filled

    def _new_rows(self, count: int, cells: Floats, rng: np.random.Generator) -> dict[Hashable, Column]:
        table, cells = self._table, self._known(cells)[0]
        evidence = [mixture.weigh(cells, 1, rng).log_density[0] for mixture in self._usual]
        states = rng.choice(len(evidence), count, p=special.softmax(evidence))
        values = np.empty((len(table.columns), count))
        for state in np.unique(states):
            mixture, chosen = self._usual[state], states == state
            choices = mixture.weigh(cells, int(chosen.sum()), rng).choices[0]
            for column in range(len(values)):
                values[column, chosen] = mixture.draw(column, choices, rng)
        return {name: table.encodings[at].decode(values[at, None]) for at, name in enumerate(table.columns)}


def resample(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """A systematic sample from each row of weights, in random order: (rows, count)."""
    rows, width = weights.shape
    edges, lanes = np.nan_to_num(weights, nan=1.0).cumsum(axis=1), np.arange(rows)[:, None]
    points = (np.arange(count) + rng.random((rows, 1))) / count
    found = np.searchsorted((edges / edges[:, -1:] + lanes).ravel(), points + lanes, side="right")
    return rng.permuted(np.minimum(found - lanes * width, width - 1), axis=1)
