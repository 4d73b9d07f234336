"""Forecasts of a column from its rows' weights on clusters."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from paintbox.core.questions.answers import joined
from paintbox.core.questions.forecast import Curves, Forecast, Levels, Weights
from paintbox.core.questions.threads import threaded
from paintbox.families.base import Column, OrderedEncoding
from paintbox.families.predictives import Predictive, StudentT
from paintbox.models.crosscat.records import BUDGET
from paintbox.models.crosscat.state import Draw
from paintbox.models.crosscat.student_forecast import StudentForecast
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable

Source = Callable[[int, Ints], Weights]  # a column's position and rows -> their weights on its components
T = TypeVar("T")


def own_clusters(draws: Sequence[Draw]) -> Source:
    """The draws are already given the table's rows, so each counts once, with the row in its sampled cluster."""
    from scipy import sparse

    sizes = [draw.labels.max(axis=1).astype(np.int64) + 2 for draw in draws]

    def weights(column: int, rows: Ints) -> Weights:
        starts = np.cumsum([0, *(own[draw.views[column]] for own, draw in zip(sizes, draws, strict=True))])
        places = np.column_stack([draw.labels[draw.views[column], rows] for draw in draws]) + starts[:-1]
        parts = np.full(places.size, 1 / len(draws)), places.ravel(), np.arange(len(rows) + 1) * len(draws)
        return sparse.csr_array(parts, shape=(len(rows), starts[-1]))

    return weights


class Tabulator:
    """Tabulates columns' components, and keeps the tables that it made last."""

    def __init__(self, table: EncodedTable, components: Callable[[int], Predictive]) -> None:
        self.table, self.components = table, components  # each primitive's, in every state in turn
        self._kept: dict[tuple[int, float | None], Any] = {}

    def predictives(self, column: int) -> list[Predictive]:
        return [self.components(int(n)) for n in np.flatnonzero(self.table.primitive_columns == column)]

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
            kept[key] = make(self.predictives(key[0]))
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
        codes = self._by_tiles(lambda part: levels.probabilities(part).argmax(axis=1), levels.table.shape)
        return levels.labels.take(np.concatenate([*codes]))

    def quantiles(self, probabilities: list[float]) -> list[Column]:
        if cast(OrderedEncoding, self.encoding)._rises:
            return self._of_students(probabilities)
        curves = self.tabulator.curves(self.column, min(0.05, *probabilities))
        found = self._by_tiles(lambda part: curves.quantiles(part, probabilities), curves.table.shape)
        return [curves.encoding.from_numbers(values) for values in np.concatenate([*found]).T]

    def probabilities(self) -> tuple[Column, Floats]:
        levels = self.tabulator.levels(self.column)
        return levels.labels, np.concatenate([*self._by_tiles(levels.probabilities, levels.table.shape)])

    def _of_students(self, probabilities: list[float]) -> list[Column]:
        """Solve for each row, among the few components that it may be in. A table would take them all."""
        *switch, normal = self.tabulator.predictives(self.column)
        assert isinstance(normal, StudentT)
        off_spike = 1 - switch[0].cdf(np.zeros(1))[0] if switch else np.ones(len(normal))
        components = np.column_stack([off_spike, normal.location, normal.scale, normal.df])

        def solve(weights: Weights) -> list[Column]:
            parts = components.take(weights.indices, axis=0)
            parts[:, 0] *= weights.data
            return StudentForecast(self.encoding, parts, weights.indptr.astype(np.int64)).quantiles(
                probabilities
            )

        return [joined(runs) for runs in zip(*self._by_tiles(solve, components.shape), strict=True)]

    def _by_tiles(self, answer: Callable[[Weights], T], shape: tuple[int, ...]) -> Iterator[T]:
        """The answers for a few rows at a time, given the shape of the components' table. There is always one."""
        step = max(1, BUDGET // 4 // max(*shape, len(self.tabulator.table.cells)))
        tiles = [self.rows[at : at + step] for at in range(0, max(len(self.rows), 1), step)]
        return threaded(lambda rows: answer(self.source(self.column, rows)), tiles)
