"""Positive numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paintbox.families.base import Column, Encoding
from paintbox.families.numbers import from_numbers, number_dtype, refuse, to_numbers
from paintbox.families.predictives import Predictive
from paintbox.families.real import Real, RealEncoding
from paintbox.samplers.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Positive(Real):
    """Numbers above zero, log-normal within each cluster.

    This is `Real` on the logarithms, and takes the same parameters. Densities are on the original scale.

    Examples
    --------
    >>> Positive(strength=0.5).strength
    0.5
    """

    name = "positive"

    def fit(self, column: Column) -> Encoding:
        values = to_numbers(column)
        refuse(column, values <= 0, "A 'positive' column must be above zero: declare it 'real' in types=.")
        return PositiveEncoding.standardising(self, np.log(values), number_dtype(column))

    def unfitted(self) -> Encoding:
        return PositiveEncoding(family=self, dtype="float64")


@dataclass(frozen=True, kw_only=True)
class PositiveEncoding(RealEncoding):
    """Cells are ``(log(value) - centre) / scale``."""

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        values = to_numbers(column, self.dtype)
        logs = np.log(np.where(values > 0, values, np.nan))
        cells, log_jacobian = self._standardise(logs)
        return cells, np.where(values <= 0, -np.inf, log_jacobian - np.nan_to_num(logs))

    def decode(self, values: Floats) -> Column:
        with np.errstate(over="ignore"):
            return self.from_numbers(np.exp(self.centre + self.scale * values[0]))

    def from_numbers(self, values: Floats) -> Column:
        return from_numbers(values, self.dtype, positive=True)

    def cdf(self, predictives: Sequence[Predictive], values: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return super().cdf(predictives, np.log(np.maximum(values, 0)))
