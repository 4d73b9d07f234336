"""A row's density under the factor model, with its clusters, factors and precision summed out.

Views are taken in turn, and each particle has a child for each cluster. A cell that is an interval is taken in by
matching moments. When particles are many they are thinned without bias (Fearnhead and Clifford 2003).
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import kernel, leaf
from paintbox.samplers.crosscat.factors.particles import (
    Normals,
    Particles,
    copy,
    gather,
    log_volume,
    move,
    normalise,
    project,
    sweep,
    thin,
)
from paintbox.samplers.crosscat.factors.student import truncate
from paintbox.samplers.maths import log

MOST = 32  # particles that go on to the next view
MOST_PARTS = 16  # of one cell's forecast
CLUSTER, HOLE = 4, 5  # the last fields of a part, after its weight, location, scale and degrees of freedom
_PIECES = 64  # room for the pieces of intervals
FEW = 8  # cells. In a row with more, particles are thinned to save time as well as room
_FLOOR = 0.01  # the weight below which they then are
_WIDE = 0.5  # an interval, in standard units
_HOPELESS = 20.0  # nats behind the best particle. The true one falls so far with probability exp(-20)


@kernel
def filter_rows(
    model: Normals, cells: Floats, scores: Floats, uniforms: Floats, keep: int, pool: Particles, kept: Particles
) -> tuple[Floats, Ints]:  # fmt: skip
    """Each row's log density, and where its particles start in `kept`, which gets at most `keep` of them.

    `scores`, (rows, clusters), has the log probability of each cluster with the cells that are not normal. It is
    overwritten with the clusters' posterior probabilities. `uniforms` is (rows, views + 1).
    """
    rows, views, size = cells.shape[1], len(model.starts) - 1, model.loadings.shape[1] + 1
    densities, starts = np.zeros(rows), np.zeros(rows + 1, np.int64)
    low, high = np.empty(len(model.views)), np.empty(len(model.views))
    offsets, work, added = np.empty(MOST), np.empty(size), np.empty((size, size))

    for i in range(rows):
        seen, taken, wide, count = 0, 0, 0, 1
        for j in range(len(low)):
            low[j], high[j] = cells[model.sources[j, 0], i], cells[model.sources[j, 1], i]
            seen, wide = seen + (low[j] <= high[j]), wide + (high[j] - low[j] > _WIDE)
        # Matching moments is worst with few wide intervals, and those are cheap to cut into pieces.
        pieces = 8 if wide == 1 else 4 if wide == 2 else 2 if wide <= 4 else 1
        for a, b in np.ndindex(size, size):
            pool.moments[0, a, b] = -1.0 * (a == b)
        pool.weights[0], pool.df[0], pool.moments[0, -1, -1] = 1.0, model.tails, model.tails

        for v in model.sequence:
            first, last, exact, bounded = model.clusters[v], model.clusters[v + 1], 0, 0
            for n in range(model.starts[v], model.starts[v + 1]):
                j = model.order[n]
                exact, bounded = exact + (low[j] == high[j]), bounded + (low[j] < high[j])
            if exact + bounded == 0:
                densities[i] += normalise(scores[i], first, last)
                for p in range(count):
                    pool.paths[p, v] = -1
                continue
            for p in range(count):
                s = pool.moments[p, -1, -1]
                determinant = -sweep(pool.moments, p, -1.0, work)
                offsets[p] = log(pool.weights[p]) - log_volume(pool.df[p], s, determinant)
            end = MOST
            for c in range(first, last):
                score, scores[i, c] = scores[i, c], 0.0
                if score == -math.inf:
                    continue
                score += gather(model, v, c, exact, low, high, added)
                for p in range(count):
                    copy(pool, p, pool, end)
                    for a in range(size):
                        for b in range(size):
                            pool.moments[end, a, b] += added[a, b]
                    determinant = sweep(pool.moments, end, 1.0, work)
                    s = pool.moments[end, -1, -1] = max(pool.moments[end, -1, -1], 1e-3)
                    pool.df[end], pool.paths[end, v] = pool.df[p] + exact, c - first
                    pool.weights[end] = offsets[p] + score + log_volume(pool.df[end], s, determinant)
                    end += 1
            for n in range(model.starts[v], model.starts[v + 1]):
                j = model.order[n]
                if low[j] < high[j]:
                    cut = pieces if high[j] - low[j] > _WIDE else 1
                    end = _take_interval(model, j, low[j], high[j], cut, pool, end, work)
            densities[i] += normalise(pool.weights, MOST, end)
            taken += exact + bounded
            floor = 1e-12 if seen <= FEW else 1e-6 if taken == seen else _FLOOR
            thin(pool.weights, MOST, end, MOST, floor, uniforms[i, v])
            count = move(pool, MOST, end, MOST, pool, 0)

        total = 0.0
        for p in range(count):
            total += pool.weights[p]
        densities[i] += math.log(total)
        for p in range(count):
            pool.weights[p] /= total
            for v in range(views):
                if pool.paths[p, v] >= 0:
                    scores[i, model.clusters[v] + pool.paths[p, v]] += pool.weights[p]
        if 0 < keep < count:
            thin(pool.weights, 0, count, keep, 0.0, uniforms[i, views])
        starts[i + 1] = starts[i] + move(pool, 0, count, keep, kept, starts[i])
    return densities, starts


def room(model: Normals, count: int | None = None) -> Particles:
    """Room for so many particles; by default, for the filter to work in."""
    count = MOST * (1 + int(np.diff(model.clusters).max())) + _PIECES if count is None else count
    size, paths = model.loadings.shape[1] + 1, np.zeros((count, len(model.starts) - 1), np.int64)
    return Particles(np.empty(count), np.empty(count), np.empty((count, size, size)), paths)


@kernel
def forecast_parts(
    model: Normals, kept: Particles, starts: Ints, shares: Floats, rows: Ints, normals: Ints, uniform: float
) -> Floats:
    """The distribution of each hole, a normal primitive in a filtered row, as a mixture of Student's t."""
    parts, found = np.empty((MOST_PARTS * len(rows), HOLE + 1)), 0
    weights, work = np.empty(MOST * model.means.shape[1]), np.empty(model.loadings.shape[1] + 1)
    for hole in range(len(rows)):
        i, j, count = rows[hole], normals[hole], 0
        v, limit = model.views[j], found + MOST_PARTS
        first, free = model.clusters[v], kept.paths[starts[i], v] < 0
        width = model.clusters[v + 1] - first if free else 1
        for p in range(starts[i], starts[i + 1]):
            for k in range(width):
                weights[count] = kept.weights[p] * (shares[i, first + k] if free else 1.0)
                count += 1
        thin(weights, 0, count, MOST_PARTS, 1e-9, uniform)
        for n in range(count):
            if weights[n] > 0 and found < limit:
                p = starts[i] + n // width
                k = n % width if free else kept.paths[p, v]
                shift, spread = project(kept.moments, p, model.loadings, j, work)
                scale = math.sqrt((spread + model.variances[j, k]) * kept.moments[p, -1, -1] / kept.df[p])
                parts[found, 0], parts[found, 1], parts[found, 2] = (
                    weights[n],
                    model.means[j, k] + shift,
                    scale,
                )
                parts[found, 3], parts[found, CLUSTER], parts[found, HOLE] = kept.df[p], k, hole
                found += 1
    return parts[:found].copy()


