"""Priors for learned parameters.

Wherever a law or a family takes a parameter, a number fixes it and one of these has it learned. In a program they
also serve as likelihoods, and their parameters may be arrays.

>>> import paintbox as pb
>>> pb.DirichletProcess(pb.priors.Gamma(shape=2, rate=1))
DirichletProcess(concentration=Gamma(shape=2.0, rate=1.0))
"""

import math
import numbers
from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from paintbox.options import Seed, as_number, generator
from paintbox.samplers import priors as kinds
from paintbox.samplers.arrays import Floats

__all__ = ["Beta", "Gamma", "LogNormal", "LogUniform", "Normal", "Prior", "Uniform"]

_Numbers: TypeAlias = Any  # a float, or in a program an array of them
_Shape: TypeAlias = tuple[int, ...]
_TINY, _ALMOST_ONE = np.finfo(float).tiny, 1 - np.finfo(float).eps
_LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)


@dataclass(frozen=True)
class Prior(ABC):
    """A distribution over one parameter. Use one of the subclasses in this module."""

    _kind: ClassVar[int]
    _positive: ClassVar[tuple[str, ...]] = ()
    _support: ClassVar[tuple[float, float]] = 0.0, math.inf

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            low = 0.0 if name in self._positive else -math.inf
            if (
                type(value) in (float, int) and low < value < 1e300
            ):  # quickly, since every run of a program makes some
                vars(self)[name] = float(value)
            else:
                object.__setattr__(self, name, _checked(f"{type(self).__name__}'s {name}", value, low))

    @property
    def support(self) -> tuple[float, float]:
        """The ends of the interval that holds all the mass."""
        return self._support

    def sample(self, size: int | tuple[int, ...] = (), *, seed: Seed = None) -> Floats:
        """Draw an array of this shape, or by default of the parameters' own.

        >>> Gamma(shape=2, rate=1).sample(3, seed=0).shape
        (3,)
        """
        return np.asarray(self._draw(generator(seed), self._shape if size == () else size))

    def logpdf(self, x: ArrayLike) -> Any:
        """The log density at `x`, broadcast with the parameters: minus infinity outside the support.

        >>> Normal([0, 1], 1).logpdf(1).round(3)
        array([-1.419, -0.919])
        """
        values, (low, high) = np.asarray(x, dtype=float), self.support
        with np.errstate(all="ignore"):
            outside = (values < low) | (values > high) | np.isinf(values)
            return np.where(outside, -np.inf, self._log_density(values))[()]

    @property
    def _shape(self) -> _Shape:
        return np.broadcast(*vars(self).values()).shape

    @abstractmethod
    def _draw(self, rng: np.random.Generator, size: int | _Shape) -> Floats: ...

    def _log_density(self, x: Floats) -> _Numbers:
        """Within the support."""
        raise NotImplementedError

    def _from_normal(self, scores: Floats) -> _Numbers:
        """The values at the quantiles that these scores have under the standard normal."""
        raise NotImplementedError

    def _to_normal(self, x: Floats) -> _Numbers:
        """The inverse of `_from_normal`."""
        raise NotImplementedError


Parameter: TypeAlias = float | Prior


@dataclass(frozen=True)
class Gamma(Prior):
    """Density proportional to ``x**(shape - 1) * exp(-rate * x)`` for ``x > 0``. The mean is shape / rate.

    >>> float(Gamma(6, 2).sample(10_000, seed=0).mean().round(1))
    3.0
    """

    shape: _Numbers
    rate: _Numbers
    _kind = kinds.GAMMA
    _positive = ("shape", "rate")

    def _draw(self, rng: np.random.Generator, size: int | _Shape) -> Floats:
        return np.maximum(rng.gamma(self.shape, 1 / self.rate, size), _TINY)

    def _log_density(self, x: Floats) -> _Numbers:
        constant = self.shape * np.log(self.rate) - special.gammaln(self.shape)
        return constant + special.xlogy(self.shape - 1, x) - self.rate * x

    def _from_normal(self, scores: Floats) -> _Numbers:
        tails = _tails(scores)
        below, above = special.gammaincinv(self.shape, tails), special.gammainccinv(self.shape, tails)
        return np.maximum(np.where(scores < 0, below, above) / self.rate, _TINY)

    def _to_normal(self, x: Floats) -> _Numbers:
        return _scores(
            special.gammainc(self.shape, self.rate * x), special.gammaincc(self.shape, self.rate * x)
        )


