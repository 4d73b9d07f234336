"""Shift the factors of whole groups of rows, while their clusters' means take up the difference.

The data fix a cluster's mean plus its rows' mean factor far better than either, so alone each barely moves.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints, Labels
from paintbox.samplers.compiling import helper
from paintbox.samplers.crosscat.factors.algebra import add_outer, draw_vector
from paintbox.samplers.crosscat.factors.normals import Normals, factor_of, residuals_of
from paintbox.samplers.crosscat.state import State, count_factors
from paintbox.samplers.likelihoods.layout import ROW_WEIGHTS

ALL_VIEWS = -1


@helper
def recentre_clusters(state: State, normals: Normals, view: int, rng: np.random.Generator) -> None:
    """A Gibbs step on the shift of each cluster in a view; or, with ALL_VIEWS, on one shift of the table."""
    rows = np.arange(state.labels.shape[1])
    groups = np.zeros(len(rows), np.int32) if view == ALL_VIEWS else state.labels[view]
    count = 1 if view == ALL_VIEWS else normals.clusters[view]
    precisions, shifts = resistance(state, normals, view, rows, groups, count)
    for drawn in range(2):
        for n in range(len(normals.views)):
            if view != ALL_VIEWS and normals.views[n] != view:
                continue
            hypers, loadings = state.hypers[normals.primitives[n]], state.loadings[n]
            for k in range(normals.clusters[normals.views[n]]):
                group, prior = min(k, count - 1), hypers[1] * normals.precisions[n, k]
                for h in range(shifts.shape[1]):
                    if drawn:
                        normals.means[n, k] -= loadings[h] * shifts[group, h]
                    else:
                        shifts[group, h] += prior * loadings[h] * (normals.means[n, k] - hypers[0])
                add_outer(precisions[group], loadings, prior)
        for group in range(0 if drawn else count):
            draw_vector(precisions[group], shifts[group], rng)
    shift_factors(state, rows, groups, shifts)


@helper
def resistance(
    state: State, normals: Normals, view: int, rows: Ints, groups: Labels, count: int
) -> tuple[Floats, Floats]:
    """Each group's P and b, for which adding d to its factors adds b @ d - d @ P @ d / 2 to the log joint.

    That counts the factors' prior and the cells outside `view`. `groups` has an entry for each of `rows`.
    """
    factors, weights = count_factors(state), state.latent[ROW_WEIGHTS]
    precisions, linear = np.zeros((count, factors, factors)), np.zeros((count, factors))
    for h in range(factors):
        factor = factor_of(state, h)
        for i in range(len(rows)):
            row, group = np.uint64(rows[i]), np.uint32(groups[i])
            precisions[group, h, h] += weights[row]
            linear[group, h] -= np.float64(weights[row]) * factor[row]
    for n in range(len(normals.views)):
        if view == ALL_VIEWS or normals.views[n] == view:
            continue
        sums, residuals, labels = np.zeros((count, 2)), residuals_of(state, n), state.labels[normals.views[n]]
        for i in range(len(rows)):
            row, group = np.uint64(rows[i]), np.uint32(groups[i])
            if not math.isnan(residuals[row]):
                k = np.uint32(labels[row])
                precision = weights[row] * normals.precisions[n, k]
                sums[group, 0] += precision
                sums[group, 1] += precision * (residuals[row] - normals.means[n, k])
        for own in range(count):
            add_outer(precisions[own], state.loadings[n], sums[own, 0])
            for h in range(factors):
                linear[own, h] += state.loadings[n, h] * sums[own, 1]
    return precisions, linear


@helper
def shift_factors(state: State, rows: Ints, groups: Labels, shifts: Floats) -> None:
    """Add its group's shift to each row's factors. The residuals follow, since the values stay."""
    weighted, changes = len(state.loadings), np.zeros(len(shifts))
    for source in range(weighted + shifts.shape[1]):
        for group in range(len(shifts)):
            changes[group] = shifts[group, source - weighted] if source >= weighted else 0.0
            for h in range(shifts.shape[1] if source < weighted else 0):
                changes[group] -= state.loadings[source, h] * shifts[group, h]
        values = state.latent[1 + source]
        for i in range(len(rows)):
            values[np.uint64(rows[i])] += changes[np.uint32(groups[i])]
