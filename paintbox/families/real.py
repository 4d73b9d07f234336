"""Real numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from paintbox.families.base import Column, Encoding, Family
from paintbox.families.numbers import NumberEncoding, number_dtype, to_numbers
from paintbox.families.predictives import Predictive
from paintbox.families.primitives import NormalPrimitive, Primitive
from paintbox.priors import Gamma, LogUniform, Normal, Parameter
from paintbox.samplers.arrays import Floats

MEAN, STRENGTH, SHAPE = Normal(0, 1), Gamma(0.5, 0.5), LogUniform(1, 32)
LOWEST_FLOOR, HIGHEST_FLOOR = 1e-6, 0.25
FARTHEST = 1e100  # in standard units; its square is still finite


@dataclass(frozen=True, kw_only=True)
class Real(Family):
    """Real numbers, normal within each cluster.

    The column is first standardised, so results depend on neither its units nor its offset. In standard
    units, a cluster has variance ``v ~ InvGamma(shape, shape * variance)`` and mean
    ``m ~ Normal(mean, v / strength)``.

    Parameters
    ----------
    mean : float or Prior
        Where the clusters' means lie.
    strength : float or Prior
        How close together they lie, as a number of rows' worth of evidence.
    shape : float or Prior
        How alike the clusters' variances are.
    variance : float or Prior, optional
        A cluster's typical variance. By default ``LogUniform(floor, 4)``. The floor is 1e-6, or, where
        values are tied on a grid, the variance of rounding to that grid, up to 0.25.

    Examples
    --------
    >>> Real(shape=2).shape
    2.0
    """

    mean: Parameter = MEAN
    strength: Parameter = STRENGTH
    shape: Parameter = SHAPE
    variance: Parameter | None = None
    name = "real"

    def __post_init__(self) -> None:
        self._check("mean", -math.inf)
        self._check("strength")
        self._check("shape")
        if self.variance is not None:
            self._check("variance")

    def fit(self, column: Column) -> Encoding:
        return RealEncoding.standardising(self, to_numbers(column), number_dtype(column))

    def unfitted(self) -> Encoding:
        return RealEncoding(family=self, dtype="float64")


def normal_primitive(family: Real, floor: float, *, interval: bool = False) -> NormalPrimitive:
    """The primitive with this family's priors. The default prior on `variance` starts at `floor`."""
    variance = LogUniform(floor, 4) if family.variance is None else family.variance
    return NormalPrimitive(family.mean, family.strength, family.shape, variance, interval)


@dataclass(frozen=True, kw_only=True)
class RealEncoding(NumberEncoding):
    """Cells are ``(t(value) - centre) / scale``. The rising map t is the identity, unless a subclass has its own."""

    family: Real
    centre: float = 0.0
    scale: float = 1.0
    floor: float = LOWEST_FLOOR
    _rises = True

    @classmethod
    def standardising(cls, family: Real, values: Floats, dtype: str) -> Self:
        """The encoding that gives these values mean 0 and variance 1."""
        seen = values[~np.isnan(values)]
        if seen.size == 0:
            return cls(family=family, dtype=dtype)
        if seen.min() == seen.max():
            return cls(family=family, dtype=dtype, centre=float(seen[0]), floor=HIGHEST_FLOOR)
        # A power of two rescales exactly, and keeps the squares of 1e200 and 1e-200 in range.
        exponent = math.frexp(np.abs(seen).max())[1]
        seen = np.ldexp(seen, -exponent)
        spread = float(seen.std())
        rounding = (_resolution(seen) / spread) ** 2 / 12
        return cls(
            family=family,
            dtype=dtype,
            centre=math.ldexp(seen.mean(), exponent),
            scale=math.ldexp(spread, exponent),
            floor=min(max(rounding, LOWEST_FLOOR), HIGHEST_FLOOR),
        )

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        return (normal_primitive(self.family, self.floor),)

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        values = self.to_numbers(column)
        with np.errstate(divide="ignore", invalid="ignore"):
            line, log_slope = self._to_line(values), self._log_slope(values)
        cells, log_jacobian = self._standardise(np.where(np.isinf(line), np.nan, line))
        return cells, np.select([np.isinf(line), np.isnan(line)], [-np.inf, 0.0], log_jacobian + log_slope)

    def decode(self, values: Floats) -> Column:
        with np.errstate(over="ignore"):
            return self.from_numbers(self._from_line(self.centre + self.scale * values[0]))

    def cdf(self, predictives: Sequence[Predictive], values: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            line = self._to_line(values)
        return predictives[0].cdf(self._standardise(line)[0][0])

    def _to_line(self, values: Floats) -> Floats:
        """The map t, which is infinite for values that the family cannot produce."""
        return values

    def _from_line(self, line: Floats) -> Floats:
        return line

    def _log_slope(self, values: Floats) -> Floats | float:
        return 0.0

    def _standardise(self, values: Floats) -> tuple[Floats, Floats]:
        with np.errstate(over="ignore"):
            cells = np.clip((values / 2 - self.centre / 2) / self.scale * 2, -FARTHEST, FARTHEST)
        return cells[None], np.where(np.isnan(values), 0.0, -math.log(self.scale))


def _resolution(values: Floats) -> float:
    """The usual gap between neighbouring distinct values, or 0 if too few are tied to suggest a grid."""
    distinct = np.unique(values)
    return float(np.median(np.diff(distinct))) if distinct.size <= 0.9 * values.size else 0.0
