"""Positive numbers."""

from dataclasses import dataclass

import numpy as np

from paintbox.families.base import Column, Encoding
from paintbox.families.numbers import from_numbers, number_dtype, refuse, to_numbers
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

    def from_numbers(self, values: Floats) -> Column:
        return from_numbers(values, self.dtype, positive=True)

    def _to_line(self, values: Floats) -> Floats:
        return np.log(np.maximum(values, 0))

    def _from_line(self, line: Floats) -> Floats:
        return np.exp(line)

    def _log_slope(self, values: Floats) -> Floats:
        return -np.log(values)
