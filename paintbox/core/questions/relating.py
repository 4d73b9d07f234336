"""Answers made to obey the relations between a table's columns."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from paintbox.core.questions.filling import filled
from paintbox.core.questions.room import Room, column_of
from paintbox.core.summaries.wording import counted, listed, plain
from paintbox.errors import DataWarning, warn
from paintbox.families.base import Column
from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.tables import EncodedTable
from paintbox.tables.numbering import numbers_of
from paintbox.tables.rules.relations import Relation, Skip, Sum

Cells: TypeAlias = Mapping[Hashable, tuple[Ints, Column]]  # a column's rows to fill, and their values


class Related:
    """The `cells` to fill in a frame, changed as little as the relations allow.

    They are random if there is an `rng`. Otherwise a one-hot block takes the column whose `chances` of 1 are highest.

    Attributes
    ----------
    cells : dict
        Without those that are `skipped`, unless `skip` is false.
    skipped, broken : dict
        The rows that each relation left blank; and those whose known cells left no way to obey it.
    """

    def __init__(
        self,
        table: EncodedTable,
        frame: pd.DataFrame,
        cells: Cells,
        rng: np.random.Generator | None,
        chances: Mapping[Hashable, Floats] | None = None,
        *,
        skip: bool = True,
    ) -> None:
        self.cells, self._table, self._frame, self._rng = dict(cells), table, frame, rng
        self.skipped: dict[Relation, Ints] = {}
        self.broken: dict[Relation, Ints] = {}
        related = related_columns(table)
        names = [name for name in cells if name in related]
        if not names:
            return
        self._rows = np.unique(np.concatenate([cells[name][0] for name in names]))
        self._at = {name: np.searchsorted(self._rows, cells[name][0]) for name in names}
        self._room = room = Room(table, frame, self._rows)
        skips = [one for one in table._relations if isinstance(one, Skip)]
        gates = dict.fromkeys(one.columns[0] for one in skips)
        self._wanted = {
            name: numbers_of(table._ruled[name], cells[name][1]).copy()  # pandas' own array is read-only
            for name in names
            if name in room.limits or name in gates
        }
        for gate in (name for name in gates if name in cells):
            self._open(gate, [one for one in skips if one.columns[0] == gate])
        for block in (one for one in room.relations if isinstance(one, Sum) and one.shares):
            self._choose_one(block, chances or {})
        self._settle_the_rest()
        for name, numbers in self._wanted.items():
            settled = room.values[name][self._at[name]] if name in room.limits else numbers
            self.cells[name] = cells[name][0], column_of(table._ruled[name], settled)
        for relation in room.relations:
            values = np.array([room.values[name] for name in relation.columns])
            self._note_broken(relation, relation.broken(values) & self._filled(*relation.columns))
        closed = {one: one.closes(table._ruled, self._numbers(one.columns[0])) for one in skips}
        for one, shut in closed.items():
            self._note_broken(one, shut & self._answered(one.columns[1]) & self._filled(one.columns[0]))
            if skip:
                self._leave_blank(one, shut)

    def give_notice(self, *, of_blanks: bool) -> None:
        if self.skipped and of_blanks:
            blanks = [plain(f"{one} ({counted(len(rows), 'row')})") for one, rows in self.skipped.items()]
            warn(
                f"Left blank, as they always are in the table: {listed(blanks, '; ')}. To fill such cells, fit with "
                "rules=False.",
                DataWarning,
            )
        for relation, rows in list(self.broken.items())[:1]:
            warn(
                f"In the table, {plain(str(relation))}. No answer was found that keeps to this in row "
                f"{self._frame.index[rows[:1]].tolist()[0]!r}{f' (and {len(rows) - 1:,} more)' * (len(rows) > 1)}, "
                "given its other values and their bounds. Check those values, or fit with rules=False.",
                DataWarning,
            )

    def _open(self, gate: Hashable, skips: list[Skip]) -> None:
        """A row that answers a question was asked it. The model does not know that, so the table's shares decide."""
        encodings, at, wanted = self._table._ruled, self._at[gate], self._wanted[gate]
        answered = [self._answered(one.columns[1])[at] for one in skips]
        for one, asked in zip(skips, answered, strict=True):
            wrong = np.flatnonzero(asked & one.closes(encodings, wanted))
            levels = numbers_of(encodings[gate], pd.Series(one.open, dtype=object))
            scores = np.log(one.shares) + self._noise((len(wrong), len(levels)))
            for other, also in zip(skips, answered, strict=True):
                scores[np.outer(also[wrong], other.closes(encodings, levels))] = -np.inf
            wanted[wrong] = levels[scores.argmax(axis=1)]
        if gate in self._room.limits:
            asked = np.any(answered, axis=0)
            self._room.settle(gate, at[asked], wanted[asked], drawn=False)
            self._room.narrow([gate])

    def _choose_one(self, block: Sum, chances: Mapping[Hashable, Floats]) -> None:
        """In rows that have all its columns. A draw takes one of the columns drawn as 1, or else goes by the shares."""
        room, names, shares = self._room, block.columns, np.array(block.shares)[:, None]
        scores = np.array([room.values[name] for name in names])
        for own, name in zip(scores, names, strict=True):
            if name in self._at:
                own[self._at[name]] = chances.get(name, self._wanted[name])
        whole = ~np.isnan(scores).any(axis=0)
        scores = np.where([room.high[name] > 0.5 for name in names], scores, -np.inf)
        if self._rng is None:
            scores = scores + 1e-9 * shares
        else:
            drawn = scores > 0.5
            odds = np.where(drawn.any(axis=0), np.where(drawn, 0.0, -np.inf), np.log(shares))
            scores = np.where(np.isneginf(scores), -np.inf, odds + self._noise(scores.shape))
        chosen = scores.argmax(axis=0)
        for place, name in enumerate(names):
            if name in self._at:
                at = self._at[name][whole[self._at[name]]]
                room.settle(name, at, (chosen[at] == place).astype(np.float64), drawn=False)
        room.narrow(names)

    def _settle_the_rest(self) -> None:
        """Coarse columns go first, since finer ones can make up the difference; and totals follow their parts."""
        room = self._room
        last = Counter(relation.columns[-1] for relation in room.relations)
        names = [name for name in room.limits if name in self._at]
        for name in sorted(names, key=lambda name: (-room.limits[name].step, last[name])):
            if (left := np.isnan(room.values[name][self._at[name]])).any():
                room.settle(name, self._at[name][left], self._wanted[name][left], drawn=self._rng is not None)
                room.narrow([name])

    def _leave_blank(self, skip: Skip, shut: Bools) -> None:
        if (question := skip.columns[1]) in self.cells:
            rows, values = self.cells[question]
            if (blank := shut[np.searchsorted(self._rows, rows)]).any():
                self.cells[question], self.skipped[skip] = (rows[~blank], values[~blank]), rows[blank]

    def _numbers(self, name: Hashable) -> Floats:
        """Of the cells that are known or filled."""
        encoding, numbers = self._table._ruled[name], np.full(len(self._rows), np.nan)
        if name in self._frame.columns:
            numbers[:] = self._table._ruled_numbers(name, self._frame[name].iloc[self._rows])
        if name in self._at:
            numbers[self._at[name]] = numbers_of(encoding, self.cells[name][1])
        return numbers

    def _answered(self, name: Hashable) -> Bools:
        return _answered(self._frame, self._rows, name)

    def _filled(self, *names: Hashable) -> Bools:
        found = np.zeros(len(self._rows), np.bool_)
        for name in names:
            found[self._at.get(name, slice(0))] = True
        return found

    def _noise(self, shape: tuple[int, ...]) -> Floats:
        return np.zeros(shape) if self._rng is None else self._rng.gumbel(size=shape)

    def _note_broken(self, relation: Relation, where: Bools) -> None:
        if where.any():
            self.broken[relation] = self._rows[where]


