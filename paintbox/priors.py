"""Priors for learned parameters.

Wherever a law or a family takes a parameter, a number fixes it and one of these has it learned.

>>> import paintbox as pb
>>> pb.DirichletProcess(pb.priors.Gamma(shape=2, rate=1))
DirichletProcess(concentration=Gamma(shape=2.0, rate=1.0))
"""

import math
import numbers
from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass, fields
from typing import ClassVar, TypeAlias

import numpy as np

from paintbox.options import Seed, as_number, generator
from paintbox.samplers import priors as kinds
from paintbox.samplers.arrays import Floats

__all__ = ["Beta", "Gamma", "LogNormal", "LogUniform", "Normal", "Prior", "Uniform"]


@dataclass(frozen=True)
class Prior(ABC):
    """A distribution over one parameter. Use one of the subclasses in this module."""

    _kind: ClassVar[int]
    _positive: ClassVar[tuple[str, ...]] = ()
    _support: ClassVar[tuple[float, float]] = 0.0, math.inf

    def __post_init__(self) -> None:
        for field in fields(self):
            low = 0.0 if field.name in self._positive else -math.inf
            value = check_number(f"{type(self).__name__}'s {field.name}", getattr(self, field.name), low)
            object.__setattr__(self, field.name, value)

    @property
    def support(self) -> tuple[float, float]:
        """The ends of the interval that holds all the mass."""
        return self._support

    def sample(self, size: int | tuple[int, ...] = (), *, seed: Seed = None) -> Floats:
        """Draw an array of this shape.

        >>> Gamma(shape=2, rate=1).sample(3, seed=0).shape
        (3,)
        """
        return np.asarray(self._draw(generator(seed), size))

    @abstractmethod
    def _draw(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> Floats: ...


Parameter: TypeAlias = float | Prior


@dataclass(frozen=True)
class Gamma(Prior):
    """Density proportional to ``x**(shape - 1) * exp(-rate * x)`` for ``x > 0``. The mean is shape / rate.

    >>> float(Gamma(6, 2).sample(10_000, seed=0).mean().round(1))
    3.0
    """

    shape: float
    rate: float
    _kind = kinds.GAMMA
    _positive = ("shape", "rate")

    def _draw(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> Floats:
        return np.maximum(rng.gamma(self.shape, 1 / self.rate, size), np.finfo(float).tiny)


@dataclass(frozen=True)
class Beta(Prior):
    """Density proportional to ``x**(a - 1) * (1 - x)**(b - 1)`` for ``0 < x < 1``. The mean is a / (a + b).

    >>> float(Beta(1, 4).sample(10_000, seed=0).mean().round(1))
    0.2
    """

    a: float
    b: float
    _kind = kinds.BETA
    _positive = ("a", "b")
    _support = 0.0, 1.0

    def _draw(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> Floats:
        return np.clip(rng.beta(self.a, self.b, size), np.finfo(float).tiny, 1 - np.finfo(float).eps)


@dataclass(frozen=True)
class Normal(Prior):
    """Density proportional to ``exp(-((x - mean) / sd)**2 / 2)``.

    >>> Normal(0, 2).support
    (-inf, inf)
    """

    mean: float
    sd: float
    _kind = kinds.NORMAL
    _positive = ("sd",)
    _support = -math.inf, math.inf

    def _draw(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> Floats:
        return rng.normal(self.mean, self.sd, size)


@dataclass(frozen=True)
class LogNormal(Prior):
    """``log(x)`` is normal with mean ``mu`` and standard deviation ``sigma``. The median is exp(mu).

    >>> float(np.median(LogNormal(0, 1).sample(10_000, seed=0)).round(1))
    1.0
    """

    mu: float
    sigma: float
    _kind = kinds.LOG_NORMAL
    _positive = ("sigma",)

    def _draw(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> Floats:
        return rng.lognormal(self.mu, self.sigma, size)


@dataclass(frozen=True)
class _Interval(Prior):
    low: float
    high: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.low < self.high:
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

    def _draw(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> Floats:
        return rng.uniform(self.low, self.high, size)


@dataclass(frozen=True)
class LogUniform(_Interval):
    """Density proportional to ``1 / x`` for ``0 < low < x < high``: each decade is as likely as any other.

    >>> float((LogUniform(1, 100).sample(10_000, seed=0) < 10).mean().round(1))
    0.5
    """

    _kind = kinds.LOG_UNIFORM
    _positive = ("low", "high")

    def _draw(self, rng: np.random.Generator, size: int | tuple[int, ...]) -> Floats:
        return np.exp(rng.uniform(math.log(self.low), math.log(self.high), size))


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
    if isinstance(value, Prior):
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
        return (parameter._kind, *astuple(parameter))
    return (kinds.FIXED, parameter, 0.0)


def draw(parameter: Parameter, rng: np.random.Generator) -> float:
    """The number itself, or one draw from the prior."""
    return float(parameter.sample(seed=rng)) if isinstance(parameter, Prior) else parameter
