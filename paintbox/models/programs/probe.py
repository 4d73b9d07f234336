"""Trial runs, which show what depends on what, and so which moves a program can have.

To test whether n things act apart, each is given two settings, and the program is run with the second setting for
those whose number has a given binary digit. Any two differ in some digit, so about log2(n) runs try every pair.
"""

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from paintbox.models.programs.bound import Bound, PriorDraw
from paintbox.models.programs.moves.splitting import splittable
from paintbox.models.programs.moves.walker import State, Strategy, Walker
from paintbox.models.programs.statements import GLOBAL, Statement, StatementError, Trace
from paintbox.samplers.arrays import Bools, Floats, Ints

_BLOCKS = 3  # in each feature, in each of the two settings
_BUFFET_FEATURES = 3
_SPREAD = 0.5  # of the scores, so that a vague prior does not overflow


def untuned(drawn: PriorDraw) -> State:
    tuning = {owner: np.zeros((2, width)) for owner, width in drawn.outline.widths.items()}
    return {
        "seatings": drawn.seatings,
        "scores": drawn.trace.scores,
        "tuning": tuning,
        "information": np.zeros((0, 0)),
    }


def choose_strategy(bound: Bound, first: PriorDraw, itemwise: bool, rng: np.random.Generator) -> Strategy:
    strategy = Strategy({}, {}, {}, {}, {}, {}, first.work)
    for drawn in (first, *(bound.forward(rng, spread=_SPREAD) for _ in range(3))):
        walker = Walker(bound, strategy, untuned(drawn), rng)
        _check_repeats(walker, drawn.trace)
    for partition in bound.outline.partitions:
        strategy.split[partition.name] = splittable(walker, partition.name)
        strategy.interchangeable[partition.name] = [[f] for f in range(partition.features or 0)]
    try:
        others = _spread_out(walker)
    except StatementError:  # it is undefined for blocks that its laws forbid, so nothing can be assumed
        return strategy
    for partition in bound.outline.partitions:
        name, numbered = partition.name, partition.name in walker.trace.labelled and not partition.binary
        if itemwise and not numbered and (axes := _item_axes(walker, name, others[name])) is not None:
            strategy.axes[name] = axes
        strategy.interchangeable[name] = _interchangeable(walker, partition)
    for name in strategy.axes:
        _try_batches(walker, name, others[name])
    for statement in bound.outline.values:
        other = _SPREAD * rng.standard_normal((len(walker.scores[statement.owner]), statement.width))
        trace = _with_scores(walker, statement, other)
        if children := _children(walker, statement, trace):
            strategy.children[statement.name] = children
        if itemwise and (terms := _cellwise(walker, statement, other, trace)) is not None:
            strategy.cellwise[statement.name] = terms
    return strategy


def _check_repeats(walker: Walker, first: Trace) -> None:
    again = walker.trace
    for statement in walker.outline.statements:
        name = statement.name
        same = _same(first.values.get(name), again.values.get(name)) and _same(
            first.terms.get(name), again.terms.get(name)
        )
        if statement.kind == "partition":
            same = not walker.law_gain(Trace({}, {}, {name: first.laws[name]}))
        if not same:
            raise StatementError(
                f"In program {walker.bound.name!r}, {statement} differed between two runs with the same values, so "
                "something before it is random or keeps a state. Draw with m.sample, or outside the program."
            )


def _spread_out(walker: Walker) -> dict[str, Ints]:
    """Put the walker's items in several blocks, whatever the laws say; and return other blocks for each item."""
    rng, blocks, others, scores = walker.rng, {}, {}, {}
    for partition in walker.outline.partitions:
        name, shape = partition.name, (partition.shape[0], partition.features or _BUFFET_FEATURES)
        starts = 2 * _BLOCKS * np.arange(shape[1])
        if partition.binary:
            held = rng.random(shape) < 0.5
            blocks[name], others[name] = np.where(held, starts, -1), np.where(held, -1, starts)
        else:
            blocks[name], others[name] = (
                starts + low + rng.integers(_BLOCKS, size=shape) for low in (0, _BLOCKS)
            )
        scores[name] = _SPREAD * rng.standard_normal((2 * _BLOCKS * shape[1], walker.outline.widths[name]))
    walker.run(others, scores)
    walker.move(walker.run(blocks, scores))
    return others


def _halves(count: int, rng: np.random.Generator) -> Iterator[Bools]:
    numbers = rng.permutation(count)
    for digit in range((count - 1).bit_length()):
        yield from ((numbers >> digit) & 1 == bit for bit in (0, 1))


