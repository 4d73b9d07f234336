"""Gibbs steps for the items' blocks, among the candidates that their law offers."""

import numpy as np

from paintbox.models.programs.moves.walker import Walker
from paintbox.models.programs.statements import Trace
from paintbox.models.programs.structures.base import Offer, Window
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.programs.offers import choose

_FEWEST_COPIES, _MOST_COPIES, _COPIES_IN_ALL = 8, 32, 100_000
_OFFER_WORK, _COPY_WORK = 200e3, 60.0  # in the units of `Cost.sweep`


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


def _all_at_once(walker: Walker, name: str, offer: Offer, sharpness: float) -> tuple[Ints, float, Trace]:
    """One run scores every item for its first candidate, the next for its second, and so on."""
    heights = np.empty(offer.log_weights.shape)
    heights[:, 0] = walker.by_item(walker.trace, name)
    for candidate in range(1, heights.shape[1]):
        heights[:, candidate] = walker.by_item(walker.run({name: offer.after(candidate)}), name)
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
