"""Between residuals and values, and the factors given the values.

The moves that change every factor or every loading work while the latent rows hold values, not residuals.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Cells, Floats
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.crosscat.factors.normals import Normals, factor_of, read_errors, residuals_of
from paintbox.samplers.crosscat.factors.weights import log_student
from paintbox.samplers.crosscat.state import State, count_factors
from paintbox.samplers.likelihoods.intervals import truncated_normal
from paintbox.samplers.likelihoods.layout import ROW_WEIGHTS, SOURCE, UPPER, Data
from paintbox.samplers.maths import log

_TILE = 64  # rows whose precision matrices are factorised side by side


@helper
def to_values(data: Data, state: State, normals: Normals) -> None:
    """Add the factors' part back. An exact cell is read afresh, so that rounding errors cannot build up."""
    part = np.zeros(state.labels.shape[1])
    for n in range(len(normals.views)):
        layout, values = data.layout[normals.primitives[n]], residuals_of(state, n)
        low, high = data.cells[layout[SOURCE]], data.cells[layout[UPPER]]
        if layout[UPPER] != layout[SOURCE]:
            _factors_part(state, n, part)
        for i in range(len(values)):
            values[i] = min(max(values[i] + part[i], low[i]), high[i]) if low[i] < high[i] else low[i]


@helper
def to_residuals(data: Data, state: State, normals: Normals, share: float, rng: np.random.Generator) -> None:
    """Take the factors' part away, after redrawing a primitive's latent values with probability up to `share`."""
    part, weights, factors = np.zeros(state.labels.shape[1]), state.latent[ROW_WEIGHTS], count_factors(state)
    for n in range(len(normals.views)):
        layout, values = data.layout[normals.primitives[n]], residuals_of(state, n)
        labels, variance = state.labels[normals.views[n]], state.hypers[normals.primitives[n], 3]
        low, high = data.cells[layout[SOURCE]], data.cells[layout[UPPER]]
        if factors:
            _factors_part(state, n, part)
        if layout[UPPER] != layout[SOURCE] and rng.random() < share * _coarseness(low, high, variance):
            for i in range(len(values)):
                if low[i] < high[i]:
                    mean = normals.means[n, labels[i]] + part[i]
                    root = math.sqrt(weights[i] * normals.precisions[n, labels[i]])
                    error = truncated_normal((low[i] - mean) * root, (high[i] - mean) * root, rng)
                    values[i] = min(max(mean + error / root, low[i]), high[i])
            _stretch_about_cut(state, normals, n, low, high, part, rng)
        for i in range(len(values) if factors else 0):
            values[i] -= part[i]


