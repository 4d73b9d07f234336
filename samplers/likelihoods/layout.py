"""A table's primitives, as kernels take them. No kernel outside this folder tests a primitive's kind.

A *primitive* is a conjugate likelihood for one row of `cells`. A *unit* is a set of primitives that change
view together: one column, or several that the user has tied.
"""

from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Bools, Cells, Floats, Ints
from paintbox.samplers.compiling import helper, inlined, spliced

# The kinds of primitive, with their hyperparameters and their statistics, in order:
#   NORMAL       mean, strength, shape, variance    count, sum, sum of squares
#   POISSON      shape, mean                        count, sum
#   CATEGORICAL  concentration                      count, then a count per level
#   WEIGHTED     as NORMAL                          count, weighted sum, weighted sum of squares, total weight
# The last is a normal primitive under factors: it models a residual, whose variance a row's weight divides.
NORMAL, POISSON, CATEGORICAL, WEIGHTED = range(4)
HYPERPARAMETERS = 4

# The columns of `Data.layout`. SOURCE is a row of `cells`. LATENT is a row of `latent`, or -1; a latent
# value lies between rows SOURCE and UPPER. WIDTH counts the statistics, and SHARES is an offset in `shares`.
KIND, SOURCE, LATENT, WIDTH, SHARES, UNIT, UPPER = range(7)
# Under factors, `latent` holds the rows' weights, then each WEIGHTED primitive's residuals, then the factors.
ROW_WEIGHTS = 0


class Data(NamedTuple):
    cells: Cells  # (sources, rows); NaN is missing
    layout: Ints  # (primitives, 7)
    shares: Floats  # each level's Dirichlet weight per unit of concentration, for all primitives in turn


@spliced
def values_of(data: Data, latent: Cells, primitive: int) -> Cells:
    """The values that a primitive models, one per row."""
    row = data.layout[primitive, LATENT]
    values: Cells = latent[row] if row >= 0 else data.cells[data.layout[primitive, SOURCE]]
    return values


@inlined
def is_weighted(data: Data, primitive: int) -> bool:
    return bool(data.layout[primitive, KIND] == WEIGHTED)


def weighted_mask(data: Data) -> Bools:
    """`is_weighted` of every primitive, for Python."""
    return np.asarray(data.layout[:, KIND] == WEIGHTED)


@inlined
def make_weighted(layout: Ints, primitives: int | Ints) -> None:
    layout[primitives, KIND], layout[primitives, WIDTH] = WEIGHTED, 4


@helper
def primitives_in(data: Data, groups: Ints, group: int) -> Ints:
    """The primitives of the units whose entry in `groups` is `group`."""
    members, count = np.zeros(len(data.layout), np.int64), 0
    for primitive in range(len(data.layout)):
        if groups[data.layout[primitive, UNIT]] == group:
            members[count] = primitive
            count += 1
    return members[:count]


@helper
def primitives_by_unit(data: Data, units: int) -> tuple[Ints, Ints]:
    """All primitives in order of unit, and where each unit's start."""
    members, starts = np.zeros(len(data.layout), np.int64), np.zeros(units + 2, np.int64)
    for primitive in range(len(members)):
        starts[data.layout[primitive, UNIT] + 2] += 1
    for unit in range(units):
        starts[unit + 2] += starts[unit + 1]
    for primitive in range(len(members)):
        unit = data.layout[primitive, UNIT]
        members[starts[unit + 1]] = primitive
        starts[unit + 1] += 1
    return members, starts
