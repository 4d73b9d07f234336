"""What the kernels work on: the encoded problem, which chains share, and one chain's state.

A *primitive* is a conjugate likelihood for one row of `cells`. A *unit* is a set of primitives that change
view together: one column, or several that the user has tied.
"""

from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.compiling import spliced

# The kinds of primitive, with their hyperparameters and their statistics, in order:
#   NORMAL       mean, strength, shape, variance    count, sum, sum of squares
#   POISSON      shape, mean                        count, sum
#   CATEGORICAL  concentration                      count, then a count per level
#   WEIGHTED     as NORMAL                          count, weighted sum, weighted sum of squares, total weight
# The last is a normal primitive under factors: it models a residual, whose variance a row's weight divides.
NORMAL, POISSON, CATEGORICAL, WEIGHTED = range(4)
HYPERPARAMETERS = 4

# The columns of `Data.layout`. SOURCE is a row of `cells`. LATENT is a row of `State.latent`, or -1; a latent
# value lies between rows SOURCE and UPPER. WIDTH counts the statistics, and SHARES is an offset in `shares`.
KIND, SOURCE, LATENT, WIDTH, SHARES, UNIT, UPPER = range(7)
# Under factors, `State.latent` holds the rows' weights, then each WEIGHTED primitive's residuals, then the factors.
ROW_WEIGHTS = 0


class Data(NamedTuple):
    cells: Cells  # (sources, rows); NaN is missing
    layout: Ints  # (primitives, 7)
    shares: Floats  # each level's Dirichlet weight per unit of concentration, for all primitives in turn


class PackedLaw(NamedTuple):
    """A Gibbs-type law: P(partition) = V(n, k) prod_i (1 - discount)_(n_i - 1)."""

    kind: int
    shared: bool  # whether all views have the same parameters
    priors: Floats  # (2, 3)
    log_weights: Floats  # log V(n, k) by k, for a law with no formula


class FactorPrior(NamedTuple):
    """P(h factors) is proportional to exp(h log_odds), from `fewest` to `most`."""

    fewest: int = 0
    most: int = 0
    log_odds: float = 0.0
    scale: Floats = np.zeros(3)  # packed: on the standard deviation of each factor's loadings
    tails: Floats = np.zeros(3)  # packed: on the degrees of freedom


class Problem(NamedTuple):
    data: Data
    priors: Floats  # (primitives, HYPERPARAMETERS, 3)
    row_law: PackedLaw
    column_law: PackedLaw
    unit_sizes: Ints  # the number of columns in each unit
    apart: Ints  # (pairs, 2): units that must not share a view
    affinity: Cells  # (units, units): evidence of dependence, which guides proposals
    factors: FactorPrior = FactorPrior()


class State(NamedTuple):
    """One point of the posterior. Views, and each view's clusters, are numbered from 0 without gaps."""

    views: Ints  # (units,)
    labels: Labels  # (views, rows); inside a kernel there may be spare views at the end
    row_parameters: Floats  # (views, 2): the row law's
    column_parameters: Floats  # (2,)
    hypers: Floats  # (primitives, HYPERPARAMETERS)
    latent: Cells  # (latent primitives, rows)
    # The rest are empty unless some primitive is WEIGHTED. Inside a kernel there may be spare factors, of scale 0.
    loadings: Floats = np.zeros((0, 0))  # (WEIGHTED primitives, factors)
    scales: Floats = np.zeros(0)  # (factors,)
    tails: Floats = np.zeros(0)  # (1,)
    normals: Floats = np.zeros((0, 0))  # in a kept state: each cluster's means, then its precisions


@spliced
def values_of(data: Data, latent: Cells, primitive: int) -> Cells:
    """The values that a primitive models, one per row."""
    row = data.layout[primitive, LATENT]
    values: Cells = latent[row] if row >= 0 else data.cells[data.layout[primitive, SOURCE]]
    return values
