"""Student's t in an interval.

Leaves work with ``x = t / sqrt(df)``, whose density is ``peak * (1 + x^2)^(-(df + 1) / 2)``.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.compiling import kernel, leaf
from paintbox.samplers.crosscat.quantiles import peak_of


@leaf
def _tail(x: float, df: float, peak: float) -> tuple[float, float]:
    """The probability beyond |x| on one side, and the density at x."""
    x = abs(x)
    if x > 1e100:
        return 0.0, 0.0
    spread, far = math.log1p(x * x), x * x > 3.0
    density = peak * math.exp(-0.5 * (df + 1) * spread)
    # Each term is what two more degrees of freedom take from the tail. Far out, these terms are all of it.
    total, term = 0.0, x * density / df
    while term > 1e-13 * total if far else df < 10:
        total += term
        term *= (df + 1) / ((df + 2) * (1 + x * x))
        df += 2
    if not far:  # Hill (1970), Algorithm 395
        y, b = (df - 0.5) * spread, 48 * (df - 0.5) ** 2
        correction = ((((-0.4 * y - 3.3) * y - 24) * y - 85.5) / (0.8 * y * y + 100 + b) + y + 3) / b
        total += 0.5 * math.erfc((1 + correction) * math.sqrt(y / 2))
    return total, density


@leaf
def truncate(low: float, high: float, df: float) -> tuple[float, float, float, float, float]:
    """Condition ``x = e / sqrt(w)``, with e standard normal and w chi-squared, on lying between two bounds.

    Returns the log probability; the mean of x and the variance of ``x sqrt(w)`` about it, both as weighted by
    w; and the degrees of freedom and inverse scale of the chi-squared that has w's new mean and variance.
    """
    peak, mass, at_low, at_high = peak_of(df), 0.0, 0.0, 0.0
    narrow = (high - low) * math.sqrt(df) < 1e-4
    x = (low + high) / 2 if narrow else min(max(0.0, low), high)
    if not narrow:
        below, at_low = _tail(low, df, peak)
        above, at_high = _tail(high, df, peak)
        mass = 1 - below - above if low < 0 < high else abs(above - below)
    if mass < 1e-280:  # as good as a point
        width = min(high - low, (1 + x * x) / (df * abs(x)))
        return math.log(peak * width) - 0.5 * (df + 1) * math.log1p(x * x), x, 0.0, df + 1, 1 + x * x
    if abs(x) > 30:  # the sums below would cancel
        return math.log(mass), x, 0.0, df + 1, 1 + x * x
    low, high = max(low, -1e100), min(high, 1e100)
    first = (high * at_high - low * at_low) / mass
    second = (high * at_high / (1 + high * high) - low * at_low / (1 + low * low)) / mass
    weight = df + first
    mean = (at_low - at_high) / (mass * weight)
    variance = 2 * df + (2 - df - first) * first + (df + 1) * second
    after = min(max(2 * weight * weight / variance, df / 2), df + 1)
    return math.log(mass), mean, min(max(1 - first - weight * mean * mean, 0.0), 1.0), after, after / weight


@kernel
def log_masses(low: Floats, high: Floats, df: Floats) -> Floats:
    """The log probability that a standard t lies in each interval."""
    found = np.empty(len(df))
    for i in range(len(df)):
        found[i] = truncate(low[i] / math.sqrt(df[i]), high[i] / math.sqrt(df[i]), df[i])[0]
    return found