@leaf
def _coarseness(low: Cells, high: Cells, variance: float) -> float:
    """How often latent values are worth redrawing: where in a bin they lie matters little if it is narrow."""
    total, count = 0.0, 0
    for i in range(0, len(low), 1 + len(low) // 64):
        if not math.isnan(low[i]):
            total, count = total + min((high[i] - low[i]) ** 2 / variance, 1.0), count + 1
    return min(0.2 + 1.5 * (total / max(count, 1)) ** 2, 1.0)


@leaf
def _stretch_about_cut(
    state: State, normals: Normals, n: int, low: Cells, high: Cells, part: Floats, rng: np.random.Generator
) -> None:
    """If the cells say only which side of one cut they are on, stretch values, means and loadings about it.

    The latent values otherwise hold back the size of the signal (Liu and Wu 1999).
    """
    values, labels, hypers = (
        residuals_of(state, n),
        state.labels[normals.views[n]],
        state.hypers[normals.primitives[n]],
    )
    cut, count, squares, pull = math.nan, 0, 0.0, 0.0
    for i in range(len(values)):
        if math.isnan(low[i]):
            continue
        edge = np.float64(high[i] if low[i] == -math.inf else low[i] if high[i] == math.inf else math.inf)
        if edge == math.inf or (count > 0 and edge != cut):
            return
        error = values[i] - normals.means[n, labels[i]] - part[i]
        squares += state.latent[ROW_WEIGHTS, i] * normals.precisions[n, labels[i]] * error * error
        cut, count = edge, count + 1
    if count == 0:
        return
    clusters, factors = normals.clusters[normals.views[n]], count_factors(state)
    for k in range(clusters):
        firmness, offset = hypers[1] * normals.precisions[n, k], normals.means[n, k] - cut
        squares, pull = squares + firmness * offset * offset, pull + firmness * offset * (hypers[0] - cut)
    for h in range(factors):
        squares += (state.loadings[n, h] / state.scales[h]) ** 2
    stretch = math.sqrt(2.0 * rng.standard_gamma(0.5 * (count + clusters + factors)) / squares)
    if -rng.standard_exponential() < (stretch - 1.0) * pull:
        for i in range(len(values)):
            values[i], part[i] = cut + stretch * (values[i] - cut), stretch * part[i]
        for k in range(clusters):
            normals.means[n, k] = cut + stretch * (normals.means[n, k] - cut)
        for h in range(factors):
            state.loadings[n, h] *= stretch


@leaf
def _factors_part(state: State, n: int, part: Floats) -> None:
    for i in range(len(part)):
        part[i] = 0.0
    for h in range(count_factors(state)):
        loading, factor = state.loadings[n, h], factor_of(state, h)
        for i in range(len(part)):
            part[i] += loading * factor[i]


@helper
def redraw_factors(state: State, normals: Normals, drawing: bool, rng: np.random.Generator) -> float:
    """Return the values' log density with factors and weights integrated out; if `drawing`, draw the factors."""
    rows, factors, total = state.labels.shape[1], count_factors(state), 0.0
    roots, linear = np.zeros((factors, factors, _TILE)), np.zeros((factors, _TILE))
    work, log_roots = np.zeros((5, _TILE)), np.zeros((len(normals.views), normals.means.shape[1]))
    for n in range(len(log_roots)):
        for k in range(log_roots.shape[1]):
            log_roots[n, k] = 0.5 * log(normals.precisions[n, k])
    for start in range(0, rows, _TILE):
        count = min(_TILE, rows - start)
        errors, precisions, distances = work[0][:count], work[1][:count], work[2][:count]
        dimensions, log_scales = work[3][:count], work[4][:count]
        for t in range(count):
            distances[t], dimensions[t], log_scales[t] = 0.0, 0.0, 0.0
        for h in range(factors):
            for t in range(count):
                linear[h, t] = 0.0
            for g in range(h + 1):
                for t in range(count):
                    roots[h, g, t] = h == g
        for n in range(len(normals.views)):
            read_errors(state, normals, n, start, errors, precisions)
            labels, loadings = state.labels[normals.views[n]][start:], state.loadings[n]
            for t in range(count):
                distances[t] += precisions[t] * errors[t] * errors[t]
                dimensions[t] += precisions[t] > 0.0
                log_scales[t] += log_roots[n, np.uint32(labels[t])] * (precisions[t] > 0.0)
            for h in range(factors):
                loading, own = loadings[h], linear[h]
                for t in range(count):
                    own[t] += loading * precisions[t] * errors[t]
                for g in range(h + 1):
                    product, entry = loading * loadings[g], roots[h, g]
                    for t in range(count):
                        entry[t] += product * precisions[t]
        _factorise_and_whiten(roots, linear, count)
        for h in range(factors):
            for t in range(count):
                distances[t] = max(distances[t] - linear[h, t] * linear[h, t], 0.0)
                log_scales[t] -= log(roots[h, h, t])
        total += log_student(state.tails, distances, dimensions, errors)
        for t in range(count):
            total += log_scales[t]
            errors[t] = 1.0 / math.sqrt(state.latent[ROW_WEIGHTS, start + t])
        for h in range(factors - 1 if drawing else -1, -1, -1):
            own, factor = linear[h], factor_of(state, h)[start:]
            for t in range(count):
                own[t] += errors[t] * rng.standard_normal()
            for g in range(h + 1, factors):
                _subtract_product(own, roots[g, h], linear[g], count)
            for t in range(count):
                own[t] /= roots[h, h, t]
                factor[t] = own[t]
    return total


@leaf
def _factorise_and_whiten(roots: Floats, linear: Floats, count: int) -> None:
    """`cholesky` and `whiten` for many rows at once, which are on the last axis."""
    for h in range(len(linear)):
        for g in range(h + 1):
            entry, pivot = roots[h, g], roots[g, g]
            for earlier in range(g):
                _subtract_product(entry, roots[h, earlier], roots[g, earlier], count)
            if g < h:
                for t in range(count):
                    entry[t] /= pivot[t]
                _subtract_product(linear[h], entry, linear[g], count)
        own, pivot = linear[h], roots[h, h]
        for t in range(count):
            pivot[t] = math.sqrt(max(pivot[t], 1.0))  # the prior's precision, but for rounding
            own[t] /= pivot[t]


@leaf
def _subtract_product(out: Floats, first: Floats, second: Floats, count: int) -> None:
    for t in range(count):
        out[t] -= first[t] * second[t]
