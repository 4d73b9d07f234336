"""The clusters that new rows may join, under many posterior states, and with what probability.

Of many clusters a row suits few. So each gets a cheap upper bound on its score, and only those whose bound comes
near the best are scored in full.
"""

import math

import numpy as np
from numpy.typing import NDArray

from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.samplers.compiling import inlined, kernel, leaf
from paintbox.samplers.crosscat.scoring import STUDENT_WIDTH, TILE, Factors, Layout
from paintbox.samplers.maths import exp, log

Places = NDArray[np.uint32]

_HOPELESS = 18.0  # nats behind the best cluster: a probability of 1.5e-8
_NEGLIGIBLE = 1e-10  # a weight among those of all states
_BITS_OF_ONE, _NATS_A_BIT = 0x3F800000, math.log(2) / 2**23


@kernel
def weigh_rows(layout: Layout, factors: Factors, wanted: Ints, most: int) -> tuple[Floats, Ints, Ints]:
    """Each row's weights on the components of every state's `wanted` view, as the parts of a CSR matrix.

    A state counts by the row's density in it. No view has more than `most` components.
    """
    rows, states = factors.values.shape[1], len(wanted)
    bounds, values = np.empty((most + 1, TILE), np.float32), np.empty((len(factors.widths), TILE), np.float32)
    pairs, terms = np.empty((2, most * TILE), np.uint32), np.empty((3, most * TILE))
    densities, sums = np.zeros((states, rows)), np.empty((2, TILE))
    room = 0
    for view in wanted:
        room += rows * (layout.view_starts[view + 1] - layout.view_starts[view])
    weights, places, found = np.empty(room), np.empty((3, room), np.uint32), 0
    for start in range(0, rows, TILE):
        size, filled = min(TILE, rows - start), 0
        for f in range(len(values)):
            for i in range(size):
                values[f, i] = factors.values[f, start + i]
        for state in range(states):
            for view in range(layout.state_starts[state], layout.state_starts[state + 1]):
                first = layout.view_starts[view]
                count = layout.view_starts[view + 1] - first
                _bound(
                    layout.log_weights, first, count, factors, state, view, start, size, values, bounds, pairs
                )
                _score(layout.log_weights, first, factors, state, view, start, 0, size, pairs, terms)
                end = _contenders(bounds, count, size, pairs, terms)
                _score(layout.log_weights, first, factors, state, view, start, size, end, pairs, terms)
                _normalise(pairs, terms, size, end, sums)
                for i in range(size):
                    densities[state, start + i] += sums[0, i] + math.log(sums[1, i])
                if view == wanted[state]:
                    for n in range(end):
                        i = pairs[0, n]
                        weights[found + n] = terms[0, n] / sums[1, i]
                        places[0, found + n], places[1, found + n] = start + i, filled + pairs[1, n]
                        places[2, found + n] = state
                    found, filled = found + end, filled + count
    _share(densities)
    starts = np.zeros(rows + 2, np.int64)
    for n in range(found):
        weights[n] *= densities[places[2, n], places[0, n]]
        starts[places[0, n] + 2] += weights[n] > _NEGLIGIBLE
    for i in range(rows):
        starts[i + 2] += starts[i + 1]
    by_row, components = np.empty(starts[rows + 1]), np.empty(starts[rows + 1], np.int64)
    for n in range(found):
        if weights[n] > _NEGLIGIBLE:
            at = starts[places[0, n] + 1]
            by_row[at], components[at], starts[places[0, n] + 1] = weights[n], places[1, n], at + 1
    return by_row, components, starts[: rows + 1]


@inlined
def _below_log(x: np.float32) -> np.float32:
    """For x >= 1, in units of `_NATS_A_BIT`. A float's bits are the logarithm's chords between powers of two."""
    return np.float32(np.int32(np.float32(x).view(np.int32) - _BITS_OF_ONE))


@leaf
def _bound(
    log_weights: Floats, first: int, count: int, factors: Factors, state: int, view: int, start: int, size: int,
    values: Cells, bounds: Cells, pairs: Places,
) -> None:  # fmt: skip
    """Bound every cluster's score, and start `pairs` with each row and its likeliest cluster by that."""
    records, codes, at, lanes = factors.records, factors.codes, np.uint64(start), np.uint64(size)
    for k in range(count):
        weight = np.float32(log_weights[first + k])
        for i in range(lanes):
            bounds[k, i] = weight
    waiting = -1  # tables are read two at a time, since their look-ups cannot run as vectors
    for f in range(len(factors.widths)):
        if factors.views[state, f] != view:
            continue
        if factors.student[f]:
            for k in range(count):
                n = factors.starts[state, f] + k * STUDENT_WIDTH
                location, precision = np.float32(records[n]), np.float32(records[n + 1])
                power, peak = np.float32(records[n + 2] * _NATS_A_BIT), np.float32(records[n + 3])
                for i in range(lanes):
                    z = (values[f, i] - location) * precision
                    score = peak - power * _below_log(np.float32(1) + z * z)
                    bounds[k, i] += np.float32(np.int32(codes[f, at + i])) * score
        elif waiting < 0:
            waiting = f
        else:
            _add_tables(factors, state, waiting, f, count, start, size, bounds)
            waiting = -1
    if waiting >= 0:
        _add_tables(factors, state, waiting, waiting, count, start, size, bounds)
    for i in range(lanes):
        bounds[count, i], pairs[0, i], pairs[1, i] = -np.inf, i, 0
    for k in range(count):
        for i in range(lanes):
            bound, top, best = bounds[k, i], bounds[count, i], pairs[1, i]
            bounds[count, i], pairs[1, i] = max(bound, top), np.uint32(k) if bound > top else best


