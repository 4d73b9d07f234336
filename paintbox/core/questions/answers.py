"""From a question's arguments, through a predictor, to the user's own rows and columns."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paintbox.core.questions import conditions, filling, ranges, relating
from paintbox.core.questions.bounding import bounded
from paintbox.core.questions.forecast import Forecast, Holes
from paintbox.core.questions.predictor import Predictor
from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable
from paintbox.tables.numbering import numbers_of
from paintbox.tables.rules.relations import Sum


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
        """The runs' quantiles, as one column that obeys the table's rules."""
        values = bounded(self.table, self.position, joined(parts), drawn=False)
        return relating.within_room(self.table, self.frame, self.rows, self._name, values)

    def best(self, predictor: Predictor[Any, Any]) -> Column:
        if self.table.encodings[self.position].numeric or self._name not in relating.related_columns(
            self.table
        ):
            return self.possible(forecast.best() for forecast in self.forecasts(predictor))
        labels, found = self.chances(predictor)
        return joined([labels.take(found.argmax(axis=1))])

    def chances(self, predictor: Predictor[Any, Any]) -> tuple[Column, Floats]:
        """The column's levels, and their probabilities in each row."""
        labels, parts = zip(
            *(forecast.probabilities() for forecast in self.forecasts(predictor)), strict=True
        )
        found = np.concatenate(parts)
        return labels[0], relating.possible_levels(
            self.table, self.frame, self.rows, self._name, labels[0], found
        )

    @property
    def _name(self) -> Hashable:
        return list(self.table._encoding_of)[self.position]


def asked(table: EncodedTable, column: Hashable, rows: object) -> Asked:
    position = conditions.position_of(table, column)
    if rows is None:
        return Asked(table, position, table.frame, np.flatnonzero(table.frame[column].isna()), None)
    frame = table.as_frame(rows)
    frame = frame.loc[:, [name != column for name in frame.columns]]
    return Asked(table, position, frame, np.arange(len(frame)), conditions.evidence_cells(table, frame))


def imputed(
    predictor: Predictor[Any, Any],
    rows: object,
    count: int | None,
    rng: np.random.Generator,
    *,
    skip: bool = True,
) -> pd.DataFrame | list[pd.DataFrame]:
    """The rows with their best values filled in, or so many random completions. Skipped questions stay blank."""
    table, names = predictor.table, list(predictor.table.columns)
    frame = table.frame if rows is None else table.as_frame(rows)
    cells = None if rows is None else conditions.evidence_cells(table, frame)
    missing = {name: np.flatnonzero(column.isna()) for name, column in frame.items()}
    holes = {place: missing[name] for place, name in enumerate(names) if len(missing.get(name, ()))}

    def filled(values: Mapping[int, Column], chances: Mapping[Hashable, Floats], first: bool) -> pd.DataFrame:
        drawn = count is not None
        kept = {names[at]: (holes[at], bounded(table, at, values[at], drawn=drawn)) for at in holes}
        related = relating.Related(table, frame, kept, rng if drawn else None, chances, skip=skip)
        related.give_notice(of_blanks=first)
        return filling.filled(frame, {name: own for name, own in related.cells.items() if len(own[0])})

    if count is None:
        return filled(*_best_values(predictor, cells, holes), first=True)
    completions = (
        predictor.completion(n, cells, holes, rng) for n in predictor.states_to_complete(count, rng)
    )
    return [
        filled({at: table.encodings[at].decode(one[at]) for at in holes}, {}, first=number == 0)
        for number, one in enumerate(completions)
    ]


def _best_values(
    predictor: Predictor[Any, Any], cells: Floats | None, holes: Holes
) -> tuple[dict[int, Column], dict[Hashable, Floats]]:
    """Each column's; and the chances of 1 in the columns of one-hot blocks."""
    table, names = predictor.table, list(predictor.table.columns)
    hot = {name for one in table._relations if isinstance(one, Sum) and one.shares for name in one.columns}
    parts: dict[int, list[Column]] = {position: [] for position in holes}
    chances: dict[Hashable, list[Floats]] = {}
    for position, forecast in predictor.forecasts(cells, holes) if holes else ():
        parts[position].append(forecast.best())
        if names[position] in hot and not forecast.encoding.numeric:
            labels, found = forecast.probabilities()
            chances.setdefault(names[position], []).append(found @ numbers_of(forecast.encoding, labels))
    return {at: joined(parts[at]) for at in holes}, {
        name: np.concatenate(own) for name, own in chances.items()
    }


def simulated(
    predictor: Predictor[Any, Any], count: int, given: object, rng: np.random.Generator
) -> pd.DataFrame:
    table = predictor.table
    single, spans = ranges.split_ranges(table, given)
    fixed = conditions.one_row(table, single)
    cells = conditions.condition_cells(table, fixed)[0]
    _log_density_of_conditions(predictor, predictor.usual_states, cells)
    known = fixed.loc[:, fixed.notna().all().to_numpy(dtype=bool)]

    def draw(size: int) -> pd.DataFrame:
        values, rows = predictor.new_rows(size, cells, rng), np.arange(size)
        drawn = {
            name: (
                rows,
                bounded(table, at, encoding.decode(values[table.primitive_columns == at]), drawn=True),
            )
            for at, (name, encoding) in enumerate(table._encoding_of.items())
            if name not in known.columns
        }
        related = relating.Related(table, known.take(0 * rows).reset_index(drop=True), drawn, rng)
        columns = {name: own.set_axis(at).reindex(rows) for name, (at, own) in related.cells.items()}
        frame = filling.simulated(table, size, columns, fixed)
        broken = np.isin(rows, np.concatenate([rows[:0], *related.broken.values()]))
        if (
            broken.all() and known.shape[1]
        ):  # the given values leave no way, and they are the user's to choose
            related.give_notice(of_blanks=False)
            return frame
        return frame[~broken] if broken.any() else frame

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
