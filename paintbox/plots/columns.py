"""A fit's columns as pictures need them: as numbers or levels, and ranked when only some can be shown."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.table_fit import TableFit
from paintbox.families.base import Column, Encoding, OrderedEncoding
from paintbox.families.numbers import is_time, to_numbers
from paintbox.partitions.labels import evenly_spaced
from paintbox.plots import fit_details
from paintbox.samplers.arrays import Floats, Ints

_RANKING_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Values:
    """A column as floats, NaN where missing: numbers, seconds, or positions in `levels`.

    `along` orders the numbers. It differs from them for angles, whose circle is cut where it is emptiest.
    Levels are in their own order if they have one, and else the commonest come first.
    """

    column: Column
    floats: Floats
    along: Floats
    levels: "pd.Index[Any] | None"
    ordered: bool = False  # whether the levels are three or more steps of a scale

    @classmethod
    def of(cls, column: Column, encoding: Encoding) -> "Values":
        if encoding.numeric and isinstance(encoding, OrderedEncoding):
            return cls(column, to_numbers(column, encoding.dtype), encoding.to_numbers(column), None)
        levels = pd.Index(column.astype(object).value_counts().index, dtype=object, tupleize_cols=False)
        if isinstance(encoding, OrderedEncoding):
            levels = levels[np.argsort(encoding.to_numbers(pd.Series(levels)), kind="stable")]
        positions = _positions(column, levels)
        ordered = isinstance(encoding, OrderedEncoding) and len(levels) > 2
        return cls(column, positions, positions, levels, ordered)

    def like(self, other: Column) -> Floats:
        """Another column in the same terms. A level that this one lacks comes after all its own."""
        return to_numbers(other) if self.levels is None else _positions(other, self.levels)

    def ranks(self) -> Floats:
        """Each number's rank, between 0 and 1."""
        ranks = pd.Series(self.along).rank()
        return np.asarray((ranks - 0.5) / max(ranks.count(), 1), dtype=np.float64)

    def text(self, number: float) -> str:
        """A number or a time in a few characters."""
        if is_time(self.column):
            if isinstance(self.column.dropna().iloc[0], timedelta):
                return str(timedelta(seconds=round(number))).removesuffix(", 0:00:00")
            moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=number)
            if zone := getattr(self.column.dtype, "tz", None):
                moment = moment.astimezone(zone)
            return moment.date().isoformat() if self._spread > 5 * 86400 else f"{moment:%b %d %H:%M}"
        if number == 0:
            return "0"
        # Values that are far from zero and close together need more digits to tell them apart.
        place = math.floor(math.log10(abs(number)))
        digits = 3 + max(0, place - math.floor(math.log10(self._spread or abs(number))))
        if not -4 < place < max(9, min(digits + 3, 15)):
            return f"{number:.{min(digits, 12)}g}"
        text = f"{number:{',' if place >= 4 else ''}.{max(0, min(digits, 12) - 1 - place)}f}"
        return text.rstrip("0").rstrip(".") if "." in text else text

    @cached_property
    def _spread(self) -> float:
        return min(float(np.nanmax(self.floats)) - float(np.nanmin(self.floats)), 1e308)


def _positions(column: Column, levels: "pd.Index[Any]") -> Floats:
    codes, distinct = column.factorize()
    places = {level: place for place, level in enumerate(levels)}
    found: Floats = np.array([*(places.get(level, len(levels)) for level in distinct), np.nan])
    return found[np.asarray(codes, dtype=np.int64)]


def positions_of(fit: TableFit[Any], columns: Iterable[Hashable]) -> list[int]:
    """The places among the modelled columns of those that a user named."""
    names = [columns] if isinstance(columns, str) or not isinstance(columns, Iterable) else list(columns)
    if not names:
        raise ValueError("columns= is empty. Name at least one column, or leave it out.")
    return [fit_details.position(fit, name) for name in names]


def read(fit: TableFit[Any], positions: Iterable[int], rows: Ints | None = None) -> list[Values]:
    """These modelled columns, for all rows or for those at some positions."""
    frame, names, encodings = fit.table, fit.types.index, fit_details.encodings(fit)
    columns = ((frame[names[place]], encodings[place]) for place in positions)
    return [
        Values.of(column if rows is None else column.iloc[rows], encoding) for column, encoding in columns
    ]


def telling(fit: TableFit[Any], positions: Ints, labels: Ints) -> list[int]:
    """These columns, those that differ most between the clusters first."""
    rows = evenly_spaced(len(labels), _RANKING_ROWS)
    shares = [_explained(values, labels[rows]) for values in read(fit, positions, rows)]
    return [int(positions[place]) for place in np.argsort(np.negative(shares), kind="stable")]


def _explained(values: Values, labels: Ints) -> float:
    """The variance of ranks, or of levels' indicators, that lies between clusters; missing cells add none."""
    seen = ~np.isnan(values.floats)
    if not seen.any():
        return 0.0
    if values.levels is None:
        scores = values.ranks()[seen, None]
    else:
        scores = (values.floats[seen, None] == np.arange(min(len(values.levels), 30))).astype(float)
    scores -= scores.mean(axis=0)
    sums = np.stack([np.bincount(labels[seen], score) for score in scores.T])
    between = (sums**2 / np.maximum(np.bincount(labels[seen]), 1)).sum()
    return float(seen.mean() * between / ((scores**2).sum() or 1.0))


def round_robin(groups: Sequence[Sequence[int]], limit: int) -> list[int]:
    """Up to `limit` items, taking the first of each group, then the second, and so on."""
    return [item for item in chain.from_iterable(zip_longest(*groups)) if item is not None][:limit]
