"""Redraw each row's cluster in one view, with its weight integrated out and its factors carried along.

Cluster k has an offset c_k: the factors that would be inferred from its means. A row that moves from j to k
adds c_j - c_k to its factors, which is a Gibbs step given u = f + c_j. Where clusters have equal variances, the
row's cells say the same about u in every cluster, so this does as well as integrating the factors out. No
cluster opens or closes, so a row that is alone stays.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.crosscat.factors.algebra import add_outer, cholesky, colour, whiten
from paintbox.samplers.crosscat.factors.normals import Normals, factor_of, read_errors, residuals_of
from paintbox.samplers.crosscat.factors.weights import TILE, draw_weight
from paintbox.samplers.crosscat.state import Problem, State, count_factors
from paintbox.samplers.likelihoods.conjugate import offsets_of, tally_members
from paintbox.samplers.likelihoods.layout import ROW_WEIGHTS, Data, is_weighted, primitives_in
from paintbox.samplers.likelihoods.tiles import draw_cluster, score_tile
from paintbox.samplers.maths import choose, log
from paintbox.samplers.partitions.bookkeeping import cluster_sizes
from paintbox.samplers.partitions.laws import discount_of


@helper
def reseat_with_factors(
    problem: Problem, state: State, normals: Normals, view: int, rng: np.random.Generator
) -> float:
    """Return minus the log probability of the clusters that were drawn, which estimates their entropy."""
    data, labels, tails, doubt = problem.data, state.labels[view], state.tails[0], 0.0
    sizes, discount = cluster_sizes(labels), discount_of(problem.row_law, state.row_parameters[view])
    clusters, weighted = len(sizes), len(normals.views)
    if clusters == 1:
        return doubt
    others, places, terms = _draw_other_primitives(data, state, view, clusters, rng)
    offsets = _offsets(state, normals, view)
    scores, distances = np.zeros((clusters + 1, TILE)), np.zeros((clusters, TILE))
    work, choices, log_weights = np.zeros((4, TILE)), np.zeros(clusters), np.zeros(clusters)
    for k in range(clusters):
        log_weights[k] = log(sizes[k] - discount)
    for start in range(0, len(labels), TILE):
        count = min(TILE, len(labels) - start)
        score_tile(
            data,
            state.latent,
            state.hypers,
            others,
            places,
            terms,
            1,
            clusters + 1,
            start,
            count,
            scores,
            work,
        )
        _score_normals(state, normals, view, offsets, start, count, scores[1:], distances, work)
        for t in range(count):
            row, own = start + t, labels[start + t]
            if sizes[own] == 1:
                continue
            for k in range(clusters):
                choices[k] = scores[k + 1, t] + log_weights[k]
            without = log(sizes[own] - 1 - discount)
            choices[own] = scores[own + 1, t] + without
            chosen, log_probability = choose(choices, clusters, rng.random(), -1)
            doubt -= log_probability
            if chosen != own:
                labels[row], sizes[own], sizes[chosen] = chosen, sizes[own] - 1, sizes[chosen] + 1
                log_weights[own], log_weights[chosen] = without, log(sizes[chosen] - discount)
                for source in range(len(offsets)):
                    change = offsets[source, chosen] - offsets[source, own]
                    state.latent[1 + source, row] += change if source < weighted else -change
                state.latent[ROW_WEIGHTS, row] = draw_weight(tails, distances[chosen, t], work[3, t], rng)
    return doubt


@helper
def _draw_other_primitives(
    data: Data, state: State, view: int, clusters: int, rng: np.random.Generator
) -> tuple[Ints, Ints, Floats]:
    """The view's primitives that are not weighted, their offsets, and their terms as `score_tile` takes them."""
    members, count = primitives_in(data, state.views, view), 0
    for primitive in members:
        members[count] = primitive
        count += not is_weighted(data, primitive)
    members = members[:count]
    places = offsets_of(data, members)
    statistics = tally_members(data, state.latent, members, places, 0, state.labels[view], clusters)
    terms = np.zeros((clusters + 1, places[-1]))
    for k in range(clusters):
        draw_cluster(data, state.hypers, members, places, statistics[k], terms[k + 1], rng)
    return members, places, terms


@helper
def _offsets(state: State, normals: Normals, view: int) -> Floats:
    """For each cluster, as a column: what its offset adds to each weighted primitive, and then the offset."""
    factors, weighted = count_factors(state), len(normals.views)
    root, offsets = np.zeros((factors, factors)), np.zeros((weighted + factors, normals.clusters[view]))
    for h in range(factors):
        root[h, h] = 1.0
    for n in range(weighted):
        add_outer(root, state.loadings[n], 1.0 / state.hypers[normals.primitives[n], 3])
    cholesky(root)
    for k in range(offsets.shape[1]):
        offset = np.zeros(factors)
        for n in range(weighted):
            for h in range(factors if normals.views[n] == view else 0):
                offset[h] += (
                    state.loadings[n, h] * normals.means[n, k] / state.hypers[normals.primitives[n], 3]
                )
        whiten(root, offset)
        colour(root, offset)
        for h in range(factors):
            offsets[weighted + h, k] = offset[h]
            for n in range(weighted):
                offsets[n, k] += state.loadings[n, h] * offset[h]
    return offsets


@leaf
def _score_normals(
    state: State, normals: Normals, view: int, offsets: Floats, start: int, count: int, scores: Floats,
    distances: Floats, work: Floats,
) -> None:  # fmt: skip
    """Add the log density of a tile's errors and factors in each cluster; leave their dimensions in `work[3]`."""
    labels, weighted, tails = state.labels[view][start:], len(normals.views), state.tails[0]
    bases, precisions, dimensions = work[0][:count], work[1][:count], work[3][:count]
    for t in range(count):
        dimensions[t] = 0.0
    for k in range(len(distances)):
        for t in range(count):
            distances[k, t] = 0.0
    for source in range(len(offsets)):
        inside = source < weighted and normals.views[source] == view
        if source >= weighted:
            factor = factor_of(state, source - weighted)[start:]
            for t in range(count):
                bases[t], precisions[t] = -factor[t], 1.0
        else:
            read_errors(state, normals, source, start, bases, precisions)
        if inside:
            residuals = residuals_of(state, source)[start:]
            for t in range(count):
                bases[t] += normals.means[source, np.uint32(labels[t])]
                precisions[t] = not math.isnan(residuals[t])
        for t in range(count):
            bases[t] -= offsets[source, np.uint32(labels[t])]
            dimensions[t] += precisions[t] > 0.0
        for k in range(len(distances)):
            centre = (normals.means[source, k] if inside else 0.0) - offsets[source, k]
            precision = normals.precisions[source, k] if inside else 1.0
            distance, score, log_root = distances[k], scores[k], 0.5 * log(precision)
            for t in range(count):
                distance[t] += precision * precisions[t] * (bases[t] - centre) * (bases[t] - centre)
            for t in range(count if inside else 0):
                score[t] += log_root * precisions[t]
    for k in range(len(distances)):
        distance, score = distances[k], scores[k]
        for t in range(count):
            score[t] -= 0.5 * (tails + dimensions[t]) * log(tails + distance[t])
