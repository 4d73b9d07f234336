"""Rows' cells and their predictives, laid out for the kernels that score them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from paintbox.families.predictives import Predictive, StudentT, Values
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.scoring import STUDENT_WIDTH, Codes, Records
from paintbox.tables import EncodedTable

BUDGET = 1 << 23  # numbers in any one temporary array: 64 MB
_FEWEST_ROWS = 32


def runs(
    table: EncodedTable, predictives: Mapping[int, Predictive], cells: Values, width: int
) -> Iterator[tuple[slice, Ints, Records]]:
    """Runs of the rows in `cells`, each with its factors' primitives and records. There is always one.

    `predictives` has the primitives to score, and `width` is how many numbers the caller holds for each row.
    """
    rows, step, start = cells.shape[1], max(1, BUDGET // max(2 * len(predictives), width)), 0
    while start < max(rows, 1):
        run = slice(start, min(start + step, rows))
        found = _records(table, predictives, cells[:, run])
        if found is None:
            step = max(1, (run.stop - start) // 2)
        else:
            yield run, *found
            start += step


def _records(
    table: EncodedTable, predictives: Mapping[int, Predictive], cells: Values
) -> tuple[Ints, Records] | None:
    """None if tables for so many distinct values are too large."""
    factors: list[tuple[int, Floats | None, Floats, Codes]] = []
    for number, predictive in predictives.items():
        source, primitive = table.primitive_sources[number], table.primitives[number]
        block = cells[source : source + primitive.sources].astype(np.float64)
        # A column may hold both exact values, which are many, and intervals, which are few.
        if isinstance(predictive, StudentT) and (exact := block[0] == block[-1]).any():
            factors.append((number, None, np.where(exact, block[0], 0.0), exact.astype(np.uint32)))
            block[:, exact] = np.nan
        if not np.isnan(block[0]).all():
            distinct, codes = _distinct(block, primitive._has_levels)
            factors.append((number, distinct, np.zeros(len(codes)), codes))
    numbers, shape = np.array([factor[0] for factor in factors], np.int64), (len(factors), cells.shape[1])
    student = np.array([factor[1] is None for factor in factors], np.int64)
    widths = np.array([STUDENT_WIDTH if one is None else one.shape[1] for _, one, _, _ in factors], np.int64)
    starts = np.append(0, np.cumsum(widths * [len(predictives[n]) for n in numbers.tolist()], dtype=np.int64))
    if starts[-1] > 2 * BUDGET and cells.shape[1] > _FEWEST_ROWS:
        return None
    found = Records(
        starts[:-1], widths, student, np.empty(starts[-1]), np.empty(shape), np.empty(shape, np.uint32)
    )
    for place, (number, levels, values, codes) in enumerate(factors):
        found.values[place], found.codes[place] = values, codes
        part = _student(predictives[number]) if levels is None else predictives[number].log_scores(levels).T
        found.records[starts[place] : starts[place + 1]] = part.ravel()
    return numbers, found


def _student(predictive: Any) -> Floats:
    df, location = predictive.df, predictive.location
    peak = StudentT(df, location, predictive.scale).log_scores_in(location[None], np.arange(len(df)))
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
