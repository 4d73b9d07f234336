"""From a question's arguments, through a predictor, to the user's own rows and columns."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paintbox.core.questions import conditions, filling, ranges
from paintbox.core.questions.bounding import bounded
from paintbox.core.questions.forecast import Forecast, Holes
from paintbox.core.questions.predictor import Predictor
from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable


class Asked(NamedTuple):
    """A column to predict in some `rows` of a frame. The frame's `cells` are None if it is the table's own."""

    table: EncodedTable
    position: int
    frame: pd.DataFrame
    rows: Ints
    cells: Floats | None

    @property
    def labels(self) -> "pd.Index[Any]":
        return self.frame.index[self.rows] if self.cells is None else self.frame.index.copy()

    @property
    def holes(self) -> Holes:
        return {self.position: self.rows}

    def forecasts(self, predictor: Predictor[Any, Any]) -> Iterator[Forecast]:
        """One for each run of the rows."""
        return (forecast for _, forecast in predictor.forecasts(self.cells, self.holes))

    def possible(self, parts: Iterable[Column]) -> Column:
        """The runs' medians, quantiles or likeliest labels, as one column that obeys the table's rules."""
        return bounded(self.table, self.position, joined(parts), drawn=False)


def asked(table: EncodedTable, column: Hashable, rows: object) -> Asked:
    position = conditions.position_of(table, column)
    if rows is None:
        return Asked(table, position, table.frame, np.flatnonzero(table.frame[column].isna()), None)
    frame = table.as_frame(rows)
    frame = frame.loc[:, [name != column for name in frame.columns]]
    return Asked(table, position, frame, np.arange(len(frame)), conditions.evidence_cells(table, frame))


def imputed(
    predictor: Predictor[Any, Any], rows: object, count: int | None, rng: np.random.Generator
) -> pd.DataFrame | list[pd.DataFrame]:
    """The rows with their best values filled in, or so many random completions."""
    table = predictor.table
    frame = table.frame if rows is None else table.as_frame(rows)
    cells = None if rows is None else conditions.evidence_cells(table, frame)
    missing = {name: np.flatnonzero(column.isna()) for name, column in frame.items()}
    holes = {place: missing[name] for place, name in enumerate(table.columns) if len(missing.get(name, ()))}

    def filled(values: Mapping[int, Column]) -> pd.DataFrame:
        kept = {at: bounded(table, at, values[at], drawn=count is not None) for at in holes}
        return filling.filled(frame, {table.columns[at]: (holes[at], kept[at]) for at in holes})

    if count is not None:
        drawn = (predictor.completion(n, cells, holes, rng) for n in predictor.states_to_complete(count, rng))
        return [filled({at: table.encodings[at].decode(one[at]) for at in holes}) for one in drawn]
    parts: dict[int, list[Column]] = {position: [] for position in holes}
    for position, forecast in predictor.forecasts(cells, holes) if holes else ():
        parts[position].append(forecast.best())
    return filled({at: joined(parts[at]) for at in holes})


def simulated(
    predictor: Predictor[Any, Any], count: int, given: object, rng: np.random.Generator
) -> pd.DataFrame:
    table = predictor.table
    single, spans = ranges.split_ranges(table, given)
    fixed = conditions.one_row(table, single)
    cells = conditions.condition_cells(table, fixed)[0]
    _log_density_of_conditions(predictor, predictor.usual_states, cells)

    def draw(size: int) -> pd.DataFrame:
        values = predictor.new_rows(size, cells, rng)
        columns = {
            name: bounded(
                table, at, table.encodings[at].decode(values[table.primitive_columns == at]), drawn=True
            )
            for at, name in enumerate(table.columns)
        }
        return filling.simulated(table, size, columns, fixed)

    return ranges.rows_within(spans, count, draw)


def replicated(
    predictor: Predictor[Any, Any], position: int, count: int, rng: np.random.Generator
) -> pd.DataFrame:
    """A column's replicates at evenly spaced draws, which repeat if there are too few: rows x `count`."""
    table, kept = predictor.table, len(predictor.draws)
    numbers = ((2 * step + 1) * kept // (2 * count) for step in range(count))
    copies = [table.encodings[position].decode(predictor.replicate_column(n, position, rng)) for n in numbers]
    frame = pd.concat(copies, axis=1, ignore_index=True)
    return frame.set_axis(table.frame.index.copy()).rename_axis(columns="replicate")


def logpdf(predictor: Predictor[Any, Any], rows: object, given: object, states: int) -> "pd.Series[float]":
    table = predictor.table
    frame, fixed = table.as_frame(rows), None
    if given is not None:
        frame, fixed = conditions.split_given(table, frame, given)
    cells, log_jacobian = table.encode(frame)
    conditions.note_breaches(table, frame)
    scores, doubt = log_jacobian.sum(axis=0), None
    if fixed is not None:
        known = conditions.condition_cells(table, fixed)[0]
        below, doubt = _log_density_of_conditions(predictor, states, known)
        scores -= below
        np.copyto(cells, known, where=~np.isnan(known))
    above, variance = predictor.log_density(states, cells)
    scores += np.where(np.isnan(cells).all(axis=0), 0.0, above)
    result = pd.Series(scores, frame.index.copy(), name="logpdf")
    if variance is not None:
        variance = variance if doubt is None else variance + doubt
        result.attrs["standard_error"] = float(np.sqrt(variance.max(initial=0)))
    return result


def _log_density_of_conditions(
    predictor: Predictor[Any, Any], states: int, cells: Floats
) -> tuple[Floats, Floats | None]:
    scores, variance = predictor.log_density(states, cells)
    if not np.isfinite(scores).all():
        raise DataError("The values in given= have probability zero together. Leave some of them out.")
    return np.where(np.isnan(cells).all(axis=0), 0.0, scores), variance


def joined(parts: Iterable[Column]) -> Column:
    whole: Column = pd.concat(parts, ignore_index=True)
    return whole
