"""What the kernels work on: the encoded problem, which chains share, and one chain's state."""

from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints, Labels
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.likelihoods.layout import Data
from paintbox.samplers.partitions.bookkeeping import count_clusters, count_views
from paintbox.samplers.partitions.laws import PackedLaw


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
    grouped: int = -1  # the primitive, if any, whose levels are groups of rows that share a cluster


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


@leaf
def count_factors(state: State) -> int:
    count = 0
    for h in range(len(state.scales)):
        count += state.scales[h] > 0.0
    return count


@helper
def cluster_counts(state: State) -> Ints:
    """The number of clusters in each view."""
    counts = np.zeros(count_views(state.views), np.int64)
    for view in range(len(counts)):
        counts[view] = count_clusters(state.labels[view])
    return counts


@helper
def copy_to_keep(state: State, normals: Floats) -> State:
    """Without spare room. Under factors no latent rows are kept, since `normals` says all that questions need."""
    views, factors = count_views(state.views), count_factors(state)
    return State(
        state.views.copy(),
        state.labels[:views].copy(),
        state.row_parameters[:views].copy(),
        state.column_parameters.copy(),
        state.hypers.copy(),
        state.latent[: 0 if len(state.loadings) else len(state.latent)].copy(),
        state.loadings[:, :factors].copy(),
        state.scales[:factors].copy(),
        state.tails.copy(),
        normals,
    )


@leaf
def copy_view(state: State, source: int, target: int) -> None:
    """Give one view another's clustering and law parameters."""
    labels, parameters = state.labels, state.row_parameters
    for i in range(labels.shape[1]):
        labels[target, i] = labels[source, i]
    parameters[target, 0], parameters[target, 1] = parameters[source, 0], parameters[source, 1]


@leaf
def drop_view(state: State, view: int, last: int) -> None:
    """Fill the place of a view that has no units left with the last view."""
    copy_view(state, last, view)
    for unit in range(len(state.views)):
        if state.views[unit] == last:
            state.views[unit] = view