def related_columns(table: EncodedTable) -> set[Hashable]:
    return {name for relation in table._relations for name in relation.columns}


def with_implied(table: EncodedTable, frame: pd.DataFrame) -> pd.DataFrame:
    """With those gaps filled, in columns that are set aside, to which the relations leave one value."""
    room, cells = Room(table, frame, np.arange(len(frame))), {}
    for name in room.limits.keys() & table.set_aside.keys() & set(frame.columns):
        rows = np.flatnonzero(
            frame[name].isna().to_numpy() & np.isclose(room.low[name], room.high[name], 1e-12)
        )
        if len(rows):
            cells[name] = rows, column_of(table._ruled[name], room.low[name][rows])
    return filled(frame, cells) if cells else frame


def within_room(
    table: EncodedTable, frame: pd.DataFrame, rows: Ints, name: Hashable, values: Column
) -> Column:
    """Quantiles of one column, moved to where the rows' other cells leave room."""
    if not any(name in one.columns and not isinstance(one, Skip) for one in table._relations):
        return values
    room, encoding = Room(table, frame, rows), table._ruled[name]
    room.settle(name, np.arange(len(rows)), numbers_of(encoding, values), drawn=False)
    return column_of(encoding, room.values[name])


def possible_levels(
    table: EncodedTable, frame: pd.DataFrame, rows: Ints, name: Hashable, labels: Column, chances: Floats
) -> Floats:
    """A column's probabilities, (rows, levels), given that its level is one that the rows' other cells allow."""
    if name not in related_columns(table):
        return chances
    room, numbers = Room(table, frame, rows), numbers_of(table._ruled[name], labels)
    allowed = room.allows(name, numbers) if name in room.limits else np.ones(chances.shape, np.bool_)
    for one in table._relations:
        if isinstance(one, Skip) and one.columns[0] == name:
            allowed &= ~np.outer(_answered(frame, rows, one.columns[1]), one.closes(table._ruled, numbers))
    kept = np.where(allowed | ~allowed.any(axis=1, keepdims=True), chances + np.finfo(float).tiny, 0.0)
    return np.asarray(kept / kept.sum(axis=1, keepdims=True))


def _answered(frame: pd.DataFrame, rows: Ints, name: Hashable) -> Bools:
    return frame[name].notna().to_numpy()[rows] if name in frame.columns else np.zeros(len(rows), np.bool_)
