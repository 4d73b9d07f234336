"""Theorem 4 by averaging over the frequencies in order of appearance."""

import math
from dataclasses import dataclass

import numpy as np

from paintbox.eppf.exact import check_law
from paintbox.errors import ConvergenceWarning, warn
from paintbox.options import Seed, check_count, generator
from paintbox.partitions.block_counts import Counts, from_counts
from paintbox.partitions.factorial import FactorialPaintbox
from paintbox.partitions.integrand import log_integrand
from paintbox.partitions.laws.base import Law
from paintbox.partitions.laws.gibbs_type import GibbsType
from paintbox.samplers.arrays import Floats, Ints

_CELLS = 2**20  # frequencies held at once
FEW_DRAWS = 30
# Setting a shared parameter costs far more than drawing frequencies, so each value serves several draws.
_LEAST_VALUES, _DRAWS_PER_VALUE = 1000, 50


@dataclass(frozen=True)
class Estimate:
    """A Monte Carlo estimate of a probability, made by `monte_carlo` or `paintbox.evidence`.

    Attributes
    ----------
    log_value : float
        The log of `value`, which survives where `value` underflows to 0.
    relative_error : float
        `standard_error` / `value`. While small, it is also the standard error of `log_value`.
    effective_draws : float
        ``sum(x) ** 2 / sum(x ** 2)`` over the terms x averaged, in the feature where that is least.
    """

    log_value: float
    relative_error: float
    effective_draws: float

    @property
    def value(self) -> float:
        """The estimate, which is unbiased."""
        return math.exp(self.log_value)

    @property
    def standard_error(self) -> float:
        """The standard error of `value`."""
        return math.exp(self.log_standard_error)

    @property
    def log_standard_error(self) -> float:
        """The log of `standard_error`."""
        if self.log_value == -math.inf or self.relative_error == 0:
            return -math.inf
        return self.log_value + math.log(self.relative_error)

    def __repr__(self) -> str:
        return (
            f"<Estimate: {self.value:.6g} +- {self.standard_error:.2g};"
            f" log {self.log_value:.6g} +- {self.relative_error:.2g}>"
        )


def monte_carlo(
    counts: Counts, law: Law | FactorialPaintbox, *, draws: int = 100_000, seed: Seed = None
) -> Estimate:
    """Estimate the probability of any one feature partition that has these block sizes, under any law.

    Theorem 4's expectation is averaged over draws of the frequencies. Independent features are averaged
    apart and then multiplied, which has less variance than averaging their product. Features that share a
    parameter are multiplied given each value of it, and then averaged.

    Parameters
    ----------
    counts : a list of block sizes per feature, or a FeaturePartition
    law : FactorialPaintbox, or one Law for every feature
        Parameters that have priors are integrated out. A `GibbsType` gives its exact factor.
    draws : int
        The number of draws of each feature's frequencies.
    seed : int or Generator, optional

    Warns
    -----
    ConvergenceWarning
        If fewer than 30 draws carry the estimate, as happens with many items in many blocks. It is then
        usually too low, and its standard error too small.

    Examples
    --------
    >>> import paintbox as pb
    >>> estimate = monte_carlo([[2], [1, 1]], pb.DirichletProcess(1.0), seed=0)
    >>> round(estimate.value, 2), estimate.standard_error < 0.001
    (0.25, True)
    """
    check_law(law)
    draws, rng, blocks = check_count("draws", draws, minimum=2), generator(seed), from_counts(counts)
    if blocks.batch:
        raise ValueError("monte_carlo takes one feature partition. Call it for each member of a batch.")
    if isinstance(law, Law) and not len(blocks.sizes):  # no features: an empty product
        return Estimate(0.0, 0.0, draws)
    box = law if isinstance(law, FactorialPaintbox) else FactorialPaintbox(law, features=len(blocks.sizes))
    box._check_features(blocks)
    factors = []
    for member, features in box._groups():
        # The function is symmetric, and large blocks tend to appear first: that order wastes fewest draws.
        sizes = [-np.sort(-row[row > 0]) for row in blocks.sizes[features]]
        if isinstance(member, GibbsType):  # it has no frequencies to draw, and needs none
            factors += [Estimate(float(member._log_eppf(own[None])[0]), 0.0, draws) for own in sizes]
        elif len(sizes) == 1:
            factors.append(average(_log_terms(member, sizes[0], draws, rng)))
        else:
            factors.append(average(_shared_log_terms(member, sizes, draws, rng)))
    estimate = _product(factors)
    _warn_if_few(estimate, draws)
    return estimate


def _log_terms(law: Law, sizes: Ints, draws: int, rng: np.random.Generator) -> Floats:
    step = max(1, _CELLS // len(sizes))
    chunks = (law._frequencies(len(sizes), min(step, draws - done), rng) for done in range(0, draws, step))
    return np.concatenate([log_integrand(sizes, chunk) for chunk in chunks])


def _shared_log_terms(law: Law, features: list[Ints], draws: int, rng: np.random.Generator) -> Floats:
    """Independent unbiased terms, one for each value of the shared parameters."""
    terms = np.zeros(min(draws, max(_LEAST_VALUES, draws // _DRAWS_PER_VALUE)))
    each = math.ceil(draws / len(terms))
    for value in range(len(terms)):
        fixed = law._fixed(rng)
        for sizes in features:
            terms[value] += np.logaddexp.reduce(_log_terms(fixed, sizes, each, rng)) - math.log(each)
    return terms


def average(log_terms: Floats) -> Estimate:
    """The mean of independent terms, given as logs."""
    largest = float(log_terms.max())
    if largest == -math.inf:
        return Estimate(-math.inf, math.inf, 0.0)
    terms = np.exp(log_terms - largest)
    mean = float(terms.mean())
    error = math.sqrt(terms.var(ddof=1) / len(terms))
    return Estimate(largest + math.log(mean), error / mean, float(terms.sum() ** 2 / (terms**2).sum()))


def _product(factors: list[Estimate]) -> Estimate:
    """For independent factors, 1 + the squared relative error multiplies."""
    with np.errstate(over="ignore"):
        variance = np.expm1(sum(math.log1p(factor.relative_error**2) for factor in factors))
    return Estimate(
        sum(factor.log_value for factor in factors),
        math.sqrt(variance),
        min(factor.effective_draws for factor in factors),
    )


def _warn_if_few(estimate: Estimate, draws: int) -> None:
    if estimate.effective_draws == 0:
        advice = f"All {draws:,} draws gave 0: the partition is impossible, or too rare for this many draws."
    elif estimate.effective_draws < FEW_DRAWS and estimate.relative_error > 0:
        advice = (
            f"About {estimate.effective_draws:.0f} of {draws:,} draws carry the estimate, so neither it nor its "
            "standard error can be trusted. Raise draws=, or use log_probability if the law has an exact value."
        )
    else:
        return
    warn(advice, ConvergenceWarning)
