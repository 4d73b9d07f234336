"""Conditions that are ranges, which `simulate` meets by keeping the rows that fall inside."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from paintbox.core.questions.conditions import position_of
from paintbox.errors import DataError
from paintbox.families.base import Encoding
from paintbox.samplers.arrays import Bools
from paintbox.tables import EncodedTable
from paintbox.tables.numbering import numbers_of, read_ends

RAREST = 1e-3  # the share of rows that must be kept, once `_PATIENCE` have been drawn
_PATIENCE = 100_000
_BATCH_CELLS = 1 << 22


class Range(NamedTuple):
    column: Hashable
    encoding: Encoding
    low: float
    high: float

    def holds(self, rows: pd.DataFrame) -> Bools:
        values = numbers_of(self.encoding, rows[self.column])
        return (self.low <= values) & (values <= self.high)


def split_ranges(table: EncodedTable, given: object) -> tuple[object, list[Range]]:
    """The single values of `given`, and its ranges."""
    if not isinstance(given, Mapping | pd.Series):
        return given, []
    values, ranges = {}, []
    for name, value in given.items():
        if isinstance(value, tuple):
            encoding = table.encodings[position_of(table, name)]
            ends = tuple(
                table.as_frame({name: end})[name].item() if isinstance(end, str) else end for end in value
            )
            ranges.append(Range(name, encoding, *read_ends("given", name, encoding, ends)))
        else:
            values[name] = value
    return (values or None) if ranges else given, ranges


def rows_within(ranges: list[Range], count: int, draw: Callable[[int], pd.DataFrame]) -> pd.DataFrame:
    """The first `count` rows inside all the ranges. `draw` gives independent rows, at most as many as it is asked for."""
    parts, kept, drawn, size = [], 0, 0, count
    while True:
        rows = draw(size)
        for one in ranges:
            rows = rows[one.holds(rows)]
        parts.append(rows)
        kept, drawn = kept + len(rows), drawn + size
        if kept >= count:
            whole = parts[0] if len(parts) == 1 else pd.concat(parts)
            return whole.iloc[:count].reset_index(drop=True)
        if drawn >= _PATIENCE and kept < RAREST * drawn:
            names = ", ".join(repr(one.column) for one in ranges)
            remedy = (
                f"Widen the range of {names}, or give a single value." if ranges else "Give fewer values."
            )
            raise DataError(
                f"Only {kept:,} of {drawn:,} simulated rows meet given=, too few to go on. {remedy}"
            )
        wanted = math.ceil(1.2 * (count - kept) * drawn / max(kept, 1))
        size = int(np.clip(wanted, 256, min(_PATIENCE, max(256, _BATCH_CELLS // rows.shape[1]))))
