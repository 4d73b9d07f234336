"""Which family suits a column, and why."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from paintbox import families
from paintbox.families import Category, Family
from paintbox.families.base import Column
from paintbox.families.category import factorize
from paintbox.families.numbers import holds_numbers, is_time, to_numbers
from paintbox.tables.limits import MOST_LEVELS
from paintbox.tables.shapes import Shape

FEWEST_IDENTIFIERS = 10  # among fewer rows, values often all differ by chance
IDENTIFIER_NAME = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$|^(index|Unnamed: 0|(?i:row[\W_]?(names?)?))$")
CODE_NAME = re.compile(r"(?i)(^|[\W_])(code|zip|zipcode|postcode|plz|sku|fips)$|[\W_](?-i:[nN][or])\.?$")
_MOST_CODES = 100
ANGLE_NAME = re.compile(
    r"(?i)angle|azimuth|bearing|heading|direction|longitude|radian|(^|[\W_])(lon|lng|dir|phase|hue)($|[\W_])"
)
HEAPED = 0.2  # the share of cells in heaps at which a density stops describing a column
FEWEST_PIXELS = 64


class Guess(NamedTuple):
    """A family, or None for a column to set aside, and the reason in words."""

    family: Family | None
    reason: str


def holds_pixels(frame: pd.DataFrame) -> bool:
    """Whether the table is mostly grey levels. Alone, a dark pixel looks like a count, and a bright one rounded."""
    numeric = [place for place, dtype in enumerate(frame.dtypes) if dtype.kind in "iuf"]
    if len(numeric) < FEWEST_PIXELS:
        return False
    cells = frame.iloc[:: 1 + len(frame) // 200, numeric].to_numpy(dtype=np.float64, na_value=np.nan)
    levels = ((cells >= 0) & (cells <= 255) & (cells == np.floor(cells)) | np.isnan(cells)).all(axis=0)
    # Word counts have the same range, but are seldom high.
    return bool(levels.mean() > 0.9 and (cells[:, levels] > 100).mean() > 0.02)


def guess(column: Column, *, pixels: bool = False) -> Guess:
    """Choose a family from the column's dtype and values. `pixels` is `holds_pixels` of its table."""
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
        if getattr(column.dtype, "ordered", False) and distinct > 2:
            return Guess(families.Ordinal(), f"{distinct} labels in a declared order")
        if seen >= FEWEST_IDENTIFIERS and distinct > 0.95 * seen:
            return Guess(None, "an identifier or free text: its labels hardly ever repeat")
        return Guess(Category(), f"{distinct} distinct labels")
    if is_time(column):
        return Guess(families.Date(), "dates or durations")
    return _guess_numbers(Shape(values), str(column.name), pixels)


def _guess_numbers(shape: Shape, name: str, pixels: bool) -> Guess:
    seen, distinct = shape.values.size, shape.distinct.size
    if distinct <= 3 and distinct < seen:
        return Guess(Category(), f"only {distinct} distinct numbers")
    unique = shape.whole and distinct == seen >= FEWEST_IDENTIFIERS
    if unique and (shape.like_row_numbers() or IDENTIFIER_NAME.search(name)):
        return Guess(None, "an identifier: it numbers the rows")
    if (
        shape.whole
        and shape.lowest >= 0
        and (IDENTIFIER_NAME.search(name) or CODE_NAME.search(name))
        and distinct < seen
    ):
        if distinct > max(_MOST_CODES, seen / 10) or distinct > min(seen / 2, MOST_LEVELS):
            return Guess(None, "named like a code, and seldom the same")
        return Guess(Category(), f"named like a code, with {distinct} that recur")
    if ANGLE_NAME.search(name) and (period := shape.period()):
        unit = "degrees" if period == 360 else "radians"
        return Guess(
            families.Angle(period=period), f"named like an angle, and spans most of a turn in {unit}"
        )
    if pixels and shape.whole and shape.lowest >= 0 and shape.highest <= 255:
        if shape.counts[0] > seen / 2:
            return Guess(families.Spike(at=shape.lowest), "grey levels, mostly the darkest")
        return Guess(families.Real(), "grey levels, like most of the table")
    step = shape.coarse_step()
    if shape.like_counts() and not (step and shape.unlike_poissons()):
        # Poissons would give intervals that are too narrow, unless this column happened to drive the clusters.
        if shape.wide_above_a_floor():
            return Guess(families.Overdispersed(), "whole numbers that vary far more than counts do")
        return Guess(families.Count(), "whole numbers from near zero, spread as counts are")
    if step:
        return Guess(families.Rounded(), f"few distinct values, in steps of {step:g}")
    return _guess_tied(shape) or _guess_continuous(shape)


def _guess_tied(shape: Shape) -> Guess | None:
    """A family for values that repeat too often to have a density. Only some of these need latent values."""
    if shape.banded():
        return Guess(families.Tied(), f"only {shape.distinct.size} values, unevenly spaced")
    shares = shape.counts / shape.values.size
    commonest, top = float(shape.distinct[shares.argmax()]), float(shares.max())
    heaped = float(shares[shape.heaps].sum())
    if shape.heaps[shares.argmax()] and top >= HEAPED / 2 and heaped - top < min(HEAPED, top) / 2:
        return Guess(families.Spike(at=commonest), f"{top:.0%} of the values are exactly {commonest:g}")
    if heaped >= HEAPED:
        return Guess(families.Tied(), f"{heaped:.0%} of the values pile up on {shape.heaps.sum()} numbers")
    tied = shape.distinct.size < 0.75 * shape.values.size
    if tied and shape.from_near_zero() and shape.lowest <= 1 and Shape(shape.values + 1).like_magnitudes():
        return Guess(
            families.Overdispersed(), "whole numbers from near zero, with too long a tail for counts"
        )
    return None


def _guess_continuous(shape: Shape) -> Guess:
    if shape.like_magnitudes():
        return Guess(families.Positive(), "above zero, and skewed to the right over a wide ratio")
    if (
        shape.lowest == 0
        and shape.distinct.size > 2
        and Shape(shape.values[shape.counts[0] :]).like_magnitudes()
    ):
        return Guess(families.Spike(), "some zeros, and otherwise above zero and skewed to the right")
    if shape.skewed():
        return Guess(families.Skewed(), "numbers with one long tail")
    if shape.has_outliers():
        return Guess(families.HeavyTailed(), "numbers, of which a few lie very far from the rest")
    return Guess(families.Real(), "numbers")
