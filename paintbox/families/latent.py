"""What the families share whose values stand for intervals of a latent normal."""

import numpy as np

from paintbox.families.primitives import NormalPrimitive, Primitive
from paintbox.families.real import Real
from paintbox.priors import LogUniform
from paintbox.samplers.arrays import Floats

# Latent values move by about a cluster's spread in each sweep, so far tighter clusters would stick.
VARIANCE = LogUniform(0.003, 4)
NARROWEST = 1e-3


def latent_normal(family: Real) -> tuple[Primitive, ...]:
    """The one primitive of such a family."""
    variance = VARIANCE if family.variance is None else family.variance
    return (NormalPrimitive(family.mean, family.strength, family.shape, variance, interval=True),)


def interval_cells(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The cells of these intervals and their log Jacobians. An empty interval is impossible.

    Cells are float32, which would lose the width of a narrow interval. It becomes its midpoint, whose density
    times the width is the mass.
    """
    impossible = np.isneginf(high)
    low, high = np.where(impossible, np.nan, [low, high])
    widths, middles = high - low, (low + high) / 2
    narrow = widths < NARROWEST
    # Far out, rounding can leave no width at all.
    log_widths = np.log(np.where(narrow, np.maximum(widths, np.finfo(float).tiny), 1.0))
    return np.where(narrow, middles, [low, high]), np.where(impossible, -np.inf, log_widths)
