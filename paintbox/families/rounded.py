"""Numbers on a coarse grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paintbox.errors import DataError
from paintbox.families.base import Column, Encoding
from paintbox.families.latent import interval_cells, latent_normal
from paintbox.families.numbers import NumberEncoding, check_number, is_time, number_dtype, to_numbers
from paintbox.families.predictives import Predictive
from paintbox.families.primitives import Primitive
from paintbox.families.real import Real
from paintbox.families.scores import NormalScores
from paintbox.samplers.arrays import Floats

MOST_STEPS = 1e12  # beyond this, floats blur the edges of the bins
OFF_GRID = 1e-3  # in steps; allows for float32


@dataclass(frozen=True, kw_only=True)
class Rounded(Real):
    """Numbers on a grid, such as years, ratings or half-hours.

    Each point of the grid is a bin of a latent value, which is normal within each cluster with the parameters
    of `Real`. The bins' widths follow the observed frequencies, and scores are log probabilities. Points
    beyond those seen stay possible, except negative ones if none was seen.

    Parameters
    ----------
    step : float, optional
        The grid's spacing, in seconds for times. By default, the widest that fits the values. A value between
        two points is read as the nearer.

    Examples
    --------
    >>> Rounded(step=0.5).step
    0.5
    """

    step: float | None = None
    name = "rounded"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.step is not None:
            object.__setattr__(self, "step", check_number("Rounded's step", self.step, positive=True))

    def can_model(self, column: Column) -> bool:
        return bool(column.notna().any())

    def fit(self, column: Column) -> Encoding:
        values = to_numbers(column)
        seen = values[~np.isnan(values)]
        step = self.step or grid_step(np.unique(seen))
        if not step or not seen.size or np.ptp(seen) > MOST_STEPS * step:
            raise DataError(
                f"Column {column.name!r} is not on a grid that 'rounded' can use. "
                "Give its spacing with Rounded(step=...), or declare it 'real' or 'tied' in types=."
            )
        origin = float(seen.min())
        if not _whole((seen - origin) / step):
            origin = round(origin / step) * step
        signed = origin < 0 or is_time(column)
        bound = None if signed else math.ceil(-origin / step - OFF_GRID) - 0.5
        knots, scores, _ = NormalScores.of(np.rint((seen - origin) / step), 1.0, bound)
        dtype = number_dtype(column)
        return RoundedEncoding(
            family=self, dtype=dtype, origin=origin, step=step, knots=knots, scores=scores, bound=bound
        )

    def unfitted(self) -> Encoding:
        step = self.step or 1.0
        return RoundedEncoding(family=self, dtype="float64", step=step, knots=(-3 / step, 3 / step))


@dataclass(frozen=True, kw_only=True)
class RoundedEncoding(NumberEncoding):
    """Point k is ``origin + k * step``. Its cells are the normal scores of k - 1/2 and k + 1/2."""

    family: Real
    origin: float = 0.0
    step: float = 1.0
    knots: tuple[float, ...]
    scores: tuple[float, ...] = (-3.0, 3.0)
    bound: float | None = None
    has_atoms = True
    _rises = True

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        return latent_normal(self.family, *self._map.bins(1.0))

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        points = np.rint(self._steps(self.to_numbers(column)))
        return interval_cells(self._map.score(points - 0.5, top=False), self._top(points))

    def decode(self, values: Floats) -> Column:
        return self.from_numbers(self._at(self._map.value(values[0])))

    def cdf(self, predictives: Sequence[Predictive], values: Floats) -> Floats:
        return predictives[0].cdf(self._top(np.floor(self._steps(values) + 1e-6)))

    def snap(self, values: Floats) -> Floats:
        return self._at(self._steps(values))

    @property
    def _map(self) -> NormalScores:
        return NormalScores(self.knots, self.scores, self.bound)

    def _top(self, points: Floats) -> Floats:
        return self._map.score(points + 0.5, top=False)

    def _steps(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.clip((values - self.origin) / self.step, -MOST_STEPS, MOST_STEPS)

    def _at(self, steps: Floats) -> Floats:
        points = np.maximum(np.rint(steps), -np.inf if self.bound is None else self.bound + 0.5)
        values = self.origin + points * self.step
        # Three steps of 0.1 should give 0.3, as the user wrote it.
        decimals = 6 - math.floor(math.log10(self.step))
        return np.round(values, decimals) + 0.0 if 0 < decimals < 22 and self.step % 1 else values


def grid_step(distinct: Floats) -> float:
    """The widest spacing of a grid that holds these sorted values, or 0 if none is found."""
    if distinct.size < 2:
        return 1.0
    offsets, gap = distinct - distinct[0], float(np.diff(distinct).min())
    if offsets[-1] / MOST_STEPS < gap:
        for parts in range(1, 11):
            step = float(offsets[-1] / round(offsets[-1] / gap * parts))
            if _whole(offsets / step):
                return float(f"{step:.12g}")
    return 1.0 if (offsets == np.rint(offsets)).all() else 0.0


def _whole(steps: Floats) -> bool:
    return bool(np.abs(steps - np.rint(steps)).max() < OFF_GRID)
