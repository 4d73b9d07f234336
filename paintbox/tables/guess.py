"""Which family suits a column, and why."""

import re
from typing import NamedTuple

import numpy as np

from paintbox.families import Category, Count, Family, Positive, Real
from paintbox.families.base import Column
from paintbox.families.category import factorize
from paintbox.families.numbers import holds_numbers, is_time, to_numbers
from paintbox.samplers.arrays import Floats

FEWEST_IDENTIFIERS = 10  # among fewer rows, values often all differ by chance
IDENTIFIER_NAME = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$")


class Guess(NamedTuple):
    """A family, or None for a column to set aside, and the reason in words."""

    family: Family | None
    reason: str


def guess(column: Column) -> Guess:
    """Choose a family from the column's dtype and values."""
    if holds_numbers(column) or is_time(column) or column.dtype.kind == "c":
        values = to_numbers(column)
        values = values[~np.isnan(values)]
        seen, distinct = values.size, np.unique(values).size
    else:
        values = None
        seen, distinct = int(column.count()), len(factorize(column)[1])

    if seen == 0:
        return Guess(None, "every cell is missing")
    if seen == 1:
        return Guess(None, "only one cell has a value")
    if distinct == 1:
        return Guess(None, "every value is the same")
    if values is None:
        if seen >= FEWEST_IDENTIFIERS and distinct > 0.95 * seen:
            return Guess(None, "an identifier or free text: its labels hardly ever repeat")
        return Guess(Category(), f"{distinct} distinct labels")
    if is_time(column):
        return Guess(Real(), "dates or durations")
    return _guess_numbers(values, distinct, str(column.name))


def _guess_numbers(values: Floats, distinct: int, name: str) -> Guess:
    if distinct <= 3 and distinct < values.size:
        return Guess(Category(), f"only {distinct} distinct numbers")
    whole = bool((values == np.floor(values)).all())
    unique = whole and distinct == values.size >= FEWEST_IDENTIFIERS
    if unique and (values.max() == values.min() + (distinct - 1) or IDENTIFIER_NAME.search(name)):
        return Guess(None, "an identifier: it numbers the rows")
    if whole and _like_counts(values):
        return Guess(Count(), "whole numbers from near zero, spread as counts are")
    if _like_magnitudes(values):
        return Guess(Positive(), "above zero, and skewed to the right over a wide ratio")
    return Guess(Real(), "numbers")


def _like_counts(values: Floats) -> bool:
    """Whether a mixture of a few Poissons could give these whole numbers."""
    if values.min() < 0 or values.max() > 1000 or values.min() > max(0.4 * float(np.median(values)), 1):
        return False
    # A Poisson's variance equals its mean. Mixing only adds to it, and far more would take many clusters.
    return bool(0.6 <= values.var() / values.mean() <= 30)


def _like_magnitudes(values: Floats) -> bool:
    """Whether the values crowd against zero with one long tail, which logarithms would even out."""
    if values.size < 20 or values.min() <= 0:
        return False
    scaled = values / values.max()
    lowest, low, middle, high, highest = np.quantile(scaled, [0.05, 0.25, 0.5, 0.75, 0.95])
    wide = highest > 8 * lowest
    skewed = highest - middle > 2 * (middle - lowest)
    # A narrow bulk with a far cluster is skewed too, but only an offset makes it positive.
    crowded = high > 1.8 * low
    return bool(wide and skewed and crowded and _skewness(scaled) > max(1, abs(_skewness(np.log(values)))))


def _skewness(values: Floats) -> float:
    centred = values - values.mean()
    return float((centred * centred * centred).mean() / centred.std() ** 3)
