"""The distribution function of Student's t with no branch, so that it runs as vectors; and its mixtures' quantiles.

Leaves work with ``x = t / sqrt(df)``, whose density is ``peak * (1 + x^2)^(-(df + 1) / 2)``.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import inlined, kernel, leaf, summing
from paintbox.samplers.maths import exp, log

WEIGHT, LOCATION, SCALE, DF = range(4)  # the fields of a mixture's part
_PEAK, _BELOW, _SLOPE = range(4, 7)  # and what is worked out for it
_NEAR = 1e-4  # in scales and in tail probability. A Newton step from so near leaves about its square


@inlined
def peak_of(df: float) -> float:
    """``Gamma((df + 1) / 2) / Gamma(df / 2) / sqrt(pi)``, by its series at df + 10, stepped back down."""
    z = 1 / (df + 9.5)
    square = z * z
    series = 1 + square * (1 / 16 - square * (19 / 512 - square * (631 / 8192)))
    steps = df * (df + 2) * (df + 4) * (df + 6) * (df + 8)
    steps /= (df + 1) * (df + 3) * (df + 5) * (df + 7) * (df + 9)
    return series * steps * math.sqrt((df + 9.5) / (2 * math.pi))


@inlined
def tail(x: float, df: float, peak: float) -> tuple[float, float]:
    """The probability beyond |x| on one side, to within 1e-7, and the density at x."""
    x = min(abs(x), 1e100)
    base = 1 + x * x
    fall = 1 / base
    spread = log(base) + (x * x - (base - 1)) * fall * (x < 1)  # with the digits that adding 1 lost
    density = peak * exp(-0.5 * (df + 1) * spread)
    # Five terms, each what two more degrees of freedom take from the tail, over their common denominator.
    above, below = df + 8 + (df + 7) * fall, (df + 8) * (df + 6)
    above, below = below + (df + 5) * fall * above, below * (df + 4)
    above, below = below + (df + 3) * fall * above, below * (df + 2)
    terms = x * density * (below + (df + 1) * fall * above) / (below * df)
    # The rest is a normal tail (Hill 1970, Algorithm 395).
    y, b = (df + 9.5) * spread, 48 * (df + 9.5) * (df + 9.5)
    under = 0.8 * y * y + 100 + b
    correction = (((-0.4 * y - 3.3) * y - 24) * y - 85.5 + (y + 3) * under) / (under * b)
    return terms + 0.5 * _erfc((1 + correction) * math.sqrt(0.5 * y)), density


@inlined
def _erfc(z: float) -> float:
    """For z >= 0: ``t exp((1 - t) p(t) - z^2)``, where the polynomial p is fitted to within 1e-8."""
    t = 2 / (2 + z)
    fitted = 2.5334894509 + t * (-1.7561049536 + t * (0.61759659388 + t * -0.087767870179))
    fitted = 0.14067959116 + t * (-0.24010804717 + t * (0.62581066761 + t * (-1.8585348752 + t * fitted)))
    fitted = -1.2655121138 + t * (-0.26551519983 + t * (0.10964863174 + t * (0.18955992377 + t * fitted)))
    return t * exp((1 - t) * fitted - z * z)


@kernel
def quantiles(starts: Ints, parts: Floats, targets: Floats) -> Floats:
    """Where each mixture has gathered its target weight, by Newton's method inside a bracket.

    Mixture i is ``parts[starts[i]:starts[i + 1]]``, whose rows begin with a weight, location, scale and df.
    """
    most = 0
    for i in range(len(targets)):
        most = max(most, starts[i + 1] - starts[i])
    found, own = np.empty(len(targets)), np.empty((_SLOPE + 1, most))
    for i in range(len(targets)):
        count, total, y, step = starts[i + 1] - starts[i], 0.0, 0.0, 0.0
        for c in range(count):
            at = np.uint64(starts[i] + c)
            weight, location, scale = parts[at, WEIGHT], parts[at, LOCATION], parts[at, SCALE]
            own[WEIGHT, c], own[LOCATION, c], own[SCALE, c], own[DF, c] = (
                weight,
                location,
                scale,
                parts[at, DF],
            )
            total, y, step = total + weight, y + weight * location, step + weight * scale
        if not 0 < targets[i] < total:
            found[i] = math.inf if targets[i] > 0 else -math.inf
            continue
        _prepare(own, count)
        y, step, low, high = y / total, step / total, -math.inf, math.inf
        near, nearly = _NEAR * step, _NEAR * min(targets[i], total - targets[i])
        for _ in range(200):
            _evaluate(own, count, y)
            below, slope = _sums(own, count)
            excess = below - targets[i]
            low, high = (y, high) if excess < 0 else (low, y)
            step *= 2
            move = min(max(-excess / max(slope, 1e-300), -step), step)
            if abs(move) <= near and abs(excess) <= nearly:
                y += move
                break
            if high - low <= _NEAR * near:
                break
            y = y + move if low < y + move < high else (low + high) / 2
        found[i] = y
    return found


@leaf
def _prepare(own: Floats, count: int) -> None:
    """Put in place of each scale what turns a distance into x."""
    for c in range(count):
        own[SCALE, c], own[_PEAK, c] = 1 / (own[SCALE, c] * math.sqrt(own[DF, c])), peak_of(own[DF, c])


@leaf
def _evaluate(own: Floats, count: int, y: float) -> None:
    for c in range(count):
        x = (y - own[LOCATION, c]) * own[SCALE, c]
        beyond, density = tail(x, own[DF, c], own[_PEAK, c])
        own[_BELOW, c], own[_SLOPE, c] = beyond if x < 0 else 1 - beyond, density * own[SCALE, c]


@summing
def _sums(own: Floats, count: int) -> tuple[float, float]:
    below, slope = 0.0, 0.0
    for c in range(count):
        below += own[WEIGHT, c] * own[_BELOW, c]
        slope += own[WEIGHT, c] * own[_SLOPE, c]
    return below, slope
