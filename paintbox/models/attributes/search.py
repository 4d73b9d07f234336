"""A chain's first state. Features grow slowly from a few nodes, so it starts with too many, and prunes."""

import math
from typing import Any, NamedTuple

import numpy as np

from paintbox import priors
from paintbox.core.packing import first_law_parameters
from paintbox.core.search import Scored, Search, in_time, k_means
from paintbox.inference.sampler import Budget
from paintbox.models.attributes.links import pair_probabilities, sample_pairs
from paintbox.models.attributes.setting import Setting
from paintbox.partitions.labels import canonical, evenly_spaced
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.state import (
    LARGEST_BIAS,
    LARGEST_SCALE,
    OFF,
    Schedule,
    State,
)
from paintbox.tables.networks.network import among

_WEIGHT_SWEEPS = 5
_WEIGHTS_ONLY = Schedule(nodes=False, births=0, splits=0, trades=False, stretch=False)
_LEAST_PATIENCE = 0.3e9  # enough for a small network to settle, even where the warm-up is given
_STANDARD_ERRORS, _JUDGED_DRAWS = 3, 50
_ROUND = 40  # sweeps
_DEGREE_BANDS = 4
_ITERATIONS = 15  # of the power method


class _Climb(NamedTuple):
    state: State
    best_joint: float
    late_draws: list[State]  # none, unless the log joint stopped rising in time


def first_state(setting: Setting, rng: np.random.Generator, budget: Budget) -> State:
    """Settle from overlapping neighbourhoods, and from one feature of spectral clusters, and keep the better.

    No move turns several features into one, so a chain would not find the second kind from the first. The log
    joint alone cannot choose, since it favours a sharp mode over a broad one of more mass. So the clusters must
    also predict left-out pairs as well as the neighbourhoods do, to within three standard errors.
    """
    links = setting.network.matrix(setting.network.links)
    count, either = round(math.sqrt(links.shape[0])), setting.neighbours.astype(np.int64)
    search = Search(budget)

    def settle(features: list[Ints]) -> _Climb:
        search.work = max(search.work, _LEAST_PATIENCE)
        return _settle(setting, _seeded(setting, features, rng), rng, search)

    if setting.buffet is None:
        return settle([_spectral_clusters(links, count, rng)]).state
    overlapping = settle([_degree_bands(either, rng), *_communities(either, rng)])
    if not overlapping.late_draws:
        return overlapping.state
    clustered = settle([_spectral_clusters(links, count, rng)])
    if not (clustered.late_draws and clustered.best_joint > overlapping.best_joint):
        return overlapping.state
    gains = _left_out(setting, clustered.late_draws) - _left_out(setting, overlapping.late_draws)
    as_good = gains.sum() >= -_STANDARD_ERRORS * math.sqrt(gains @ gains)
    return clustered.state if as_good else overlapping.state