@kernel
def leave_out_cells(
    model: Normals, cells: Floats, latent: Floats, labels: Ints
) -> tuple[Floats, Floats, Floats]:
    """Try each row in each cluster of each view, while it keeps its `labels` in the other views.

    `latent` is `cells` with a value in place of each interval. Returns the row's log density, up to a constant,
    (clusters, rows); and each value's and each cell's, given the row's other values, (normals, clusters, rows).
    """
    rows, views, size = cells.shape[1], len(model.starts) - 1, model.loadings.shape[1] + 1
    joint, shape = np.zeros((model.clusters[-1], rows)), (len(model.views), model.means.shape[1], rows)
    of_values, of_cells, y = np.zeros(shape), np.zeros(shape), np.empty(len(model.views))
    own, total, added = np.empty((views, size, size)), np.empty((size, size)), np.empty((size, size))
    moments, work, exact = np.empty((1, size, size)), np.empty(size), np.zeros(views, np.int64)
    for i in range(rows):
        df, exact[:] = model.tails, 0
        for j in range(len(y)):
            y[j] = latent[model.sources[j, 0], i]
            exact[model.views[j]] += not math.isnan(y[j])
        for a, b in np.ndindex(size, size):
            total[a, b] = (a == b) * (model.tails if a == size - 1 else 1.0)
        for v in range(views):
            gather(model, v, model.clusters[v] + labels[v, i], exact[v], y, y, added)
            df += exact[v]
            for a, b in np.ndindex(size, size):
                own[v, a, b], total[a, b] = added[a, b], total[a, b] + added[a, b]
        peak = log_volume(df, 1.0, 0.0) - log_volume(df - 1, 1.0, 0.0)
        for v in range(views):
            for c in range(model.clusters[v], model.clusters[v + 1] if exact[v] else 0):
                k, constant = c - model.clusters[v], gather(model, v, c, exact[v], y, y, added)
                for a, b in np.ndindex(size, size):
                    moments[0, a, b] = total[a, b] - own[v, a, b] + added[a, b]
                determinant = sweep(moments, 0, 1.0, work)
                s = max(moments[0, -1, -1], model.tails)
                joint[c, i] = constant + log_volume(df, s, determinant)
                for j in model.order[model.starts[v] : model.starts[v + 1]]:
                    if math.isnan(y[j]):
                        continue
                    shift, spread = project(moments, 0, model.loadings, j, work)
                    free = max(1 - spread / model.variances[j, k], 1e-12)  # one less the leverage
                    error, variance = (y[j] - model.means[j, k] - shift) / free, model.variances[j, k] / free
                    without = max(s - error * error / variance, model.tails)
                    score = peak - 0.5 * (log(math.pi * variance * without) + df * log(s / without))
                    of_values[j, k, i] = of_cells[j, k, i] = score
                    low, high = cells[model.sources[j, 0], i], cells[model.sources[j, 1], i]
                    if low < high:
                        centre, unit = y[j] - error, math.sqrt(variance * without)
                        of_cells[j, k, i] = truncate((low - centre) / unit, (high - centre) / unit, df - 1)[0]
    return joint, of_values, of_cells


