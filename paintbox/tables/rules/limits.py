"""The bounds and precision of one column, and the evidence on which they are found."""

import math
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paintbox.families.angle import AngleEncoding
from paintbox.families.base import Column, Encoding
from paintbox.families.numbers import NumberEncoding
from paintbox.families.rounded import RoundedEncoding
from paintbox.samplers.arrays import Bools, Floats
from paintbox.tables.numbering import kind_of, numbers_of

FEWEST_FOR_PRECISION = 10
FEWEST_FOR_BOUNDS = 20  # values of either sign all have the same one twice in a million times
MOST_DECIMALS = 6
_FOR_WIDER = 15  # distinct values, which are all even three times in 100,000
LONGEST_SCALE = 10
_HEAP, _MISSED = 10, 7  # an end is abrupt if so many values reach it, and so many more were due beyond it
_TOP, _TOP_FROM_ZERO = 3, 5  # answers at the top of a scale, where it might be the tail of a count
_CEILINGS = {
    1.0: re.compile(r"(?i)(^|[\W_])(share|proportion|prop|fraction|frac|probability|prob)($|[\W_])"),
    100.0: re.compile(r"(?i)%|percent|(^|[\W_])pct($|[\W_])"),
}


@dataclass(frozen=True)
class Limits:
    """A column lies from `low` to `high`, ends included, and on multiples of `step` unless that is 0."""

    column: Hashable
    low: float = -math.inf
    high: float = math.inf
    step: float = 0.0
    declared: tuple[str, ...] = ()  # the options that gave them: "bounds", "precision" or both

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return (self.column,)

    def __bool__(self) -> bool:
        return math.isfinite(self.low) or math.isfinite(self.high) or self.step > 0

    def is_sound(self) -> bool:
        return self.low <= self.high and 0 <= self.step < math.inf

    def outside(self, values: Floats) -> Bools:
        return (values < self.low) | (values > self.high)

    def words(self, encoding: Encoding) -> list[str]:
        low, high = (_shown(encoding, end) for end in (self.low, self.high))
        span = f"from {low} to {high}" if low and high else f"at least {low}" if low else f"at most {high}"
        steps = "whole numbers" if self.step == 1 else f"in steps of {self.step:g}"
        return [span] * bool(low or high) + [steps] * (self.step > 0)


def _shown(encoding: Any, end: float) -> str:
    if math.isinf(end):
        return ""
    if kind_of(encoding) == "f" or end == 0:
        return f"{end:.7g}"
    return str(encoding.from_numbers(np.array([end])).iloc[0]).removesuffix(" 00:00:00")


def on_grid(values: Floats, step: float, rounding: Callable[[Floats], Floats] = np.rint) -> Floats:
    """Multiples of `step`, as a person would write them: three steps of 0.1 are 0.3."""
    if not step:
        return values
    with np.errstate(over="ignore", invalid="ignore"):
        steps, per_unit = rounding(values / step), round(1 / step, 6)
        found = steps / per_unit if step < 1 and per_unit % 1 == 0 else np.round(steps * step, 12)
    return np.where(np.abs(steps) < 2.0**53, found + 0.0, values)


def innermost(low: Floats, high: Floats, step: float) -> tuple[Floats, Floats]:
    """The first and last multiples of `step` between the ends, with room for their own rounding."""
    return (
        on_grid(low, step, lambda steps: np.ceil(steps - 1e-3)),
        on_grid(high, step, lambda steps: np.floor(steps + 1e-3)),
    )


def rounding_error(encoding: Encoding) -> float:
    """The relative error that arithmetic in the column's dtype may leave."""
    return 2.5e-7 if "32" in encoding.dtype and encoding.dtype.lower().startswith("float") else 1e-14


def off_grid(encoding: Encoding, values: Floats, step: float) -> Bools:
    return np.abs(on_grid(values, step) - values) > rounding_error(encoding) * np.abs(values)


