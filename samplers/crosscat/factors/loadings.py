"""The loadings, jointly with the clusters' means; and changes of the factors' basis, which leave the fit alone."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import helper
from paintbox.samplers.crosscat.factors.algebra import add_outer, dot, draw_vector
from paintbox.samplers.crosscat.factors.normals import Normals, factor_of, residuals_of
from paintbox.samplers.crosscat.state import State, count_factors
from paintbox.samplers.likelihoods.layout import ROW_WEIGHTS
from paintbox.samplers.partitions.bookkeeping import cluster_sizes
from paintbox.samplers.priors import log_prior
from paintbox.samplers.slicing import learn_scale


@helper
def redraw_loadings(state: State, normals: Normals, rng: np.random.Generator) -> None:
    """Regress each primitive's values on the factors and its clusters. The latent rows must hold values."""
    factors, rows = count_factors(state), state.labels.shape[1]
    design, centred, point = np.zeros((factors + 1, rows)), np.zeros(rows), np.zeros(factors + 1)
    for view in range(len(normals.clusters)):
        order, starts, shared = _sort_by_cluster(state, view, design)
        for n in range(len(normals.views)):
            if normals.views[n] != view:
                continue
            values, hypers = residuals_of(state, n), state.hypers[normals.primitives[n]]
            precision, loadings = np.zeros((factors, factors)), state.loadings[n][:factors]
            # For each cluster, the constant's products with the factors and itself, and with the values.
            sums, totals = np.zeros((len(shared), factors + 1)), np.zeros(len(shared))
            for h in range(factors):
                precision[h, h], loadings[h] = 1.0 / state.scales[h] ** 2, 0.0
            for k in range(len(shared)):
                own, first, end = normals.precisions[n, k], starts[k], starts[k + 1]
                for h in range(factors + 1):
                    sums[k, h] = shared[k, factors, h]
                    for g in range(h + 1 if h < factors else 0):
                        precision[h, g] += own * shared[k, h, g]
                for i in range(first, end):
                    centred[i] = (values[np.uint64(order[i])] - hypers[0]) * design[factors, i]
                    if math.isnan(centred[i]):
                        centred[i] = 0.0
                        for h in range(factors + 1):
                            point[h] = design[h, i]
                            sums[k, h] -= design[h, i] * design[factors, i]
                        add_outer(precision, point, -own)
                sums[k, factors] = max(sums[k, factors], 0.0) + hypers[1]
                totals[k] = dot(design[factors][first:end], centred[first:end])
                add_outer(precision, sums[k], -own / sums[k, factors])
                for h in range(factors):
                    product = dot(design[h][first:end], centred[first:end])
                    loadings[h] += own * (product - sums[k, h] * totals[k] / sums[k, factors])
            draw_vector(precision, loadings, rng)
            for k in range(len(shared)):
                noise = rng.standard_normal() / math.sqrt(normals.precisions[n, k] * sums[k, factors])
                normals.means[n, k] = (
                    hypers[0] + (totals[k] - dot(loadings, sums[k])) / sums[k, factors] + noise
                )


@helper
def _sort_by_cluster(state: State, view: int, design: Floats) -> tuple[Ints, Ints, Floats]:
    """The rows by cluster, where each cluster starts, and its products of the rows of `design`.

    That is filled with the factors and a constant, in this order of rows, times the roots of the weights.
    """
    labels, factors = state.labels[view], len(design) - 1
    sizes = cluster_sizes(labels)
    order, starts = np.zeros(len(labels), np.int64), np.zeros(len(sizes) + 2, np.int64)
    for k in range(len(sizes)):
        starts[k + 2] = starts[k + 1] + sizes[k]
    for i in range(len(labels)):
        place = starts[labels[i] + 1]
        order[place], design[factors, place] = i, math.sqrt(np.float64(state.latent[ROW_WEIGHTS, i]))
        starts[labels[i] + 1] += 1
    for h in range(factors):
        factor = factor_of(state, h)
        for i in range(len(labels)):
            design[h, i] = design[factors, i] * factor[np.uint64(order[i])]
    products = np.zeros((len(sizes), factors + 1, factors + 1))
    for k in range(len(sizes)):
        for h in range(factors + 1):
            for g in range(h + 1):
                products[k, h, g] = dot(
                    design[h][starts[k] : starts[k + 1]], design[g][starts[k] : starts[k + 1]]
                )
    return order, starts, products


@helper
def change_basis(prior: Floats, state: State, rng: np.random.Generator) -> None:
    """Shear and stretch the factors while the loadings undo it (Liu and Sabatti 2000); then learn their scales.

    Where the errors are small, the factors and the loadings each pin the other down, and only this moves both.
    """
    factors, rows, weighted = count_factors(state), state.labels.shape[1], len(state.loadings)
    weights, scales = state.latent[ROW_WEIGHTS], state.scales
    scaled, loadings = np.zeros((factors, rows)), np.zeros((factors, weighted))
    for h in range(factors):
        factor = factor_of(state, h)
        for i in range(rows):
            scaled[h, i] = math.sqrt(np.float64(weights[i])) * factor[i]
        for n in range(weighted):
            loadings[h, n] = state.loadings[n, h]
    for h in range(factors):
        own, own_loadings = scaled[h], loadings[h]
        for g in range(factors):
            if g != h:
                other, others, firmness = scaled[g], loadings[g], 1.0 / scales[g] ** 2
                precision = dot(other, other) + firmness * dot(own_loadings, own_loadings)
                shear = (firmness * dot(own_loadings, others) - dot(own, other)) / precision
                shear += rng.standard_normal() / math.sqrt(precision)
                for i in range(rows):
                    own[i] += shear * other[i]
                for n in range(weighted):
                    others[n] -= shear * own_loadings[n]
        stretch = math.sqrt(2.0 * rng.standard_gamma(0.5 * rows) / dot(own, own))
        if -rng.standard_exponential() < log_prior(prior, scales[h] / stretch) - log_prior(prior, scales[h]):
            scales[h] /= stretch
            for i in range(rows):
                own[i] *= stretch
            for n in range(weighted):
                own_loadings[n] /= stretch
    for h in range(factors):
        factor = factor_of(state, h)
        for i in range(rows):
            factor[i] = scaled[h, i] / math.sqrt(np.float64(weights[i]))
        for n in range(weighted):
            state.loadings[n, h] = loadings[h, n]
        learn_scale(prior, scales, h, math.inf, weighted, dot(loadings[h], loadings[h]), rng)
