"""What Theorem 4 takes the expectation of, for one feature."""

import numpy as np

from paintbox.samplers.arrays import Floats, Ints


def log_integrand(sizes: Ints, frequencies: Floats) -> Floats:
    """``log prod_i P_i ** (n_i - 1) prod_(i < k) (1 - P_1 - ... - P_i)`` for each row of frequencies P."""
    blocks = len(sizes)
    left = 1.0 - np.cumsum(frequencies[:, : blocks - 1], axis=1)
    # What rounding leaves of a used-up paintbox must not make an impossible block possible.
    left[left <= np.finfo(float).eps * np.arange(2, blocks + 1)] = 0.0
    repeated = np.flatnonzero(sizes > 1)  # dust has frequency 0, and 0 ** 0 is 1
    with np.errstate(divide="ignore"):
        joining = np.log(frequencies[:, repeated]) * (sizes[repeated] - 1)
        return np.asarray(joining.sum(axis=1) + np.log(left).sum(axis=1))


def largest_integrand(sizes: Ints) -> float:
    """Its maximum over P. In stick fractions V it is ``prod_i V_i ** (n_i - 1) (1 - V_i) ** (later items)``."""
    joins, later = sizes - 1, sizes.sum() - np.cumsum(sizes)
    best = joins / np.maximum(joins + later, 1)
    return float(np.prod(best**joins * (1 - best) ** later))
