"""Multiview's priors where they differ from CrossCat's, and draws of cells from them."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paintbox import priors
from paintbox.families import real
from paintbox.families.base import Column, Encoding
from paintbox.families.category import CategoryEncoding
from paintbox.families.count import Count
from paintbox.families.primitives import NormalPrimitive, Primitive
from paintbox.families.roots import RootEncoding
from paintbox.families.threshold import ThresholdEncoding
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.state import FactorPrior

# A cluster's mean has a prior at least seven times as wide as the cluster, which is what a new one must pay for.
STRENGTH = priors.LogUniform(1e-5, 0.02)
SHAPE = priors.LogUniform(12, 64)  # clusters differ in spread only where the data insist
CONCENTRATION = priors.Gamma(2, 8)
# The lower end lets a factor be born, or die, unnoticed by the data. The upper end leaves binary columns that are
# all but fixed by each other to the clusters. `change_basis` needs a prior that is sampled on the log scale.
SCALE = priors.LogUniform(0.005, 0.4)
TAILS = priors.LogUniform(3, 300)
MOST_FACTORS = 24
LOG_ODDS = math.log(0.25)  # of one more factor


def as_latent(encoding: Encoding, column: Column | None, *, declared: bool) -> Encoding:
    """Bins of a latent normal, for two levels; and for counts and for three numbers, if they were guessed."""
    if isinstance(encoding.family, Count) and not declared:
        return RootEncoding.of(encoding, column)
    if type(encoding) is not CategoryEncoding or encoding.family.concentration is not None:
        return encoding
    levels = encoding.levels
    scale = len(levels) == 3 and not declared and all(isinstance(level, numbers.Real) for level in levels)
    in_order = len(levels) == 2 or (scale and not encoding.categories)
    return ThresholdEncoding.of(encoding) if in_order else encoding


def under_factors(primitive: Primitive) -> Primitive:
    """The primitive with this model's priors in place of those that its family left at their defaults."""
    if not isinstance(primitive, NormalPrimitive):
        return primitive
    return replace(
        primitive,
        strength=STRENGTH if primitive.strength == real.STRENGTH else primitive.strength,
        shape=SHAPE if primitive.shape == real.SHAPE else primitive.shape,
    )


def factor_prior(factors: int | None, primitives: Sequence[Primitive]) -> FactorPrior:
    """For `factors` as the model takes it."""
    normal = sum(primitive._takes_factors for primitive in primitives)
    if factors is not None and factors > normal:
        raise ValueError(
            f"factors={factors} is more than the {normal} column{'' if normal == 1 else 's'} that can take part "
            "in factors: numbers, ordered labels and binary columns. Ask for fewer, or leave "
            "factors= out to have their number learned."
        )
    fewest, most = (0, min(max(normal - 1, 0), MOST_FACTORS)) if factors is None else (factors, factors)
    packed = (np.array(priors.pack(prior), dtype=np.float64) for prior in (SCALE, TAILS))
    return FactorPrior(fewest, most, LOG_ODDS, *packed)


def draw_scales_and_tails(prior: FactorPrior, rng: np.random.Generator) -> tuple[Floats, float]:
    """The standard deviation of each factor's loadings, for a random number of factors; and the degrees of freedom."""
    odds = np.exp(prior.log_odds * np.arange(prior.most - prior.fewest + 1))
    scales = SCALE.sample(prior.fewest + int(rng.choice(len(odds), p=odds / odds.sum())), seed=rng)
    return scales, priors.draw(TAILS, rng)


def simulate_cells(
    factors: int | None, primitives: Sequence[Primitive], labels: Ints, rng: np.random.Generator
) -> Floats:
    """Each primitive's values, given its rows' clusters; both are (primitives, rows)."""
    prior, rows = factor_prior(factors, primitives), labels.shape[1]
    scales, tails = draw_scales_and_tails(prior, rng)
    spreads, scores = rng.gamma(tails / 2, 2 / tails, rows) ** -0.5, rng.standard_normal((len(scales), rows))
    values = np.empty(labels.shape)
    for place, (primitive, own) in enumerate(zip(map(under_factors, primitives), labels, strict=True)):
        if isinstance(primitive, NormalPrimitive):
            hypers = np.array([priors.draw(parameter, rng) for parameter in primitive.parameters])
            means, errors = primitive._draw_clusters(np.zeros((own.max() + 1, primitive.width)), hypers, rng)
            values[place] = means[own] + spreads * rng.normal(rng.normal(0, scales) @ scores, errors[own])
        else:
            values[place] = primitive.simulate(own, rng)[1]
    return values
