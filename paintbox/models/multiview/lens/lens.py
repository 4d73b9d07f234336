"""The map from a table's rows to the cells that the chains cluster."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.checks import check_array, check_numbers, is_partition
from paintbox.models.crosscat.grouping import Grouping, linked
from paintbox.models.multiview.lens.blocks import Block
from paintbox.models.multiview.lens.design import Term, matrix_of
from paintbox.models.multiview.lens.effects import effects_of, shifted
from paintbox.samplers.arrays import Bools, Cells, Floats, Ints
from paintbox.storage.archive import require
from paintbox.storage.registry import register
from paintbox.tables import EncodedTable
from paintbox.tables.sources import Words


@dataclass(frozen=True, eq=False)
class Lens:
    """The *inner* table has the columns that are in no block, and then each block's components; all less the effects."""

    sources: Mapping[Hashable, "pd.Index[Any]"]
    blocks: tuple[Block, ...]
    terms: tuple[Term, ...]
    effects: Floats  # (regressors, the inner table's primitives)

    @property
    def is_clear(self) -> bool:
        """Whether the inner table is the table itself."""
        return not (self.blocks or self.terms)

    @property
    def has_documents(self) -> bool:
        return any(block.documents for block in self.blocks)

    @property
    def is_carved(self) -> bool:
        """Whether a block has several units."""
        return any(block.units.any() for block in self.blocks)

    @property
    def shuns_factors(self) -> bool:
        """Factors would take up topics; and a unit's groups too, by their trace in another unit."""
        return self.has_documents or self.is_carved

    def adjusting(self, terms: tuple[Term, ...], table: EncodedTable, words: Words | None) -> "Lens":
        effects = effects_of(self._unadjusted(table, words), matrix_of(terms, table.frame))
        return replace(self, terms=terms, effects=effects)

    def inner(self, table: EncodedTable, words: Words | None) -> EncodedTable:
        if self.is_clear:
            return table
        inner = self._unadjusted(table, words)
        check_numbers(
            "effects", self.effects, (sum(len(term.means) for term in self.terms), len(inner.primitives))
        )
        if not self.terms:
            return inner
        cells = shifted(inner, inner.cells, matrix_of(self.terms, table.frame), self.effects)
        return replace(inner, cells=cells.astype(np.float32), rules=())

    def cells(
        self, table: EncodedTable, own: Floats, frame: pd.DataFrame, words: Words | None, inner: EncodedTable
    ) -> Floats:
        """For new rows, given their `own` cells under the table's columns, which may be followed by others."""
        cells = self._stacked(table, own[: len(table.cells)], frame, words)
        return shifted(inner, cells, matrix_of(self.terms, frame), self.effects)

    def places(self, table: EncodedTable, names: "pd.Index[Any]") -> Ints:
        """The inner column that stands for each of these; -1 if none does."""
        passed = table.columns[self._passed(table)]
        places, start = passed.get_indexer(names), len(passed)
        for block in self.blocks:
            inside = block.columns.get_indexer(names)
            firsts = start + np.unique(block.units, return_index=True)[1]
            places, start = (
                np.where(inside < 0, places, firsts[block.owners[inside]]),
                start + len(block.units),
            )
        return np.asarray(places, np.int64)

    def units(self, table: EncodedTable) -> list[Ints]:
        """Each set of inner columns that share a view: a block's unit, or a source."""
        start, found = int(self._passed(table).sum()), []
        for block in self.blocks:
            found += [start + np.flatnonzero(block.units == unit) for unit in np.unique(block.units)]
            start += len(block.units)
        tied = (np.unique(self.places(table, own)) for own in self.sources.values())
        return [*found, *(places[places >= 0] for places in tied if places.max() >= 0)]

    def grouping(self, table: EncodedTable, own: Grouping) -> Grouping:
        """Of the inner columns, given what the user has fixed about their `own`."""
        places, units = self.places(table, table.columns), self.units(table)
        count = int(self._passed(table).sum()) + sum(len(block.units) for block in self.blocks)
        firsts = places[np.unique(own.units, return_index=True)[1]]
        tied = linked(count, [*units, *np.column_stack([places, firsts[own.units]])])
        apart = np.unique(np.sort(tied[firsts[own.apart]], axis=1), axis=0)
        if (apart[:, 0] == apart[:, 1]).any():
            raise ValueError(
                "A source's columns share a view, and views= or apart= would part them. Drop one of the demands."
            )
        return Grouping(tied, apart)

    def check(self, table: EncodedTable, words: Words | None) -> None:
        """For one that comes from a file."""
        require(words is None or words.matrix.shape[0] == len(table.frame), "its words are for other rows")
        for block in self.blocks:
            (columns, features), count = block.basis.shape, len(block.units)
            check_numbers("components", block.turn, (features, count))
            check_numbers("components", np.array([block.centre, block.weights]), (2, len(block.columns)))
            check_numbers("floors", block.floors, (count,), positive=True)
            check_array("columns' units", block.owners, (columns,), np.int64)
            require(
                is_partition(block.units) and np.isin(block.owners, block.units).all(),
                "its units are misnumbered",
            )

    def _passed(self, table: EncodedTable) -> Bools:
        passed = np.ones(len(table.columns), np.bool_)
        for block in self.blocks:
            passed &= ~table.columns.isin(block.columns)
        return passed

    def _stacked(
        self, table: EncodedTable, own: Cells | Floats, frame: pd.DataFrame, words: Words | None
    ) -> Floats:
        sources = [primitive.sources for primitive in table.primitives]
        kept = np.repeat(self._passed(table)[table.primitive_columns], sources)
        return np.vstack([own[kept], *(block.components(frame, words).T for block in self.blocks)])

    def _unadjusted(self, table: EncodedTable, words: Words | None) -> EncodedTable:
        if not self.blocks:
            return table
        passed, cells = (
            self._passed(table),
            self._stacked(table, table.cells, table.frame, words).astype(np.float32),
        )
        names = [
            f"{block.name}, component {number}" for block in self.blocks for number in range(len(block.units))
        ]
        components = pd.DataFrame(cells[-len(names) :].T, table.frame.index, names)
        frame = pd.concat([table.frame[table.columns[passed]], components], axis=1)
        encodings = [one for one, kept in zip(table.encodings, passed, strict=True) if kept]
        encodings += [one for block in self.blocks for one in block.encodings]
        rules = tuple(
            rule for rule in table._relations if all(name in frame.columns for name in rule.columns)
        )
        return EncodedTable(frame, frame.columns, tuple(encodings), {}, np.ascontiguousarray(cells), rules)


register(Block, tag="lens.block")
register(Lens, tag="lens")
register(Term, tag="lens.term")
register(Words, tag="words")
