"""Answers moved inside their columns' bounds, and rounded to their precision."""

import numpy as np

from paintbox.families.base import Column
from paintbox.families.numbers import NumberEncoding
from paintbox.samplers.arrays import Floats
from paintbox.tables import EncodedTable
from paintbox.tables.numbering import numbers_of
from paintbox.tables.rules.limits import innermost, on_grid


def bounded(table: EncodedTable, position: int, values: Column, *, drawn: bool) -> Column:
    """A column's answers within its limits. Random ones are `drawn`; the others are quantiles or best guesses."""
    encoding, limits = table.encodings[position], table._limits_of.get(table.columns[position])
    if limits is None or not isinstance(encoding, NumberEncoding):
        return values
    low, high = innermost(np.array(limits.low), np.array(limits.high), limits.step)
    numbers = moved_inside(encoding, numbers_of(encoding, values), low, high, limits.step, drawn=drawn)
    return encoding.from_numbers(numbers)


def moved_inside(
    encoding: NumberEncoding, values: Floats, low: Floats, high: Floats, step: float, *, drawn: bool
) -> Floats:
    """A draw is reflected at the bound that it passes, since moving all to the bound would make a heap there.

    Drawing the row again would shift its other columns, and on a wide table would never end.
    """
    values = on_grid(values, step)
    if drawn:
        with np.errstate(over="ignore", invalid="ignore"):
            past, width = np.maximum(low - values, values - high) - step, high - low + step
            past = np.where(
                past > width, np.abs((past + width) % (2 * width) - width), past
            )  # and at the other
            mirrored = np.where(values < low, low + past, high - past)
        outside = (values < low) | (values > high)
        values = values.copy()
        values[outside] = on_grid(encoding.snap(np.nan_to_num(mirrored[outside])), step)
    return np.clip(values, low, high)