def _settle(setting: Setting, state: State, rng: np.random.Generator, search: Search) -> _Climb:
    """Fit the weights, and sweep for as long as the log joint rises."""
    joints, draws = list[float](), [state]

    def sweep_on(*_: object) -> Scored[State]:
        for _sweep in in_time(search.budget, _ROUND):
            schedule = _WEIGHTS_ONLY if len(joints) < _WEIGHT_SWEEPS else None
            draw, joint = setting.step(draws[-1], rng, schedule)[:2]
            joints.append(joint)
            draws.append(draw)
        search.spend(_ROUND * setting.cost(draws[-1]).sweep)
        return Scored(float(np.mean(joints[-_ROUND:] or -math.inf)), draws[-1])

    state = search.climb(Scored(-math.inf, state), sweep_on).state
    if search.over:
        return _Climb(state, -math.inf, [])
    late = draws[1 + len(joints) // 2 :]
    return _Climb(state, max(joints), [late[at] for at in evenly_spaced(len(late), _JUDGED_DRAWS)])


def _left_out(setting: Setting, draws: list[State]) -> Floats:
    """Observed pairs' log probabilities given the others, by importance sampling, times the pairs they stand for."""
    network = setting.network
    pairs, shares = sample_pairs(network)
    linked, inverse = among(pairs, network.links), np.zeros(len(pairs))
    for draw in draws:
        chance = pair_probabilities(draw, pairs)
        inverse += 1 / np.maximum(np.where(linked, chance, 1 - chance), 2.0**-53)
    return np.asarray(-shares * np.log(inverse / len(draws)) * ~among(pairs, network.unobserved))


def _seeded(setting: Setting, features: list[Ints], rng: np.random.Generator) -> State:
    network, law, nodes = setting.network, setting.law, len(setting.network.nodes)
    most = law._most_blocks(nodes)
    labels = np.full((len(features), nodes), OFF, np.int16)
    for row, feature in zip(labels, features, strict=True):
        row[feature != OFF] = canonical(feature[feature != OFF] % most)
    density = (len(network.links) + 0.5) / (network.pair_count - len(network.unobserved) + 1)
    bias = _near(setting.bias, math.log(density / (1 - density)), LARGEST_BIAS)
    buffet = np.ones(3)
    if setting.buffet is not None:
        parameters = (setting.buffet.mass, setting.buffet.concentration, setting.buffet.discount)
        buffet[:] = [_near(p, guess, math.inf) for p, guess in zip(parameters, (1.0, 1.0, 0.1), strict=True)]
    scale = _near(setting.scale, 2.0, LARGEST_SCALE)
    weights = [np.full((blocks, blocks), scale * rng.normal()) for blocks in labels.max(axis=1) + 1]
    return State(
        labels,
        np.concatenate([matrix.ravel() for matrix in weights]),
        np.ascontiguousarray(first_law_parameters(law, len(labels) + 1, rng)),
        buffet,
        np.array([bias, scale]),
    )


def _near(parameter: priors.Parameter, guess: float, limit: float) -> float:
    """The guess, or the nearest value that is well inside the parameter's range."""
    if not isinstance(parameter, priors.Prior):
        return parameter
    low, high = max(parameter.support[0], -limit), min(parameter.support[1], limit)
    margin = 0.01 * min(high - low, 1.0)
    return min(max(guess, low + margin), high - margin)


def _degree_bands(links: Any, rng: np.random.Generator) -> Ints:
    """Bands of equal width in log degree."""
    logs = np.log(links.sum(axis=1) + 1 + rng.random(links.shape[0]))
    edges = np.linspace(logs.min(), logs.max(), _DEGREE_BANDS + 1)[1:-1]
    return np.asarray(np.digitize(logs, edges), np.int64)


def _communities(links: Any, rng: np.random.Generator) -> list[Ints]:
    """Overlapping neighbourhoods that cover most links: a core, and the nodes around it."""
    nodes, degrees, found = links.shape[0], links.sum(axis=1), []
    uncovered = np.ones(links.nnz, bool)

    def places(rows: Ints) -> tuple[Ints, Ints]:
        """Where these nodes' links are in the sparse matrix, and whose each is."""
        lengths = links.indptr[rows + 1] - links.indptr[rows]
        skipped = np.repeat(links.indptr[rows] - np.cumsum(lengths) + lengths, lengths)
        return skipped + np.arange(len(skipped)), np.repeat(rows, lengths)

    for _ in range(round(2 * math.sqrt(nodes))):
        if not degrees.any():
            break
        centre = rng.choice(nodes, p=degrees**2 / (degrees**2).sum())
        at = places(np.array([centre]))[0]
        near = np.append(links.indices[at[uncovered[at]]], centre)
        member = np.bincount(links.indices[places(near)[0]], minlength=nodes) >= max(2, len(near) / 3)
        member[near] = True
        at, sources = places(np.flatnonzero(member))
        inner = member[links.indices[at]]
        found.append(np.where(member, np.bincount(sources[inner], minlength=nodes) > member.sum() / 2, OFF))
        degrees -= np.bincount(sources[inner & uncovered[at]], minlength=nodes)
        uncovered[at[inner]] = False
    return found


def _spectral_clusters(links: Any, count: int, rng: np.random.Generator) -> Ints:
    """k-means on the nodes' links in and out, projected on their leading singular vectors."""
    from scipy import sparse

    matrix: Any = sparse.hstack([links, links.T], format="csr").astype(float)
    points: Floats = rng.normal(size=(links.shape[0], count))
    for _ in range(_ITERATIONS):
        points = np.linalg.qr(matrix @ (matrix.T @ points))[0]
    points = matrix @ (matrix.T @ points)
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-12
    return k_means(points, count, rng, runs=1)
