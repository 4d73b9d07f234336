"""The three-parameter Indian buffet."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, gammaln

from paintbox.partitions.allocations.base import AllocationLaw
from paintbox.priors import Beta, Gamma, Parameter, Prior, check_parameter, draw, pack
from paintbox.samplers.arrays import Bools, Floats, Ints

_NAMES = ("mass", "concentration", "discount")
_POSITIVE = Gamma(shape=1, rate=1)
_DISCOUNT = Beta(1, 4)
_MANY_ITEMS = 10_000
_CHUNK_CELLS = 1 << 22


@dataclass(frozen=True)
class IndianBuffet(AllocationLaw):
    """Item n takes a feature that m earlier items have with probability (m - d) / (t + n - 1), and new ones.

    The new ones number Poisson(g l_n), where l_n = (t + d)_(n-1) / (t + 1)_(n-1) in rising factorials. The
    features have no names, so `sample` lists them in random order and `logpmf` ignores empty columns.
    For N items, and K features held by m_1..m_K of them, the EFPF is

        g**K / K! * exp(-g sum_n l_n) * prod_k (1 - d)_(m_k - 1) (t + d)_(N - m_k) / (t + 1)_(N - 1).

    Parameters
    ----------
    mass : float or Prior
        g, positive: the mean number of features of each item.
    concentration : float or Prior
        t, above minus the discount. The larger it is, the fewer features items share.
    discount : float or Prior
        d, in [0, 1). The number of features grows as N**d, or as log N if d is 0.

    Examples
    --------
    >>> buffet = IndianBuffet(2.0, 1.0, 0.0)  # the one-parameter buffet
    >>> round(buffet.logpmf([[1, 0], [1, 1]]), 4)
    -3.6931
    >>> round(buffet.logpmf([[1, 0], [1, 1]], order="none"), 4)
    -3.0
    """

    mass: Parameter = _POSITIVE
    concentration: Parameter = _POSITIVE
    discount: Parameter = _DISCOUNT

    def __post_init__(self) -> None:
        discount = check_parameter("discount", self.discount, 0.0, 1.0, include_low=True)
        least = discount.support[0] if isinstance(discount, Prior) else discount
        concentration = check_parameter("concentration", self.concentration, 0.0 - least)
        object.__setattr__(self, "mass", check_parameter("mass", self.mass))
        object.__setattr__(self, "concentration", concentration)
        object.__setattr__(self, "discount", discount)

    def _pack(self) -> Floats:
        """The priors of mass, concentration and discount as kernels take them, shape (3, 3)."""
        return np.array([pack(getattr(self, name)) for name in _NAMES], dtype=float)

    def _learned(self) -> dict[str, int]:
        """The name and position of each parameter that has a prior."""
        return {name: which for which, name in enumerate(_NAMES) if isinstance(getattr(self, name), Prior)}

    def _draw_parameters(self, rng: np.random.Generator) -> Floats:
        """Mass, concentration and discount from their priors, shape (3,)."""
        return np.array([draw(getattr(self, name), rng) for name in _NAMES], dtype=float)

    def _sample(self, items: int, size: int, rng: np.random.Generator) -> Bools:
        mass, concentration, discount = (
            parameter.sample(size, seed=rng) if isinstance(parameter, Prior) else np.full(size, parameter)
            for parameter in (self.mass, self.concentration, self.discount)
        )
        opened = rng.poisson(mass[:, None] * _opening_rates(concentration, discount, items))
        owner, first = np.divmod(np.repeat(np.arange(opened.size), opened.ravel()), items)
        shuffled = np.lexsort((rng.random(len(owner)), owner))
        first, column = first[shuffled], np.arange(len(owner)) - np.searchsorted(owner, owner)
        # After its first item a feature is a Polya urn, so later items take it with one beta frequency.
        frequency = rng.beta(1 - discount[owner], (concentration + discount)[owner] + first)
        matrices = np.zeros((size, items, column.max(initial=-1) + 1), dtype=bool)
        step = max(1, _CHUNK_CELLS // items)
        for start in range(0, len(owner), step):
            part = slice(start, start + step)
            taken = rng.random((len(owner[part]), items)) < frequency[part, None]
            matrices[owner[part], :, column[part]] = taken & (np.arange(items) > first[part, None])
        matrices[owner, first, column] = True
        return matrices

    def _first_frequencies(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw the frequencies of the first features to appear: fewer, if many items bring no more."""
        mass, concentration, discount = map(float, self._draw_parameters(rng))
        opened = rng.poisson(
            mass * _opening_rates(np.array([concentration]), np.array([discount]), _MANY_ITEMS)[0]
        )
        first = np.searchsorted(np.cumsum(opened), np.arange(min(count, opened.sum())), side="right")
        return rng.beta(1 - discount, concentration + discount + first)

    def _log_given(self, matrices: Bools) -> Floats:
        return self._score(matrices.sum(axis=1), matrices.shape[1])

    def _log_efpf(self, counts: Ints, items: int) -> float:
        return float(self._score(counts[None], items)[0])

    def _score(self, counts: Ints, items: int) -> Floats:
        """The log EFPF of each row of counts, in which zeros are padding."""
        for name in self._learned():
            raise ValueError(
                f"Exact scoring needs numbers, but {name} has the prior {getattr(self, name)}. Give a number, as in "
                "IndianBuffet(2.0, 1.0, 0.0), or average the probability over draws from the prior."
            )
        mass, concentration, discount = (getattr(self, name) for name in _NAMES)
        held, sizes = counts > 0, np.maximum(counts, 1)
        each = betaln(sizes - discount, concentration + discount + (items - sizes))
        each += math.log(mass) - betaln(1 - discount, concentration + discount)
        expected = mass * _opening_rates(np.array([concentration]), np.array([discount]), items).sum()
        return np.asarray(each.sum(axis=1, where=held) - gammaln(held.sum(axis=1) + 1) - expected)


def _opening_rates(concentration: Floats, discount: Floats, items: int) -> Floats:
    """l_1..l_N for each pair of parameters, shape (pairs, items)."""
    earlier = concentration[:, None] + np.arange(items - 1)
    ratios = np.ones((len(concentration), items))
    ratios[:, 1:] = (earlier + discount[:, None]) / (earlier + 1)
    return np.asarray(np.cumprod(ratios, axis=1), dtype=float)
