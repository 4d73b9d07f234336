"""Theorem 4: the exchangeable partition probability function (EPPF) of a feature partition.

If feature j has blocks of sizes n_1j..n_kj, whose frequencies in order of appearance are P_1j, P_2j, ...::

    p(n) = E[ prod_j  prod_(i <= k) P_ij ** (n_ij - 1)  prod_(i < k) (1 - P_1j - ... - P_ij) ]

>>> import paintbox as pb
>>> box = pb.FactorialPaintbox([pb.PitmanYor(1.0, 0.3), pb.Paintbox([0.5, 0.3])])
>>> exact = pb.eppf.log_probability([[2, 1, 1], [2, 2]], box)
>>> estimate = pb.eppf.monte_carlo([[2, 1, 1], [2, 2]], box, seed=0)
>>> abs(estimate.log_value - exact) < 4 * estimate.relative_error
True
"""

from paintbox.eppf.criterion import Symmetry, symmetry
from paintbox.eppf.exact import log_probability
from paintbox.eppf.fitting import maximum_likelihood
from paintbox.eppf.simulation import Estimate, monte_carlo

__all__ = ["Estimate", "Symmetry", "log_probability", "maximum_likelihood", "monte_carlo", "symmetry"]
