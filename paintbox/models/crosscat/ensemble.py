"""Many draws' mixtures side by side, so that a query costs a few array operations per column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy import special

from paintbox.families.predictives import Predictive, StudentT
from paintbox.models.crosscat.mixtures import Mixtures
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.scoring import STUDENT_WIDTH, TILE, Codes, Factors, Layout, score_rows
from paintbox.tables import EncodedTable

BUDGET = 1 << 23  # numbers in any one temporary array: 64 MB


class Ensemble:
    """Each column's *components*: the clusters of its view, and a new one, in every state in turn.

    Attributes
    ----------
    views : ndarray
        (states, primitives): the view in `layout` that holds each primitive.
    starts : ndarray
        (states + 1, primitives): each state's first component.
    predictives : list of Predictive
        For each primitive, over all its components.
    """

    def __init__(self, table: EncodedTable, states: Sequence[Mixtures]) -> None:
        mixtures = [mixture for state in states for mixture in state]
        sizes = np.array([len(mixture.log_weights) for mixture in mixtures])
        state_starts = _starts(np.array([len(state) for state in states]))
        self.table = table
        self.layout = Layout(state_starts, _starts(sizes), np.concatenate([m.log_weights for m in mixtures]))
        views: list[list[int]] = [[] for _ in table.primitives]
        parts: list[list[Predictive]] = [[] for _ in table.primitives]
        for view, mixture in enumerate(mixtures):
            for factor in mixture.factors:
                views[factor.primitive].append(view)
                parts[factor.primitive].append(factor.predictive)
        self.views: Ints = np.array(views, dtype=np.int64).T
        self.starts = _starts(sizes[self.views])
        self.predictives = [join(part) for part in parts]

    def __len__(self) -> int:
        return len(self.views)

    def primitives(self, column: int) -> list[int]:
        """The primitives of the column at this position, which share their components."""
        return [int(number) for number in np.flatnonzero(self.table.primitive_columns == column)]

    def evidence(self, cells: Floats) -> Iterator[tuple[slice, "Evidence"]]:
        """Runs of the rows in `cells`, ready to score. There is always one, which may be empty."""
        rows = cells.shape[1]
        step, start = max(1, BUDGET // max(len(cells), len(self))), 0
        while start < max(rows, 1):
            run = slice(start, min(start + step, rows))
            factors = self._factors(cells[:, run])
            if factors is None:
                step = max(1, (run.stop - start) // 2)
            else:
                yield run, Evidence(self, factors)
                start += step

    def _factors(self, cells: Floats) -> Factors | None:
        """Records that score these cells, or None if tables for so many distinct values are too large."""
        table, missing = self.table, np.isnan(cells)
        active = np.flatnonzero(~missing[table.primitive_sources].all(axis=1))
        values = np.zeros((len(active), cells.shape[1]))
        codes = np.empty(values.shape, dtype=np.uint32)
        distinct: dict[int, Floats] = {}
        for place, number in enumerate(active):
            source, predictive = table.primitive_sources[number], self.predictives[number]
            if type(predictive) is StudentT:
                codes[place] = ~missing[source]
                np.copyto(values[place], cells[source], where=~missing[source])
            else:
                block = cells[source : source + table.primitives[number].sources]
                distinct[place], codes[place] = _distinct(block, table.primitives[number]._has_levels)
        widths = np.full(len(active), STUDENT_WIDTH)
        widths[list(distinct)] = [found.shape[1] for found in distinct.values()]
        offsets = _starts(widths * self.starts[-1, active])
        if offsets[-1] > 2 * BUDGET and cells.shape[1] > TILE // 8:
            return None
        records = np.empty(offsets[-1])
        for place, number in enumerate(active):
            predictive = self.predictives[number]
            part = predictive.log_scores(distinct[place]).T if place in distinct else _student(predictive)
            records[offsets[place] : offsets[place + 1]] = part.ravel()
        student = np.array([place not in distinct for place in range(len(active))], dtype=np.int64)
        starts = np.array(offsets[:-1] + widths * self.starts[:-1, active], order="C")
        return Factors(
            np.array(self.views[:, active], order="C"), starts, widths, student, records, values, codes
        )


@dataclass(frozen=True, eq=False)
class Evidence:
    """The observed cells of some new rows."""

    ensemble: Ensemble
    factors: Factors

    def log_densities(self) -> Floats:
        """Each row's log density in each state, on the scale of the cells: (states, rows)."""
        return self._score(self.factors, np.full(len(self.ensemble), -1), 0)[0]

    def log_density(self) -> Floats:
        """The log of each row's mean density over the states."""
        densities = self.log_densities()
        return np.asarray(np.logaddexp.reduce(densities, axis=0) - np.log(len(densities)))

    def weights(self, column: int, rows: Ints) -> Floats:
        """The probability of each of a column's components, given each of these rows: (rows, components).

        A new row's cells are evidence about the state too, so each state counts by their density in it.
        """
        ensemble, factors = self.ensemble, self.factors
        number = ensemble.primitives(column)[0]
        starts = ensemble.starts[:, number]
        some = factors._replace(values=factors.values.take(rows, 1), codes=factors.codes.take(rows, 1))
        densities, memberships = self._score(some, ensemble.views[:, number].copy(), int(starts[-1]))
        for state, share in enumerate(special.softmax(densities, axis=0)):
            memberships[starts[state] : starts[state + 1]] *= share
        return memberships.T

    def _score(self, factors: Factors, wanted: Ints, components: int) -> tuple[Floats, Floats]:
        layout, rows = self.ensemble.layout, factors.values.shape[1]
        densities, memberships = np.zeros((len(wanted), rows)), np.empty((components, rows))
        scratch = np.empty((np.diff(layout.view_starts).max() + 2, TILE))
        score_rows(layout, factors, wanted, scratch, densities, memberships)
        return densities, memberships


def _starts(sizes: Ints) -> Ints:
    return np.insert(sizes.astype(np.int64).cumsum(axis=0), 0, 0, axis=0)


def join(parts: Sequence[Any]) -> Predictive:
    """One predictive with the clusters of all these."""
    names = [
        field.name for field in fields(parts[0]) if isinstance(getattr(parts[0], field.name), np.ndarray)
    ]
    joined: Predictive = replace(
        parts[0], **{name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    )
    return joined


def _student(predictive: Any) -> Floats:
    df, location = predictive.df, predictive.location
    peak = predictive.log_scores_in(location[None], np.arange(len(df)))
    return np.column_stack([location, 1 / (predictive.scale * np.sqrt(df)), (df + 1) / 2, peak])


def _distinct(cells: Floats, are_codes: bool) -> tuple[Floats, Codes]:
    """The distinct cells, (sources, distinct), a missing one among them; and each row's place there."""
    if len(cells) > 1:  # a pair as one complex number sorts many times faster than along an axis
        pairs, places = np.unique(np.array(cells.T, order="C").view(np.complex128)[:, 0], return_inverse=True)
        missing = np.isnan(pairs)
        return np.where(missing, np.nan, [pairs.real, pairs.imag]), places.astype(np.uint32)
    shifted = np.fmax(cells[0], -1.0) + 1  # levels and counts are whole and not negative; missing becomes 0
    if not are_codes and shifted.max() > 4 * len(shifted):
        found, places = np.unique(cells[0], return_inverse=True)
        return found[None], places.astype(np.uint32)
    whole = shifted.astype(np.int64)
    present = np.bincount(whole) > 0
    found = np.flatnonzero(present) - 1.0
    return np.where(found < 0, np.nan, found)[None], (present.cumsum() - 1).astype(np.uint32)[whole]
