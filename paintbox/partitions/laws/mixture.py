"""The mixture of finite mixtures: a finite Dirichlet law with any prior on its number of blocks."""

import functools
import hashlib
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from paintbox.errors import ConvergenceWarning, warn
from paintbox.partitions.laws.finite import log_v_finite
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.number_prior import NumberPrior
from paintbox.priors import Parameter, Prior, check_number
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions.laws import FINITE_DIRICHLET, TABULATED
from paintbox.samplers.partitions.urns import log_stirling

TABULATED_BLOCKS = 1_000
LOG_NEGLIGIBLE = -40.0


@dataclass(frozen=True, repr=False)
class MixtureOfFiniteMixtures(GibbsLaw):
    """Draw a number m from a prior, and then a partition from ``FiniteDirichlet(m, concentration)``.

    Parameters
    ----------
    blocks : frozen SciPy distribution, sequence of float, or function
        The prior on m = 1, 2, ...: a discrete distribution, the probabilities in that order, or a function from
        m to its probability. It may have gaps. All but 1e-9 of it must lie below about four million.
    concentration : float
        For each block. Positive.

    Examples
    --------
    >>> MixtureOfFiniteMixtures([0.5, 0.0, 0.5]).blocks_pmf(2).round(3)
    array([0.  , 0.75, 0.25])
    """

    blocks: Any = field(compare=False)
    concentration: float = 1.0
    _digest: str = field(init=False)  # SciPy's distributions cannot be compared, but their tables can
    _prior: NumberPrior = field(init=False, compare=False)
    _kind = TABULATED

    def __post_init__(self) -> None:
        if isinstance(self.concentration, Prior):
            raise TypeError(
                "A mixture of finite mixtures needs a number for its concentration. To learn it, use "
                "pb.FiniteDirichlet."
            )
        object.__setattr__(self, "concentration", check_number("concentration", self.concentration))
        prior = NumberPrior(self.blocks)
        if prior.listed:
            object.__setattr__(self, "blocks", tuple(map(float, self.blocks)))
        object.__setattr__(self, "_prior", prior)
        object.__setattr__(self, "_digest", hashlib.sha256(prior.first.tobytes()).hexdigest())

    def __repr__(self) -> str:
        shown = getattr(self.blocks, "__name__", None) or repr(self.blocks)
        if hasattr(self.blocks, "dist"):
            options = [*map(repr, self.blocks.args), *(f"{k}={v!r}" for k, v in self.blocks.kwds.items())]
            shown = f"{self.blocks.dist.name}({', '.join(options)})"
        return f"MixtureOfFiniteMixtures(blocks={shown}, concentration={self.concentration})"

    @property
    def _parameters(self) -> tuple[Parameter, Parameter]:
        return self.concentration, 0.0

    def _discount(self, parameters: Floats) -> Floats:
        return -parameters[..., 0]

    def _terms(self, items: int, blocks: int) -> Floats:
        """log p(m) V_m(items, blocks) from m = blocks on, until the rest cannot matter."""
        logs, tails = self._prior.reaching(blocks)
        stop = blocks + 32
        while True:
            stop = min(stop, len(logs))
            given = log_v_finite(items, blocks, self.concentration, np.arange(blocks, stop + 1.0))
            terms = logs[blocks - 1 : stop] + given
            # V_m rises and then falls with m, so once it falls it bounds all the later ones.
            if stop == len(logs) or tails[stop] == -math.inf:
                return terms
            if given[-1] <= given[-2] and given[-1] + tails[stop] < terms.max() + LOG_NEGLIGIBLE:
                return terms
            stop += 3 * (stop - blocks)

    def _log_v(self, items: Ints, blocks: Ints, parameters: Floats) -> Floats:
        base = int(np.max(blocks, initial=0)) + 1
        pairs, which = np.unique(items * base + blocks, return_inverse=True)
        return np.array([_log_v(self, *divmod(pair, base)) for pair in pairs.tolist()])[which]

    def _log_opening(self, items: int, blocks: int, parameters: Floats) -> Floats:
        return np.array([_log_v(self, items, blocks + 1) - _log_v(self, items, blocks)])

    def _urns(
        self, parameters: Floats, counts: Ints, size: int, rng: np.random.Generator
    ) -> tuple[int, Floats]:
        cumulative = self._prior.cumulative
        if len(counts):
            terms = self._terms(int(counts.sum()), len(counts))
            cumulative = np.exp(terms - terms.max()).cumsum()
        numbers = np.searchsorted(cumulative, rng.random(size) * cumulative[-1], side="right")
        return FINITE_DIRICHLET, np.column_stack(
            [np.full(size, self.concentration), numbers + max(len(counts), 1)]
        )

    def _blocks_pmf(self, items: int) -> Floats:
        most = min(items, int(np.count_nonzero(self._prior.reaching(1)[1] > 2 * LOG_NEGLIGIBLE)))
        weights = [-math.inf, *(_log_v(self, items, blocks) for blocks in range(1, most + 1))]
        return np.pad(np.exp(log_stirling(-self.concentration, items, most) + weights), (0, items - most))

    def _most_blocks(self, items: int) -> int:
        logs = self._prior.reaching(1)[0]
        return items if logs[-1] > -math.inf and not self._prior.listed else min(items, _last(logs))

    def _log_weights(self, items: int) -> Floats:
        return _log_weights(self, items)

    def _check_reach(self, items: int, blocks: int) -> None:
        if TABULATED_BLOCKS <= blocks < self._most_blocks(items):
            warn(
                f"A chain reached {TABULATED_BLOCKS:,} blocks, the most that a mixture of finite mixtures can "
                "have in a fit, so the posterior is cut off there. Use pb.Gnedin or pb.PitmanYor.",
                ConvergenceWarning,
            )


def _last(logs: Floats) -> int:
    return int(np.flatnonzero(logs > -math.inf)[-1]) + 1


@functools.lru_cache(maxsize=2**14)
def _log_v(law: MixtureOfFiniteMixtures, items: int, blocks: int) -> float:
    return float(np.logaddexp.reduce(law._terms(items, blocks), initial=-math.inf))


@functools.lru_cache(maxsize=64)
def _log_weights(law: MixtureOfFiniteMixtures, items: int) -> Floats:
    most = min(law._most_blocks(items), TABULATED_BLOCKS)
    return np.array([-math.inf, *(_log_v(law, items, blocks) for blocks in range(1, most + 1))])
