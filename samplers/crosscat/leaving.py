"""Each cell's log density given the rest of its row, with the row's cluster in one view summed out.

That is ``log sum_k w_k - log sum_k w_k / p_k(cell)``, where w is the probability of a cluster with all the row's
cells. A tile of rows takes the clusters in turn, so nothing is held for each.
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import inlined, kernel, leaf
from paintbox.samplers.crosscat.scoring import STUDENT_WIDTH, Records
from paintbox.samplers.maths import exp, log

TILE = 112
LOWEST = -1e9  # in place of a log score of -inf, which must be subtracted again


class Left(NamedTuple):
    """Some of the table's rows, in one view."""

    labels: Ints  # (rows,)
    seating: Floats  # (clusters + 1, clusters): the log probability of joining each, on leaving each
    records: Records  # of the primitives whose parameters are integrated out
    own: Floats  # (those primitives, rows): the log score in the row's own cluster, without the row
    places: Ints  # (those primitives,): their columns, among the view's


@kernel
def leave_out(left: Left, found: Floats) -> None:
    """Fill `found`, (the view's columns, rows)."""
    columns, rows = found.shape
    parts, tops, totals = (
        np.empty((columns + 1, TILE)),
        np.empty((columns + 1, TILE)),
        np.empty((columns + 1, TILE)),
    )
    whole = np.empty(TILE)
    for start in range(0, rows, TILE):
        count = min(TILE, rows - start)
        begin(tops, totals)
        for k in range(len(left.seating)):
            score_cluster(left, k, start, count, parts, whole)
            for column in range(columns + 1):
                accumulate(whole, parts, column, count, tops, totals)
        for column in range(columns):
            for i in range(count):
                found[column, start + i] = (
                    tops[-1, i] - tops[column, i] + math.log(totals[-1, i] / totals[column, i])
                )


@leaf
def begin(tops: Floats, totals: Floats) -> None:
    """Empty the sums, each of which is ``total * exp(top)``."""
    for column in range(len(tops)):
        for i in range(TILE):
            tops[column, i], totals[column, i] = -1e300, 0.0


@leaf
def score_cluster(left: Left, k: int, start: int, count: int, parts: Floats, whole: Floats) -> None:
    """Fill in each column's log score in cluster k, and a last row of zeros; and their sum with the log seating."""
    labels, first, lanes = left.labels, np.uint64(start), np.uint64(count)
    starts, widths, student, records, values, codes = left.records
    for column in range(len(parts)):
        for i in range(lanes):
            parts[column, i] = 0.0
    for f in range(len(widths)):
        column, at = left.places[f], np.uint64(starts[f] + k * widths[f])
        if student[f]:
            n = starts[f] + k * STUDENT_WIDTH
            location, precision, power, peak = records[n], records[n + 1], records[n + 2], records[n + 3]
            for i in range(lanes):
                z = (values[f, first + i] - location) * precision
                whole[i] = np.int32(codes[f, first + i]) * (peak - power * log(1.0 + z * z))
        else:
            for i in range(lanes):
                whole[i] = records[at + codes[f, first + i]]
        for i in range(lanes):
            own, other = left.own[f, first + i], whole[i]
            parts[column, i] += max(own if labels[first + i] == k else other, LOWEST)
    for i in range(lanes):
        whole[i] = left.seating[k, np.uint64(labels[first + i])]
    for column in range(len(parts) - 1):
        for i in range(lanes):
            whole[i] += parts[column, i]


@inlined
def rescaled(term: float, top: float) -> tuple[float, float]:
    """What multiplies a sum so far, and what is added to it, as its top becomes the larger of these logs."""
    ratio = exp(-abs(term - top))
    return (ratio, 1.0) if term > top else (1.0, ratio)


@leaf
def accumulate(whole: Floats, parts: Floats, column: int, count: int, tops: Floats, totals: Floats) -> None:
    """Add a cluster's weight without one column."""
    for i in range(count):
        term, top = whole[i] - parts[column, i], tops[column, i]
        kept, added = rescaled(term, top)
        tops[column, i], totals[column, i] = max(term, top), totals[column, i] * kept + added
