"""Parameters that make observed partitions most probable."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from paintbox.eppf.exact import check_law
from paintbox.errors import ConvergenceWarning, DataError, warn
from paintbox.partitions.block_counts import Counts, from_counts
from paintbox.partitions.factorial import FactorialPaintbox
from paintbox.partitions.laws.base import Law
from paintbox.samplers.arrays import Ints

Point: TypeAlias = list[float]
LawT = TypeVar("LawT", bound=Law | FactorialPaintbox)

_INSET = 1e-8  # laws refuse the very ends of a parameter's range
_LARGEST = 1e8
_GRID = 9  # values of a parameter tried before the search narrows
_FLAT = 1e-6


def maximum_likelihood(counts: Counts, law: LawT) -> LawT:
    """Fit a law's parameters to observed partitions, and return the law with those numbers.

    Each parameter that has a prior, as it does when left out, is set to maximise the summed
    `log_probability`. The prior gives only the range to search. Numbers stay as they are.

    Parameters
    ----------
    counts : FeaturePartition, block sizes, or a batch of either
        As for `log_probability`. A batch's members are taken as independent.
    law : Law or FactorialPaintbox
        One law is fitted to all features together. In a factorial paintbox, each feature is fitted on its
        own, except for those that share their parameters.

    Warns
    -----
    ConvergenceWarning
        If the data put no upper limit on a parameter, as when every item is alone.

    Examples
    --------
    >>> import paintbox as pb
    >>> round(maximum_likelihood([2, 1], pb.DirichletProcess()).concentration ** 2, 3)
    2.0
    """
    check_law(law)
    blocks = from_counts(counts)
    if not any(member._learned() for member in (law.laws if isinstance(law, FactorialPaintbox) else [law])):
        raise ValueError(
            f"{law!r} has no parameter to fit. Leave one out, as in pb.DirichletProcess(), or give it a prior. "
            "For a paintbox's weights, use pb.FactorialPaintbox.estimate."
        )
    if not isinstance(law, FactorialPaintbox):
        return cast(LawT, _fit(law, blocks.sizes))
    law._check_features(blocks)
    fitted = list(law.laws)
    for member, features in law._groups():
        best = _fit(member, blocks.select(features)) if member._learned() else member
        for feature in features:
            fitted[feature] = best
    return cast(LawT, FactorialPaintbox(fitted))


@dataclasses.dataclass(frozen=True)
class _Axis:
    """The range of one parameter, on the scale that is searched."""

    name: str
    low: float
    high: float

    @property
    def logarithmic(self) -> bool:
        return self.low > 0 or (self.low == 0 and self.high > 1)

    @property
    def bounds(self) -> tuple[float, float]:
        if self.logarithmic:
            high = self.high if self.high < math.inf else _LARGEST
            return math.log(self.low or _INSET * min(high, 1)) + _INSET, math.log(high) - _INSET
        inset = _INSET * (self.high - self.low)
        return self.low + inset, self.high - inset

    def value(self, position: float) -> float:
        return math.exp(position) if self.logarithmic else float(position)


def _fit(law: Any, sizes: Ints) -> Any:
    if not len(sizes):
        raise DataError("There are no features to fit. Give at least one partition.")
    axes = [_Axis(name, *getattr(law, name).support) for name in law._learned()]
    distinct, repeats = np.unique(np.sort(sizes, axis=1)[:, ::-1], axis=0, return_counts=True)

    def law_at(point: Point) -> Any:
        return dataclasses.replace(law, **{a.name: a.value(x) for a, x in zip(axes, point, strict=True)})

    def loss(point: Point) -> float:
        return float(-law_at(point)._log_eppf(distinct) @ repeats)

    if loss([sum(axis.bounds) / 2 for axis in axes]) == math.inf:
        raise DataError(
            f"The partitions are impossible under {law!r}; one has {sizes.shape[1]} blocks. "
            "Choose a law that allows them."
        )
    best = _search(loss, [axis.bounds for axis in axes])
    for position, axis in enumerate(axes):
        far = [*best[:position], axis.bounds[1], *best[position + 1 :]]
        if axis.high == math.inf and loss(far) <= loss(best) + _FLAT * len(sizes):
            warn(
                f"The partitions put no upper limit on the {axis.name}, so its fitted value means little. "
                "Give more items, or a prior with a bounded range.",
                ConvergenceWarning,
            )
    return law_at(best)


def _search(loss: Callable[[Point], float], bounds: list[tuple[float, float]]) -> Point:
    """Minimise over the first coordinate, with the rest at their best for each value of it.

    A law has at most two parameters, so nested line searches are cheap. Unlike a joint search, they follow
    the curved ridge between concentration and discount, and need no derivatives of a rounded loss.
    """
    from scipy.optimize import minimize_scalar

    if not bounds:
        return []

    def completed(first: float) -> Point:
        return [first, *_search(lambda rest: loss([first, *rest]), bounds[1:])]

    def profile(first: float) -> float:
        return loss(completed(first))

    grid = np.linspace(*bounds[0], _GRID).tolist()
    nearest = int(np.argmin([profile(first) for first in grid]))
    bracket = grid[max(nearest - 1, 0)], grid[min(nearest + 1, _GRID - 1)]
    return completed(minimize_scalar(profile, bounds=bracket, method="bounded", options={"xatol": 1e-7}).x)
