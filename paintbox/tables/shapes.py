"""What a column of numbers looks like: the evidence behind a guess."""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from paintbox.families.angle import usual_period
from paintbox.families.rounded import grid_step
from paintbox.samplers.arrays import Bools, Floats

FEWEST = 20  # values, for a shape to be more than chance
COARSEST_GRID = 40  # steps from the lowest value to the highest
CROWDED = 15  # rows for each distinct value
POISSON_LOSS = 0.03  # nats a cell, below which counts are not worth a latent value each


class Shape:
    """Tests on a column's observed values, of which at least two differ.

    A few well-separated normal clusters are lumpy and can be lopsided. The tests for tails ask for more than
    that, since a warp would only blur such clusters.
    """

    def __init__(self, values: Floats) -> None:
        self.values = np.sort(values)
        self.distinct, self.counts = np.unique(self.values, return_counts=True)
        self.whole = bool((self.distinct == np.floor(self.distinct)).all())
        self.lowest, self.highest = float(self.values[0]), float(self.values[-1])

    @cached_property
    def _scaled(self) -> Floats:
        """The values, within 1 of zero so that their powers stay finite."""
        return self.values / max(-self.lowest, self.highest)

    def _percentiles(self, *percents: float) -> list[float]:
        places = np.array(percents) / 100 * (self.values.size - 1)
        below = self._scaled[np.floor(places).astype(np.int64)]
        above = self._scaled[np.ceil(places).astype(np.int64)]
        return [float(x) for x in below + (places % 1) * (above - below)]

    def like_counts(self) -> bool:
        """Whether a mixture of a few Poissons could give these numbers."""
        if not self.from_near_zero() or self.highest > 1000:
            return False
        # A Poisson's variance equals its mean. Mixing only adds to it, and far more would take many clusters.
        dispersion = self.values.var() / self.values.mean()
        high = float(np.quantile(self.values, 0.9))
        # The highest cluster would also trail off, which ages or percentages do not.
        if self.values.size >= 200 and dispersion > 3 and self.highest - high < np.sqrt(high):
            return False
        return bool(0.6 <= dispersion <= (30 if high <= 80 else 5))

    def wide_above_a_floor(self) -> bool:
        """Whether these counts vary far more than a Poisson's, and only strays are near zero, as with adults' ages."""
        low, middle = np.quantile(self.values, [0.02, 0.5])
        return bool(low > max(0.4 * middle, 1) and self.values.var() > 3 * self.values.mean())

    def unlike_poissons(self) -> bool:
        """Whether the best mixture of Poissons fits these whole numbers clearly worse than their frequencies do.

        It cannot end abruptly, skip values or favour one, as scales from 1 to 5 and terms in months do.
        """
        shares, rates = self.counts / self.values.size, np.linspace(0, np.sqrt(self.highest), 40) ** 2
        values = self.distinct[:, None]
        masses = np.exp(special.xlogy(values, rates) - rates - special.gammaln(values + 1))
        weights = np.full(rates.size, 1 / rates.size)
        for _ in range(60):  # expectation-maximisation
            weights *= (shares / (masses @ weights)) @ masses
        loss = shares @ np.log(shares / (masses @ weights))
        # By chance alone, the frequencies gain about half a nat in all for each possible value.
        return bool(loss > POISSON_LOSS + (self.highest + 5) / self.values.size)

    def like_row_numbers(self) -> bool:
        """Whether these whole numbers never repeat, though so many are consecutive that measurements would."""
        if not self.whole or self.distinct.size < self.values.size:
            return False
        # Independent values tie half as often as they differ by one, so 30 such pairs hardly ever come without.
        gaps = np.diff(self.distinct)
        return bool((gaps == 1).sum() >= min(gaps.size, max(30, gaps.size / 10)))

    def from_near_zero(self) -> bool:
        """Whether these are whole numbers that start at zero, or close to it."""
        return self.whole and 0 <= self.lowest <= max(0.4 * float(self.values[self.values.size // 2]), 1)

    def like_magnitudes(self) -> bool:
        """Whether the values crowd against zero with one long tail, which logarithms would even out."""
        if self.values.size < FEWEST or self.lowest <= 0:
            return False
        lowest, low, middle, high, highest = self._percentiles(5, 25, 50, 75, 95)
        skewness, log_skewness = _skewness(self._scaled), abs(_skewness(np.log(self.values)))
        if highest > 3 * lowest and skewness > max(1, 1.5 * log_skewness) and self._tapers(1.5, 1.15):
            return True
        wide = highest > 8 * lowest
        skewed = highest - middle > 2 * (middle - lowest)
        # A narrow bulk with a far cluster is skewed too, but only an offset makes it positive.
        crowded = high > 1.8 * low
        return wide and skewed and crowded and skewness > max(1, log_skewness)

    def skewed(self) -> bool:
        """Whether there is one long, tapering tail, on either side."""
        return self.values.size >= FEWEST and (self._tapers(3, 1.4) or self._tapers(3, 1.4, side=-1))

    def _tapers(self, lopsided: float, long: float, side: int = 1) -> bool:
        percents = (50 + side * offset for offset in (-40, -25, 0, 25, 40, 45, 49))
        p10, p25, p50, p75, p90, p95, p99 = (side * x for x in self._percentiles(*percents))
        leaning = p90 - p50 > lopsided * (p50 - p10) and p75 - p50 > lopsided**0.25 * (p50 - p25) > 0
        # Past a far cluster's centre the values end abruptly, where a tail goes on thinning.
        return leaning and p99 - p90 > long * (p90 - p50) and p99 - p95 > 1.2 * (p95 - p90)

    def has_outliers(self) -> bool:
        """Whether some value lies beyond the middle 90% by more than four times its width."""
        trimmed = max(1, self.values.size // 20)
        low, high = self._scaled[trimmed], self._scaled[-1 - trimmed]
        beyond = max(low - self._scaled[0], self._scaled[-1] - high)
        return self.values.size >= FEWEST // 2 and bool(beyond > 4 * (high - low) > 0)

    def coarse_step(self) -> float:
        """The spacing of a grid so coarse that most values are tied, and with no outliers; or 0."""
        if self.distinct.size > min(COARSEST_GRID + 1, self.values.size / 2) or self.has_outliers():
            return 0.0
        step = grid_step(self.distinct)
        if self.highest - self.lowest >= (COARSEST_GRID + 0.5) * step:
            return 0.0
        # A normal does well on a finer grid, unless the values stop abruptly, as years do.
        abrupt = max(self.counts[0], self.counts[-1]) >= self.values.size / 100 or self._flat()
        # Or unless each value has so many rows that it could pay for a cluster of its own.
        crowded = self.values.size >= CROWDED * self.distinct.size
        return step if abrupt or crowded or step > self.values.std() / 4 else 0.0

    def banded(self) -> bool:
        """Whether a few unevenly spaced values all recur, as the midpoints of bands of income do."""
        distinct = self.distinct.size
        if distinct > COARSEST_GRID or self.values.size < CROWDED * distinct or np.median(self.counts) < 5:
            return False
        if min(self.counts[0], self.counts[-1]) == 1 and self.has_outliers():
            return False
        return bool(self.highest - self.lowest > 1.5 * distinct * grid_step(self.distinct))

    def _flat(self) -> bool:
        return bool(self.highest - self.lowest < 4 * self.values.std())

    @cached_property
    def heaps(self) -> Bools:
        """Which distinct values are common, and far more so than the six around them."""
        heaps = self.counts >= max(5, 0.02 * self.values.size)
        around = sliding_window_view(np.pad(self.counts, 3, mode="reflect"), 7)[heaps]
        heaps[heaps] = around[:, 3] > 4 * np.median(np.delete(around, 3, axis=1), axis=1)
        return heaps

    def period(self) -> float:
        """A turn in radians or degrees, if the values span most of one; else 0."""
        period = usual_period(self.distinct)
        return period if self.highest - self.lowest > 0.8 * period and self.distinct.size > 7 else 0.0


def _skewness(values: Floats) -> float:
    centred = values - values.mean()
    spread = centred.std()
    return float((centred * centred * centred).mean() / spread**3) if spread else 0.0
