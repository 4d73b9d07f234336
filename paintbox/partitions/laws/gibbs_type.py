"""A Gibbs-type law of the user's, from its weights V(n, k) alone."""

import functools
import itertools
import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from paintbox.errors import ConvergenceWarning, warn
from paintbox.options import Seed
from paintbox.partitions.laws.base import IMPOSSIBLE
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.given_blocks import labels_given_blocks
from paintbox.priors import Parameter, Prior, check_number
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions.laws import TABULATED
from paintbox.samplers.partitions.urns import log_stirling

CHECKED_ITEMS = 10  # up to which every weight is checked when the law is made
MOST_BLOCKS = 4_096  # in a fit
_TOLERANCE = 1e-6  # in log V, which leaves room for weights that come from quadrature
_REMEMBERED_WEIGHTS, _REMEMBERED_TABLES = 2**15, 256


@dataclass(frozen=True, repr=False, kw_only=True)
class GibbsType(GibbsLaw):
    """The law under which n items form blocks of sizes n_1..n_k with probability V(n, k) prod_i (1 - d)_(n_i - 1).

    The weights must satisfy ``V(1, 1) = 1`` and ``V(n, k) = (n - d k) V(n + 1, k) + V(n + 1, k + 1)``. This is checked
    up to 10 items when the law is made, and at each n that is sampled, scored or fitted. The law has no
    `paintbox`, since finitely many weights do not determine the sticks.

    Parameters
    ----------
    discount : float
        d, below 1. It may be negative.
    log_weight : function
        From two ints, with 1 <= k <= n, to log V(n, k). Minus infinity rules out that many blocks.

    Examples
    --------
    An even mixture of two Dirichlet processes, with concentrations 1 and 5:

    >>> from math import lgamma, log
    >>> def log_v(n, k):
    ...     return np.logaddexp(*(k * log(a) + lgamma(a) - lgamma(a + n) for a in (1, 5))) - log(2)
    >>> GibbsType(discount=0.0, log_weight=log_v).blocks_pmf(2).round(3)
    array([0.   , 0.333, 0.667])
    """

    discount: float
    log_weight: Callable[[int, int], float] = field(compare=False)
    _first: tuple[float, ...] = field(init=False)  # functions cannot be compared, but their values can
    _tables: dict[tuple[str, int], Floats] = field(init=False, compare=False, default_factory=dict)
    _kind = TABULATED

    def __post_init__(self) -> None:
        if isinstance(self.discount, Prior):
            raise TypeError(
                "GibbsType needs a number for its discount, since the weights hold for one discount only. To "
                "learn it, use pb.PitmanYor."
            )
        object.__setattr__(self, "discount", check_number("discount", self.discount, -math.inf, 1.0))
        if not callable(self.log_weight):
            raise TypeError(
                f"log_weight must be a function from (n, k) to log V(n, k), not {self.log_weight!r}."
            )
        if abs(first := self._weight(1, 1)) > _TOLERANCE:
            raise ValueError(
                f"log_weight(1, 1) must be 0, so that V(1, 1) = 1, not {first:.9g}. Return the log of the "
                "weight, and subtract log V(1, 1) from it."
            )
        pairs = [(items, blocks) for items in range(1, CHECKED_ITEMS) for blocks in range(1, items + 1)]
        object.__setattr__(self, "_first", tuple(itertools.starmap(self._opening, pairs)))

    def __repr__(self) -> str:
        return f"GibbsType(discount={self.discount}, log_weight={self._name})"

    def __getstate__(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "_weight"}
        return own | {"_tables": self._tables.copy()}  # another thread may be adding to them

    @property
    def _name(self) -> str:
        return getattr(self.log_weight, "__name__", type(self.log_weight).__name__)

    @functools.cached_property
    def _weight(self) -> Callable[[int, int], float]:
        return functools.lru_cache(_REMEMBERED_WEIGHTS)(functools.partial(_call, self.log_weight))

    def _opening(self, items: int, blocks: int) -> float:
        """The probability that the next item opens a block, after checking the recursion here."""
        before, opened = self._weight(items, blocks), self._weight(items + 1, blocks + 1)
        joined = math.log(items - self.discount * blocks) + self._weight(items + 1, blocks)
        after = float(np.logaddexp(joined, opened))
        if not math.isclose(before, after, rel_tol=1e-12, abs_tol=_TOLERANCE):
            raise ValueError(
                f"log_weight breaks V(n, k) = (n - d k) V(n + 1, k) + V(n + 1, k + 1) at (n, k) = ({items}, "
                f"{blocks}), with d = {self.discount:g}: the log of the left side is {before:.9g}, and of the right "
                f"{after:.9g}. Check the formula and the discount, and work in logs throughout."
            )
        return math.exp(opened - after) if after > -math.inf else 0.0

    def _remembered(self, make: Callable[[int], Floats], items: int) -> Floats:
        table = self._tables.get((make.__name__, items))
        if table is None:
            if len(self._tables) >= _REMEMBERED_TABLES:
                self._tables.clear()
            table = self._tables[make.__name__, items] = make(items)
        return table

    def _row(self, items: int, most: int) -> Floats:
        """log V(items, k) for k = 1, 2, ... up to `most`, or until it is minus infinity."""
        weights = (self._weight(items, blocks) for blocks in range(1, min(items, most) + 1))
        return np.array(list(itertools.takewhile(math.isfinite, weights)), dtype=float)

    def _checked_row(self, items: int) -> Floats:
        row = self._row(items, MOST_BLOCKS)
        for blocks in range(1, min(len(row) + 1, items, MOST_BLOCKS) + 1):
            self._opening(items, blocks)
        return np.append(-math.inf, row)

    def _has_gap(self, items: int) -> bool:
        """Whether some number of blocks is ruled out, but not all larger ones: which takes a chance of pure dust."""
        most = len(self._remembered(self._checked_row, items)) - 1
        return most < min(items, MOST_BLOCKS) and (most == 0 or self._weight(items, items) > -math.inf)

    def _log_weights(self, items: int) -> Floats:
        row = self._remembered(self._checked_row, items)
        if self._has_gap(items):
            raise ValueError(
                f"{self} rules out (n, k) = ({items}, {len(row)}) but allows more blocks, and a chain cannot "
                "cross that gap. If the weight underflowed, work in logs throughout; otherwise fit another law."
            )
        return row

    def _most_blocks(self, items: int) -> int:
        most = len(self._log_weights(items)) - 1
        return most if most < MOST_BLOCKS else items

    def _check_reach(self, items: int, blocks: int) -> None:
        if MOST_BLOCKS <= blocks < items:
            warn(
                f"A chain reached {MOST_BLOCKS:,} blocks, the most that a GibbsType can have in a fit, so the "
                "posterior is cut off there. Use pb.PitmanYor, or fit fewer rows.",
                ConvergenceWarning,
            )

    @property
    def _parameters(self) -> tuple[Parameter, Parameter]:
        return -self.discount, 0.0

    def _discount(self, parameters: Floats) -> Floats:
        return -parameters[..., 0]

    def _log_v(self, items: Ints, blocks: Ints, parameters: Floats) -> Floats:
        items, blocks = np.broadcast_arrays(items, blocks)
        weights = map(self._weight, items.ravel().tolist(), blocks.ravel().tolist())
        return np.fromiter(weights, float).reshape(items.shape)

    def _log_eppf(self, counts: Ints) -> Floats:
        for items, blocks in set(
            zip(counts.sum(axis=1).tolist(), (counts > 0).sum(axis=1).tolist(), strict=True)
        ):
            if items:
                self._opening(items, blocks)
        return super()._log_eppf(counts)

    def _log_opening(self, items: int, blocks: int, parameters: Floats) -> Floats:
        items, blocks = int(items), int(blocks)
        opening = self._weight(items, blocks + 1) - self._weight(items, blocks) if blocks else 0.0
        return np.full(len(parameters), opening)

    def _log_seating(self, counts: ArrayLike, parameters: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self._chances(np.asarray(counts, dtype=np.int64)))

    def _next(self, counts: Ints, draws: int, rng: np.random.Generator) -> Floats:
        self._opening(int(counts.sum()), len(counts))
        return self._chances(counts)

    def _chances(self, counts: Ints) -> Floats:
        items, blocks = int(counts.sum()), len(counts)
        if blocks == 0:
            return np.ones(1)
        joining = np.log(counts - self.discount) + self._weight(items + 1, blocks)
        weights = np.append(joining, self._weight(items + 1, blocks + 1))
        if weights.max() == -math.inf:
            raise ValueError(IMPOSSIBLE)
        return np.asarray(np.exp(weights - np.logaddexp.reduce(weights)))

    def _sample(self, items: int, size: int, rng: np.random.Generator, features: int = 1) -> Ints:
        opening = functools.lru_cache(2**16)(self._opening)
        labels = np.empty((size * features, items), np.int64)
        for row in labels:
            row[:] = _urn(opening, self.discount, [], rng.random(items).tolist())
        return labels.reshape(size, -1)

    def _extend(self, counts: Ints, items: int, draws: int, rng: np.random.Generator) -> Ints:
        if len(counts) and self._weight(int(counts.sum()), len(counts)) == -math.inf:
            raise ValueError(IMPOSSIBLE)
        return np.array(
            _urn(self._opening, self.discount, counts.tolist(), rng.random(items).tolist()), np.int64
        )

    def _seat(self, parameters: Floats, counts: Ints, items: int, rng: np.random.Generator) -> Ints:
        """Models draw whole partitions as they sweep: so that is compiled, and takes only weights that are saved."""
        if items and not len(counts):
            chances = self._remembered(self._tabulated_pmf, items)
            if chances.sum() > 1 - _TOLERANCE:
                blocks = int(rng.choice(len(chances), p=chances / chances.sum()))
                return labels_given_blocks(self.discount, items, blocks, rng)
        return self._extend(counts, items, 1, rng)

    def _tabulated_pmf(self, items: int) -> Floats:
        row = self._remembered(self._checked_row, items)
        return self._pmf(items, len(row) - 1, row.__getitem__) if len(row) > 1 else np.zeros(1)

    def _blocks_pmf(self, items: int) -> Floats:
        chances = self._pmf(items, items, functools.partial(self._weight, items))
        for blocks in range(1, len(chances)):
            self._opening(items, blocks)
        return np.pad(chances, (0, items + 1 - len(chances)))

    def _pmf(self, items: int, most: int, weight: Callable[[int], Any]) -> Floats:
        """The law of the number of blocks, as far as `most` or until nothing is left of it."""
        reach = min(most, 128)
        while True:
            weights = [-math.inf, *map(weight, range(1, reach + 1))]
            chances: Floats = np.exp(log_stirling(self.discount, items, reach) + weights)
            if reach == most or (chances.sum() > 1 - _TOLERANCE and chances[-1] < 1e-20):
                return chances
            reach = min(most, 4 * reach)

    def paintbox(self, *, seed: Seed = None) -> NoReturn:
        """Not available: finitely many weights do not determine the sticks."""
        self._stick_urns(1, np.random.default_rng(0))

    def _stick_urns(self, size: int, rng: np.random.Generator) -> NoReturn:
        raise ValueError(
            f"{self} has no sticks, since finitely many weights V(n, k) do not determine them. Use sample and "
            "logpmf, which are exact; or, if you know the sticks, pb.StickBreaking."
        )


