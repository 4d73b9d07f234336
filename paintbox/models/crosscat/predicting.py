"""Predictions for one column, in new rows or in the fitted table's missing cells."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from paintbox.core.questions.forecast import Curves, Levels, Weights
from paintbox.families.base import Column, OrderedEncoding
from paintbox.families.predictives import Predictive
from paintbox.models.crosscat.ensemble import BUDGET, Ensemble
from paintbox.models.crosscat.state import Draw
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable

Source = Callable[[int, Ints], Weights]  # a column's position and rows -> their weights on its components


class Tabulator:
    """Turns the weights of rows into answers, and keeps the columns' tables that it made last."""

    def __init__(self, table: EncodedTable, components: Callable[[int], Predictive]) -> None:
        self.table, self.components = table, components  # each primitive's, in every state in turn
        self._kept: dict[tuple[int, float | None], Any] = {}

    def best(self, source: Source, column: int, rows: Ints) -> Column:
        """The median, or the most probable level."""
        if self.table.encodings[column].numeric:
            return self.quantiles(source, column, rows, [0.5])[0]
        levels = self.levels(column)
        codes = [
            levels.probabilities(part).argmax(axis=1) for part in self._tiles(source, column, rows, levels)
        ]
        return levels.labels.take(np.concatenate([np.zeros(0, np.int64), *codes]))

    def quantiles(self, source: Source, column: int, rows: Ints, probabilities: list[float]) -> list[Column]:
        """A column of values for each probability."""
        curves = self._curves(column, min(0.05, *probabilities))
        found = [curves.quantiles(part, probabilities) for part in self._tiles(source, column, rows, curves)]
        numbers = np.concatenate([np.zeros((0, len(probabilities))), *found])
        return [curves.encoding.from_numbers(values) for values in numbers.T]

    def probabilities(self, source: Source, column: int, rows: Ints) -> Floats:
        """The probability of each level: (rows, levels)."""
        levels = self.levels(column)
        found = [levels.probabilities(part) for part in self._tiles(source, column, rows, levels)]
        return np.concatenate([np.zeros((0, len(levels.labels))), *found])

    def levels(self, column: int) -> Levels:
        """The table of a column of categories."""
        encoding = self.table.encodings[column]
        levels: Levels = self._keep((column, None), lambda parts: Levels.of(encoding, parts))
        return levels

    def _curves(self, column: int, tail: float) -> Curves:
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

    def _tiles(self, source: Source, column: int, rows: Ints, made: Curves | Levels) -> Iterator[Weights]:
        step = max(1, BUDGET // 4 // max(*made.table.shape, len(self.table.cells)))
        return (source(column, rows[start : start + step]) for start in range(0, len(rows), step))


class Predictor(Tabulator):
    """For a CrossCat fit, whose rows are weighed by its ensemble."""

    def __init__(self, ensemble: Ensemble, draws: Sequence[Draw]) -> None:
        super().__init__(ensemble.table, ensemble.predictives.__getitem__)
        self.ensemble, self.draws = ensemble, draws

    def sources(self, cells: Floats | None) -> Iterator[tuple[slice, Source]]:
        """Runs of new rows, or with no `cells` of the table's own, each with the way to weigh them."""
        if cells is None:
            yield slice(0, len(self.table.frame)), self._own_clusters
        else:
            for run, evidence in self.ensemble.evidence(cells):
                yield run, evidence.weights

    def _own_clusters(self, column: int, rows: Ints) -> Weights:
        """The draws are already given these rows, so each counts once, with the row in its sampled cluster."""
        from scipy import sparse

        starts, count = self.ensemble.starts[:, self.ensemble.primitives(column)[0]], len(self.draws)
        places = np.column_stack([draw.labels[draw.views[column], rows] for draw in self.draws]) + starts[:-1]
        parts = np.full(places.size, 1 / count), places.ravel(), np.arange(len(rows) + 1) * count
        return sparse.csr_array(parts, shape=(len(rows), starts[-1]))


class ColumnForecast(NamedTuple):
    """A predictor's answers for one column in some rows."""

    predictor: Tabulator
    source: Source
    column: int
    rows: Ints

    def best(self) -> Column:
        return self.predictor.best(self.source, self.column, self.rows)

    def quantiles(self, probabilities: list[float]) -> list[Column]:
        return self.predictor.quantiles(self.source, self.column, self.rows, probabilities)

    def probabilities(self) -> tuple[Column, Floats]:
        found = self.predictor.probabilities(self.source, self.column, self.rows)
        return self.predictor.levels(self.column).labels, found