@dataclass(frozen=True)
class Beta(Prior):
    """Density proportional to ``x**(a - 1) * (1 - x)**(b - 1)`` for ``0 < x < 1``. The mean is a / (a + b).

    >>> float(Beta(1, 4).sample(10_000, seed=0).mean().round(1))
    0.2
    """

    a: _Numbers
    b: _Numbers
    _kind = kinds.BETA
    _positive = ("a", "b")
    _support = 0.0, 1.0

    def _draw(self, rng: np.random.Generator, size: int | _Shape) -> Floats:
        return np.clip(rng.beta(self.a, self.b, size), _TINY, _ALMOST_ONE)

    def _log_density(self, x: Floats) -> _Numbers:
        return special.xlogy(self.a - 1, x) + special.xlog1py(self.b - 1, -x) - special.betaln(self.a, self.b)

    def _from_normal(self, scores: Floats) -> _Numbers:
        low = scores < 0
        near = special.betaincinv(
            np.where(low, self.a, self.b), np.where(low, self.b, self.a), _tails(scores)
        )
        return np.clip(np.where(low, near, 1 - near), _TINY, _ALMOST_ONE)

    def _to_normal(self, x: Floats) -> _Numbers:
        return _scores(special.betainc(self.a, self.b, x), special.betainc(self.b, self.a, 1 - x))


@dataclass(frozen=True)
class Normal(Prior):
    """Density proportional to ``exp(-((x - mean) / sd)**2 / 2)``.

    >>> Normal(0, 2).support
    (-inf, inf)
    """

    mean: _Numbers
    sd: _Numbers
    _kind = kinds.NORMAL
    _positive = ("sd",)
    _support = -math.inf, math.inf

    def _draw(self, rng: np.random.Generator, size: int | _Shape) -> Floats:
        return rng.normal(self.mean, self.sd, size)

    def logpdf(self, x: ArrayLike) -> Any:
        """The log density at `x`, broadcast with the parameters."""
        scores = self._to_normal(np.asarray(x, dtype=float))
        return -0.5 * scores * scores - (np.log(self.sd) + _LOG_ROOT_2PI)

    def _from_normal(self, scores: Floats) -> _Numbers:
        return self.mean + self.sd * scores

    def _to_normal(self, x: Floats) -> _Numbers:
        return (x - self.mean) / self.sd


@dataclass(frozen=True)
class LogNormal(Prior):
    """``log(x)`` is normal with mean ``mu`` and standard deviation ``sigma``. The median is exp(mu).

    >>> float(np.median(LogNormal(0, 1).sample(10_000, seed=0)).round(1))
    1.0
    """

    mu: _Numbers
    sigma: _Numbers
    _kind = kinds.LOG_NORMAL
    _positive = ("sigma",)

    def _draw(self, rng: np.random.Generator, size: int | _Shape) -> Floats:
        return rng.lognormal(self.mu, self.sigma, size)

    def _log_density(self, x: Floats) -> _Numbers:
        inside = -0.5 * self._to_normal(x) ** 2 - np.log(self.sigma * x) - _LOG_ROOT_2PI
        return np.where(x == 0, -np.inf, inside)

    def _from_normal(self, scores: Floats) -> _Numbers:
        return np.exp(self.mu + self.sigma * scores)

    def _to_normal(self, x: Floats) -> _Numbers:
        return (np.log(x) - self.mu) / self.sigma


@dataclass(frozen=True)
class _Interval(Prior):
    low: _Numbers
    high: _Numbers

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.any(self.low >= self.high):
            raise ValueError(
                f"{type(self).__name__}'s low must be below its high, not {self.low} and {self.high}."
            )

    @property
    def support(self) -> tuple[float, float]:
        """The ends of the interval that holds all the mass."""
        return self.low, self.high