def find_limits(name: Hashable, encoding: Encoding, column: Column) -> Limits:
    """Dates have no natural bounds, and angles none at all."""
    if not isinstance(encoding, NumberEncoding) or isinstance(encoding, AngleEncoding):
        return Limits(name)
    values, kind = numbers_of(encoding, column), kind_of(encoding)
    seen = values[~np.isnan(values)]
    if kind == "M" or seen.size < FEWEST_FOR_PRECISION or seen.min() == seen.max():
        return Limits(name)
    if kind == "m":
        return Limits(name, 0.0 if seen.size >= FEWEST_FOR_BOUNDS and seen.min() >= 0 else -math.inf)
    step = _step(encoding, seen)
    low, high = _bounds(name, encoding, seen, step) if seen.size >= FEWEST_FOR_BOUNDS else (-np.inf, np.inf)
    # Rounding must not land on the open end of a family, such as the 0 of `positive`.
    no_zero, no_one = np.isneginf(encoding.encode(pd.Series([0.0, 1.0]))[1])
    if step and no_zero and seen.min() > 0:
        low = max(low, step)
    if step and no_one and seen.max() < 1:
        high = min(high, float(on_grid(np.array(1 - step), step)))
    return Limits(name, float(low), float(high), step)


def _step(encoding: Encoding, seen: Floats) -> float:
    """The fewest decimals that write every value, unless the dtype could hold hardly more."""
    steps = [encoding.step] if isinstance(encoding, RoundedEncoding) else []
    blur = 10 * rounding_error(encoding) * float(np.abs(seen).max())
    for step in [*steps, *(float(f"1e-{decimals}") for decimals in range(MOST_DECIMALS + 1))]:
        if step > blur and not any(off_grid(encoding, part, step).any() for part in (seen[:64], seen)):
            return step if step in steps else _widened(step, seen)
    return 0.0


def _widened(step: float, seen: Floats) -> float:
    """Such as 5 or 0.25, if so many distinct values would not share it by chance."""
    multiples = np.unique(np.rint(seen / step).astype(np.int64))
    return round(step * int(np.gcd.reduce(multiples)), MOST_DECIMALS) if len(multiples) > _FOR_WIDER else step


def _bounds(name: Hashable, encoding: Encoding, seen: Floats, step: float) -> tuple[float, float]:
    least, most = float(seen.min()), float(seen.max())
    low, high = 0.0 if least >= 0 else -math.inf, 0.0 if most <= 0 else math.inf
    for ceiling, named in _CEILINGS.items():
        if low == 0 and most <= ceiling < high and (named.search(str(name)) or _presses(seen, ceiling)):
            high = ceiling
    rounded = isinstance(encoding, RoundedEncoding)
    if step == 1 and least >= (0 if rounded else 1) and most <= LONGEST_SCALE:  # answers on a scale
        needed = _TOP_FROM_ZERO if least == 0 else 1 if rounded else _TOP
        low, high = min(least, 1.0), most if np.count_nonzero(seen == most) >= needed else high
    return least if _heaped_low(seen) else low, most if _heaped_low(-seen) else high


def _heaped_low(seen: Floats) -> bool:
    at_end = seen == seen.min()
    last = np.count_nonzero(at_end)
    return bool(last >= _HEAP and _abrupt(int(last), int(np.sum(seen == seen[~at_end].min()))))


def _presses(seen: Floats, ceiling: float) -> bool:
    """Whether the values crowd up to the ceiling, where a tail would thin out before it."""
    room = 1 - seen[seen > 0.75 * ceiling] / ceiling
    counts = (np.histogram(room, [0, width, 2 * width])[0] for width in (0.025, 0.05, 0.1))
    return any(_abrupt(*pair) for pair in counts)


def _abrupt(last: float, before: float) -> bool:
    """Counts in the last stretch and in the one before. A tail that went on falling at their ratio gives the next."""
    return last >= max(_HEAP, before / 4) and last * last / max(last, before) >= _MISSED
