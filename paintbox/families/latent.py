"""What the families share whose values stand for intervals of a latent normal."""

import numpy as np
from scipy import special

from paintbox.families.primitives import Primitive
from paintbox.families.real import HIGHEST_FLOOR, Real, normal_primitive
from paintbox.samplers.arrays import Floats

LOWEST_FLOOR = 0.003
NARROWEST = 1e-3
OUTERMOST = 2.5  # where an open bin is taken to end, in judging its width


def latent_normal(family: Real, low: Floats, high: Floats) -> tuple[Primitive, ...]:
    """The one primitive of such a family, given the ends of its widest bins.

    The floor on clusters' typical variance is that of rounding a standard normal to these bins. The data cannot
    show a smaller one, and under it latent values would huddle within each bin, so that clusters never merged.
    """
    widths = np.clip(high, -OUTERMOST, OUTERMOST) - np.clip(low, -OUTERMOST, OUTERMOST)
    rounding = float((special.ndtr(high) - special.ndtr(low)) @ widths**2 / 12)
    floor = min(max(rounding, LOWEST_FLOOR), HIGHEST_FLOOR)
    return (normal_primitive(family, floor, interval=True),)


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
