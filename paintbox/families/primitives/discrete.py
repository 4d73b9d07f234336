"""The Poisson and categorical primitives."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, gammaln

from paintbox.families.predictives import (
    LARGEST_RATE,
    Categorical,
    Indices,
    NegativeBinomial,
    Values,
)
from paintbox.families.primitives.base import Arrays, Primitive, log_gamma_integral
from paintbox.priors import Parameter
from paintbox.samplers.arrays import Floats
from paintbox.samplers.likelihoods.layout import CATEGORICAL, POISSON


@dataclass(frozen=True)
class PoissonPrimitive(Primitive):
    """Poisson counts, with a rate that is ``Gamma(shape, rate=shape / mean)``.

    Examples
    --------
    >>> PoissonPrimitive(shape=2.0, mean=10.0).parameters
    (2.0, 10.0)
    """

    shape: Parameter
    mean: Parameter
    kind = POISSON
    _starts = (1.0, None)
    _centres = (1,)
    _slot_width = 2

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.shape, self.mean

    def predictive(self, statistics: Floats, hypers: Floats) -> NegativeBinomial:
        shape, mean = hypers[:2]
        return NegativeBinomial(shape + statistics[:, 1], shape / mean + statistics[:, 0])

    def _sample_together(
        self, statistics: Floats, hypers: Floats, clusters: Indices, rng: np.random.Generator
    ) -> Floats:
        predictive = self.predictive(statistics, hypers)
        rates = np.minimum(rng.gamma(predictive.shape, 1 / predictive.rate), LARGEST_RATE)
        return rng.poisson(rates[clusters]).astype(np.float64)

    def _fault(self, cells: Values) -> str | None:
        return super()._fault(cells) or _out_of_range(cells, np.inf)

    def _log_constant(self, values: Values) -> float:
        return -float(np.nansum(gammaln(values + np.float64(1))))

    @staticmethod
    def _slot_log_marginal(statistics: Arrays, parameters: Arrays) -> Floats:
        shape, rate = parameters[0], parameters[0] / parameters[1]
        return log_gamma_integral(shape + statistics[1], rate + statistics[0]) - log_gamma_integral(
            shape, rate
        )

    @staticmethod
    def _slot_coefficients(statistics: Arrays, parameters: Arrays) -> list[Floats]:
        shape, rate = parameters[0] + statistics[1], parameters[0] / parameters[1] + statistics[0]
        return [-shape / rate, digamma(shape) - np.log(rate)]

    @staticmethod
    def _as_numbers(values: Values, most: int) -> list[Values]:
        return [np.sqrt(values)]

    @staticmethod
    def _standardised(values: Values) -> Values:
        roots = np.sqrt(values)
        seen = roots[~np.isnan(roots)]
        return np.asarray(roots / (seen.std() if len(seen) and np.ptp(seen) else 1))

    def _blurred(self, cells: Floats) -> tuple[Floats, Floats]:
        return np.sqrt(cells + 3 / 8), (np.sqrt(cells + 1) - np.sqrt(cells)) ** 2 / 5


@dataclass(frozen=True)
class CategoricalPrimitive(Primitive):
    """Codes from 0, with probabilities that are ``Dirichlet(concentration * shares)``.

    If `unseen`, the last code stands for any level not yet seen: it is scored, but never sampled.

    Examples
    --------
    >>> CategoricalPrimitive(shares=(0.5, 0.5), concentration=2.0).parameters
    (2.0,)
    """

    shares: tuple[float, ...]
    concentration: Parameter
    unseen: bool = False
    kind = CATEGORICAL
    _starts = (1.5,)
    _slot_width = 1
    _has_levels = True

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (self.concentration,)

    @property
    def _level_shares(self) -> tuple[float, ...]:
        return self.shares

    def statistics(self, values: Values, labels: Indices, clusters: int) -> Floats:
        seen = ~np.isnan(values)
        places = labels[seen].astype(np.int64) * self.width + 1 + values[seen].astype(np.int64)
        counts = np.bincount(places, minlength=clusters * self.width).reshape(clusters, self.width)
        counts[:, 0] = counts.sum(axis=1)
        return counts.astype(np.float64)

    def predictive(self, statistics: Floats, hypers: Floats) -> Categorical:
        weights = statistics[:, 1:] + np.multiply.outer(hypers[0], self.shares)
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

    def _sample_together(
        self, statistics: Floats, hypers: Floats, clusters: Indices, rng: np.random.Generator
    ) -> Floats:
        # Leaving a level out of a Dirichlet is the same as renormalising without it.
        weights = (statistics[:, 1:] + hypers[0] * np.array(self.shares))[:, : -1 if self.unseen else None]
        return Categorical(np.array([rng.dirichlet(row) for row in weights])).sample(clusters, rng)

    def _fault(self, cells: Values) -> str | None:
        return super()._fault(cells) or _out_of_range(cells, len(self.shares))

    @staticmethod
    def _slot_log_marginal(statistics: Arrays, parameters: Arrays) -> Floats:
        weight = parameters[0] * parameters[-2]
        return np.asarray(parameters[-1] * (gammaln(weight + statistics[0]) - gammaln(weight)))

    @staticmethod
    def _slot_coefficients(statistics: Arrays, parameters: Arrays) -> list[Floats]:
        return [parameters[-1] * digamma(parameters[0] * parameters[-2] + statistics[0])]

    @staticmethod
    def _as_numbers(values: Values, most: int) -> list[Values]:
        levels = np.argsort(-np.bincount(values[~np.isnan(values)].astype(np.int64)))[:most]
        return [np.where(np.isnan(values), np.nan, values == level) for level in levels]


def _out_of_range(cells: Values, limit: float) -> str | None:
    impossible = (cells < 0) | (cells >= limit) | (cells > np.floor(cells))
    return "a count or a level is out of range" if impossible.any() else None
