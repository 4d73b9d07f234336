"""Proportions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from paintbox.families.base import Column, Encoding
from paintbox.families.numbers import from_numbers, number_dtype, refuse, to_numbers
from paintbox.families.predictives import Predictive
from paintbox.families.real import Real, RealEncoding
from paintbox.samplers.arrays import Bools, Floats


@dataclass(frozen=True, kw_only=True)
class Proportion(Real):
    """Shares and rates strictly between 0 and 1, logit-normal within each cluster.

    This is `Real` on ``log(x / (1 - x))``, and takes the same parameters. Densities are on the original scale,
    and predictions stay between 0 and 1.

    Examples
    --------
    >>> import pandas as pd
    >>> encoding = Proportion().fit(pd.Series([0.1, 0.9]))
    >>> encoding.encode(pd.Series([0.75, 0.9, 1.2]))[0].round(2)
    array([[0.5, 1. , nan]])
    """

    name = "proportion"

    def fit(self, column: Column) -> Encoding:
        values = to_numbers(column)
        remedy = (
            "A 'proportion' is above 0 and below 1. Divide percentages by 100; if some values are exactly 0 or "
            "1, declare the column 'spike' or 'tied' in types=."
        )
        refuse(column, _outside(values), remedy)
        dtype = number_dtype(column) if column.dtype.kind == "f" else "float64"
        return ProportionEncoding.standardising(self, special.logit(values), dtype)

    def unfitted(self) -> Encoding:
        return ProportionEncoding(family=self, dtype="float64")


@dataclass(frozen=True, kw_only=True)
class ProportionEncoding(RealEncoding):
    """Cells are ``(logit(value) - centre) / scale``."""

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        values = self.to_numbers(column)
        inside = np.where(_outside(values), np.nan, values)
        cells, log_jacobian = self._standardise(special.logit(inside))
        log_slope = -np.nan_to_num(np.log(inside) + np.log1p(-inside))
        return cells, np.where(_outside(values), -np.inf, log_jacobian + log_slope)

    def decode(self, values: Floats) -> Column:
        return self.from_numbers(special.expit(self.centre + self.scale * values[0]))

    def from_numbers(self, values: Floats) -> Column:
        plain = from_numbers(np.zeros(1), self.dtype).to_numpy().dtype
        return from_numbers(np.minimum(values, 1 - float(np.finfo(plain).epsneg)), self.dtype, positive=True)

    def cdf(self, predictives: Sequence[Predictive], values: Floats) -> Floats:
        return super().cdf(predictives, special.logit(np.clip(values, 0, 1)))


def _outside(values: Floats) -> Bools:
    return (values <= 0) | (values >= 1)
