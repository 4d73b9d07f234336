"""Predictions for models whose features act on a cell together, so that a row's assignments must be sampled."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

from paintbox.core.questions.forecast import Forecast, Holes
from paintbox.core.questions.predictor import StatewisePredictor
from paintbox.families.base import Column
from paintbox.inference.chains import DrawT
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
class NormalForecast(Forecast):
    """A mixture of normals for each row."""

    totals: Floats  # (rows, components, natural parameters)
    weights: Floats  # (rows, components)

    def quantiles(self, probabilities: list[float]) -> list[Column]:
        return [self.encoding.decode(self._quantile(probability)[None]) for probability in probabilities]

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


class SampledPredictor(StatewisePredictor[DrawT, Mixture]):
    """Answers rest on 32 draws of each new row's assignments in each of 40 states, made with a fixed seed."""

    @abstractmethod
    def _forecast(self, position: int, totals: Floats, weights: Floats) -> Forecast:
        """From each row's components, (rows, components, natural parameters), and their weights."""

    def _known(self, cells: Floats) -> tuple[Floats, Floats]:
        """The cells that mixtures score, and each row's log probability of whatever that leaves out."""
        return cells, np.zeros(cells.shape[1])

    @property
    def _for_own_rows(self) -> list[Mixture]:
        return self.states(self.usual_states)

    def weigh(self, state: Mixture, cells: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        known, constant = self._known(cells)
        found = state.weigh(known, 1, rng)
        return found.log_density + constant, found.variance

    def draw_rows(
        self, state: Mixture, count: int, known: Floats, columns: list[int], rng: np.random.Generator
    ) -> Floats:
        choices = state.weigh(self._known(known)[0], count, rng).choices[0]
        return np.stack([state.draw(column, choices, rng) for column in columns])

    def forecasts(self, cells: Floats | None, holes: Holes) -> Iterator[tuple[int, Forecast]]:
        mixtures = self._for_own_rows if cells is None else self.states(self.usual_states)
        rng = np.random.default_rng(0)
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

    def completion(
        self, number: int, cells: Floats | None, holes: Holes, rng: np.random.Generator
    ) -> dict[int, Floats]:
        mixture = self.state(number, rng)
        if cells is None:
            choices = mixture.own(np.arange(len(self.table.frame)))
        else:
            choices = mixture.weigh(self._known(cells)[0], 1, rng).choices[:, 0]
        return {column: mixture.draw(column, choices[rows], rng)[None] for column, rows in holes.items()}

    def replicate(self, number: int, rng: np.random.Generator) -> Floats:
        everything = dict.fromkeys(range(len(self.table.columns)), np.arange(len(self.table.frame)))
        return np.vstack(list(self.completion(number, None, everything, rng).values()))

    def replicate_column(self, number: int, column: int, rng: np.random.Generator) -> Floats:
        return self.completion(number, None, {column: np.arange(len(self.table.frame))}, rng)[column]


def resample(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """A systematic sample from each row of weights, in random order: (rows, count)."""
    rows, width = weights.shape
    edges, lanes = np.nan_to_num(weights, nan=1.0).cumsum(axis=1), np.arange(rows)[:, None]
    points = (np.arange(count) + rng.random((rows, 1))) / count
    found = np.searchsorted((edges / edges[:, -1:] + lanes).ravel(), points + lanes, side="right")
    return rng.permuted(np.minimum(found - lanes * width, width - 1), axis=1)
