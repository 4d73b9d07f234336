"""How unexpected each observed cell is, given every other cell of the table."""

from collections.abc import Sequence

import numpy as np

from paintbox.models.crosscat.draw import Draw
from paintbox.models.crosscat.predictive import cell_log_densities_left_out
from paintbox.models.questions.seating import Seating
from paintbox.samplers.arrays import Floats
from paintbox.tables import EncodedTable


def cell_surprise(table: EncodedTable, law: Seating, draws: Sequence[Draw]) -> Floats:
    """Minus each cell's leave-out log density, less its column's mean of that: (columns, rows), or NaN.

    The draws were made with the cell in the table. Weighting each by the inverse of the cell's density takes
    it out again, which makes the leave-out density the harmonic mean over draws.
    """
    total = np.full((len(table.columns), len(table.frame)), -np.inf)
    for draw in draws:
        np.logaddexp(total, -cell_log_densities_left_out(table, law, draw), out=total)
    first = np.searchsorted(table.primitive_columns, np.arange(len(table.columns)))
    seen = np.logical_or.reduceat(~np.isnan(table.cells)[table.primitive_sources], first)
    finite = seen & np.isfinite(total)
    total -= total.sum(axis=1, where=finite, keepdims=True) / np.maximum(finite.sum(axis=1, keepdims=True), 1)
    return np.where(seen, total, np.nan)
