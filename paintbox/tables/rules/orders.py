"""Find the columns that are never below another."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.tables.rules.limits import Limits
from paintbox.tables.rules.relations import Order, Sum
from paintbox.tables.rules.sample import FEWEST_ROWS, LOG_CHANCE, MOST_RELATIONS, Sample, complete

_MOST_TRIED = 2_000
_OVERLAP = (
    0.05  # the least share of shuffled rows that must break an order, for it to say more than the ranges do
)


def find_orders(sample: Sample, sums: Sequence[Sum], limits: Mapping[Hashable, Limits]) -> list[Order]:
    """Without those that follow from others, or from a sum."""
    candidates = math.log(max(len(sample.quantities), 1) ** 2)
    pairs = sorted(_unrefuted(sample), key=lambda pair: abs(pair[0] - pair[1]))[:_MOST_TRIED]
    likely = []
    for pair in pairs:
        low, high = values = complete(sample.values[list(pair)])
        if values.shape[1] >= FEWEST_ROWS and _log_chance(low, high) + candidates < LOG_CHANCE:
            gaps = high - low
            # Correlated numbers can keep their order at a distance, with nothing to stop them meeting.
            if gaps.any() and (sample.kinds[pair[0]] == "M" or 3 * gaps.min() <= np.median(gaps)):
                likely.append((float(gaps.mean()), pair))
    above: dict[Hashable, set[Hashable]] = {}
    for low_name, high_name in _from_sums(sums, limits):
        above.setdefault(low_name, set()).add(high_name)
    found: list[Order] = []
    for _, pair in sorted(likely):
        order = Order(tuple(sample.names[place] for place in pair))
        if len(found) < MOST_RELATIONS and not _follows(above, *order.columns) and sample.always(order):
            above.setdefault(order.columns[0], set()).add(order.columns[1])
            found.append(order)
    return found


def _unrefuted(sample: Sample) -> Iterator[tuple[int, int]]:
    """A few rows rule out nearly every pair, so the cost is about that of comparing so many."""
    places = sample.quantities[~np.isnan(sample.values[sample.quantities]).all(axis=1)]
    values = sample.values[places][:, np.random.default_rng(0).permutation(len(sample.rows))]
    ordered, seen = np.sort(values, axis=1), np.count_nonzero(~np.isnan(values), axis=1)
    tail, lines = (seen * _OVERLAP / 2).astype(np.int64), np.arange(len(places))
    bottom, top, kinds = ordered[lines, tail], ordered[lines, seen - 1 - tail], sample.kinds[places]
    for low, own in enumerate(values):
        others, start = np.flatnonzero((bottom < top[low]) & (kinds == kinds[low]) & (lines != low)), 0
        while len(others) and start < len(own):
            rows = slice(start, 3 * start + 16)
            others, start = others[~(values[others, rows] < own[rows]).any(axis=1)], rows.stop
        yield from ((int(places[low]), int(places[high])) for high in others)


def _log_chance(low: Floats, high: Floats) -> float:
    """That a shuffle keeps the order in every row. From the least up, each high value takes a low one that is left."""
    rows, taken = len(low), np.arange(len(low))
    fitting = np.searchsorted(np.sort(low), np.sort(high), side="right")
    if fitting.mean() > (1 - _OVERLAP) * rows:
        return 0.0
    return float(np.log((fitting - taken) / (rows - taken)).sum())


def _from_sums(sums: Sequence[Sum], limits: Mapping[Hashable, Limits]) -> Iterator[tuple[Hashable, Hashable]]:
    """A total is never below a part, if the other parts are never negative."""
    for one in sums:
        if sum(weight < 0 for weight in one.weights) == 1:
            *parts, total = one.columns
            signed = [part for part in parts if limits.get(part, Limits(part)).low < 0]
            if one.constant <= 0 and len(signed) < 2:
                yield from ((part, total) for part in signed or parts)
            if one.constant >= 0 and len(parts) == 1:
                yield total, parts[0]


def _follows(above: Mapping[Hashable, set[Hashable]], low: Hashable, high: Hashable) -> bool:
    reached, edge = {low}, {low}
    while edge := {higher for name in edge for higher in above.get(name, ())} - reached:
        reached |= edge
    return high in reached
