"""A table that says each thing once, in which to look for groups.

Several columns that step together look like a gap, and a column that restates others steps with them by construction.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from paintbox.families import Category
from paintbox.samplers.arrays import Cells, Ints
from paintbox.tables.encoded import EncodedTable
from paintbox.tables.numbering import numbers_of
from paintbox.tables.rules.relations import Sum


class Unrepeated(NamedTuple):
    """The `table`, whose frame is still the whole one, and which of its columns stand for each that it was made from."""

    table: EncodedTable
    standing_for: list[list[int]]

    def positions(self, columns: Ints) -> Ints:
        return np.unique(np.concatenate([self.standing_for[column] for column in columns.tolist()]))


def unrepeated(table: EncodedTable) -> Unrepeated:
    """Each one-hot block is one category, and each total gives way to its parts."""
    sums = [
        one
        for one in table._relations
        if isinstance(one, Sum) and table._encoding_of.keys() >= {*one.columns}
    ]
    if not sums:
        return Unrepeated(table, [[place] for place in range(len(table.columns))])
    starts = table.primitive_sources[
        np.searchsorted(table.primitive_columns, np.arange(1, len(table.columns)))
    ]
    cells: dict[Hashable, Cells] = dict(zip(table.columns, np.split(table.cells, starts), strict=True))
    encodings, stand_ins = dict(table._encoding_of), {name: {name} for name in table.columns}

    def give_way(name: Hashable, others: set[Hashable]) -> None:
        del cells[name], encodings[name]
        for own in stand_ins.values():
            if name in own:
                own.remove(name)
                own.update(others)

    for one in sorted(sums, key=lambda one: not one.shares):
        *parts, last = one.columns
        if one.shares and all(stand_ins[name] == {name} for name in one.columns):
            hot = np.array(
                [numbers_of(table._encoding_of[name], table.frame[name]) == 1 for name in one.columns]
            )
            labels = pd.Series(np.where(hot.any(axis=0), hot.argmax(axis=0), np.nan))
            encodings[last] = Category().fit(labels)
            cells[last] = encodings[last].encode(labels)[0].astype(np.float32)
            for name in parts:
                give_way(name, {last})
        elif last in cells and last not in (others := set().union(*(stand_ins[name] for name in parts))):
            give_way(last, others)
    places = {name: place for place, name in enumerate(cells)}
    columns = table.columns[[name in cells for name in table.columns]]
    short = EncodedTable(table.frame, columns, tuple(encodings.values()), {}, np.vstack(list(cells.values())))
    return Unrepeated(short, [sorted(places[name] for name in own) for own in stand_ins.values()])