def _call(log_weight: Callable[[int, int], Any], items: int, blocks: int) -> float:
    if not 1 <= blocks <= items:
        return 0.0 if items == blocks else -math.inf
    try:
        value = log_weight(items, blocks)
    except Exception as error:
        error.add_note(
            f"In log_weight({items}, {blocks}). Work in logs throughout, as with math.lgamma, and return -inf "
            "where that many blocks are impossible."
        )
        raise
    value = value[()] if isinstance(value, np.ndarray) else value
    if not (isinstance(value, float | numbers.Real) and float(value) < math.inf):
        raise ValueError(
            f"log_weight({items}, {blocks}) gave {value!r}. It must give one number, log V(n, k): or -inf, "
            "where that many blocks are impossible."
        )
    return float(value)


def _urn(
    opening: Callable[[int, int], float], discount: float, sizes: list[int], uniforms: list[float]
) -> list[int]:
    """A label for each uniform, after blocks of these sizes, by the method of samplers/partitions/urns.py."""
    copies = [block for block, size in enumerate(sizes) for _ in range(size - 1)]
    blocks, labels = len(sizes), []
    for uniform in uniforms:
        seated = len(copies) + blocks
        chance = opening(seated, blocks) if blocks else 1.0
        if uniform < chance:
            labels.append(blocks)
            blocks += 1
            continue
        point = (uniform - chance) / (1 - chance) * (seated - discount * blocks)
        beyond = (point - len(copies)) / (1 - discount)
        copies.append(copies[int(point)] if beyond < 0 else min(int(beyond), blocks - 1))
        labels.append(copies[-1])
    return labels
