"""Counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paintbox.families.base import Column, Encoding, Family
from paintbox.families.numbers import NumberEncoding, from_numbers, number_dtype, refuse, to_numbers
from paintbox.families.predictives import Predictive
from paintbox.families.primitives import PoissonPrimitive, Primitive
from paintbox.priors import LogNormal, LogUniform, Parameter
from paintbox.samplers.arrays import Bools, Floats

SHAPE = LogUniform(0.1, 100)
LARGEST_COUNT = 2**24  # cells are float32, which holds every whole number up to here


@dataclass(frozen=True, kw_only=True)
class Count(Family):
    """Whole numbers from 0 to 2**24, Poisson within each cluster.

    A cluster's rate is ``Gamma(shape, rate=shape / mean)``.

    Parameters
    ----------
    shape : float or Prior
        How alike the clusters' rates are.
    mean : float or Prior, optional
        The mean of the clusters' rates. By default ``LogNormal(log(the column's mean), 1)``.

    Examples
    --------
    >>> Count(shape=2, mean=10)
    Count(shape=2.0, mean=10.0)
    """

    shape: Parameter = SHAPE
    mean: Parameter | None = None
    name = "count"

    def __post_init__(self) -> None:
        self._check("shape")
        if self.mean is not None:
            self._check("mean")

    def fit(self, column: Column) -> Encoding:
        values = to_numbers(column)
        remedy = (
            "A 'count' is a whole number, zero or more: correct it, or declare the column 'real' in types=."
        )
        refuse(column, not_counts(values), remedy)
        remedy = f"A 'count' is at most {LARGEST_COUNT:,}: declare the column 'positive' or 'real' in types=."
        refuse(column, values > LARGEST_COUNT, remedy)
        # Half an event keeps the mean of a column of zeros above zero.
        seen = values[~np.isnan(values)]
        centre = max(float(seen.sum()), 0.5) / seen.size if seen.size else 1.0
        return CountEncoding(family=self, dtype=number_dtype(column), centre=centre)

    def unfitted(self) -> Encoding:
        return CountEncoding(family=self, dtype="int64")


@dataclass(frozen=True, kw_only=True)
class CountEncoding(NumberEncoding):
    """Cells are the counts themselves; `centre` is their mean."""

    family: Count
    centre: float = 1.0
    has_atoms = True

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        mean = LogNormal(math.log(self.centre), 1) if self.family.mean is None else self.family.mean
        return (PoissonPrimitive(self.family.shape, mean),)

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        values = to_numbers(column, self.dtype)
        impossible = not_counts(values)
        return np.where(impossible, np.nan, values)[None], np.where(impossible, -np.inf, 0.0)

    def decode(self, values: Floats) -> Column:
        return from_numbers(np.rint(values[0]), self.dtype)

    def cdf(self, predictives: Sequence[Predictive], values: Floats) -> Floats:
        return predictives[0].cdf(values)

    def snap(self, values: Floats) -> Floats:
        return np.maximum(np.rint(values), 0.0)


def not_counts(values: Floats) -> Bools:
    """Which values are negative or fractional."""
    return (values < 0) | (values > np.floor(values))
