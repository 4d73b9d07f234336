"""Segments as the page shows them: each with a name and a colour, and the whole table last."""

from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_hex

from paintbox.core.summaries.wording import counted, percent, plain
from paintbox.plots import fit_details, style
from paintbox.samplers.arrays import Floats
from paintbox.segments.result import Segments

_MOST = 21  # after which colours repeat


class Paint(NamedTuple):
    colour: str
    ink: str  # of text upon it

    @classmethod
    def of(cls, rgba: Floats) -> "Paint":
        return cls(to_hex(tuple(rgba)), style.ink_on(rgba))


GREY = Paint("#8a8a8a", "white")


class Group(NamedTuple):
    number: int | None  # None for the whole table
    name: str
    paint: Paint
    rows: str
    share: float


class Groups:
    """The largest `segments`, and then the whole table. One segment is the whole table, and is not repeated.

    `members` is (rows, groups): a row's probability of being in each, times its survey weight.
    """

    def __init__(self, segments: Segments, *, coloured: bool = True) -> None:
        self.source, self.weights = segments, fit_details.weights(segments)
        self.labels = np.asarray(segments.labels, dtype=np.int64)
        sizes, shares = np.bincount(self.labels), np.bincount(self.labels, self.weights) / self.weights.sum()
        self.count = len(sizes)
        shown = min(self.count, _MOST) if self.count > 1 else 0
        paints = [Paint.of(rgba) if coloured else GREY for rgba in style.colours(range(shown))]
        self.segments = [
            Group(k, plain(segments.names[k]), paint, counted(int(sizes[k]), "row"), float(shares[k]))
            for k, paint in enumerate(paints)
        ]
        self.all = [*self.segments, Group(None, "All rows", GREY, counted(len(self.labels), "row"), 1.0)]
        probabilities = segments.probabilities.to_numpy()[:, :shown]
        self.members: Floats = np.column_stack([probabilities, np.ones(len(self.labels))])
        self.members *= self.weights[:, None]
        rest = f"{counted(self.count - shown, 'smaller segment')}, with {percent(shares[shown:].sum())}"
        self.left_out = f"Not shown: {rest} of the rows." if self.count > _MOST else ""
