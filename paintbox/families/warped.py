"""Heavy tails and skew: normal clusters after an inverse hyperbolic sine."""

import math
from dataclasses import dataclass, replace

import numpy as np

from paintbox.families.base import Column, Encoding
from paintbox.families.numbers import number_dtype, to_numbers
from paintbox.families.real import Real, RealEncoding
from paintbox.samplers.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class HeavyTailed(Real):
    """Numbers with heavy tails or outliers.

    This is `Real` on ``asinh((x - median) / IQR)``, which is nearly linear in the bulk and logarithmic in
    the tails, and takes the same parameters. Densities are on the original scale.

    Examples
    --------
    >>> HeavyTailed().name
    'heavy_tailed'
    """

    name = "heavy_tailed"

    def fit(self, column: Column) -> Encoding:
        values = to_numbers(column)
        seen = values[~np.isnan(values)]
        origin, width = self._frame(seen) if seen.size else (0.0, 1.0)
        # Where most values are tied, their quantiles give no width.
        width = width or _typical(np.abs(seen - origin))
        warped = np.arcsinh(_ratios(values, origin, width))
        encoding = WarpedEncoding.standardising(self, warped, number_dtype(column))
        return replace(encoding, origin=origin, width=width)

    def unfitted(self) -> Encoding:
        return WarpedEncoding(family=self, dtype="float64")

    def _frame(self, seen: Floats) -> tuple[float, float]:
        low, middle, high = np.quantile(seen, [0.25, 0.5, 0.75]).tolist()
        return middle, high - low


@dataclass(frozen=True, kw_only=True)
class Skewed(HeavyTailed):
    """Numbers of any sign with one long tail, on either side.

    This is `Real` on ``asinh((x - end) / width)``, and takes the same parameters. `end` is the last
    percentile on the short side, and `width` is half its distance from the median.

    Examples
    --------
    >>> Skewed().name
    'skewed'
    """

    name = "skewed"

    def _frame(self, seen: Floats) -> tuple[float, float]:
        low, middle, high = np.quantile(seen, [0.01, 0.5, 0.99]).tolist()
        end = low if middle - low <= high - middle else high
        return end, abs(middle - end) / 2


@dataclass(frozen=True, kw_only=True)
class WarpedEncoding(RealEncoding):
    """Cells are ``(asinh((value - origin) / width) - centre) / scale``."""

    origin: float = 0.0
    width: float = 1.0

    def _to_line(self, values: Floats) -> Floats:
        return np.where(np.isinf(values), values, np.arcsinh(_ratios(values, self.origin, self.width)))

    def _from_line(self, line: Floats) -> Floats:
        return self.origin + self.width * np.sinh(line)

    def _log_slope(self, values: Floats) -> Floats:
        return -np.log(np.hypot(1, _ratios(values, self.origin, self.width))) - math.log(self.width)


def _ratios(values: Floats, origin: float, width: float) -> Floats:
    with np.errstate(over="ignore"):
        return np.clip((values - origin) / width, -1e308, 1e308)


def _typical(distances: Floats) -> float:
    return float(np.quantile(distances[distances > 0], 0.5, method="lower")) if distances.any() else 1.0
