"""Gibbs steps for the items' blocks, among the candidates that their law offers."""

import numpy as np

from paintbox.models.programs.moves.walker import Walker
from paintbox.models.programs.statements import Trace
from paintbox.models.programs.structures.base import Offer, Window, unused
from paintbox.models.programs.structures.layers import Layers
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.programs.offers import choose, rescan

_FEWEST_COPIES, _MOST_COPIES, _COPIES_IN_ALL = 8, 32, 100_000
_FEWEST_EMPTY, _MOST_EMPTY = 2.0, 20.0
_SCANNED, _MOST_SCANS = 4_000, 30  # items in all; and scans
_OFFER_WORK, _COPY_WORK, _SCAN_WORK = 200e3, 60.0, 2.0  # in the units of `Cost.sweep`


def reseat(walker: Walker, name: str, window: Window, sharpness: float = 1.0) -> float:
    """Move every item within these features, and return the log probability of the choices.

    It is exact at a `sharpness` of 1. More leans to each item's likeliest candidate, for a search.
    """
    items, at_once = len(walker.blocks[name]), name in walker.strategy.axes
    copies = min(max(_COPIES_IN_ALL // items, _FEWEST_COPIES), _MOST_COPIES) if at_once else _FEWEST_COPIES
    offer = walker.structures[name].offer(walker.seatings[name], window, copies, walker.rng)
    walker.work += len(offer.window) * (_OFFER_WORK + _COPY_WORK * copies * items)
    if not len(offer.window):
        return 0.0
    walker.make_room(name, int(offer.candidates.max()))
    allowed = offer.log_weights > -np.inf
    if not allowed.all():  # the program need not be defined where the law forbids
        offer = offer._replace(
            candidates=np.where(allowed[..., None], offer.candidates, offer.candidates[:, :1])
        )
    choices, log_probability, trace = (_all_at_once if at_once else _one_by_one)(
        walker, name, offer, sharpness
    )
    seating = offer.settle(choices)
    trace.blocks, trace.scores = walker.blocks | {name: seating["blocks"]}, walker.scores
    walker.move(trace, {name: seating})
    return log_probability


def is_pooled(walker: Walker, name: str, window: Window) -> bool:
    structure = walker.structures[name]
    return (
        len(window) == 1
        and name in walker.strategy.axes
        and isinstance(structure, Layers)
        and structure.stands_alone(window[0])
    )


def reseat_in_pool(walker: Walker, name: str, feature: int) -> None:
    """Score all items in every block and in some empty ones, and then scan them many times at no further cost.

    The empty blocks are Poisson in number, with mean r and values from the prior. Given the pool, each then has
    1 / r of the weight of a new block, however many are left: the pool is no truncation.
    """
    structure, seating, rng = walker.structures[name], walker.seatings[name], walker.rng
    assert isinstance(structure, Layers)
    own, mean = seating["blocks"], min(max(walker.batch(name) / 2, _FEWEST_EMPTY), _MOST_EMPTY)
    numbers, seats = np.unique(own[:, feature], return_inverse=True)
    pool = np.append(numbers, unused(rng.poisson(mean), own))
    walker.make_room(name, int(pool.max()))
    ways = np.repeat(own[None], len(pool), axis=0)
    ways[:, :, feature] = pool[:, None]
    heights, scans = walker.each_by_item(name, list(ways)), min(max(_SCANNED // len(own), 1), _MOST_SCANS)
    discount, openings = structure.urn_weights(seating, feature, len(pool))
    chosen = rescan(heights, seats, discount, openings / mean, scans, rng)
    walker.work += _OFFER_WORK + (_SCAN_WORK * scans + _COPY_WORK) * heights.size
    seating = structure.regrouped(seating, feature, pool[chosen])
    trace, foreseen = walker.run({name: seating["blocks"]}), heights[np.arange(len(own)), chosen]
    gain = float((foreseen - walker.by_item(walker.trace, name)).sum())
    walker.check_apart(trace, walker.by_item(trace, name), foreseen, gain, walker.outline.named[name])
    walker.move(trace, {name: seating})


def _all_at_once(walker: Walker, name: str, offer: Offer, sharpness: float) -> tuple[Ints, float, Trace]:
    """Every item is scored for its first candidate, then for its second, and so on."""
    heights = np.empty(offer.log_weights.shape)
    heights[:, 0] = walker.by_item(walker.trace, name)
    if others := [offer.after(candidate) for candidate in range(1, offer.log_weights.shape[1])]:
        heights[:, 1:] = walker.each_by_item(name, others)
    choices, log_probability = _choose(walker, offer.log_weights, heights, sharpness)
    trace, foreseen = walker.run({name: offer.after(choices)}), heights[np.arange(len(choices)), choices]
    gain = float((foreseen - heights[:, 0]).sum())
    walker.check_apart(trace, walker.by_item(trace, name), foreseen, gain, walker.outline.named[name])
    return choices, log_probability, trace


def _one_by_one(walker: Walker, name: str, offer: Offer, sharpness: float) -> tuple[Ints, float, Trace]:
    blocks, choices, log_probability = offer.blocks, np.zeros(len(offer.blocks), np.int64), 0.0
    trace, height = walker.trace, walker.height(walker.trace)
    for item, (candidates, log_weights) in enumerate(zip(offer.candidates, offer.log_weights, strict=True)):
        allowed, rivals = np.flatnonzero(log_weights[1:] > -np.inf) + 1, [(blocks, trace, height)]
        for candidate in allowed:
            changed = blocks.copy()
            changed[item, offer.window] = candidates[candidate]
            rivals.append((changed, tried := walker.run({name: changed}), walker.height(tried)))
        allowed, heights = np.append(0, allowed), np.array([[rival[2] for rival in rivals]])
        (chosen,), log_chance = _choose(walker, log_weights[None, allowed], heights, sharpness)
        (blocks, trace, height), choices[item] = rivals[chosen], allowed[chosen]
        log_probability += log_chance
    return choices, log_probability, trace


def _choose(walker: Walker, log_weights: Floats, heights: Floats, sharpness: float) -> tuple[Ints, float]:
    return choose(np.ascontiguousarray(log_weights + sharpness * heights), walker.rng.random(len(heights)))
