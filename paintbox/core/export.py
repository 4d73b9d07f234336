"""A table's cells, and their replicates, as groups for ArviZ."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from paintbox.families.base import Column, Encoding, OrderedEncoding
from paintbox.families.category import CategoryEncoding
from paintbox.families.numbers import to_numbers
from paintbox.inference.arviz import Group, kept_numbers
from paintbox.inference.chains import Chains, DrawT
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats
from paintbox.tables import EncodedTable

PREDICTIVE_CELLS = 1 << 24  # 128 MB

_VARIABLES = {"numbers": ("number_column", True), "levels": ("level_column", False)}


def observed_data(table: EncodedTable) -> Group:
    """The modelled cells."""
    return as_group(table, {}, lambda position: _observed(table, position))


def replicated(table: EncodedTable, chains: Chains[DrawT], new_cells: Callable[[DrawT], Floats]) -> Group:
    """A model's replicates, each (primitives, rows), at as many kept draws as fit in memory."""
    affordable = max(1, PREDICTIVE_CELLS // (table.cells.size * len(chains.kept)))
    chosen = evenly_spaced(len(chains.kept[0]), affordable)
    values = np.stack([new_cells(chain[i]) for chain in chains.kept for i in chosen], axis=1)

    def replicates(position: int) -> Floats:
        encoding, held = table.encodings[position], values[table.primitive_columns == position]
        numbers = _as_numbers(encoding, encoding.decode(held.reshape(len(held), -1)))
        missing = np.isnan(_observed(table, position))
        return np.where(missing, np.nan, numbers.reshape(len(chains.kept), len(chosen), -1))

    axes = {"chain": pd.RangeIndex(len(chains.kept)), "draw": pd.Index(kept_numbers(chains)[chosen])}
    return as_group(table, axes, replicates)


def as_group(table: EncodedTable, leading: dict[str, pd.Index], column: Callable[[int], Floats]) -> Group:
    """Stack each column's values, (*leading, row), into a variable of numbers and one of levels."""
    variables, axes = {}, {**leading, "row": table.frame.index}
    for name, (dimension, numeric) in _VARIABLES.items():
        positions = [place for place, encoding in enumerate(table.encodings) if encoding.numeric == numeric]
        if positions:
            values = np.stack([column(position) for position in positions], axis=-1)
            variables[name] = ((*leading, "row", dimension), values)
            axes[dimension] = table.columns[positions]
    return Group(variables, axes)


def _observed(table: EncodedTable, position: int) -> Floats:
    return _as_numbers(table.encodings[position], table.frame[table.columns[position]])


def _as_numbers(encoding: Encoding, column: Column) -> Floats:
    if encoding.numeric:
        return to_numbers(column, encoding.dtype)
    if isinstance(encoding, OrderedEncoding):
        return encoding.to_numbers(column)
    assert isinstance(encoding, CategoryEncoding)
    return np.asarray(encoding.positions(column)[0][0])
