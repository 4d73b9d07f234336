"""Split a block, or merge two, with their values: reversible jumps after Richardson and Green (1997).

Two items are drawn. If they share a block with scores t, it splits into t + u + (1 - w) e and t + u - w e, with w
uniform and u and e normal, and the other members take sides by w and their likelihood. The Jacobian is 1. If they do
not, the reverse move merges their blocks, drawing w from the beta distribution that the two sizes suggest.
"""

import math

import numpy as np
from scipy.special import betaln, expit, log_expit

from paintbox.models.programs.moves.walker import PLAIN, Walker, accepts, log_normal
from paintbox.models.programs.statements import Trace
from paintbox.models.programs.structures.base import Seating
from paintbox.models.programs.structures.layers import Layers
from paintbox.samplers.arrays import Bools, Floats

_SCANS = 2  # before the one that counts, where members are judged one by one (Jain and Neal 2004)
_WORK = 150e3  # beside the runs, in the units of `Cost.sweep`


def splittable(walker: Walker, name: str) -> list[int]:
    """The features whose blocks can be split and merged."""
    structure = walker.structures[name]
    return (
        [f for f in range(structure.features) if structure.splits(f)] if isinstance(structure, Layers) else []
    )


class Pair:
    """The blocks of two items, which may be one. Their members move in *units*, as the law requires."""

    def __init__(self, walker: Walker, name: str, feature: int, items: tuple[int, int]) -> None:
        structure = walker.structures[name]
        assert isinstance(structure, Layers)
        self.walker, self.name, self.feature, self.structure = walker, name, feature, structure
        self.seating = walker.seatings[name]
        self.column = self.seating["blocks"][:, feature]
        self.first, self.second = (int(self.column[item]) for item in items)
        self.together = self.first == self.second
        self.members = np.flatnonzero((self.column == self.first) | (self.column == self.second))
        self.units = np.unique(structure.units(self.seating, feature)[self.members], return_inverse=True)[1]
        self.anchors = self.units[np.searchsorted(self.members, items)]
        self.count = int(self.units.max()) + 1
        self.columns = walker.outline.columns(name, feature)
        # How far one item's likelihood lets each score stray.
        self.reach = (1 + walker.heat * np.exp(walker.tuning[name][PLAIN, self.columns])) ** -0.5
        if self.together:
            self.seating, self.second = structure.opened(self.seating, feature, walker.rng)
            walker.make_room(name, self.second)
        self.own = walker.scores[name][[[self.first], [self.second]], self.columns]

    def seated(self, sides: Bools) -> Seating:
        """With these units in the second block, and the rest in the first."""
        column = self.column.copy()
        column[self.members] = np.where(sides[self.units], self.second, self.first)
        return self.structure.regrouped(self.seating, self.feature, column)

    def run(self, sides: Bools, scores: Floats) -> Trace:
        matrix, blocks = self.walker.scores[self.name].copy(), self.seating["blocks"].copy()
        matrix[[[self.first], [self.second]], self.columns] = scores
        blocks[self.members, self.feature] = np.where(sides[self.units], self.second, self.first)
        return self.walker.run({self.name: blocks}, {self.name: matrix})

    def take_sides(self, scores: Floats, share: float, target: Bools | None = None) -> tuple[Bools, float]:
        """Draw each unit's side, or else take `target`; and give the log probability of drawing that."""
        walker, leaning = self.walker, math.log((1 - share) / share)
        free = np.ones(self.count, dtype=bool)
        free[self.anchors] = False
        if self.name in walker.strategy.axes:
            first, second = (
                walker.by_item(self.run(np.full(self.count, side), scores), self.name) for side in (0, 1)
            )
            odds = leaning + np.bincount(self.units, (second - first)[self.members])
            sides = walker.rng.random(self.count) < expit(odds) if target is None else target.copy()
            sides[self.anchors] = False, True
            return sides, float(log_expit(np.where(sides, odds, -odds)[free]).sum())
        sides = walker.rng.random(self.count) > share
        sides[self.anchors] = False, True
        height = walker.height(self.run(sides, scores))
        for scan in range(_SCANS + 1):
            log_probability = 0.0
            for unit in walker.rng.permutation(np.flatnonzero(free)):
                flipped = sides ^ (np.arange(self.count) == unit)
                other = walker.height(self.run(flipped, scores))
                gain = other - height + (leaning if flipped[unit] else -leaning)
                forced = target is not None and scan == _SCANS
                flips = (
                    target[unit] != sides[unit]
                    if forced and target is not None
                    else walker.rng.random() < expit(gain)
                )
                log_probability += float(log_expit(gain if flips else -gain))
                sides, height = (flipped, other) if flips else (sides, height)
        return sides, log_probability

    def gain(self, trace: Trace, seating: Seating) -> float:
        """In log target, but for the scores' prior."""
        walker, law = self.walker, self.structure.log_prior
        return walker.height(trace) - walker.heat * walker.trace.total + law(seating) - law(self.seating)


