"""A row's density under the factor model, with its clusters, factors and precision summed out.

Views are taken in turn, and each particle has a candidate child for each cluster. A cell that is an interval is taken in by
matching moments. When particles are many they are thinned without bias (Fearnhead and Clifford 2003).
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import kernel, leaf
from paintbox.samplers.crosscat.factors.candidates import Candidates, gather, make, weigh
from paintbox.samplers.crosscat.factors.particles import (
    Normals,
    Particles,
    copy,
    move,
    normalise,
    project,
    sweep,
    thin,
)
from paintbox.samplers.crosscat.factors.student import truncate

MOST = 32  # particles that go on to the next view
MOST_PARTS = 16  # of one cell's forecast
CLUSTER, HOLE = 4, 5  # the last fields of a part, after its weight, location, scale and degrees of freedom
_PIECES = 64  # room for the pieces of intervals
FEW = 8  # cells. In a row with more, particles are thinned to save time as well as room
_FLOOR = 0.01  # the weight below which they then are
_CROWDED = 1e-3  # the same in any row, where a view has more candidates than may go on
_OUTWEIGHED = 0.03  # where intervals leave less of the heavy candidates, the light ones may be the likelier
_WIDE = 0.5  # an interval, in standard units
_LATER_DIGITS = 65_536  # of a uniform number, which serve as a second one
_HOPELESS = 20.0  # nats behind the best particle. The true one falls so far with probability exp(-20)


@kernel
def filter_rows(
    model: Normals, cells: Floats, scores: Floats, uniforms: Floats, keep: int, room: Candidates, pool: Particles,
    kept: Particles
) -> tuple[Floats, Ints]:  # fmt: skip
    """Each row's log density, and where its particles start in `kept`, which gets at most `keep` of them.

    `scores`, (rows, clusters), has the log probability of each cluster with the cells that are not normal. It is
    overwritten with the clusters' posterior probabilities. `uniforms` is (rows, views + 1).
    """
    rows, views, size = cells.shape[1], len(model.starts) - 1, model.loadings.shape[1] + 1
    densities, starts, weights = np.zeros(rows), np.zeros(rows + 1, np.int64), room.weights
    low, high, work = np.empty(len(model.views)), np.empty(len(model.views)), np.empty(size)

    for i in range(rows):
        seen, pieces = _read(model, cells, i, low, high)
        taken, count = 0, 1
        for a in range(size):
            for b in range(size):
                pool.moments[0, a, b] = -1.0 * (a == b)
        pool.weights[0], pool.df[0], pool.moments[0, -1, -1] = 1.0, model.tails, model.tails

        for v in model.sequence:
            first, width = np.uint64(model.clusters[v]), model.clusters[v + 1] - model.clusters[v]
            (exact, bounded), pairs = _kinds(model, v, low, high), count * width
            if exact + bounded == 0:
                densities[i] += normalise(scores[i], model.clusters[v], model.clusters[v + 1])
                for p in range(count):
                    pool.paths[p, v] = -1
                continue
            for k in range(np.uint64(width)):
                room.scores[k], scores[i, first + k] = scores[i, first + k], 0.0
            if exact:
                gather(model, v, exact, low, high, room)
            weigh(pool, count, width, exact, room, work)
            densities[i] += normalise(weights, 0, pairs)
            taken += exact + bounded
            floor = max(_floor(seen, taken), _CROWDED * (pairs > MOST))
            if bounded:
                # Intervals can only lower a weight. So what is left of the heavy shows which others can matter.
                end = make(pool, count, MOST, v, width, exact, _FLOOR * (pairs > MOST), room, work)
                end = _take_intervals(model, v, low, high, pieces, pool, MOST, end, MOST + pairs - end, work)
                level, heavy = 0.0, end
                for p in range(MOST, heavy):
                    level += _FLOOR * math.exp(pool.weights[p])
                thin(weights, 0, pairs, pairs, level, uniforms[i, v] * _LATER_DIGITS % 1)
                end = make(pool, count, heavy, v, width, exact, 0.0, room, work)
                cut = pieces if level < _FLOOR * _OUTWEIGHED else 1
                end = _take_intervals(model, v, low, high, cut, pool, heavy, end, 0, work)
            else:
                thin(weights, 0, pairs, MOST, floor, uniforms[i, v])
                end, floor = make(pool, count, MOST, v, width, exact, 0.0, room, work), 0.0
            densities[i] += normalise(pool.weights, MOST, end)
            thin(pool.weights, MOST, end, MOST, floor, uniforms[i, v])
            count = move(pool, MOST, end, MOST, pool, 0)

        densities[i] += math.log(_rescale(pool.weights, count))
        for p in range(count):
            for v in range(views):
                if pool.paths[p, v] >= 0:
                    scores[i, model.clusters[v] + pool.paths[p, v]] += pool.weights[p]
        if 0 < keep < count:
            thin(pool.weights, 0, count, keep, 0.0, uniforms[i, views])
        starts[i + 1] = starts[i] + move(pool, 0, count, keep, kept, starts[i])
    return densities, starts


@kernel
def filter_seated(
    model: Normals, cells: Floats, labels: Ints, uniforms: Floats, keep: int, pool: Particles, kept: Particles
) -> Ints:  # fmt: skip
    """The particles of rows whose clusters, (views, rows), are known. Only the pieces of intervals make several."""
    rows, views, h = cells.shape[1], len(model.starts) - 1, model.loadings.shape[1]
    starts, moments = np.zeros(rows + 1, np.int64), pool.moments
    low, high, work = np.empty(len(model.views)), np.empty(len(model.views)), np.empty(h + 1)
    for i in range(rows):
        seen, pieces = _read(model, cells, i, low, high)
        taken, count = 0, 1
        for a in range(h + 1):
            for b in range(h + 1):
                moments[0, a, b] = (a == b) * (model.tails if a == h else 1.0)
        for v in range(views):
            pool.paths[0, v] = labels[v, i]
        for j in range(len(low)):
            if low[j] == high[j]:
                k, taken = labels[model.views[j], i], taken + 1
                for a in range(h):
                    work[a] = model.loadings[j, a]
                work[h] = low[j] - model.means[j, k]
                for a in range(h + 1):
                    weight = work[a] * model.precisions[j, k]
                    for b in range(h + 1):
                        moments[0, a, b] += weight * work[b]
        sweep(moments, 0, 1.0, work)
        pool.weights[0], pool.df[0], moments[0, h, h] = (
            1.0,
            model.tails + taken,
            max(moments[0, h, h], model.tails),
        )
        for v in model.sequence:
            _, bounded = _kinds(model, v, low, high)
            if bounded:
                for p in range(count):
                    copy(pool, p, pool, MOST + p)
                    pool.weights[MOST + p] = math.log(pool.weights[p])
                end = _take_intervals(model, v, low, high, pieces, pool, MOST, MOST + count, 0, work)
                taken += bounded
                normalise(pool.weights, MOST, end)
                thin(pool.weights, MOST, end, MOST, _floor(seen, taken), uniforms[i, v])
                count = move(pool, MOST, end, MOST, pool, 0)
        _rescale(pool.weights, count)
        if keep < count:
            thin(pool.weights, 0, count, keep, 0.0, uniforms[i, views])
        starts[i + 1] = starts[i] + move(pool, 0, count, keep, kept, starts[i])
    return starts


def particles(model: Normals, count: int | None = None) -> Particles:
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


@leaf
def _read(model: Normals, cells: Floats, i: int, low: Floats, high: Floats) -> tuple[int, int]:
    """Fetch a row's bounds. Return how many cells it has, and into how many pieces to cut a wide interval."""
    seen, wide = 0, 0
    for j in range(len(low)):
        low[j], high[j] = cells[model.sources[j, 0], i], cells[model.sources[j, 1], i]
        seen, wide = seen + (low[j] <= high[j]), wide + (high[j] - low[j] > _WIDE)
    # Matching moments is worst with few wide intervals, and those are cheap to cut into pieces.
    return seen, 8 if wide == 1 else 4 if wide == 2 else 2 if wide <= 4 else 1


