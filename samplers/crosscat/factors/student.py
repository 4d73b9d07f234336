"""Student's t in an interval, and quantiles of its mixtures.

Leaves work with ``x = t / sqrt(df)``, whose density is ``peak * (1 + x^2)^(-(df + 1) / 2)``.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import kernel, leaf
from paintbox.samplers.maths import log_gamma


@leaf
def _peak(df: float) -> float:
    return math.exp(log_gamma(df / 2 + 0.5) - log_gamma(df / 2)) / math.sqrt(math.pi)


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
    peak, mass, at_low, at_high = _peak(df), 0.0, 0.0, 0.0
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


@kernel
def quantiles(starts: Ints, parts: Floats, targets: Floats) -> Floats:
    """Where each mixture has gathered its target weight, by Newton's method inside a bracket.

    Mixture i is ``parts[starts[i]:starts[i + 1]]``, whose rows begin with a weight, location, scale and df.
    """
    found, peaks = np.empty(len(targets)), np.empty(len(parts))
    for i in range(len(targets)):
        total, y, step = 0.0, 0.0, 0.0
        for c in range(starts[i], starts[i + 1]):
            peaks[c] = _peak(parts[c, 3])
            total += parts[c, 0]
            y += parts[c, 0] * parts[c, 1]
            step += parts[c, 0] * parts[c, 2]
        if not 0 < targets[i] < total:
            found[i] = math.inf if targets[i] > 0 else -math.inf
            continue
        y, step, low, high = y / total, step / total, -math.inf, math.inf
        tolerance = 1e-7 * step
        for _ in range(200):
            excess, slope = -targets[i], 0.0
            for c in range(starts[i], starts[i + 1]):
                unit = parts[c, 2] * math.sqrt(parts[c, 3])
                tail, density = _tail((y - parts[c, 1]) / unit, parts[c, 3], peaks[c])
                excess += parts[c, 0] * (tail if y < parts[c, 1] else 1 - tail)
                slope += parts[c, 0] * density / unit
            low, high = (y, high) if excess < 0 else (low, y)
            step *= 2
            move = min(max(-excess / max(slope, 1e-300), -step), step)
            if abs(move) <= tolerance or high - low <= tolerance:
                break
            y = y + move if low < y + move < high else (low + high) / 2
        found[i] = y
    return found
