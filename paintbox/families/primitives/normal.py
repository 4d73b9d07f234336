"""The normal primitive."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from paintbox.families.predictives import (
    Indices,
    StudentT,
    StudentTInterval,
    Values,
)
from paintbox.families.primitives.base import Arrays, Primitive, log_gamma_integral
from paintbox.priors import Parameter
from paintbox.samplers.arrays import Floats
from paintbox.samplers.likelihoods.layout import NORMAL
from paintbox.samplers.maths import LOG_2PI


@dataclass(frozen=True)
class NormalPrimitive(Primitive):
    """Normal values, with ``v ~ InvGamma(shape, shape * variance)`` and ``m ~ Normal(mean, v / strength)``.

    If `interval`, a cell is two rows, low and high, that bound a latent value. If equal, they are the value.
    Either may be infinite. A number fixes a hyperparameter, and a prior has it learned. Chains start from values
    that suit cells in standard units.

    Examples
    --------
    >>> from paintbox.priors import LogUniform, Normal
    >>> NormalPrimitive(mean=Normal(0, 1), strength=0.1, shape=2.0, variance=LogUniform(0.01, 4)).sources
    1
    """

    mean: Parameter
    strength: Parameter
    shape: Parameter
    variance: Parameter
    interval: bool = False
    kind = NORMAL
    _starts = (0.0, 0.2, 2.0, 0.15)
    _centres = (0,)
    _signed = 1
    _slot_width = 3
    _takes_factors = True

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.mean, self.strength, self.shape, self.variance

    @property
    def sources(self) -> int:
        return 2 if self.interval else 1

    def predictive(self, statistics: Floats, hypers: Floats) -> StudentT:
        mean, strength, shape, rate = _posterior(statistics.T, hypers)
        scale = np.sqrt(rate / shape * (1 + 1 / strength))
        return (StudentTInterval if self.interval else StudentT)(2 * shape, mean, scale)

    def _draw_clusters(
        self, statistics: Floats, hypers: Floats, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """The clusters' means and standard deviations, from their posterior."""
        mean, strength, shape, rate = _posterior(statistics.T, hypers)
        sd = np.maximum(rng.gamma(shape, 1 / rate), np.finfo(float).tiny) ** -0.5
        return rng.normal(mean, sd / np.sqrt(strength)), sd

    def _sample_together(
        self, statistics: Floats, hypers: Floats, clusters: Indices, rng: np.random.Generator
    ) -> Floats:
        means, sd = self._draw_clusters(statistics, hypers, rng)
        return rng.normal(means[clusters], sd[clusters])

    def _fault(self, cells: Values) -> str | None:
        if not self.interval:
            return super()._fault(cells)
        return "a cell's bounds are in the wrong order" if (cells[0] > cells[1]).any() else None

    @staticmethod
    def _slot_log_marginal(statistics: Arrays, parameters: Arrays) -> Floats:
        _, strength, shape, rate = _posterior(statistics, parameters)
        _, old_strength, old_shape, variance = parameters[:4]
        spread = log_gamma_integral(shape, rate) - log_gamma_integral(old_shape, old_shape * variance)
        return np.asarray(spread + 0.5 * (np.log(old_strength / strength) - statistics[0] * LOG_2PI))

    @staticmethod
    def _slot_coefficients(statistics: Arrays, parameters: Arrays) -> list[Floats]:
        mean, strength, shape, rate = _posterior(statistics, parameters)
        precision = shape / rate
        constant = digamma(shape) - np.log(rate) - LOG_2PI - 1 / strength - precision * mean**2
        return [0.5 * constant, precision * mean, -0.5 * precision]


def _posterior(statistics: Arrays, parameters: Arrays) -> tuple[Floats, Floats, Floats, Floats]:
    (count, total, squares), (mean, strength, shape, variance) = statistics, parameters[:4]
    weight, shift = strength + count, total - count * mean
    spread = np.maximum(squares - mean * (total + shift) - shift**2 / weight, 0)
    return mean + shift / weight, weight, shape + count / 2, shape * variance + spread / 2
