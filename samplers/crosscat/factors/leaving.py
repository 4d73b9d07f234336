"""Each cell's log density given the rest of its row, with the row's factors and one view's cluster summed out.

The row keeps its clusters in the other views, and a latent value in place of each other interval.
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import kernel, leaf
from paintbox.samplers.crosscat.factors.lanes import eliminate
from paintbox.samplers.crosscat.factors.particles import Normals
from paintbox.samplers.crosscat.leaving import TILE, Left, accumulate, begin, rescaled, score_cluster
from paintbox.samplers.crosscat.quantiles import peak_of, tail
from paintbox.samplers.maths import log

# The rows of scratch. The first three hold for a tile, and the rest for one cluster or one of its cells.
_DF, _PEAK, _LOG_PEAK, _LOG_SQUARES, _SHIFT, _SPREAD, _CENTRE, _VARIANCE, _BELOW, _ABOVE = range(10)


class Cells(NamedTuple):
    """One view's normal primitives in some rows: each (normals, rows), but for `numbers` and `places`."""

    numbers: Ints  # (normals,): among those of all views
    places: Ints  # (normals,): their columns, among the view's
    values: Floats  # exact or latent; 0 where missing
    seen: Floats  # 1 or 0
    low: Floats  # NaN where missing
    high: Floats


@kernel
def leave_out(
    model: Normals, v: int, left: Left, cells: Cells, others: Floats, df: Floats, found: Floats
) -> None:  # fmt: skip
    """Fill `found`, (the view's columns, rows).

    `others`, (factors + 1, factors + 1, rows), has the sums of the prior and of the other views' cells, and `df`
    the degrees of freedom given all cells.
    """
    (columns, rows), normals, size = found.shape, len(cells.numbers), len(others)
    parts, tops, totals = (
        np.empty((columns + 1, TILE)),
        np.empty((columns + 1, TILE)),
        np.empty((columns + 1, TILE)),
    )
    masses, solved, scratch = (
        np.empty((columns + 1, TILE)),
        np.empty((size, TILE)),
        np.empty((_ABOVE + 1, TILE)),
    )
    whole, determinants, spare, sums = (
        np.empty(TILE),
        np.empty(TILE),
        np.empty(TILE),
        np.empty((size, size, TILE)),
    )
    gaps, binned = np.empty(normals, np.int64), np.empty(columns + 1, np.int64)
    for start in range(0, rows, TILE):
        count = min(TILE, rows - start)
        begin(tops, totals)
        begin(tops, masses)
        for i in range(count):
            scratch[_DF, i] = max(df[start + i] - 1, model.tails)  # without the cell
            scratch[_PEAK, i] = peak_of(scratch[_DF, i])
            scratch[_LOG_PEAK, i] = math.log(scratch[_PEAK, i])
        for column in range(columns + 1):
            binned[column] = 0
        for n in range(normals):
            gaps[n] = 0
            for i in range(start, start + count):
                gaps[n] += cells.seen[n, i] == 0
                binned[cells.places[n]] += cells.low[n, i] < cells.high[n, i]
        for k in range(len(left.seating)):
            score_cluster(left, k, start, count, parts, whole)
            if normals:
                _add_cells(
                    model, model.clusters[v] + k, k, cells, gaps, others, start, count, sums, whole, spare
                )
                eliminate(sums, count, determinants, spare)
                _integrate(sums, determinants, df, model.tails, start, count, scratch, whole)
            for n in range(normals):
                _project(model.loadings, cells.numbers[n], sums, count, solved, scratch)
                _score_value(model, k, cells, n, sums, start, count, scratch, parts)
                if binned[cells.places[n]]:
                    _tails(cells.low, n, start, count, scratch, _BELOW)
                    _tails(cells.high, n, start, count, scratch, _ABOVE)
                    _accumulate_mass(whole, parts, cells.places[n], count, scratch, tops, totals, masses)
            for column in range(columns + 1):
                if not binned[column]:
                    accumulate(whole, parts, column, count, tops, totals)
        for column in range(columns):
            for i in range(count):
                found[column, start + i] = (
                    tops[-1, i] - tops[column, i] + math.log(totals[-1, i] / totals[column, i])
                )
        for n in range(normals):
            column = cells.places[n]
            for i in range(count):
                if cells.low[n, start + i] < cells.high[n, start + i]:
                    found[column, start + i] = math.log(max(masses[column, i] / totals[column, i], 1e-300))


