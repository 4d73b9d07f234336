"""The WEIGHTED primitives' parameters, which the factors' moves draw and the other moves integrate out.

For row i and the n-th such primitive, in whose view the row has cluster k,

    value = mean[n, k] + loadings[n] @ f_i + error,    residual = value - loadings[n] @ f_i,

where f_i ~ Normal(0, I / w_i), error ~ Normal(0, 1 / (w_i precision[n, k])) and w_i is the row's weight.
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.samplers.compiling import helper, leaf, spliced
from paintbox.samplers.crosscat.state import State, cluster_counts
from paintbox.samplers.likelihoods.conjugate import tally
from paintbox.samplers.likelihoods.layout import UNIT, Data, is_weighted
from paintbox.samplers.likelihoods.tiles import draw_normal
from paintbox.samplers.maths import zero_if_missing


class Normals(NamedTuple):
    primitives: Ints  # (n,)
    views: Ints  # (n,)
    clusters: Ints  # (views,): how many each has
    means: Floats  # (n, the most clusters in a view); 0 past the primitive's own clusters
    precisions: Floats  # the same; 1 past them


@spliced
def residuals_of(state: State, n: int) -> Cells:
    residuals: Cells = state.latent[1 + n]
    return residuals


@spliced
def factor_of(state: State, h: int) -> Cells:
    factor: Cells = state.latent[1 + len(state.loadings) + h]
    return factor


@helper
def draw_normals(data: Data, state: State, rng: np.random.Generator) -> Normals:
    """Draw every cluster's mean and precision, given the residuals and weights."""
    count, clusters = len(state.loadings), cluster_counts(state)
    most = 0
    for own in clusters:
        most = max(most, own)
    primitives, views = np.zeros(count, np.int64), np.zeros(count, np.int64)
    means, precisions, n = np.zeros((count, most)), np.zeros((count, most)), 0
    for primitive in range(len(data.layout)):
        if not is_weighted(data, primitive):
            continue
        view = state.views[data.layout[primitive, UNIT]]
        primitives[n], views[n], statistics = primitive, view, np.zeros((clusters[view], 4))
        tally(data, state.latent, primitive, state.labels[view], statistics, 0)
        for k in range(most):
            log_precision = 0.0
            if k < clusters[view]:
                means[n, k], log_precision = draw_normal(
                    data, primitive, state.hypers[primitive], statistics[k], 0, rng
                )
            precisions[n, k] = math.exp(log_precision)
        n += 1
    return Normals(primitives, views, clusters, means, precisions)


@helper
def redraw_view(data: Data, state: State, normals: Normals, view: int, rng: np.random.Generator) -> Normals:
    """New parameters for one view, after a jump that the other views' parameters helped to decide.

    Those must stay: to redraw them only after an acceptance would favour the values that lead to refusals.
    """
    drawn = draw_normals(data, state, rng)
    for n in range(len(drawn.views)):
        for k in range(0 if drawn.views[n] == view else drawn.clusters[drawn.views[n]]):
            drawn.means[n, k], drawn.precisions[n, k] = normals.means[n, k], normals.precisions[n, k]
    return drawn


@helper
def stack_normals(normals: Normals) -> Floats:
    """As `State.normals` holds them."""
    count, clusters = normals.means.shape
    stacked = np.zeros((clusters, 2 * count))
    for k in range(clusters):
        for n in range(count):
            stacked[k, n], stacked[k, count + n] = normals.means[n, k], normals.precisions[n, k]
    return stacked


@leaf
def read_errors(
    state: State, normals: Normals, n: int, start: int, errors: Floats, precisions: Floats
) -> None:
    """For the rows from `start` on: the primitive's latent row less its mean, and its precision, 0 if missing."""
    values, labels = residuals_of(state, n)[start:], state.labels[normals.views[n]][start:]
    means, own = normals.means[n], normals.precisions[n]
    for t in range(len(errors)):
        k = np.uint32(labels[t])
        errors[t] = zero_if_missing(values[t]) - means[k]
        precisions[t] = own[k] * (not math.isnan(values[t]))