@leaf
def _add_tables(
    factors: Factors, state: int, f: int, g: int, count: int, start: int, size: int, bounds: Cells
) -> None:
    """Add two factors' scores, or one's if they are the same."""
    records, codes, at, share = factors.records, factors.codes, np.uint64(start), 0.5 if f == g else 1.0
    for k in range(count):
        one = np.uint64(factors.starts[state, f] + k * factors.widths[f])
        other = np.uint64(factors.starts[state, g] + k * factors.widths[g])
        for i in range(np.uint64(size)):
            bounds[k, i] += np.float32(
                share * (records[one + codes[f, at + i]] + records[other + codes[g, at + i]])
            )


@leaf
def _contenders(bounds: Cells, count: int, size: int, pairs: Places, terms: Floats) -> int:
    """Add to `pairs` the other clusters that may come near the likeliest one's score. Return their end."""
    for i in range(size):
        bounds[count, i], bounds[pairs[1, i], i] = terms[0, i] - _HOPELESS, -np.inf
    end = np.uint64(size)
    for k in range(count):
        for i in range(size):
            if bounds[k, i] > bounds[count, i]:
                pairs[0, end], pairs[1, end], end = i, k, end + np.uint64(1)
    return int(np.int64(end))


@leaf
def _score(
    log_weights: Floats, first: int, factors: Factors, state: int, view: int, start: int, begin: int, end: int,
    pairs: Places, terms: Floats,
) -> None:  # fmt: skip
    """Put the log scores of some pairs of a row and a cluster in the first row of `terms`."""
    records, codes, at, low, high = (
        factors.records,
        factors.codes,
        np.uint64(start),
        np.uint64(begin),
        np.uint64(end),
    )
    for n in range(low, high):
        terms[0, n] = log_weights[np.uint64(first) + pairs[1, n]]
    for f in range(len(factors.widths)):
        if factors.views[state, f] != view:
            continue
        own, width = np.uint64(factors.starts[state, f]), np.uint64(factors.widths[f])
        if factors.student[f]:
            for n in range(low, high):  # fetched apart, so that the logarithms run as vectors
                i, k = at + pairs[0, n], own + pairs[1, n] * np.uint64(STUDENT_WIDTH)
                seen, one, two = np.int32(codes[f, i]), k + np.uint64(1), k + np.uint64(2)
                terms[1, n], terms[2, n] = (
                    (factors.values[f, i] - records[k]) * records[one],
                    seen * records[two],
                )
                terms[0, n] += seen * records[two + np.uint64(1)]
            for n in range(low, high):
                terms[0, n] -= terms[2, n] * log(1.0 + terms[1, n] * terms[1, n])
        else:
            for n in range(low, high):
                terms[0, n] += records[own + pairs[1, n] * width + codes[f, at + pairs[0, n]]]


@leaf
def _normalise(pairs: Places, terms: Floats, size: int, end: int, sums: Floats) -> None:
    """Turn scores into weights, with each row's greatest score in `sums`, and below it the weights' sum."""
    for i in range(size):
        sums[0, i], sums[1, i] = -1e300, 0.0
    for n in range(end):
        sums[0, pairs[0, n]] = max(sums[0, pairs[0, n]], terms[0, n])
    for n in range(end):
        terms[0, n] -= sums[0, pairs[0, n]]
    for n in range(end):
        terms[0, n] = exp(terms[0, n])
    for n in range(end):
        sums[1, pairs[0, n]] += terms[0, n]


@leaf
def _share(densities: Floats) -> None:
    """Turn each row's log densities into its probabilities of the states."""
    for i in range(densities.shape[1]):
        top, total = -1e300, 0.0
        for state in range(len(densities)):
            top = max(top, densities[state, i])
        for state in range(len(densities)):
            densities[state, i] = exp(densities[state, i] - top)
            total += densities[state, i]
        for state in range(len(densities)):
            densities[state, i] /= total
