"""What a program's sampler asks of a law.

A *seating* is a dict of arrays. Its "blocks", shape (items, features), hold each item's block, or -1 for off. A
block's number is its row among the program's per-block values, so no two features share one, and a block keeps it.
The other arrays hold what the law hides, such as its learned parameters. None is ever changed in place.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.samplers.programs.offers import condense

Seating: TypeAlias = dict[str, NDArray[Any]]
Window: TypeAlias = Sequence[int]  # features in which an item is moved at once


class Offer(NamedTuple):
    """Candidate blocks for every item, the first being its own.

    The seating has been extended with more draws from the prior. Given those, items choose independently, each by
    its weights times the likelihood: a Gibbs step, whatever the law.
    """

    blocks: Ints  # as they stand, (items, features)
    window: Window
    candidates: Ints  # (items, candidates, features of the window)
    log_weights: Floats  # (items, candidates)
    settle: Callable[[Ints], Seating]  # given each item's choice

    def after(self, choices: Ints | int) -> Ints:
        """The blocks, if items chose so."""
        blocks = self.blocks.copy()
        items = slice(None) if isinstance(choices, int) else np.arange(len(blocks))
        blocks[:, self.window] = self.candidates[items, choices]
        return blocks


class Structure(ABC):
    """A law of a feature partition, with the moves that involve no likelihood."""

    features: int | None  # None if their number is random
    binary = False  # whether items hold a feature or lack it

    @abstractmethod
    def draw(self, items: int, rng: np.random.Generator) -> Seating:
        """From the prior."""

    @abstractmethod
    def further(self, seating: Seating, items: int, rng: np.random.Generator) -> Ints:
        """The blocks of more items, given these."""

    @abstractmethod
    def log_prior(self, seating: Seating) -> float:
        """Given the learned parameters."""

    def log_parameters(self, seating: Seating) -> float:
        """The log prior density of the learned parameters."""
        return 0.0

    def learn(self, seating: Seating, rng: np.random.Generator) -> Seating:
        """Redraw what the law hides, given the blocks."""
        return seating

    def learned(self, seating: Seating) -> dict[tuple[str, int | None], float]:
        """The parameters that are worth tracing, by name and feature."""
        return {}

    @abstractmethod
    def windows(self, seating: Seating, rng: np.random.Generator) -> list[Window]:
        """Those of one sweep, in order."""

    @abstractmethod
    def offer(self, seating: Seating, window: Window, copies: int, rng: np.random.Generator) -> Offer:
        """Where candidates are drawn and not listed, each item gets so many `copies`."""

    def alike(self, first: int, second: int) -> bool:
        """Whether the law is unchanged when these features swap places."""
        return False


def unused(count: int, *numbers: Ints) -> Ints:
    """The least `count` numbers that none of these arrays holds."""
    top = max(int(array.max(initial=-1)) for array in numbers) + 1
    free = np.ones(top + count + 1, dtype=bool)
    for array in numbers:
        free[array] = False  # off, as -1, lands on the spare last place
    return np.flatnonzero(free)[:count]


def distinct(copies: Ints, allowed: Bools | None, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Which of each item's copies, (items, copies, features), are its candidates; and their log weights."""
    allowed = np.ones(copies.shape[:2], dtype=bool) if allowed is None else allowed
    chosen, counts = condense(np.ascontiguousarray(copies), np.ascontiguousarray(allowed), rng)
    return chosen, np.log(counts)


def pairs(features: int, rng: np.random.Generator) -> list[Window]:
    """The features two by two, at random."""
    order = rng.permutation(features).tolist()
    return [order[start : start + 2] for start in range(0, features, 2)]


def flips(blocks: Ints, numbers: Ints) -> Ints:
    """Every way to hold the features of `blocks`, whose numbers are given, starting from each item's own."""
    ways = np.arange(2 ** len(numbers))[:, None] >> np.arange(len(numbers)) & 1
    return np.where((blocks >= 0)[:, None] != ways, numbers, -1)
