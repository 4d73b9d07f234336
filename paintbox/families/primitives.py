"""The conjugate likelihoods that kernels know, in NumPy, for queries and for simulation.

Hyperparameters and statistics are in the order of samplers/crosscat/state.py. `hypers` may have spare entries at its end.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from paintbox.families.predictives import (
    LARGEST_RATE,
    Categorical,
    Indices,
    NegativeBinomial,
    Predictive,
    StudentT,
    StudentTInterval,
    Values,
)
from paintbox.priors import Parameter, draw
from paintbox.samplers.arrays import Floats
from paintbox.samplers.crosscat.state import CATEGORICAL, NORMAL, POISSON


class Primitive(ABC):
    """A likelihood for one value per row, with a conjugate prior on each cluster's parameters."""

    kind: ClassVar[int]

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]:
        """The hyperparameters: numbers where fixed, priors where learned."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of statistics per cluster."""

    @property
    def sources(self) -> int:
        """The number of rows of cells it takes."""
        return 1

    @abstractmethod
    def predictive(self, statistics: Floats, hypers: Floats) -> Predictive:
        """The distribution of a new cell in each cluster. Zero statistics give the prior predictive."""

    @abstractmethod
    def _simulate(
        self, hypers: Floats, labels: Indices, clusters: int, rng: np.random.Generator
    ) -> Floats: ...

    def cell_statistics(self, values: Values) -> Floats:
        """What each value adds to its cluster's statistics: (rows, width). By default, its powers from 0."""
        missing = np.isnan(values)
        powers = np.vander(np.where(missing, 0.0, values).astype(np.float64), self.width, increasing=True)
        powers[missing] = 0.0
        return np.asarray(powers, dtype=np.float64)

    def statistics(self, values: Values, labels: Indices, clusters: int) -> Floats:
        """Each cluster's statistics, (clusters, width), skipping NaN."""
        seen = ~np.isnan(values)
        kept, labels = values[seen].astype(np.float64), labels[seen]
        sums = [np.bincount(labels, kept**power, clusters) for power in range(self.width)]
        return np.column_stack(sums).astype(np.float64, copy=False)

    def log_scores_left_out(
        self, statistics: Floats, hypers: Floats, cells: Values, values: Values, labels: Indices
    ) -> Floats:
        """Each row's log score in its own cluster with itself taken out: (rows,), 0 where missing."""
        others = statistics[labels] - self.cell_statistics(values)
        others[others[:, 0] == 0] = 0.0
        return self.predictive(others, hypers).log_scores_in(cells, np.arange(len(labels)))

    def simulate(self, labels: Indices, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draw the hyperparameters and each cluster's parameters from the prior, and then a value per row."""
        hypers = np.array([draw(parameter, rng) for parameter in self.parameters], dtype=np.float64)
        return hypers, self._simulate(hypers, labels, int(labels.max(initial=0)) + 1, rng)


@dataclass(frozen=True)
class NormalPrimitive(Primitive):
    """Normal values, with ``v ~ InvGamma(shape, shape * variance)`` and ``m ~ Normal(mean, v / strength)``.

    If `interval`, a cell is two rows, low and high, that bound a latent value. If equal, they are the value.
    """

    mean: Parameter
    strength: Parameter
    shape: Parameter
    variance: Parameter
    interval: bool = False
    kind = NORMAL

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.mean, self.strength, self.shape, self.variance

    @property
    def width(self) -> int:
        return 3

    @property
    def sources(self) -> int:
        return 2 if self.interval else 1

    def predictive(self, statistics: Floats, hypers: Floats) -> StudentT:
        mean, strength, shape, variance = hypers[:4]
        count, total, squares = statistics.T
        average = total / np.maximum(count, 1)
        weight = strength + count
        scatter = np.maximum(squares - total * average, 0) + strength * count / weight * (average - mean) ** 2
        df = 2 * shape + count
        scale = np.sqrt((2 * shape * variance + scatter) / df * (1 + 1 / weight))
        return (StudentTInterval if self.interval else StudentT)(
            df, (strength * mean + total) / weight, scale
        )

    def draw_clusters(self, hypers: Floats, clusters: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The means and standard deviations of this many clusters, from the prior."""
        mean, strength, shape, variance = hypers
        precision = rng.gamma(shape, 1 / (shape * variance), clusters)
        sd = np.maximum(precision, np.finfo(float).tiny) ** -0.5
        return rng.normal(mean, sd / np.sqrt(strength)), sd

    def _simulate(self, hypers: Floats, labels: Indices, clusters: int, rng: np.random.Generator) -> Floats:
        means, sd = self.draw_clusters(hypers, clusters, rng)
        return rng.normal(means[labels], sd[labels])


@dataclass(frozen=True)
class PoissonPrimitive(Primitive):
    """Poisson counts, with a rate that is ``Gamma(shape, rate=shape / mean)``."""

    shape: Parameter
    mean: Parameter
    kind = POISSON

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.shape, self.mean

    @property
    def width(self) -> int:
        return 2

    def predictive(self, statistics: Floats, hypers: Floats) -> NegativeBinomial:
        shape, mean = hypers[:2]
        return NegativeBinomial(shape + statistics[:, 1], shape / mean + statistics[:, 0])

    def _simulate(self, hypers: Floats, labels: Indices, clusters: int, rng: np.random.Generator) -> Floats:
        shape, mean = hypers
        rates = np.minimum(rng.gamma(shape, mean / shape, clusters), LARGEST_RATE)
        return rng.poisson(rates[labels]).astype(np.float64)


@dataclass(frozen=True)
class CategoricalPrimitive(Primitive):
    """Codes from 0, with probabilities that are ``Dirichlet(concentration * shares)``.

    If `unseen`, the last code stands for any level not yet seen: it is scored, but never sampled.
    """

    shares: tuple[float, ...]
    concentration: Parameter
    unseen: bool = False
    kind = CATEGORICAL

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (self.concentration,)

    @property
    def width(self) -> int:
        return 1 + len(self.shares)

    def cell_statistics(self, values: Values) -> Floats:
        return self.statistics(values, np.arange(len(values)), len(values))

    def statistics(self, values: Values, labels: Indices, clusters: int) -> Floats:
        seen = ~np.isnan(values)
        places = labels[seen].astype(np.int64) * self.width + 1 + values[seen].astype(np.int64)
        counts = np.bincount(places, minlength=clusters * self.width).reshape(clusters, self.width)
        counts[:, 0] = counts.sum(axis=1)
        return counts.astype(np.float64)

    def predictive(self, statistics: Floats, hypers: Floats) -> Categorical:
        weights = statistics[:, 1:] + hypers[0] * np.array(self.shares)
        return Categorical(weights / weights.sum(axis=1, keepdims=True), self.unseen)

    def log_scores_left_out(
        self, statistics: Floats, hypers: Floats, cells: Values, values: Values, labels: Indices
    ) -> Floats:
        # Reads two counts per row, where the general way would build a rows x levels array.
        seen = ~np.isnan(values)
        codes, own, weights = values[seen].astype(np.int64), labels[seen], hypers[0] * np.array(self.shares)
        alike, others = statistics[own, 1 + codes] - 1, statistics[own, 0] - 1
        scores = np.zeros(len(values))
        scores[seen] = np.log((alike + weights[codes]) / (others + weights.sum()))
        return scores

    def _simulate(self, hypers: Floats, labels: Indices, clusters: int, rng: np.random.Generator) -> Floats:
        # Leaving a level out of a Dirichlet is the same as renormalising without it.
        shares = np.array(self.shares[:-1] if self.unseen else self.shares)
        return Categorical(rng.dirichlet(hypers[0] * shares, clusters)).sample(labels, rng)
