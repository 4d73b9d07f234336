"""The compiled urns that every Gibbs-type law is sampled with, and their sticks."""

from dataclasses import dataclass

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions.laws import PITMAN_YOR
from paintbox.samplers.partitions.urns import draw_labels

NO_BLOCKS = np.zeros(0, np.int64)


def further_labels(kind: int, parameters: Floats, counts: Ints, items: int, rng: np.random.Generator) -> Ints:
    """The labels that one urn gives to further items, after blocks of these sizes."""
    labels = np.empty((1, items), np.int64)
    draw_labels(kind, parameters, counts, labels, rng)
    return labels.ravel()


def draw_fractions(kind: int, parameters: Floats, start: int, stop: int, rng: np.random.Generator) -> Floats:
    """Size-biased stick fractions, a row for each row of Pitman-Yor or finite Dirichlet parameters."""
    first, second, number = parameters[:, :1], parameters[:, 1:], np.arange(start, stop) + 1
    if kind == PITMAN_YOR:
        return rng.beta(1 - second, first + number * second)
    more = number < second
    return np.where(more, rng.beta(1 + first, first * np.where(more, second - number, 1)), 1.0)


@dataclass(frozen=True)
class UrnSticks:
    """Breaks the sticks of one Pitman-Yor or finite Dirichlet paintbox."""

    kind: int
    first: float
    second: float

    def _fractions(self, start: int, stop: int, rng: np.random.Generator) -> Floats:
        stop = stop if self.kind == PITMAN_YOR else int(min(stop, self.second))
        return draw_fractions(self.kind, np.array([[self.first, self.second]]), start, stop, rng).ravel()

    def _seat_beyond(self, sticks: int, items: int, rng: np.random.Generator) -> Ints:
        if self.kind == PITMAN_YOR:
            rest = self.first + sticks * self.second, self.second
        else:
            rest = self.first, self.second - sticks
        return further_labels(self.kind, np.array([rest]), NO_BLOCKS, items, rng)
