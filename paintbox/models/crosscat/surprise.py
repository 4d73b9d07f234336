"""How unexpected each observed cell is, given every other cell of the table."""

from collections.abc import Iterable

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.tables import EncodedTable


def cell_surprise(table: EncodedTable, left_out: Iterable[Floats]) -> Floats:
    """Minus each cell's leave-out log density, less its column's mean of that: (columns, rows), or NaN.

    `left_out` has those densities under each draw. The draws were made with the cell in the table. Weighting
    each by the inverse of the cell's density takes it out again, which gives the harmonic mean over draws.
    """
    total = np.full((len(table.columns), len(table.frame)), -np.inf)
    for densities in left_out:
        np.logaddexp(total, -densities, out=total)
    first = np.searchsorted(table.primitive_columns, np.arange(len(table.columns)))
    seen = np.logical_or.reduceat(~np.isnan(table.cells)[table.primitive_sources], first)
    finite = seen & np.isfinite(total)
    total -= total.sum(axis=1, where=finite, keepdims=True) / np.maximum(finite.sum(axis=1, keepdims=True), 1)
    return np.where(seen, total, np.nan)
