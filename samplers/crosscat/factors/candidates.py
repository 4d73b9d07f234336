"""A row's *candidates* in one view: each of its particles, with each cluster that the row might join.

Weighing one takes a few vector operations, and making it a particle takes many more. So all are weighed first.
"""

import math
from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.compiling import leaf
from paintbox.samplers.crosscat.factors.lanes import LANES, eliminate
from paintbox.samplers.crosscat.factors.particles import Normals, Particles, copy, log_volume, sweep
from paintbox.samplers.maths import log, log_gamma

_LINE = 8  # numbers
_LEAST_SQUARES = 1e-3  # in place of what rounding leaves of an absurd row's


class Candidates(NamedTuple):
    """Room to work in."""

    added: Floats  # (factors + 1, factors + 1, clusters): the sums of the view's exact cells
    scores: Floats  # (clusters,): the log probability of each with the cells that are not normal
    weights: Floats  # (clusters * particles,), cluster by cluster
    by_particle: Floats  # the same, particle by particle
    sums: Floats  # (factors + 1, factors + 1, LANES)
    df: Floats  # (LANES,)
    determinants: Floats
    scratch: Floats  # for clusters, or for lanes


def candidates(model: Normals, particles: int) -> Candidates:
    size, clusters = model.loadings.shape[1] + 1, -(-model.means.shape[1] // _LINE) * _LINE
    square, pairs = (size, size), (clusters * particles,)
    shapes = (
        (*square, clusters),
        (clusters,),
        pairs,
        pairs,
        (*square, LANES),
        (LANES,),
        (LANES,),
        (clusters + LANES,),
    )
    return Candidates(*map(_aligned, shapes))


def _aligned(shape: tuple[int, ...]) -> Floats:
    """Starting on a line of the cache, so that no vector straddles two."""
    room = np.empty(math.prod(shape) + _LINE)
    return room[-(room.ctypes.data // room.itemsize) % _LINE :][: math.prod(shape)].reshape(shape)


@leaf
def gather(model: Normals, v: int, exact: int, low: Floats, high: Floats, room: Candidates) -> None:
    """Sum the squares and products of a view's exact cells, in each of its clusters."""
    added, scores, weighted = room.added, room.scores, room.scratch
    h, loadings, precisions = len(added) - 1, model.loadings, model.precisions
    most = 2 * exact > model.starts[v + 1] - model.starts[v]  # then take the others from the whole view's sum
    first, lanes = np.uint64(model.clusters[v]), np.uint64(model.clusters[v + 1] - model.clusters[v])
    for a in range(h + 1):
        for b in range(a + 1):
            if most and a < h:
                for k in range(lanes):
                    added[a, b, k] = model.products[a, b, first + k]
            else:
                for k in range(lanes):
                    added[a, b, k] = 0.0
    for n in range(model.starts[v], model.starts[v + 1]):
        j = model.order[n]
        if (low[j] == high[j]) != most:
            for a in range(h):
                for b in range(a + 1):
                    product = (-1.0 if most else 1.0) * loadings[j, a] * loadings[j, b]
                    for k in range(lanes):
                        added[a, b, k] += product * precisions[j, k]
        if low[j] == high[j]:
            value = low[j]
            for k in range(lanes):
                residual = value - model.means[j, k]
                weighted[k] = residual * precisions[j, k]
                added[h, h, k] += weighted[k] * residual
                scores[k] += model.constants[j, k]
            for a in range(h):
                loading = loadings[j, a]
                for k in range(lanes):
                    added[h, a, k] += weighted[k] * loading


@leaf
def weigh(pool: Particles, count: int, width: int, exact: int, room: Candidates, work: Floats) -> None:
    """Find each candidate's log weight. Exact cells leave the `count` particles as sums of squares and products."""
    if not exact:
        for p in range(count):
            for c in range(width):
                room.weights[c * count + p] = log(pool.weights[p]) + room.scores[c]
        return
    sums, found, h, filled, done = room.sums, room.by_particle, len(work) - 1, 0, 0
    for p in range(count):
        s, df = pool.moments[p, h, h], pool.df[p] + exact
        determinant = -sweep(pool.moments, p, -1.0, work)
        offset = log(pool.weights[p]) - log_volume(pool.df[p], s, determinant) + log_gamma(df / 2)
        first = 0
        while first < width:
            run = min(width - first, LANES - filled)
            source, target, lanes = np.uint64(first), np.uint64(filled), np.uint64(run)
            for a in range(h + 1):
                for b in range(a + 1):
                    own = pool.moments[p, a, b]
                    for k in range(lanes):
                        sums[a, b, target + k] = own + room.added[a, b, source + k]
            place = np.uint64(done + filled)
            for k in range(lanes):
                found[place + k], room.df[target + k] = offset + room.scores[source + k], df
            first, filled = first + run, filled + run
            if filled == LANES or done + filled == count * width:
                eliminate(sums, filled, room.determinants, room.scratch)
                place = np.uint64(done)
                for k in range(np.uint64(filled)):
                    squares = max(sums[h, h, k], _LEAST_SQUARES)
                    found[place + k] -= 0.5 * (room.df[k] * log(squares) + room.determinants[k])
                done, filled = done + filled, 0
    for p in range(count):
        for c in range(width):
            room.weights[np.uint64(c * count + p)] = found[np.uint64(p * width + c)]


@leaf
def make(
    pool: Particles, count: int, end: int, v: int, width: int, exact: int, least: float, room: Candidates,
    work: Floats,
) -> int:  # fmt: skip
    """Take out the candidates that weigh more than `least`, as particles from `end` on, with log weights."""
    moments, weights, h = pool.moments, room.weights, len(work) - 1
    for n in range(np.uint64(count * width)):
        if weights[n] > least:
            k, p = divmod(int(np.int64(n)), count)
            copy(pool, p, pool, end)
            if exact:
                for a in range(h + 1):
                    for b in range(a + 1):
                        moments[end, a, b] = moments[end, b, a] = moments[p, a, b] + room.added[a, b, k]
                sweep(moments, end, 1.0, work)
                moments[end, h, h] = max(moments[end, h, h], _LEAST_SQUARES)
            pool.weights[end], pool.df[end], pool.paths[end, v] = log(weights[n]), pool.df[p] + exact, k
            weights[n], end = 0.0, end + 1
    return end