@dataclass(frozen=True)
class Uniform(_Interval):
    """Constant density for ``low < x < high``.

    >>> Uniform(0, 0.5).support
    (0.0, 0.5)
    """

    _kind = kinds.UNIFORM

    def _draw(self, rng: np.random.Generator, size: int | _Shape) -> Floats:
        return rng.uniform(self.low, self.high, size)

    def _log_density(self, x: Floats) -> _Numbers:
        return 0 * x - np.log(self.high - self.low)

    def _from_normal(self, scores: Floats) -> _Numbers:
        return self.low + (self.high - self.low) * np.clip(special.ndtr(scores), _TINY, _ALMOST_ONE)

    def _to_normal(self, x: Floats) -> _Numbers:
        return special.ndtri((x - self.low) / (self.high - self.low))


@dataclass(frozen=True)
class LogUniform(_Interval):
    """Density proportional to ``1 / x`` for ``0 < low < x < high``: each decade is as likely as any other.

    >>> float((LogUniform(1, 100).sample(10_000, seed=0) < 10).mean().round(1))
    0.5
    """

    _kind = kinds.LOG_UNIFORM
    _positive = ("low", "high")

    def _draw(self, rng: np.random.Generator, size: int | _Shape) -> Floats:
        return np.exp(rng.uniform(np.log(self.low), np.log(self.high), size))

    def _log_density(self, x: Floats) -> _Numbers:
        return -np.log(x * np.log(self.high / self.low))

    def _from_normal(self, scores: Floats) -> _Numbers:
        return self.low * (self.high / self.low) ** special.ndtr(scores)

    def _to_normal(self, x: Floats) -> _Numbers:
        return special.ndtri(np.log(x / self.low) / np.log(self.high / self.low))


def _tails(scores: Floats) -> _Numbers:
    """The standard normal's mass beyond each score, on the side where that keeps its precision."""
    return np.maximum(special.ndtr(-np.abs(scores)), _TINY)


def _scores(below: Floats, above: Floats) -> _Numbers:
    """The standard normal's quantiles with this much mass on either side."""
    return np.where(below < above, special.ndtri(below), -special.ndtri(above))


def _checked(name: str, value: Any, low: float) -> _Numbers:
    """An array may hold NaN, as where a covariate is missing: its density is NaN there."""
    if not (hasattr(value, "shape") or isinstance(value, (list, tuple))) or isinstance(value, np.generic):
        return check_number(name, value, low)
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must be a number or an array of numbers, not {value!r}.")
    if array.ndim == 0:
        return check_number(name, float(array), low)
    if low == 0 and np.count_nonzero(array <= 0):
        place = np.argwhere(array <= 0)[0]
        raise ValueError(f"{name} must be above 0, but is {array[tuple(place)]} at {place.tolist()}.")
    return array.astype(float, copy=False)


def check_number(
    name: str, value: object, low: float = 0.0, high: float = math.inf, *, include_low: bool = False
) -> float:
    """Return `value` as a float strictly between `low` and `high`, or raise an error that names it."""
    number = as_number(name, value)
    if not (low < number < high or (include_low and number == low)):
        raise ValueError(f"{name} must lie in {'[' if include_low else '('}{low:g}, {high:g}), not {value}.")
    return number


def check_parameter(
    name: str, value: object, low: float = 0.0, high: float = math.inf, *, include_low: bool = False
) -> Parameter:
    """Like `check_number`, but also accept a prior whose mass lies within the range."""
    if type(value) is float and low < value < high:
        return value
    if isinstance(value, Prior):
        if value._shape:
            raise TypeError(f"{name} is one number, so its prior needs numbers and not arrays: {value}.")
        if value.support[0] < low or value.support[1] > high:
            raise ValueError(
                f"{name} must lie between {low:g} and {high:g}, but {value} has mass outside. "
                "Choose a prior within that range."
            )
        return value
    if not isinstance(value, numbers.Real):
        raise TypeError(
            f"{name} must be a number, to fix it, or one of pb.priors, to learn it; not {value!r}."
        )
    return check_number(name, value, low, high, include_low=include_low)


def pack(parameter: Parameter) -> tuple[float, ...]:
    """The (kind, a, b) triple that kernels take."""
    if isinstance(parameter, Prior):
        if parameter._shape:
            raise TypeError(f"Only a program takes a prior with arrays. Give numbers, not {parameter}.")
        return (parameter._kind, *astuple(parameter))
    return (kinds.FIXED, parameter, 0.0)


def draw(parameter: Parameter, rng: np.random.Generator) -> float:
    """The number itself, or one draw from the prior."""
    return float(parameter.sample(seed=rng)) if isinstance(parameter, Prior) else parameter
