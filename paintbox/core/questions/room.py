"""The values that a table's sums and orders leave open to each cell, given those that are settled."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from paintbox.core.questions.bounding import moved_inside
from paintbox.core.questions.forecast import known_levels
from paintbox.families.base import Column, Encoding
from paintbox.families.numbers import NumberEncoding
from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.tables import EncodedTable
from paintbox.tables.numbering import level_numbers, numbers_of
from paintbox.tables.rules.limits import Limits, innermost, off_grid, on_grid
from paintbox.tables.rules.relations import Skip, Sum

_VISITS = 10  # to each relation, in one narrowing
_SLACK = 1e-9


class Room:
    """For some rows of a frame, each related cell's `low` and `high`, and its number in `values` once it is settled.

    Each relation narrows its columns by the others' ends. So cells can be settled one at a time, and unless relations
    form a loop, none is left without a value that obeys them all. A cell's own limits and known cells never give way.
    """

    def __init__(self, table: EncodedTable, frame: pd.DataFrame, rows: Ints) -> None:
        self._encodings = table._ruled
        self.relations = [one for one in table._relations if not isinstance(one, Skip)]
        self._around: dict[Hashable, list[int]] = {}
        for number, relation in enumerate(self.relations):
            for name in relation.columns:
                self._around.setdefault(name, []).append(number)
        self.limits = {name: self._own_limits(table, name) for name in self._around}
        self.values: dict[Hashable, Floats] = {}
        self.low: dict[Hashable, Floats] = {}
        self.high: dict[Hashable, Floats] = {}
        for name, limits in self.limits.items():
            self.values[name] = np.full(len(rows), np.nan)
            ends = np.full(len(rows), limits.low), np.full(len(rows), limits.high)
            self.low[name], self.high[name] = innermost(*ends, limits.step)
            if name in frame.columns:
                known = table._ruled_numbers(name, frame[name].iloc[rows])
                self._record(name, np.flatnonzero(~np.isnan(known)), known[~np.isnan(known)])
        self.narrow(self._around)

    def settle(self, name: Hashable, at: Ints, wanted: Floats, *, drawn: bool) -> None:
        """Give these cells the values nearest to those wanted. `narrow` then passes that on."""
        encoding, low, high = self._encodings[name], self.low[name][at], self.high[name][at]
        if isinstance(encoding, NumberEncoding):
            wanted = moved_inside(encoding, wanted, low, high, self.limits[name].step, drawn=drawn)
            self._record(name, at, numbers_of(encoding, encoding.from_numbers(wanted)))
        else:
            levels = np.sort(numbers_of(encoding, known_levels(encoding)[0]))
            first, after = np.searchsorted(levels, low - _SLACK), np.searchsorted(levels, high + _SLACK)
            self._record(name, at, levels[np.searchsorted(levels, wanted).clip(first, after - 1).clip(0)])

    def allows(self, name: Hashable, numbers: Floats) -> Bools:
        """Shape (rows, numbers)."""
        return (self.low[name][:, None] <= numbers + _SLACK) & (numbers - _SLACK <= self.high[name][:, None])

    def narrow(self, changed: Iterable[Hashable]) -> None:
        waiting = dict.fromkeys(number for name in changed for number in self._around[name])
        for _ in range(_VISITS * len(self.relations)):
            if not waiting:
                break
            number = next(iter(waiting))
            names = self.relations[number].columns
            ends = (np.array([side[name] for name in names]) for side in (self.low, self.high))
            for name, low, high in zip(names, *self.relations[number].implied(*ends), strict=True):
                if self._tighten(name, low, high):
                    waiting.update(dict.fromkeys(self._around[name]))
            del waiting[number]

    def _tighten(self, name: Hashable, low: Floats, high: Floats) -> bool:
        limits, was = self.limits[name], (self.low[name], self.high[name])
        first, last = innermost(low, high, limits.step)
        # A new row's cells may be more precise than the table's, and then so is their total.
        on_steps = (first <= last) | ("precision" in limits.declared)
        self.low[name] = np.clip(np.where(on_steps, first, low), *was)
        self.high[name] = np.clip(np.where(on_steps, last, high), self.low[name], was[1])
        return not (np.array_equal(self.low[name], was[0]) and np.array_equal(self.high[name], was[1]))

    def _record(self, name: Hashable, at: Ints, numbers: Floats) -> None:
        step = self.limits[name].step  # single precision leaves a number just off its step
        numbers = np.where(off_grid(self._encodings[name], numbers, step), numbers, on_grid(numbers, step))
        self.values[name][at] = self.low[name][at] = self.high[name][at] = numbers

    def _own_limits(self, table: EncodedTable, name: Hashable) -> Limits:
        around = (self.relations[number] for number in self._around[name])
        if any(isinstance(one, Sum) and one.shares for one in around):
            return Limits(name, 0.0, 1.0, 1.0)
        if (levels := level_numbers(self._encodings[name])) is not None:
            return Limits(name, levels.min(), levels.max(), float((levels % 1 == 0).all()))
        return table._limits_of.get(name, Limits(name))


def column_of(encoding: Encoding, numbers: Floats) -> Column:
    """The inverse of `numbers_of`."""
    if isinstance(encoding, NumberEncoding):
        return encoding.from_numbers(numbers)
    labels = known_levels(encoding)[0]
    return labels.take(pd.Index(numbers_of(encoding, labels)).get_indexer(pd.Index(numbers))).reset_index(
        drop=True
    )
