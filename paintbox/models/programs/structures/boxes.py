"""One paintbox and the blocks that it has made, for each kind of law of one partition.

A box's `hidden` array is what is random in it besides the blocks. Where the sticks are explicit, each block lies on
one of them, and -1 is dust.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paintbox.models.programs.statements import StatementError
from paintbox.partitions.laws.base import Law
from paintbox.partitions.laws.factorials import log_rising
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.kingman import Paintbox
from paintbox.partitions.laws.realised import RealisedPaintbox
from paintbox.partitions.laws.stick_breaking import StickBreaking
from paintbox.priors import Prior
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.programs.learning import step_law

_TRIES = 10  # proposals for each stick's fraction, in a sweep
_SEEDS = 2**53  # so that a float holds one
_SPREAD = 0x2360ED051FC65DA44385DF649FCCF645  # PCG's own multiplier, which spreads a seed over its 128 bits


class Box(NamedTuple):
    hidden: Floats
    sizes: Ints  # of its blocks
    sticks: Ints  # under its blocks


class Seater(ABC):
    """Seats items in a box by one law."""

    def fresh(self, boxes: int, rng: np.random.Generator) -> Floats:
        """What new boxes hide, a row each."""
        return np.zeros((boxes, 0))

    @abstractmethod
    def seat(self, box: Box, items: int, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
        """Further items' blocks, counting on from the box's own; the new blocks' sticks; and what it now hides."""

    @abstractmethod
    def log_prior(self, box: Box) -> float: ...

    def log_parameters(self, box: Box) -> float:
        return 0.0

    @abstractmethod
    def learn(self, boxes: list[Box], rng: np.random.Generator) -> list[Box]:
        """Redraw all but the sizes, in boxes that share their parameters."""


