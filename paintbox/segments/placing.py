"""The segments of rows that the fit has not seen."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from paintbox.core.questions.threads import threaded
from paintbox.core.summaries.wording import listed
from paintbox.errors import DataError, DataWarning, warn
from paintbox.options import suggest
from paintbox.samplers.arrays import Bools, Cells, Floats, Ints
from paintbox.segments.chosen import Chosen
from paintbox.segments.shapes import Fences
from paintbox.segments.space import Space
from paintbox.segments.voting import Ballot, Labels, sample
from paintbox.tables import EncodedTable

# A draw's clusters of the table, and new rows' probabilities of those and of a new one, given their cells.
Seating: TypeAlias = tuple[Labels, Callable[[Floats], Floats]]

STATES = 8
_TILE_CELLS = 1 << 18
_CLEAR = 0.98  # of the first draws' votes, which settles a row
_TRIED, _MOVED, _MOST_MOVED = (
    1_000,
    0.05,
    0.01,
)  # fitted rows; a change of votes; and the share that may have it


class Placer:
    """Each row's answer depends on its own cells alone."""

    def __init__(self, table: EncodedTable, chosen: Chosen, seatings: Iterable[Seating]) -> None:
        self._table = table
        self._rows, weights = sample(chosen.labels)
        self._space = Space(table, chosen.columns, self._rows, weights)
        self._labels = chosen.labels[self._rows]
        ordinary = np.where(chosen.outliers[self._rows], -1, self._labels)
        groups = np.where(np.isin(self._labels, ordinary), ordinary, self._labels)
        self._ballot, self._fences = Ballot(self._space.cloud, groups), Fences.of(self._space.cloud, groups)
        self._plans = [
            (seat, self._ballot.plan(clusters[self._rows], int(clusters.max()) + 2))
            for clusters, seat in seatings
        ]
        self._first = self._fewest_draws(table.cells[:, self._rows[:: 1 + len(self._rows) // _TRIED]])

    def _fewest_draws(self, cells: Cells) -> int:
        """So many that the later draws bear out the fitted rows which these place beyond doubt."""
        each = np.array([self._votes(cells.astype(np.float64), [plan]) for plan in self._plans])
        for count in range(1, len(each)):
            first = each[:count].mean(axis=0)
            moved = np.abs(first - each.mean(axis=0)).max(axis=1) > _MOVED
            if np.mean(moved & _is_clear(first)) < _MOST_MOVED:
                return count
        return len(each)

    def place_cells(self, cells: Floats, *, threads: bool = True) -> tuple[Floats, Bools]:
        """The probabilities, (rows, segments), and which rows are unlike any segment."""
        step = max(1, _TILE_CELLS // max(len(cells), *(len(plan) for _, plan in self._plans)))
        tiles = [cells[:, start : start + step] for start in range(0, cells.shape[1], step)]
        if not tiles:
            return np.zeros((0, len(self._ballot.shapes.sizes))), np.zeros(0, np.bool_)
        placed = threaded(self._place_tile, tiles) if threads else map(self._place_tile, tiles)
        probabilities, outliers = zip(*placed, strict=True)
        return np.concatenate(probabilities), np.concatenate(outliers)

    def _place_tile(self, cells: Floats) -> tuple[Floats, Bools]:
        points = self._space.points(cells)
        votes = self._votes(cells, self._plans[: self._first])
        if self._first < len(self._plans) and (doubtful := ~_is_clear(votes)).any():
            later = self._votes(cells[:, doubtful], self._plans[self._first :])
            votes[doubtful] = later + (votes[doubtful] - later) * self._first / len(self._plans)
        return self._ballot.count(points, votes[:, :-1]), self._fences.beyond(points) | (votes[:, -1] > 0.5)

    def _votes(self, cells: Floats, plans: list[tuple[Callable[[Floats], Floats], Ints]]) -> Floats:
        """The mean chance of each of the ballot's choices, and last that of a new cluster."""
        choices = np.eye(len(self._ballot.choices))
        votes = np.zeros((cells.shape[1], len(choices) + 1))
        for seat, plan in plans:
            chances = seat(cells) / len(plans)
            votes[:, :-1] += chances @ choices[plan]
            votes[:, -1] += chances[:, -1]
        return votes

    def typical(self, count: int) -> list[Ints]:
        """Each segment's rows nearest its centre. A row's missing cells are filled centrally, so whole rows go first."""
        distances = self._ballot.shapes.distances(self._space.cloud.points)[
            np.arange(len(self._rows)), self._labels
        ]
        gaps = self._table.frame.iloc[self._rows][self._table.columns].isna().sum(axis=1)
        order = np.lexsort([distances, gaps.to_numpy()])
        return [
            self._rows[order[self._labels[order] == segment][:count]] for segment in np.unique(self._labels)
        ]


def _is_clear(votes: Floats) -> Bools:
    return np.asarray((votes[:, :-1].max(axis=1) > _CLEAR) & (votes[:, -1] < 1 - _CLEAR))


def modelled_part(table: EncodedTable, frame: pd.DataFrame) -> pd.DataFrame:
    """Without the other columns."""
    return frame.loc[:, frame.columns.isin(modelled_columns(table, frame.columns))]


def modelled_columns(
    table: EncodedTable, given: "pd.Index[Any]", predicted: Hashable = None
) -> "pd.Index[Any]":
    """Those among new rows' columns. One that is absent gets a notice, since it may only be spelt otherwise."""
    wanted = table.columns if predicted is None else table.columns.drop([predicted])
    present, absent = given[given.isin(wanted)], wanted[~wanted.isin(given)]
    if len(absent) and not len(present):
        raise DataError(
            f"The rows have none of the modelled columns, such as {wanted[0]!r}. Name their columns as the"
            " fitted table does."
        )
    if len(absent):
        extra = given.difference(table.frame.columns, sort=False)
        hints = [hint for name in absent if (hint := suggest(name, extra)).startswith("Did you")]
        done = "assigned by" if predicted is None else "predicted from"
        warn(
            f"The rows lack {listed([repr(name) for name in absent])}, so they are {done} their other"
            f" columns. {' '.join(hints)}".rstrip(),
            DataWarning,
        )
    return present
