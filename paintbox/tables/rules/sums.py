"""Find the columns that add up: totals, differences, copies, shares of a whole and one-hot blocks."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables.rules.limits import MOST_DECIMALS, rounding_error
from paintbox.tables.rules.relations import Sum
from paintbox.tables.rules.sample import FEWEST_ROWS, LOG_CHANCE, MOST_RELATIONS, Sample, complete

Terms = dict[int, int]  # a column's place, and its sign

_DAY = 86_400.0
_WIDEST = 400  # columns solved for at once
_FOR_TRIPLES, _TRIPLE_ROWS = 60, 48
_SHUFFLES = 4_000
_MOST_SHORTENED = 50


def find_sums(sample: Sample) -> list[Sum]:
    places = sample.quantities
    values = sample.values[places] / np.where(sample.kinds[places] == "f", 1.0, _DAY)[:, None]
    found: list[Sum] = []
    tried: set[frozenset[int]] = set()
    for terms in itertools.chain(_runs_of_indicators(values), _linear(values)):
        if (key := frozenset(terms)) not in tried and len(found) < MOST_RELATIONS:
            tried.add(key)
            if relation := _proven(sample, {int(places[at]): sign for at, sign in sorted(terms.items())}):
                found.append(relation)
    return found


def _proven(sample: Sample, terms: Terms) -> Sum | None:
    """The sum, if every row obeys it and shuffled columns would not."""
    # The rarer sign is the total's, and goes last.
    balance = sum(terms.values()) or -list(terms.values())[-1]
    signs = {place: sign if balance > 0 else -sign for place, sign in terms.items()}
    places = sorted(signs, key=lambda place: -signs[place])
    values, timed = complete(sample.values[places]), sample.kinds[places] != "f"
    if values.shape[1] < FEWEST_ROWS:
        return None
    names = tuple(sample.names[place] for place in places)
    weights = np.array([signs[place] for place in places]) * np.where(timed | ~timed.any(), 1.0, _DAY)
    error = max(1e-13, *(rounding_error(sample.encodings[name]) for name in names))
    middle = float(np.median(weights @ values))
    for constant in dict.fromkeys(
        [0.0, *(round(middle, digits) for digits in range(MOST_DECIMALS + 1)), middle]
    ):
        relation = Sum(names, tuple(weights.tolist()), constant, error)
        if not relation.broken(values).any():
            break
    else:
        return None
    if not (_beyond_chance(relation, values, len(sample.quantities)) and sample.always(relation)):
        return None
    one_hot = constant == 1 and (weights == 1).all() and np.isin(values, (0, 1)).all()
    shares = (values.sum(axis=1) + 0.5) / (values.shape[1] + len(values) / 2)
    return replace(relation, shares=tuple(shares.tolist())) if one_hot else relation


def _beyond_chance(relation: Sum, values: Floats, columns: int) -> bool:
    """Against every choice of so many columns and their signs. One row went to fix the constant."""
    size, rows = values.shape
    picks = np.random.default_rng(0).integers(rows, size=(size, _SHUFFLES))
    obeying = np.count_nonzero(~relation.broken(np.take_along_axis(values, picks, axis=1)))
    chance = min(1.0, (obeying + 2 * math.sqrt(obeying) + 3) / _SHUFFLES)
    candidates = math.log(math.comb(columns, size) * 2**size * size**2)
    return bool((rows - 1) * math.log(chance) + candidates < LOG_CHANCE)


def _linear(values: Floats) -> Iterator[Terms]:
    """Solve for all columns at once where enough rows are complete, and else for those that gaps allow."""
    count, seen = len(values), ~np.isnan(values)
    fullest = np.argsort(-seen.sum(axis=1), kind="stable")[:_WIDEST]
    rows = np.logical_and.accumulate(seen[fullest], axis=0).sum(axis=1)
    enough = np.count_nonzero(rows >= np.arange(len(rows)) + FEWEST_ROWS)
    yield from _dependencies(values, np.sort(fullest[:enough]))
    if enough == count:
        return
    size, solved = (
        min(count, _WIDEST),
        np.zeros(count, np.int64),
    )  # where a solved stretch from each column ends
    while size >= 2:
        for start in dict.fromkeys([*range(0, count - size, max(size // 2, 1)), count - size]):
            stop = start + size
            if solved[start] < stop and seen[start:stop].all(axis=0).sum() >= size + FEWEST_ROWS:
                solved[start:stop] = np.maximum(solved[start:stop], stop)
                yield from _dependencies(values, np.arange(start, stop))
        size = size * 2 // 3
    if count <= _FOR_TRIPLES:
        yield from _triples(values[:, np.argsort(-seen.sum(axis=0), kind="stable")[:_TRIPLE_ROWS]])


def _dependencies(values: Floats, places: Ints) -> Iterator[Terms]:
    """The columns that earlier ones give exactly, with coefficients of 1 and -1."""
    if len(places) < 2:
        return
    rows = complete(values[places])
    rows = rows[:, :: max(1, rows.shape[1] // max(500, 2 * len(places)))]
    centred = rows - rows.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(centred, axis=1)
    if np.count_nonzero(varying := (np.ptp(rows, axis=1) > 0) & (norms > 0)) < 2:
        return
    places, norms = places[varying], norms[varying]
    triangle = np.asarray(np.linalg.qr(centred[varying].T / norms, mode="r"))
    if not (given := np.abs(np.diag(triangle)) < 1e-4).any():
        return
    standard = np.linalg.lstsq(triangle[:, ~given], triangle[:, given], rcond=None)[0].T
    unit = np.abs(np.abs(standard) * norms[given, None] / norms[~given] - 1) < 0.05
    signs = np.zeros((len(standard), len(places)), np.int64)
    signs[:, ~given], signs[np.arange(len(signs)), np.flatnonzero(given)] = unit * np.sign(standard), -1
    for own in _shortened(signs[(unit | (np.abs(standard) < 1e-3)).all(axis=1) & unit.any(axis=1)]):
        yield {int(places[at]): int(own[at]) for at in np.flatnonzero(own)}


def _shortened(signs: Ints) -> Ints:
    """A grand total in terms of its subtotals, as a person would write it. Answers are then settled a sum at a time."""
    for one, other in itertools.permutations(signs[:_MOST_SHORTENED], 2):
        for shorter in (one + other, one - other):
            if np.abs(shorter).max() == 1 and 1 < np.count_nonzero(shorter) < np.count_nonzero(one):
                one[:] = shorter
    return signs


def _triples(values: Floats) -> Iterator[Terms]:
    """Two columns that add up to a third, wherever they stand."""
    for first, own in enumerate(values):
        parts, sizes = own + values[first + 1 :, None], np.abs(own) + np.abs(values[first + 1 :, None])
        misses = np.abs(parts - values)  # (second, total, rows)
        borne = ~(misses > 1e-6 * sizes).any(axis=2) & (((misses >= 0) & (sizes > 0)).sum(axis=2) >= 3)
        for second, total in (np.argwhere(borne) + [first + 1, 0]).tolist():
            if total not in (first, second):
                yield {first: 1, second: 1, total: -1}


def _runs_of_indicators(values: Floats) -> Iterator[Terms]:
    """Neighbours that are never 1 together. Unlike a solution, this allows for any gaps and for rare levels."""
    ones = values == 1
    binary, start = (ones | (values == 0) | np.isnan(values)).all(axis=1), 0
    while start < len(values):
        taken, stop = np.zeros(values.shape[1], np.bool_), start
        while stop < len(values) and binary[stop] and not (taken & ones[stop]).any():
            taken, stop = taken | ones[stop], stop + 1
        covered = stop > start + 1 and (taken | np.isnan(values[start:stop]).any(axis=0)).all()
        if covered and len(used := start + np.flatnonzero(ones[start:stop].any(axis=1))) > 1:
            yield dict.fromkeys(range(start, stop), 1)
            yield dict.fromkeys(range(used[0], used[-1] + 1), 1)
        start = stop if covered or stop > start + _MOST_SHORTENED else start + 1
