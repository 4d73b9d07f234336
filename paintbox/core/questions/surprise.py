"""How unexpected each observed cell is, given every other cell of the table."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from paintbox.samplers.arrays import Floats, Ints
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


def ranked_cells(table: EncodedTable, scores: Floats, top: int | None) -> pd.DataFrame:
    """The observed cells by decreasing score, indexed by their rows. `scores` is (columns, rows)."""
    columns, rows = np.divmod(_order(scores.ravel(), top), scores.shape[1])
    values = np.empty(len(rows), dtype=object)
    for position in np.unique(columns):
        here = columns == position
        values[here] = table.frame[table.columns[position]].iloc[rows[here]].to_numpy(dtype=object)
    found = {
        "column": table.columns.to_flat_index()[columns],
        "value": pd.Series(values, dtype=object),
        "surprise": scores[columns, rows],
    }
    return pd.DataFrame(found).set_axis(table.frame.index[rows])


def ranked_rows(table: EncodedTable, scores: Floats, top: int | None) -> pd.DataFrame:
    """The rows by decreasing total score, each with the column that adds most to it."""
    empty = np.isnan(scores).all(axis=0)
    totals = np.where(empty, np.nan, np.nansum(scores, axis=0))
    rows = _order(totals, top)
    worst = table.columns.to_flat_index()[np.nanargmax(scores[:, rows], axis=0)]
    return pd.DataFrame({"column": worst, "surprise": totals[rows]}).set_axis(table.frame.index[rows])


def _order(scores: Floats, top: int | None) -> Ints:
    return np.argsort(-scores, kind="stable")[: np.count_nonzero(~np.isnan(scores))][:top]