@leaf
def _take_interval(
    model: Normals, j: int, low: float, high: float, pieces: int, pool: Particles, end: int, work: Floats
) -> int:
    """Update the candidates, which have log weights, for one cell between bounds. Return their new end."""
    h, best, moments = len(work) - 1, -math.inf, pool.moments
    for p in range(MOST, end):
        best = max(best, pool.weights[p])
    for p in range(MOST, end):
        if pool.weights[p] < best - _HOPELESS:
            pool.weights[p] = -math.inf
            continue
        k = pool.paths[p, model.views[j]]
        shift, spread = project(moments, p, model.loadings, j, work)
        variance, df = spread + model.variances[j, k], pool.df[p]
        centre, unit = model.means[j, k] + shift, math.sqrt(variance * moments[p, h, h])
        bottom, top = (low - centre) / unit, (high - centre) / unit
        worth = spread > 0.2 * variance and pool.weights[p] > best - 6 and end + pieces <= len(pool.weights)
        cuts, upper = pieces if worth and max(bottom, -top) * math.sqrt(df) < 10 else 1, top
        for piece in range(cuts - 1, -1, -1):
            q, lower = p, bottom
            if piece:
                q, end, lower = end, end + 1, _cut(bottom, top, piece / cuts, 1.7 * math.sqrt(df))
                copy(pool, p, pool, q)
            log_mass, mean, left, pool.df[q], growth = truncate(lower, upper, df)
            pool.weights[q] += log_mass
            moments[q, h, h] *= growth
            step, shrink = mean * unit / variance, (1 - left) / variance
            for a in range(h):
                moments[q, a, h] = moments[q, h, a] = moments[q, h, a] + work[a] * step
                weight = work[a] * shrink
                for b in range(h):
                    moments[q, a, b] += weight * work[b]
            upper = lower
    return end


@leaf
def _cut(low: float, high: float, share: float, slope: float) -> float:
    """The point that has this share of a logistic distribution's mass between two bounds below it."""
    below = (1 - share) / (1 + math.exp(-slope * low)) + share / (1 + math.exp(-slope * high))
    above = (1 - share) / (1 + math.exp(slope * low)) + share / (1 + math.exp(slope * high))
    return min(max(math.log(below / above) / slope, low), high)
