"""The density of query rows under many posterior states, each a product of finite mixtures."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import kernel, leaf
from paintbox.samplers.maths import exp, log

Codes = NDArray[np.uint32]

TILE = 256  # rows whose scores stay in the first-level cache
STUDENT_WIDTH = 4


class Layout(NamedTuple):
    """The views of all states, numbered in one sequence. A component is one cluster of one view."""

    state_starts: Ints  # (states + 1,): each state's first view
    view_starts: Ints  # (views + 1,): each view's first component
    log_weights: Floats  # (components,)


class Records(NamedTuple):
    """Some rows' observed cells, as *factors* of their density, each with a record for every component.

    A Student record is (location, 1 / (scale * sqrt(df)), (df + 1) / 2, the log density at the location).
    Any other record is a table of log scores, indexed by `codes`.
    """

    starts: Ints  # (factors,): the first record
    widths: Ints  # (factors,): the length of a record
    student: Ints  # (factors,): 1 for Student records
    records: Floats
    values: Floats  # (factors, rows), 0 where missing
    codes: Codes  # (factors, rows); for Student records, 1 where observed


class Factors(NamedTuple):
    """`Records` whose components are those of many states."""

    views: Ints  # (states, factors)
    starts: Ints  # (states, factors): the record of the view's first component
    widths: Ints
    student: Ints
    records: Floats
    values: Floats
    codes: Codes


@kernel
def score_rows(layout: Layout, factors: Factors, scores: Floats, densities: Floats) -> None:
    """Add to `densities`, (states, rows). `scores` is scratch, (most components + 2, TILE)."""
    rows = densities.shape[1]
    top, total = scores[-1], scores[-2]
    for start in range(0, rows, TILE):
        size = min(TILE, rows - start)
        for state in range(len(densities)):
            for view in range(layout.state_starts[state], layout.state_starts[state + 1]):
                first = layout.view_starts[view]
                count = layout.view_starts[view + 1] - first
                for k in range(count):
                    weight = layout.log_weights[first + k]
                    for i in range(size):
                        scores[k, i] = weight
                for f in range(len(factors.widths)):
                    if factors.views[state, f] == view:
                        record = factors.records[factors.starts[state, f] :]
                        codes = factors.codes[f][start:]
                        if factors.student[f]:
                            _add_student(scores, count, size, record, factors.values[f][start:], codes)
                        else:
                            _add_table(scores, count, size, record, factors.widths[f], codes)
                _sum_components(scores, count, size, top, total, densities[state][start:])


@leaf
def _add_student(scores: Floats, count: int, size: int, record: Floats, values: Floats, seen: Codes) -> None:
    for k in range(count):
        at = k * STUDENT_WIDTH
        location, precision, power, peak = record[at], record[at + 1], record[at + 2], record[at + 3]
        for i in range(size):
            z = (values[i] - location) * precision
            scores[k, i] += np.int32(seen[i]) * (peak - power * log(1.0 + z * z))


@leaf
def _add_table(scores: Floats, count: int, size: int, record: Floats, width: int, codes: Codes) -> None:
    for k in range(count):
        at = np.uint64(k * width)  # unsigned, so that no check for a negative index is compiled
        for i in range(size):
            scores[k, i] += record[at + codes[i]]


@leaf
def _sum_components(scores: Floats, count: int, size: int, top: Floats, total: Floats, out: Floats) -> None:
    """Add each row's log-sum-exp to `out`."""
    for i in range(size):
        top[i], total[i] = -1e300, 0.0
    for k in range(count):
        for i in range(size):
            top[i] = max(top[i], scores[k, i])
    for k in range(count):
        for i in range(size):
            total[i] += exp(scores[k, i] - top[i])
    for i in range(size):
        out[i] += top[i] + log(total[i]) if total[i] > 0.0 else -np.inf
