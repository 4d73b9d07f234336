"""Laws with finitely many blocks: a given number, or Gnedin's random one."""

from dataclasses import KW_ONLY, dataclass

import numpy as np
from scipy.special import gammaln

from paintbox.options import check_count
from paintbox.partitions.laws.factorials import log_rising
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.priors import Beta, Gamma, Parameter, Prior, check_parameter
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions.laws import FINITE_DIRICHLET, GNEDIN

_CONCENTRATION = Gamma(shape=1, rate=1)
_GAMMA = Beta(1, 1)


def log_v_finite(items: Ints | int, blocks: Ints | int, each: Floats | float, most: Floats) -> Floats:
    """log V(n, k) = log a^(k - 1) (m - 1) ... (m - k + 1) / (a m + 1)_(n - 1), for m blocks of a each."""
    opened = (blocks - 1) * np.log(each) + log_rising(np.maximum(most - blocks + 1, 1), blocks - 1)
    return np.where(blocks <= most, opened - log_rising(each * most + 1, items - 1), -np.inf)


@dataclass(frozen=True, repr=False)
class FiniteDirichlet(GibbsLaw):
    """The paintbox has m sticks, with weights from a symmetric Dirichlet(a, ..., a).

    With k blocks so far, the next item joins one of size n with weight n + a, or opens one with a (m - k).

    Parameters
    ----------
    blocks : int
        m, the most blocks that there can be.
    concentration : float or Prior
        a, for each block. Positive.
    shared : bool
        Whether all features, or views, have the same value of a learned concentration.

    Examples
    --------
    >>> FiniteDirichlet(2, 1.0).logpmf([0, 1, 2])
    -inf
    """

    blocks: int
    concentration: Parameter = _CONCENTRATION
    _: KW_ONLY
    shared: bool = False
    _kind = FINITE_DIRICHLET
    _parameter_names = ("concentration",)

    def __post_init__(self) -> None:
        blocks = check_count("blocks", self.blocks)
        self._store(blocks=blocks, concentration=check_parameter("concentration", self.concentration))

    @property
    def _parameters(self) -> tuple[Parameter, Parameter]:
        return self.concentration, float(self.blocks)

    def _discount(self, parameters: Floats) -> Floats:
        return -parameters[..., 0]

    def _log_v(self, items: Ints, blocks: Ints, parameters: Floats) -> Floats:
        return log_v_finite(items, blocks, parameters[..., 0], parameters[..., 1])

    def _most_blocks(self, items: int) -> int:
        return min(items, self.blocks)


@dataclass(frozen=True, repr=False)
class Gnedin(GibbsLaw):
    """Finitely many blocks, whose number m has the heavy-tailed probability g (1 - g)_(m - 1) / m!.

    Given m, the weights are uniform on the simplex. After n items in k blocks, the next joins a block of size
    s with weight (s + 1) (n - k + g), or opens one with weight k (k - g).

    Parameters
    ----------
    gamma : float or Prior
        g, in (0, 1): the probability that there is only one block.
    shared : bool
        Whether all features, or views, have the same value of a learned gamma.

    Examples
    --------
    >>> Gnedin(0.5).next_probabilities([0]).round(3)
    array([0.667, 0.333])
    """

    gamma: Parameter = _GAMMA
    _: KW_ONLY
    shared: bool = False
    _kind = GNEDIN
    _parameter_names = ("gamma",)

    def __post_init__(self) -> None:
        self._store(gamma=check_parameter("gamma", self.gamma, 0.0, 1.0))

    def _discount(self, parameters: Floats) -> Floats:
        return np.full(parameters.shape[:-1], -1.0)

    def _log_v(self, items: Ints, blocks: Ints, parameters: Floats) -> Floats:
        gamma = parameters[..., 0]
        above = gammaln(blocks) + log_rising(1 - gamma, blocks - 1) + log_rising(gamma, items - blocks)
        return np.asarray(above - gammaln(items) - log_rising(1 + gamma, items - 1))

    def _stick_urns(self, size: int, rng: np.random.Generator) -> tuple[int, Floats]:
        # The number of blocks is geometric, with a Beta(g, 1 - g) chance of stopping. It can outgrow any int.
        gamma = self._draw_each(size, rng)[:, 0]
        stopping = np.clip(rng.beta(gamma, 1 - gamma, size), 1e-200, 1 - 1e-16)
        blocks = 1 + np.floor(rng.standard_exponential(size) / -np.log1p(-stopping))
        return FINITE_DIRICHLET, np.column_stack([np.ones(size), blocks])

    def _blocks_pmf(self, items: int) -> Floats | None:
        if isinstance(self.gamma, Prior):
            return None
        k = np.arange(1, items + 1)
        log_lah = gammaln(items) - gammaln(k) - gammaln(items - k + 1) + gammaln(items + 1) - gammaln(k + 1)
        return np.append(0.0, np.exp(log_lah + self._log_v(np.array(items), k, np.array([self.gamma]))))