def draw_pair(walker: Walker, name: str, feature: int) -> Pair | None:
    """By chances that no split or merge changes. None if the two items cannot be parted."""
    structure, seating = walker.structures[name], walker.seatings[name]
    assert isinstance(structure, Layers)
    first = int(walker.rng.integers(len(seating["blocks"])))
    neighbours, units = structure.neighbours(seating, feature, first), structure.units(seating, feature)
    second = int(neighbours[walker.rng.integers(len(neighbours))])
    return None if units[first] == units[second] else Pair(walker, name, feature, (first, second))


def split_or_merge(walker: Walker, name: str, feature: int) -> None:
    walker.work += _WORK
    if (pair := draw_pair(walker, name, feature)) is None:
        return
    # From the gap between two halves of one block, by chance, to that between blocks that hardly overlap.
    least, rng = -0.5 * math.log(len(pair.members)), walker.rng
    spread = np.minimum(2 * pair.reach * math.exp(rng.uniform(least, 0.7)), 1.5)
    drift = pair.reach * math.exp(rng.uniform(least - 1, -0.7)) * rng.standard_normal(len(spread))
    (_split if pair.together else _merge)(pair, spread, drift)


def _split(pair: Pair, spread: Floats, drift: Floats) -> None:
    rng, whole = pair.walker.rng, pair.own[0]
    share, gap = rng.uniform(1e-12, 1 - 1e-12), spread * rng.standard_normal(len(spread))
    parts = whole + drift + np.outer([1 - share, -share], gap)
    sides, log_sides = pair.take_sides(parts, share)
    trace, seating = pair.run(sides, parts), pair.seated(sides)
    if accepts(pair.gain(trace, seating) + _jump(whole, parts, spread, share, sides) - log_sides, rng):
        pair.walker.move(trace, {pair.name: seating})


def _merge(pair: Pair, spread: Floats, drift: Floats) -> None:
    rng, sides, none = pair.walker.rng, np.zeros(pair.count, dtype=bool), np.zeros(pair.count, dtype=bool)
    sides[pair.units] = pair.column[pair.members] == pair.second
    share = rng.beta(np.count_nonzero(~sides), np.count_nonzero(sides))
    whole = np.array([share, 1 - share]) @ pair.own - drift
    trace, seating = pair.run(none, np.stack([whole, whole])), pair.seated(none)
    room = (
        pair.gain(trace, seating) - _jump(whole, pair.own, spread, share, sides) + rng.standard_exponential()
    )
    if room > 0 and room + pair.take_sides(pair.own, share, sides)[1] > 0:  # the second term is never above 0
        pair.walker.move(trace, {pair.name: seating})


def _jump(whole: Floats, parts: Floats, spread: Floats, share: float, sides: Bools) -> float:
    """A split's log ratio of the scores' priors, and of the densities of what the two moves draw."""
    first, second = np.count_nonzero(~sides), np.count_nonzero(sides)
    log_share = (
        (first - 1) * math.log(share) + (second - 1) * math.log1p(-share) - float(betaln(first, second))
    )
    return log_normal(parts) - log_normal(whole) - log_normal(parts[0] - parts[1], spread) + log_share
