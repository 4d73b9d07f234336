"""Run a program with a draw's values put in: for replicates, for missing data, and for new items."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from paintbox.models.programs.arguments import arguments_for
from paintbox.models.programs.bound import Bound
from paintbox.models.programs.draws import Draw, stacked, state_of
from paintbox.models.programs.handles import labels_of
from paintbox.models.programs.moves.walker import Walker
from paintbox.models.programs.sampler import ProgramSampler
from paintbox.models.programs.statements import Outline, Trace, by_item
from paintbox.models.programs.structures.buffet import occupied
from paintbox.samplers.arrays import Floats

COPIES = 200  # further items, which stand for the blocks that one more could take


def named_values(outline: Outline, trace: Trace) -> dict[str, Any]:
    values = dict(trace.values)
    for one in outline.partitions:
        blocks = trace.blocks[one.name]
        values[one.name] = labels_of(blocks if one.features else occupied(blocks), one.binary)
    return {name: values[name] for name in outline.named if name in values}


def together(simulations: list[dict[str, Any]], draws: int | None) -> dict[str, Any]:
    """The only one, or with `draws` all of them along a first axis."""
    first = simulations[0]
    return first if draws is None else {name: stacked([one[name] for one in simulations]) for name in first}


def replicate(
    sampler: ProgramSampler, draw: Draw, rng: np.random.Generator | None, filling: bool = False
) -> Trace:
    """Without `rng` it has the data. With `filling` only those that are missing are drawn."""
    state = state_of(draw)
    blocks = {name: seating["blocks"] for name, seating in state["seatings"].items()}
    return sampler.bound.run(blocks, state["scores"], simulating=rng, filling=filling)


def over_items(sampler: ProgramSampler) -> list[str]:
    """The first partition, and those that divide the same items."""
    partitions, axes = sampler.bound.outline.partitions, sampler.strategy.axes
    kinds = [(one.shape[0], axes.get(one.name)) for one in partitions]
    return [one.name for one, kind in zip(partitions, kinds, strict=True) if kind == kinds[0]]


def is_itemwise(sampler: ProgramSampler) -> bool:
    return any(sampler.strategy.axes.get(name) for name in over_items(sampler))


def for_new_items(sampler: ProgramSampler, data: object, draw: Draw, *, simulating: bool) -> Bound:
    """The program bound to other data. Arguments that are left out, and are not item by item, stay as they were."""
    old, names, rng = sampler.bound, over_items(sampler), np.random.default_rng(0)
    trace, fitted = replicate(sampler, draw, None), (len(sampler.items),)
    obstacles = [
        f"{one} has a value for each fitted item"
        for one in old.outline.of_kind("sample")
        if one.shape[:1] == fitted
    ]
    obstacles += [
        f"it reads the labels of {name!r}, which are numbered by the fitted items"
        for name in names
        if name in trace.labelled and not old.outline.named[name].binary
    ]
    if obstacles:
        raise ValueError(
            f"Program {old.name!r} cannot take new items: {obstacles[0]}. Fit them too, as NaN, and impute."
        )
    settings = {name: one for name, one in old.arguments.items() if getattr(one, "shape", ())[:1] != fitted}
    new = Bound(old.name, old.function, arguments_for(old.code(), data, settings)[0])
    found = new.forward(rng, spread=0.5, simulating=simulating).outline.named
    new = replace(
        new,
        outline=Outline(
            one._replace(shape=found[one.name].shape) if one.name in names else one
            for one in old.outline.statements
        ),
    )
    _check_same_priors(new, trace, names, rng if simulating else None)
    return new


def _check_same_priors(
    new: Bound, old: Trace, names: list[str], simulating: np.random.Generator | None
) -> None:
    """A draw holds scores, which give other values under a prior that is computed from the data."""
    firsts = {
        name: np.repeat(old.blocks[name][:1], new.outline.named[name].shape[0], axis=0) for name in names
    }
    trace = new.run(old.blocks | firsts, old.scores, simulating=simulating)
    for one in new.outline.values:
        before, after = (run.values[one.name] for run in (old, trace))
        if one.owner in names:
            unheld_are_dropped = new.outline.named[one.owner].features is None
            before, after = (
                before[0, old.blocks[one.owner][0] >= 0] if unheld_are_dropped else before[0],
                after[0],
            )
        if np.shape(before) != np.shape(after) or not np.allclose(before, after):
            raise ValueError(
                f"In program {new.name!r}, the prior of {one} changes with the data, so the draws do not carry over "
                "to new items. Compute its parameters outside the program, and pass them as arguments."
            )


def simulate_new(sampler: ProgramSampler, new: Bound, draw: Draw, rng: np.random.Generator) -> Trace:
    names = over_items(sampler)
    walker, blocks = _further(sampler, draw, new.outline.named[names[0]].shape[0] if names else 0, rng)
    return new.run({**walker.blocks, **blocks}, walker.scores, simulating=rng)


def summed_out(sampler: ProgramSampler, new: Bound | None, draw: Draw, rng: np.random.Generator) -> Floats:
    """Each item's log likelihood, averaged over the blocks of further items.

    A fitted item's own blocks are averaged in. It is exchangeable with the further ones, so the inverse of the
    result is exactly the importance weight that leaves it out, however few they are.
    """
    bound, first = new or sampler.bound, over_items(sampler)[0]
    walker, copies = _further(sampler, draw, COPIES, rng)
    items, axes = bound.outline.named[first].shape[0], sampler.strategy.axes[first]
    total = np.full(items, -math.inf) if new else by_item(walker.trace, axes, items)
    for rows, count in Counter(
        zip(*(map(tuple, one.tolist()) for one in copies.values()), strict=True)
    ).items():
        blocks = {
            name: np.tile(np.array(row, np.int64), (items, 1)) for name, row in zip(copies, rows, strict=True)
        }
        trace = bound.run(walker.blocks | blocks, walker.scores)
        total = np.logaddexp(total, by_item(trace, axes, items) + math.log(count))
    return total - math.log(COPIES + (new is None))


def _further(
    sampler: ProgramSampler, draw: Draw, items: int, rng: np.random.Generator
) -> tuple[Walker, Mapping[str, Any]]:
    """A walker that has values for the blocks of more items, and those blocks."""
    walker = sampler.walker(state_of(draw), rng)
    blocks = {
        name: walker.structures[name].further(walker.seatings[name], items, rng)
        for name in over_items(sampler)
    }
    for name, drawn in blocks.items():
        walker.make_room(name, int(drawn.max(initial=0)))
    return walker, blocks