@leaf
def _kinds(model: Normals, v: int, low: Floats, high: Floats) -> tuple[int, int]:
    """How many of a view's cells are exact, and how many are intervals."""
    exact, bounded = 0, 0
    for n in range(model.starts[v], model.starts[v + 1]):
        j = model.order[n]
        exact, bounded = exact + (low[j] == high[j]), bounded + (low[j] < high[j])
    return exact, bounded


@leaf
def _floor(seen: int, taken: int) -> float:
    return 1e-12 if seen <= FEW else 1e-6 if taken == seen else _FLOOR


@leaf
def _rescale(weights: Floats, count: int) -> float:
    """Divide by their sum, and return it."""
    total = 0.0
    for p in range(count):
        total += weights[p]
    for p in range(count):
        weights[p] /= total
    return total


@leaf
def _take_intervals(
    model: Normals, v: int, low: Floats, high: Floats, pieces: int, pool: Particles, start: int, end: int,
    spare: int, work: Floats,
) -> int:  # fmt: skip
    """`_take_interval` for each of a view's cells that is one."""
    for n in range(model.starts[v], model.starts[v + 1]):
        j = model.order[n]
        if low[j] < high[j]:
            cut = pieces if high[j] - low[j] > _WIDE else 1
            end = _take_interval(model, j, low[j], high[j], cut, pool, start, end, spare, work)
    return end


@leaf
def _take_interval(
    model: Normals, j: int, low: float, high: float, pieces: int, pool: Particles, start: int, end: int,
    spare: int, work: Floats,
) -> int:  # fmt: skip
    """Update the candidates, which have log weights, for one cell between bounds. Return their new end.

    Pieces leave room in the pool for `spare` more.
    """
    h, best, moments = len(work) - 1, -math.inf, pool.moments
    for p in range(start, end):
        best = max(best, pool.weights[p])
    for p in range(start, end):
        if pool.weights[p] < best - _HOPELESS:
            pool.weights[p] = -math.inf
            continue
        k = pool.paths[p, model.views[j]]
        shift, spread = project(moments, p, model.loadings, j, work)
        variance, df = spread + model.variances[j, k], pool.df[p]
        centre, unit = model.means[j, k] + shift, math.sqrt(variance * moments[p, h, h])
        bottom, top = (low - centre) / unit, (high - centre) / unit
        worth = (
            spread > 0.2 * variance
            and pool.weights[p] > best - 6
            and end + pieces + spare <= len(pool.weights)
        )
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
