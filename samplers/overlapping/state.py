"""What the kernels of overlapping views work on.

Each cluster of a view has an *expert* for each of the view's columns, held as natural parameters in *slots*.
A normalised product of experts adds them. A real column has two slots: precision, and precision times mean.
A category has a logit for each level, except that the first of just two levels has none.
"""

from typing import NamedTuple

from paintbox.samplers.arrays import Bools, Cells, Floats, Ints, Labels
from paintbox.samplers.compiling import leaf

OFFSET, WIDTH, LEVELS = range(3)  # a column's first slot, its number of slots, and its levels (0 if real)


class ExpertPrior(NamedTuple):
    """precision ~ Gamma(shape, rate); mean ~ Normal(0, 1 / (strength precision)); logit ~ Normal(0, spread**2)."""

    shape: float
    rate: float
    strength: float
    spread: float


class Problem(NamedTuple):
    cells: Cells  # (columns, rows); NaN is missing
    layout: Ints  # (columns, 3)
    prior: ExpertPrior


class Views(NamedTuple):
    """View 0 is the background: it has one cluster, and holds every column."""

    members: Bools  # (views, columns)
    labels: Labels  # (views, rows)
    clusters: Ints  # (views,)
    experts: Floats  # (views, slots, room for clusters); meaningless outside a view's columns and clusters


@leaf
def gather(layout: Ints, views: Views, column: int, without: int, out: Floats, first: int) -> None:
    """Sum each row's experts for a column, leaving out one view, into the rows of `out` from `first`."""
    labels, experts = views.labels, views.experts
    for w in range(layout[column, WIDTH]):
        slot = layout[column, OFFSET] + w
        for row in range(labels.shape[1]):
            out[first + w, row] = 0.0
        for view in range(len(labels)):
            if views.members[view, column] and view != without:
                for row in range(labels.shape[1]):
                    out[first + w, row] += experts[view, slot, labels[view, row]]