@leaf
def _add_cells(
    model: Normals, c: int, k: int, cells: Cells, gaps: Ints, others: Floats, start: int, count: int, sums: Floats,
    whole: Floats, weighted: Floats,
) -> None:  # fmt: skip
    """Add the view's cells to the other views' sums, in its cluster k, which is c among all."""
    h, first, lanes = len(sums) - 1, np.uint64(start), np.uint64(count)
    for a in range(h + 1):
        for b in range(a + 1):
            product = model.products[a, b, c] if a < h else 0.0
            for i in range(lanes):
                sums[a, b, i] = others[a, b, first + i] + product
    for n in range(len(gaps)):
        j = cells.numbers[n]
        mean, precision, constant = model.means[j, k], model.precisions[j, k], model.constants[j, k]
        for i in range(lanes):
            residual = (cells.values[n, first + i] - mean) * cells.seen[n, first + i]
            weighted[i] = residual * precision
            sums[h, h, i] += residual * residual * precision
            whole[i] += constant * cells.seen[n, first + i]
        for a in range(h):
            loading = model.loadings[j, a]
            for i in range(lanes):
                sums[h, a, i] += weighted[i] * loading
            for b in range(a + 1 if gaps[n] else 0):
                product = loading * model.loadings[j, b] * precision
                for i in range(lanes):
                    sums[a, b, i] -= (1 - cells.seen[n, first + i]) * product


@leaf
def _integrate(
    sums: Floats, determinants: Floats, df: Floats, least: float, start: int, count: int, scratch: Floats,
    whole: Floats,
) -> None:  # fmt: skip
    h, first = len(sums) - 1, np.uint64(start)
    for i in range(np.uint64(count)):
        log_squares = log(max(sums[h, h, i], least))
        scratch[_LOG_SQUARES, i] = log_squares
        whole[i] -= 0.5 * (df[first + i] * log_squares + determinants[i])


@leaf
def _project(loadings: Floats, j: int, sums: Floats, count: int, solved: Floats, scratch: Floats) -> None:
    """The mean and variance of the factors' part in one primitive, given all the row's values."""
    h = len(sums) - 1
    for i in range(count):
        scratch[_SHIFT, i] = scratch[_SPREAD, i] = 0.0
    for a in range(h):
        loading = loadings[j, a]
        for i in range(count):
            solved[a, i] = loading
        for p in range(a):
            for i in range(count):
                solved[a, i] -= sums[p, a, i] * solved[p, i]
        for i in range(count):
            own = solved[a, i]
            scratch[_SHIFT, i] += own * sums[a, h, i]
            scratch[_SPREAD, i] += own * own * sums[a, a, i]


@leaf
def _score_value(
    model: Normals, k: int, cells: Cells, n: int, sums: Floats, start: int, count: int, scratch: Floats,
    parts: Floats,
) -> None:  # fmt: skip
    """Add a value's log density given the row's others to its column's part, by undoing its leverage."""
    j, column, h, first = cells.numbers[n], cells.places[n], len(sums) - 1, np.uint64(start)
    mean, variance, precision, least = (
        model.means[j, k],
        model.variances[j, k],
        model.precisions[j, k],
        model.tails,
    )
    for i in range(np.uint64(count)):
        value, growth = cells.values[n, first + i], 1 / max(1 - scratch[_SPREAD, i] * precision, 1e-12)
        residual = value - mean - scratch[_SHIFT, i]
        without = max(sums[h, h, i] - residual * residual * growth * precision, least)
        scratch[_CENTRE, i], scratch[_VARIANCE, i] = value - residual * growth, variance * growth * without
        scratch[_SPREAD, i] = without
    for i in range(np.uint64(count)):
        fall = (scratch[_DF, i] + 1) * (scratch[_LOG_SQUARES, i] - log(scratch[_SPREAD, i]))
        score = scratch[_LOG_PEAK, i] - 0.5 * (log(scratch[_VARIANCE, i]) + fall)
        parts[column, i] += cells.seen[n, first + i] * score


@leaf
def _tails(bounds: Floats, n: int, start: int, count: int, scratch: Floats, target: int) -> None:
    """The probability beyond each bound, on the side away from the centre: negative below it."""
    first = np.uint64(start)
    for i in range(np.uint64(count)):
        x = (bounds[n, first + i] - scratch[_CENTRE, i]) / math.sqrt(scratch[_VARIANCE, i])
        scratch[target, i] = math.copysign(tail(x, scratch[_DF, i], scratch[_PEAK, i])[0], x)


@leaf
def _accumulate_mass(
    whole: Floats, parts: Floats, column: int, count: int, scratch: Floats, tops: Floats, totals: Floats,
    masses: Floats,
) -> None:  # fmt: skip
    """As `accumulate`, and also that weight times the probability of the cell's interval."""
    for i in range(count):
        below, above = scratch[_BELOW, i], scratch[_ABOVE, i]
        scratch[_BELOW, i] = below - above + 0.5 * (math.copysign(1.0, above) - math.copysign(1.0, below))
    for i in range(count):
        term, top = whole[i] - parts[column, i], tops[column, i]
        kept, added = rescaled(term, top)
        tops[column, i], totals[column, i] = max(term, top), totals[column, i] * kept + added
        masses[column, i] = masses[column, i] * kept + added * scratch[_BELOW, i]