def _item_axes(walker: Walker, name: str, others: Ints) -> dict[str, int] | None:
    """Each term's axis along which an entry depends on that item's blocks alone. None if some term has none."""
    own, base, moved = walker.blocks[name], walker.trace, walker.run({name: others})
    if walker.law_gain(moved) or any(
        one.shape != moved.terms[term].shape for term, one in base.terms.items()
    ):
        return None
    axes = {
        term: [a for a, length in enumerate(one.shape) if length == len(own)]
        for term, one in base.terms.items()
    }
    steady = {term for term, one in base.terms.items() if _same(one, moved.terms[term])}
    for half in _halves(len(own), walker.rng):
        mixed = walker.run({name: np.where(half[:, None], others, own)})
        if walker.law_gain(mixed):
            return None
        for term, found in mixed.terms.items():
            ends = moved.terms[term], base.terms[term]
            along = [np.expand_dims(half, [b for b in range(ends[0].ndim) if b != a]) for a in axes[term]]
            axes[term] = [
                a for a, mask in zip(axes[term], along, strict=True) if _same(found, np.where(mask, *ends))
            ]
            steady -= set() if _same(found, ends[1]) else {term}
    if any(not found and term not in steady for term, found in axes.items()):
        return None
    return {term: found[0] for term, found in axes.items() if found}


def _try_batches(walker: Walker, name: str, others: Ints) -> None:
    """Record it if the program, given its items several times over, scores each as it does alone."""
    strategy, ways = walker.strategy, [others, walker.blocks[name], others]
    alone = walker.each_by_item(name, ways)
    strategy.batched[name] = [
        one
        for one, axes in strategy.axes.items()
        if axes == strategy.axes[name] and len(walker.blocks[one]) == len(others)
    ]
    with suppress(Exception):  # whatever the program makes of data that are not its own
        if walker.batch(name) > 1 and _same(walker.each_by_item(name, ways), alone):
            return
    del strategy.batched[name]


def _with_scores(walker: Walker, statement: Statement, scores: Floats) -> Trace:
    matrix = walker.scores[statement.owner].copy()
    matrix[:, statement.columns] = scores
    return walker.run(scores={statement.owner: matrix})


def _children(walker: Walker, parent: Statement, moved: Trace) -> list[str]:
    """The continuous values that follow when a parent moves."""
    apart = parent.owner in walker.strategy.axes
    return [
        one.name
        for one in walker.outline.values
        if one.continuous
        and one is not parent
        and not (apart and not (one.by_item and one.owner == parent.owner))
        and not _same(moved.values[one.name], walker.trace.values[one.name])
    ]


def _cellwise(walker: Walker, statement: Statement, other: Floats, moved: Trace) -> list[str] | None:
    """The terms that an array bears on, if each of its entries bears only on its own place in their last axes."""
    cells, owner, base = math.prod(statement.shape), statement.owner, walker.trace
    if cells == 1 or walker.law_gain(moved) or not (owner == GLOBAL or owner in walker.strategy.axes):
        return None
    terms = [term for term, one in base.terms.items() if not _same(one, moved.terms[term])]
    for term in terms:
        shape = base.terms[term].shape
        if owner != GLOBAL and walker.strategy.axes[owner].get(term) != 0:
            return None
        if shape[owner != GLOBAL :][-len(statement.shape) :] != statement.shape:
            return None
    own = walker.scores[owner][:, statement.columns]
    for half in _halves(cells, walker.rng):
        mixed = _with_scores(
            walker, statement, np.where(np.repeat(half, statement.width // cells), other, own)
        )
        for term, one in base.terms.items():
            expected = (
                np.where(half.reshape(statement.shape), moved.terms[term], one) if term in terms else one
            )
            if not _same(mixed.terms[term], expected):
                return None
    return terms or None


def _interchangeable(walker: Walker, partition: Statement) -> list[list[int]]:
    name, groups = partition.name, [[feature] for feature in range(partition.features or 0)]
    for first, second in itertools.combinations(range(len(groups)), 2):
        if groups[first] and groups[second] and walker.structures[name].alike(first, second):
            order, scores = np.arange(len(groups)), walker.scores[name].copy()
            order[[first, second]] = second, first
            columns = {feature: walker.outline.columns(name, feature) for feature in (first, second)}
            if len(columns[first]) != len(columns[second]):
                continue
            for feature, own in columns.items():
                rows = np.setdiff1d(walker.blocks[name][:, feature], [-1])[:, None]
                scores[rows, columns[order[feature]]] = walker.scores[name][rows, own]
            swapped = walker.run({name: walker.blocks[name][:, order]}, {name: scores})
            if swapped.possible and _same(swapped.total, walker.trace.total):
                groups[first], groups[second] = groups[first] + groups[second], []
    return [group for group in groups if group]


def _same(first: Any, second: Any) -> bool:
    """But for rounding, which the order of a sum can change."""
    if first is None or second is None or np.shape(first) != np.shape(second):
        return first is second
    return bool(np.allclose(first, second, rtol=1e-10, atol=1e-12, equal_nan=True))
