"""Proportions."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from paintbox.families.base import Column, Encoding
from paintbox.families.numbers import from_numbers, number_dtype, refuse, to_numbers
from paintbox.families.real import Real, RealEncoding
from paintbox.samplers.arrays import Floats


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
        refuse(column, (values <= 0) | (values >= 1), remedy)
        dtype = number_dtype(column) if column.dtype.kind == "f" else "float64"
        return ProportionEncoding.standardising(self, special.logit(values), dtype)

    def unfitted(self) -> Encoding:
        return ProportionEncoding(family=self, dtype="float64")


@dataclass(frozen=True, kw_only=True)
class ProportionEncoding(RealEncoding):
    """Cells are ``(logit(value) - centre) / scale``."""

    def from_numbers(self, values: Floats) -> Column:
        plain = from_numbers(np.zeros(1), self.dtype).to_numpy().dtype
        return from_numbers(np.minimum(values, 1 - float(np.finfo(plain).epsneg)), self.dtype, positive=True)

    def _to_line(self, values: Floats) -> Floats:
        return np.asarray(special.logit(np.clip(values, 0, 1)))

    def _from_line(self, line: Floats) -> Floats:
        return np.asarray(special.expit(line))

    def _log_slope(self, values: Floats) -> Floats:
        return -np.log(values) - np.log1p(-values)
