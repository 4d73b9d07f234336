"""Forecasts of a column from its rows' weights on clusters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from paintbox.core.questions.forecast import Curves, Forecast, Levels, Weights
from paintbox.families.base import Column, OrderedEncoding
from paintbox.families.predictives import Predictive
from paintbox.models.crosscat.ensemble import BUDGET
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable

Source = Callable[[int, Ints], Weights]  # a column's position and rows -> their weights on its components


class Tabulator:
    """Tabulates columns' components, and keeps the tables that it made last."""

    def __init__(self, table: EncodedTable, components: Callable[[int], Predictive]) -> None:
        self.table, self.components = table, components  # each primitive's, in every state in turn
        self._kept: dict[tuple[int, float | None], Any] = {}

    def levels(self, column: int) -> Levels:
        """The table of a column of categories."""
        encoding = self.table.encodings[column]
        levels: Levels = self._keep((column, None), lambda parts: Levels.of(encoding, parts))
        return levels

    def curves(self, column: int, tail: float) -> Curves:
        name, encoding = self.table.columns[column], self.table.encodings[column]
        assert isinstance(encoding, OrderedEncoding)
        tail = float(f"{tail:.6g}")
        observed = self.table.frame[name]
        curves: Curves = self._keep((column, tail), lambda parts: Curves.of(encoding, parts, observed, tail))
        return curves

    def _keep(self, key: tuple[int, float | None], make: Callable[[Any], Any]) -> Any:
        kept = dict(self._kept)  # replaced whole, so that threads may share a fit
        if key not in kept:
            numbers = np.flatnonzero(self.table.primitive_columns == key[0]).tolist()
            kept[key] = make([self.components(number) for number in numbers])
            while len(kept) > 1 and sum(made.table.size for made in kept.values()) > 2 * BUDGET:
                del kept[next(iter(kept))]
            self._kept = kept
        return kept[key]


@dataclass(frozen=True, eq=False)
class ColumnForecast(Forecast):
    """A mixture of the column's components in each row."""

    tabulator: Tabulator
    source: Source
    column: int
    rows: Ints

    def best(self) -> Column:
        if self.encoding.numeric:
            return super().best()
        levels = self.tabulator.levels(self.column)  # a tile at a time, since there may be many
        codes = [levels.probabilities(part).argmax(axis=1) for part in self._tiles(levels)]
        return levels.labels.take(np.concatenate([np.zeros(0, np.int64), *codes]))

    def quantiles(self, probabilities: list[float]) -> list[Column]:
        curves = self.tabulator.curves(self.column, min(0.05, *probabilities))
        found = [curves.quantiles(part, probabilities) for part in self._tiles(curves)]
        numbers = np.concatenate([np.zeros((0, len(probabilities))), *found])
        return [curves.encoding.from_numbers(values) for values in numbers.T]

    def probabilities(self) -> tuple[Column, Floats]:
        levels = self.tabulator.levels(self.column)
        found = [levels.probabilities(part) for part in self._tiles(levels)]
        return levels.labels, np.concatenate([np.zeros((0, len(levels.labels))), *found])

    def _tiles(self, made: Curves | Levels) -> Iterator[Weights]:
        step = max(1, BUDGET // 4 // max(*made.table.shape, len(self.tabulator.table.cells)))
        return (self.source(self.column, self.rows[at : at + step]) for at in range(0, len(self.rows), step))
