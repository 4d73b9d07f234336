"""The Pitman-Yor law, and the Dirichlet process as its case with no discount."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from paintbox.partitions.laws.factorials import log_rising
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.priors import Beta, Gamma, Parameter, Prior, check_parameter
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions.laws import PITMAN_YOR

_CONCENTRATION = Gamma(shape=1, rate=1)
_DISCOUNT = Beta(1, 4)


class _TwoParameter(GibbsLaw):
    _kind = PITMAN_YOR

    def _discount(self, parameters: Floats) -> Floats:
        return parameters[..., 1]

    def _log_v(self, items: Ints, blocks: Ints, parameters: Floats) -> Floats:
        """V(n, k) = (t + d) ... (t + (k - 1) d) / (t + 1)_(n - 1)."""
        concentration, discount = parameters[..., 0], parameters[..., 1]
        first = concentration + discount
        step = np.maximum(discount, np.maximum(1e-30 * first, 5e-324))  # too small to matter, but not 0
        opened = (blocks - 1) * np.log(step) + log_rising(first / step, blocks - 1)
        return np.asarray(opened - log_rising(concentration + 1, items - 1))


@dataclass(frozen=True, repr=False)
class PitmanYor(_TwoParameter):
    """After n items in k blocks, the next joins a block of size m with weight m - d, or opens one with t + k d.

    Parameters
    ----------
    concentration : float or Prior
        t, above minus the discount.
    discount : float or Prior
        d, in [0, 1). The number of blocks grows as n**d.
    shared : bool
        Whether all features, or views, have the same value of each learned parameter.

    Examples
    --------
    >>> PitmanYor(1.0, 0.3)
    PitmanYor(concentration=1.0, discount=0.3)
    """

    concentration: Parameter = _CONCENTRATION
    discount: Parameter = _DISCOUNT
    _: KW_ONLY
    shared: bool = False
    _parameter_names = ("concentration", "discount")

    def __post_init__(self) -> None:
        discount = check_parameter("discount", self.discount, 0.0, 1.0, include_low=True)
        least = discount.support[0] if isinstance(discount, Prior) else discount
        concentration = check_parameter(
            "concentration", self.concentration, 0.0 - least, include_low=isinstance(discount, Prior)
        )
        self._store(concentration=concentration, discount=discount)


@dataclass(frozen=True, repr=False)
class DirichletProcess(_TwoParameter):
    """The next item joins a block of size m with weight m, or opens one with weight `concentration`.

    Parameters
    ----------
    concentration : float or Prior
        Positive. The number of blocks grows as concentration * log(n).
    shared : bool
        Whether all features, or views, have the same value of a learned concentration.

    Examples
    --------
    >>> DirichletProcess(2.0)
    DirichletProcess(concentration=2.0)
    >>> DirichletProcess(shared=True)
    DirichletProcess(concentration=Gamma(shape=1.0, rate=1.0), shared=True)
    """

    concentration: Parameter = _CONCENTRATION
    _: KW_ONLY
    shared: bool = False
    _parameter_names = ("concentration",)

    def __post_init__(self) -> None:
        self._store(concentration=check_parameter("concentration", self.concentration))
