"""Logarithm, exponential and log-gamma in plain arithmetic, and draws from log weights.

Numba calls the C library once per value for these, which keeps a loop from being vectorised. The versions
here are inlined, and agree with the library's to about 1e-13.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import helper, inlined, leaf

LOG_2PI = math.log(2 * math.pi)
LANES = 8  # short loops are padded to a multiple of this, so that they run as whole vectors
_LOG_2 = math.log(2)
_BITS_OF_ROOT_HALF = 0x3FE6A09E667F3BCD


@inlined
def log(x: float) -> float:
    """The logarithm of a positive, finite number: the exponent bits, and a series for the rest."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _BITS_OF_ROOT_HALF) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    high = 2 / 9 + z * (2 / 11 + z * (2 / 13 + z * (2 / 15 + z * (2 / 17))))
    low = 2.0 + z * (2 / 3 + z * (2 / 5 + z * (2 / 7)))
    return float(np.int32(exponent) * _LOG_2 + s * (low + (z * z) * (z * z) * high))


@inlined
def exp(x: float) -> float:
    """The exponential of a number that is at most 700; below -700 it is zero."""
    clipped = max(-700.0, x)
    twos = np.floor(clipped * (1 / _LOG_2) + 0.5)
    r = clipped - twos * _LOG_2
    high = 1 / 720 + r * (
        1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800))))
    )
    low = 1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120)))))
    cube = r * r * r
    scale = np.int64((np.int64(np.int32(twos)) + 1023) << 52).view(np.float64)
    return float((low + cube * cube * high) * scale) if x > -700.0 else 0.0


@inlined
def log_gamma(x: float) -> float:
    """Stirling's series at x + 8, stepped back down; for 0 < x < 1e38."""
    shifted = x + 8.0
    pair = x * (x + 7.0)
    steps = pair * (pair + 6.0) * (pair + 10.0) * (pair + 12.0)
    inverse = 1.0 / shifted
    z = inverse * inverse
    series = inverse * (1 / 12 - z * (1 / 360 - z * (1 / 1260 - z * (1 / 1680 - z * (1 / 1188)))))
    return (shifted - 0.5) * log(shifted) - shifted + 0.5 * LOG_2PI + series - log(steps)


@inlined
def zero_if_missing(x: np.float32) -> np.float32:
    """By masking bits: the compiler turns a choice between floats into a branch, which missing cells defeat."""
    mask = np.int32(-np.int32(not math.isnan(x)))
    return np.int32(np.float32(x).view(np.int32) & mask).view(np.float32)


@leaf
def choose(scores: Floats, count: int, uniform: float, given: int) -> tuple[int, float]:
    """Pick among the first `count` log weights, unless `given` is an index; also return the log probability.

    The scores are overwritten.
    """
    best = 0
    for k in range(count):
        best = k if scores[k] > scores[best] else best
    top, given_score, total = scores[best], scores[max(given, 0)], 0.0
    for k in range(count):
        gap = scores[k] - top
        scores[k] = exp(gap) if gap > -37.0 else 0.0  # below this it cannot change the total
        total += scores[k]
    if given >= 0:
        return given, given_score - top - log(total)
    chosen, passed, target = 0, 0.0, uniform * total
    for k in range(count):
        passed += scores[k]
        chosen += passed <= target
    return chosen, log(scores[chosen] / total)


@leaf
def random_index(count: int, rng: np.random.Generator) -> int:
    """A uniform integer below `count`, ten times sooner than `rng.integers`."""
    return int(rng.random() * count)


@leaf
def random_pair(count: int, rng: np.random.Generator) -> tuple[int, int]:
    """A uniform ordered pair of distinct integers below `count`."""
    first, second = random_index(count, rng), random_index(count - 1, rng)
    return first, second + (second >= first)


@helper
def random_order(count: int, rng: np.random.Generator) -> Ints:
    """A uniform permutation of the integers below `count`."""
    order = np.zeros(count, np.int64)
    for i in range(count):
        j = random_index(i + 1, rng)
        order[i] = order[j]
        order[j] = i
    return order


@leaf
def attempts(rate: float, rng: np.random.Generator) -> int:
    """A whole number of attempts whose mean is `rate`."""
    return int(rate + rng.random())
