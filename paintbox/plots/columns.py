"""A fit's columns as pictures need them: as numbers or levels, and ranked when only some can be shown."""

import math
import numbers
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError
from paintbox.families.base import Column, Encoding, OrderedEncoding
from paintbox.families.numbers import is_time, to_numbers
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.options import suggest
from paintbox.partitions.labels import evenly_spaced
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

    @classmethod
    def of(cls, column: Column, encoding: Encoding) -> "Values":
        if encoding.numeric and isinstance(encoding, OrderedEncoding):
            return cls(column, to_numbers(column, encoding.dtype), encoding.to_numbers(column), None)
        levels = pd.Index(column.astype(object).value_counts().index, dtype=object, tupleize_cols=False)
        if isinstance(encoding, OrderedEncoding):
            levels = levels[np.argsort(encoding.to_numbers(pd.Series(levels)), kind="stable")]
        positions = _positions(column, levels)
        return cls(column, positions, positions, levels)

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


def check_fit(fit: object) -> None:
    if not isinstance(fit, CrossCatFit):
        raise TypeError(f"This picture needs a CrossCat fit, from pb.fit(table); not {type(fit).__name__}.")


def clustered_views(fit: CrossCatFit) -> list[int]:
    """The views with more than one cluster."""
    return [int(view) for view in np.flatnonzero(fit.clusters.max() > 0)]


def choose_view(fit: CrossCatFit, view: object, *, besides: int | None = None) -> int:
    """The view asked for, or by default the first that has clusters."""
    count = int(fit.views.max()) + 1
    if view is None:
        others = [other for other in (*clustered_views(fit), *range(count)) if other != besides]
        if not others:
            raise ValueError("This fit has only one view, and the picture needs two.")
        return others[0]
    if isinstance(view, bool) or not isinstance(view, numbers.Integral):
        raise TypeError(f"A view is a number, not {view!r}. A column's view is fit.views[column].")
    if not 0 <= int(view) < count:
        raise ValueError(f"There is no view {view}: they are numbered from 0 to {count - 1}.")
    return int(view)


def positions_of(fit: CrossCatFit, columns: Iterable[Hashable]) -> list[int]:
    """The places among the modelled columns of those that a user named."""
    known = {name: place for place, name in enumerate(fit.views.index)}
    names = [columns] if isinstance(columns, str) or not isinstance(columns, Iterable) else list(columns)
    if not names:
        raise ValueError("columns= is empty. Name at least one column, or leave it out.")
    for name in names:
        if reason := fit.set_aside.get(name):
            raise DataError(f"Column {name!r} was set aside ({reason}). To model it, declare it in types=.")
        if name not in known:
            raise DataError(f"There is no column {name!r}. {suggest(name, known)}")
    return [known[name] for name in names]


def read(fit: CrossCatFit, positions: Iterable[int], rows: Ints | None = None) -> list[Values]:
    """These modelled columns, for all rows or for those at some positions."""
    frame, names, encodings = fit.table, fit.views.index, fit._table.encodings
    columns = ((frame[names[place]], encodings[place]) for place in positions)
    return [
        Values.of(column if rows is None else column.iloc[rows], encoding) for column, encoding in columns
    ]


def telling(fit: CrossCatFit, positions: Ints, labels: Ints) -> list[int]:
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


def in_turn(groups: Sequence[Sequence[int]], limit: int) -> list[int]:
    """Up to `limit` items, taking the first of each group, then the second, and so on."""
    return [item for item in chain.from_iterable(zip_longest(*groups)) if item is not None][:limit]
