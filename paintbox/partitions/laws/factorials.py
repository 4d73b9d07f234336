"""Rising factorials that stay accurate for large arguments."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from paintbox.samplers.arrays import Floats


def log_rising(start: ArrayLike, steps: ArrayLike) -> Floats:
    """log of start (start + 1) ... (start + steps - 1), for a positive start."""
    x, n = np.asarray(start, dtype=float), np.asarray(steps, dtype=float)
    small = np.minimum(x, 100.0)
    direct = gammaln(small + n) - gammaln(small)
    if (x <= 100).all():
        return np.asarray(direct)
    # Two log-gammas of a large start would cancel, so their Stirling series are subtracted term by term.
    large = np.maximum(x, 100.0)
    before, after = 1 / large, 1 / (large + n)
    series = (large - 0.5) * np.log1p(n * before) + n * (np.log(large + n) - 1)
    series += (after - before) / 12 - (after**3 - before**3) / 360
    return np.asarray(np.where(x <= 100, direct, series))