class Urn(Seater):
    """A Gibbs-type law, whose sticks are integrated out. It hides its two parameters."""

    def __init__(self, law: GibbsLaw) -> None:
        self.law, self.learned = law, law._learned()
        self._fixed = np.array([math.nan if isinstance(p, Prior) else p for p in law._parameters])

    def _parameters(self, box: Box) -> Floats:
        """Fixed ones are read from the law, since a program may compute them."""
        return np.where(np.isnan(self._fixed), box.hidden, self._fixed) if self.learned else self._fixed

    def fresh(self, boxes: int, rng: np.random.Generator) -> Floats:
        return np.broadcast_to(self.law._draw_each(boxes, rng), (boxes, 2))

    def seat(self, box: Box, items: int, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
        blocks = self.law._seat(self._parameters(box), box.sizes, items, rng)
        return blocks, np.zeros(max(blocks.max() + 1 - len(box.sizes), 0), np.int64), box.hidden

    def log_prior(self, box: Box) -> float:
        parameters, items, blocks = self._parameters(box), box.sizes.sum(), np.int64(len(box.sizes))
        if blocks > self.law._most_blocks(int(items)):
            return -math.inf
        within = log_rising(1 - self.law._discount(parameters), box.sizes - 1).sum()
        return float(within + self.law._log_v(np.asarray(items), np.asarray(blocks), parameters))

    def weights(self, box: Box, items: int, most: int) -> tuple[float, Floats]:
        """The discount; and the last item's weight for a new block, if the others have 0, 1, ... `most` - 1."""
        parameters, possible = self._parameters(box), min(most, self.law._most_blocks(items), items)
        logs, openings = (
            self.law._log_v(np.asarray(items), np.arange(1, possible + 1), parameters),
            np.zeros(most),
        )
        openings[0], openings[1:possible] = 1.0, np.exp(np.diff(logs))
        return float(self.law._discount(parameters)), np.nan_to_num(openings)

    def log_parameters(self, box: Box) -> float:
        given = zip(self.law._parameters, box.hidden, strict=True)
        return sum(float(prior.logpdf(value)) for prior, value in given if isinstance(prior, Prior))

    def learn(self, boxes: list[Box], rng: np.random.Generator) -> list[Box]:
        sizes = np.zeros((len(boxes), max(len(box.sizes) for box in boxes)), np.int64)
        for row, box in zip(sizes, boxes, strict=True):
            row[: len(box.sizes)] = box.sizes
        parameters = self._parameters(boxes[0])
        step_law(self.law._pack(int(sizes[0].sum())), parameters, sizes, rng)
        return [box._replace(hidden=parameters) for box in boxes]


class _OnSticks(Seater):
    """A law whose sticks are explicit."""

    @abstractmethod
    def _locate(self, hidden: Floats, points: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """The stick under each point, and what the box hides once it has been broken that far."""

    @abstractmethod
    def _log_weights(self, hidden: Floats, sticks: Ints) -> Floats: ...

    def seat(self, box: Box, items: int, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
        found, hidden = self._locate(box.hidden, rng.random(items), rng)
        sticks = np.append(box.sticks, found)
        keys = np.where(sticks < 0, -1 - np.arange(len(sticks)), sticks)  # each speck of dust is alone
        _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
        known, order = len(box.sticks), np.argsort(firsts)
        return np.argsort(order)[which[known:]], sticks[firsts[order[known:]]], hidden

    def log_prior(self, box: Box) -> float:
        return float(self._log_weights(box.hidden, box.sticks) @ box.sizes)

    def learn(self, boxes: list[Box], rng: np.random.Generator) -> list[Box]:
        return [self._swap_sticks(box, rng) for box in boxes]

    def _swap_sticks(self, box: Box, rng: np.random.Generator) -> Box:
        """Move a block to a stick drawn by weight, and any block that lay there to the stick that it left."""
        targets, hidden = self._locate(box.hidden, rng.random(len(box.sizes)), rng)
        sticks = box.sticks.copy()
        for block, target in zip(rng.integers(len(sticks), size=len(sticks)), targets, strict=True):
            if min(own := sticks[block], target) < 0 or own == target:
                continue
            there = sticks == target
            before, after = self._log_weights(hidden, np.array([own, target]))
            if (after - before) * (
                box.sizes[block] - box.sizes[there].sum() - 1
            ) > -rng.standard_exponential():
                sticks[there], sticks[block] = own, target
        return Box(hidden, box.sizes, sticks)


class GivenSticks(_OnSticks):
    def __init__(self, law: Paintbox | RealisedPaintbox) -> None:
        self.law = law

    def _locate(self, hidden: Floats, points: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
        sticks = self.law._locate(points)
        if sticks.max() >= len(self.law.weights):
            raise ValueError(
                f"{self.law} has too heavy a tail for a program: an item fell beyond its first "
                f"{len(self.law.weights):,} sticks. Give the law that it was drawn from in its place."
            )
        return sticks, hidden

    def _log_weights(self, hidden: Floats, sticks: Ints) -> Floats:
        if isinstance(self.law, RealisedPaintbox):  # a copy of it may not have been broken as far
            self.law._break_until(0.0, int(sticks.max()) + 1)
        return np.log(np.where(sticks < 0, self.law.dust, np.append(self.law.weights, 0.0)[sticks]))


class BrokenSticks(_OnSticks):
    """Sticks broken by the user's function, which has no density. So a box hides each stick's seed, padded with 0."""

    def __init__(self, law: StickBreaking) -> None:
        self.law = law

    def _breaker(self) -> Any:
        bits = np.random.PCG64(0)
        state: Any = bits.state
        rng = np.random.Generator(bits)

        def fraction(stick: int, seed: float) -> float:
            state["state"]["state"] = int(seed) * _SPREAD % 2**128
            bits.state = state
            return self.law._fraction(stick, rng)

        return fraction

    def _locate(self, hidden: Floats, points: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
        fraction, seeds, left, deepest = self._breaker(), hidden[hidden > 0].tolist(), [1.0], 1 - points.max()
        while left[-1] >= deepest:
            if len(seeds) < len(left):
                seeds.append(rng.integers(1, _SEEDS))
            left.append(left[-1] * (1 - fraction(len(left) - 1, seeds[len(left) - 1])))
        return np.searchsorted(-np.array(left[1:]), points - 1, side="right"), np.array(seeds, dtype=float)

    def _log_weights(self, hidden: Floats, sticks: Ints) -> Floats:
        fraction = self._breaker()
        fractions = np.array([fraction(*numbered) for numbered in enumerate(hidden[: sticks.max() + 1])])
        return np.asarray(np.log(fractions) + np.append(0.0, np.log1p(-fractions[:-1]).cumsum()))[sticks]

    def learn(self, boxes: list[Box], rng: np.random.Generator) -> list[Box]:
        return [self._rebreak(box, rng) for box in super().learn(boxes, rng)]

    def _rebreak(self, box: Box, rng: np.random.Generator) -> Box:
        """Choose each fraction among its own and fresh ones. Sticks past the last block are left to the prior."""
        on = np.bincount(box.sticks, box.sizes)[:, None]
        beyond = on.sum() - on.cumsum(axis=0)
        seeds = np.column_stack([box.hidden[: len(on)], rng.integers(1, _SEEDS, (len(on), _TRIES))])
        fraction = self._breaker()
        fractions = np.array([[fraction(stick, seed) for seed in row] for stick, row in enumerate(seeds)])
        scores: NDArray[Any] = np.where(on > 0, on * np.log(fractions), 0.0) + rng.gumbel(size=seeds.shape)
        scores += np.where(beyond > 0, beyond * np.log1p(-fractions), 0.0)
        return box._replace(hidden=seeds[np.arange(len(on)), scores.argmax(axis=1)])


def seater(law: Law) -> Seater:
    if isinstance(law, GibbsLaw):
        return Urn(law)
    if isinstance(law, Paintbox | RealisedPaintbox):
        return GivenSticks(law)
    if isinstance(law, StickBreaking):
        return BrokenSticks(law)
    raise StatementError(f"a program cannot sample {law!r}. Write it as a pb.GibbsType or a pb.StickBreaking")
