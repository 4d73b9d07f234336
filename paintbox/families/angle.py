"""Angles, and other numbers on a circle."""

import math
from dataclasses import dataclass, replace

import numpy as np

from paintbox.errors import DataError
from paintbox.families.base import Column, Encoding
from paintbox.families.numbers import check_number, from_numbers, number_dtype, to_numbers
from paintbox.families.real import Real, RealEncoding
from paintbox.samplers.arrays import Floats

NEAREST = 1e-12  # to the cut, in turns


@dataclass(frozen=True, kw_only=True)
class Angle(Real):
    """Numbers on a circle, such as bearings, longitudes or hours of the day.

    The circle is cut in the middle of its widest empty arc. With u the share of a turn from the cut, this is
    `Real` on ``(2u - 1) / sqrt(2u (1 - u))``, and takes the same parameters. Densities integrate to 1 over a
    turn. Answers lie within half a turn of zero if a negative value was seen, and else in the first turn.

    Parameters
    ----------
    period : float, optional
        A full turn. By default 2 pi if every value is within that of zero, and else 360.

    Examples
    --------
    >>> Angle(period=24).period
    24.0
    """

    period: float | None = None
    name = "angle"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.period is not None:
            object.__setattr__(self, "period", check_number("Angle's period", self.period, positive=True))

    def fit(self, column: Column) -> Encoding:
        values, dtype = to_numbers(column), number_dtype(column)
        seen = values[~np.isnan(values)]
        period = self.period or usual_period(seen)
        if not period:
            raise DataError(
                f"Column {column.name!r} goes beyond 360. Give its full turn with Angle(period=...)."
            )
        start = -period / 2 if (seen < 0).any() else 0.0
        around = np.unique((seen - start) % period) if seen.size else np.array([period / 2])
        gaps = np.diff(around, append=around[0] + period)
        cut = start + float(around[gaps.argmax()] + gaps.max() / 2) % period
        encoding = AngleEncoding.standardising(self, _unroll((seen - cut) % period / period), dtype)
        return replace(encoding, period=period, start=start, cut=cut)

    def unfitted(self) -> Encoding:
        return AngleEncoding(family=self, dtype="float64", period=self.period or math.tau)


@dataclass(frozen=True, kw_only=True)
class AngleEncoding(RealEncoding):
    """Numbers run for one `period` from `cut`, and the user's angles for one from `start`."""

    period: float = math.tau
    start: float = 0.0
    cut: float = 0.0

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        turns = np.clip((self.to_numbers(column) - self.cut) / self.period, NEAREST, 1 - NEAREST)
        cells, log_jacobian = self._standardise(_unroll(turns))
        log_slope = -1.5 * np.log(2 * turns * (1 - turns)) - math.log(self.period)
        return cells, log_jacobian + np.nan_to_num(log_slope)

    def to_numbers(self, column: Column) -> Floats:
        return self.cut + (to_numbers(column, self.dtype) - self.cut) % self.period

    def from_numbers(self, values: Floats) -> Column:
        return from_numbers(self.start + (values - self.start) % self.period, self.dtype)

    def _to_line(self, values: Floats) -> Floats:
        return _unroll(np.clip((values - self.cut) / self.period, 0, 1))

    def _from_line(self, line: Floats) -> Floats:
        return self.cut + self.period * (1 + line / np.hypot(math.sqrt(2), line)) / 2


def usual_period(seen: Floats) -> float:
    """A turn in radians or in degrees, whichever holds the values; 0 if neither does."""
    largest = np.abs(seen).max(initial=0)
    return math.tau if largest <= 6.3 else 360.0 if largest <= 360 else 0.0


def _unroll(turns: Floats) -> Floats:
    """The quantiles of Student's t with 2 degrees of freedom. A gentler map would pile density on the cut."""
    with np.errstate(divide="ignore"):
        return np.asarray((2 * turns - 1) / np.sqrt(2 * turns * (1 - turns)))
