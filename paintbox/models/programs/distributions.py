"""One face for `pb.priors` and SciPy's distributions, as priors and as likelihoods.

A chain holds each value as *scores*, which are standard normal under the prior. So every value can take any step,
whatever its support, and a new block's values can be drawn before its prior is known.
"""

from typing import Any

import numpy as np
from scipy import special

from paintbox.models.programs.statements import Shape, StatementError
from paintbox.priors import Beta, Prior, _scores, _tails
from paintbox.samplers.arrays import Floats

_PRECISE = 4.0  # up to this score, the lower tail alone gives a quantile to eleven digits


class Distribution:
    """Any object with `logpdf` or `logpmf`. That is enough for a likelihood."""

    event: Shape = ()  # the shape of one value
    width = 1  # the scores of one value
    continuous = False  # whether `to_normal` inverts `from_normal`
    work = 60e3  # to make and use one, in the units of `Cost.sweep`

    def __init__(self, given: Any) -> None:
        self.given = given

    @property
    def batch(self) -> Shape:
        """The shape of the parameters."""
        return ()

    def log_density(self, values: Floats) -> Any:
        return (self.given.logpmf if hasattr(self.given, "logpmf") else self.given.logpdf)(values)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Any:
        if not hasattr(self.given, "rvs"):
            raise StatementError(
                f"{type(self.given).__name__} cannot be drawn from. Give it rvs(size, random_state)"
            )
        return self.given.rvs(size=shape or None, random_state=rng)

    def from_normal(self, scores: Floats) -> Any:
        """Scores have one more axis than the batch, of length `width`."""
        raise StatementError(
            f"{type(self.given).__name__} can be a likelihood, but not a prior. Use pb.priors, any of SciPy's "
            "distributions of one number, dirichlet or multivariate_normal; m.factor can reweight those"
        )

    def to_normal(self, values: Floats) -> Any:
        raise NotImplementedError


class _Own(Distribution):
    continuous, work = True, 15e3

    @property
    def batch(self) -> Shape:
        return tuple(self.given._shape)

    def log_density(self, values: Floats) -> Any:
        return self.given.logpdf(values)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Any:
        return self.given.sample(shape, seed=rng)

    def from_normal(self, scores: Floats) -> Any:
        return self.given._from_normal(scores[..., 0])

    def to_normal(self, values: Floats) -> Any:
        return self.given._to_normal(values)[..., None]


class _Frozen(Distribution):
    """Such as ``scipy.stats.norm(0, 1)``."""

    _names = "ppf", "isf", "cdf", "sf"
    work = 500e3  # most of it to write a docstring

    def __init__(self, given: Any) -> None:
        self.given, self.continuous = given, hasattr(given.dist, "pdf")

    @property
    def batch(self) -> Shape:
        return np.broadcast(0, *self.given.args, *self.given.kwds.values()).shape

    def log_density(self, values: Floats) -> Any:
        return (self.given.logpdf if self.continuous else self.given.logpmf)(values)

    def from_normal(self, scores: Floats) -> Any:
        scores, (below, above) = scores[..., 0], (getattr(self.given, name) for name in self._names[:2])
        values = below(np.maximum(special.ndtr(np.minimum(scores, _PRECISE)), np.finfo(float).tiny))
        return (
            np.where(scores > _PRECISE, above(_tails(scores)), values)
            if (scores > _PRECISE).any()
            else values
        )

    def to_normal(self, values: Floats) -> Any:
        return _scores(*(getattr(self.given, name)(values) for name in self._names[2:]))[..., None]


class _Variable(_Frozen):
    """Such as ``scipy.stats.Normal(mu=0, sigma=1)``."""

    _names = "icdf", "iccdf", "cdf", "ccdf"
    work = 100e3

    def __init__(self, given: Any) -> None:
        self.given = given
        self.continuous = all(kind.__name__ != "DiscreteDistribution" for kind in type(given).__mro__)

    @property
    def batch(self) -> Shape:
        return tuple(np.shape(self.given.support()[0]))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Any:
        return self.from_normal(rng.standard_normal((*shape, 1)))


class _Vector(Distribution):
    """One of SciPy's distributions of a vector."""

    def __init__(self, given: Any, length: int) -> None:
        self.given, self.event, self.width = given, (length,), length

    def log_density(self, values: Floats) -> Any:
        return np.reshape(super().log_density(values), values.shape[:-1])

    def draw(self, shape: Shape, rng: np.random.Generator) -> Any:
        return np.reshape(super().draw(shape, rng), shape + self.event)


class _Multinomial(_Vector):
    @property
    def batch(self) -> Shape:
        return np.broadcast_shapes(np.shape(self.given.n), np.shape(self.given.p)[:-1])


class _Gaussian(_Vector):
    continuous = True

    def from_normal(self, scores: Floats) -> Any:
        return self.given.mean + scores @ np.linalg.cholesky(self.given.cov).T

    def to_normal(self, values: Floats) -> Any:
        return (values - self.given.mean) @ np.linalg.inv(np.linalg.cholesky(self.given.cov)).T


class _Simplex(_Vector):
    """A Dirichlet distribution. Each weight but the last takes a beta fraction of what those before it left."""

    continuous = True

    def __init__(self, given: Any) -> None:
        alpha = self.alpha = np.asarray(given.alpha, dtype=float)
        super().__init__(given, len(alpha))
        self.width, self.fractions = len(alpha) - 1, Beta(alpha[:-1], alpha[::-1].cumsum()[-2::-1])

    def log_density(self, values: Floats) -> Any:
        constant = special.gammaln(self.alpha.sum()) - special.gammaln(self.alpha).sum()
        outside = (values < 0).any(axis=-1) | (np.abs(values.sum(axis=-1) - 1) > 1e-8)
        return np.where(outside, -np.inf, constant + special.xlogy(self.alpha - 1, values).sum(axis=-1))

    def from_normal(self, scores: Floats) -> Any:
        fractions, one = self.fractions._from_normal(scores), np.ones((*scores.shape[:-1], 1))
        left = np.concatenate([one, np.cumprod(1 - fractions, axis=-1)], axis=-1)
        return np.maximum(np.concatenate([fractions, one], axis=-1) * left, np.finfo(float).tiny)

    def to_normal(self, values: Floats) -> Any:
        return self.fractions._to_normal((values / values[..., ::-1].cumsum(axis=-1)[..., ::-1])[..., :-1])


def as_distribution(given: Any) -> Distribution:
    """SciPy's are known by their members and names, so that a program that uses none does not import them."""
    if isinstance(given, Prior):
        return _Own(given)
    if hasattr(given, "dist") and hasattr(given, "ppf"):
        return _Frozen(given)
    if isinstance(given, type) or hasattr(given, "freeze") or type(given).__name__.endswith("_gen"):
        raise StatementError(
            "the distribution has no parameters yet. Call it with them, as in scipy.stats.norm(0, 1)"
        )
    if hasattr(given, "iccdf"):
        return _Variable(given)
    match type(given).__name__:
        case "dirichlet_frozen":
            return _Simplex(given)
        case "multivariate_normal_frozen":
            return _Gaussian(given, given.dim)
        case "multivariate_t_frozen":
            return _Vector(given, given.dim)
        case "multinomial_frozen":
            return _Multinomial(given, np.shape(given.p)[-1])
    if hasattr(given, "logpdf") or hasattr(given, "logpmf"):
        return Distribution(given)
    raise StatementError(
        f"a {type(given).__name__} is no distribution. Give one such as pb.priors.Normal(0, 1) or "
        "scipy.stats.poisson(3)"
    )
