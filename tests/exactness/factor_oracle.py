"""Multiview's prior, from the model's definition. It imports nothing from the library.

Everything works on many cases at once, which are on the first axis.
"""

import dataclasses
from collections.abc import Callable
from types import SimpleNamespace

import numpy as np
from scipy import special

from . import oracle

LEVELS = 3

# Laws: from the blocks' sizes, the weights of joining each and of opening another.


def pitman_yor(concentration, discount):
    return lambda sizes, items, blocks: (sizes - discount, concentration + blocks * discount)


def finite_dirichlet(most, concentration):
    return lambda sizes, items, blocks: (sizes + concentration, (most - blocks) * concentration)


def gnedin(gamma):
    return lambda sizes, items, blocks: ((sizes + 1) * (items - blocks + gamma), blocks * (blocks - gamma))


@dataclasses.dataclass(frozen=True)
class Prior:
    """Parameters have frozen SciPy distributions."""

    law: Callable  # of the rows and of the columns
    kinds: tuple  # for each column: "normal", "count" or "category"
    hypers: dict  # for each kind
    scale: object
    tails: object
    fewest: int
    most: int
    log_odds: float

    @property
    def normal(self):
        return np.flatnonzero(np.array(self.kinds) == "normal")

    @property
    def factor_shares(self):
        """The probability of each number of factors, from none."""
        counts = np.arange(self.most + 1)
        odds = np.exp(self.log_odds * counts) * (counts >= self.fewest)
        return odds / odds.sum()


@dataclasses.dataclass(frozen=True)
class World:
    """States with their data. A factor that is absent has a scale, loadings and values of 0."""

    views: np.ndarray  # (cases, columns)
    labels: np.ndarray  # (cases, columns, rows): the clusters in each column's view
    hypers: np.ndarray = None  # (cases, columns, 4)
    tails: np.ndarray = None  # (cases,)
    scales: np.ndarray = None  # (cases, factors)
    loadings: np.ndarray = None  # (cases, normal columns, factors)
    weights: np.ndarray = None  # (cases, rows)
    factors: np.ndarray = None  # (cases, factors, rows)
    means: np.ndarray = None  # (cases, normal columns, clusters)
    variances: np.ndarray = None  # the same
    values: np.ndarray = None  # (cases, columns, rows); NaN is missing

    def but(self, **fields):
        return dataclasses.replace(self, **fields)


def of_rows(by_cluster, labels):
    return np.take_along_axis(by_cluster, labels, axis=-1)


def draw_partitions(law, cases, items, rng):
    labels, sizes = np.zeros((cases, items), int), np.ones((cases, 1))
    for item in range(1, items):
        if sizes[:, -1].any():
            sizes = np.pad(sizes, [(0, 0), (0, 1)])
        blocks, places = (sizes > 0).sum(axis=1, keepdims=True), np.arange(sizes.shape[1])
        joining, opening = law(sizes, item, blocks)
        passed = (joining * (places < blocks) + opening * (places == blocks)).cumsum(axis=1)
        labels[:, item] = (passed < passed[:, -1:] * rng.random((cases, 1))).sum(axis=1)
        sizes[np.arange(cases), labels[:, item]] += 1
    return labels


def draw_world(prior, cases, rows, rng):
    columns = len(prior.kinds)
    views = draw_partitions(prior.law, cases, columns, rng)
    labels = draw_partitions(prior.law, cases * columns, rows, rng).reshape(cases, columns, rows)
    return draw_given_clusters(prior, World(views, np.take_along_axis(labels, views[..., None], 1)), rng)


def draw_given_clusters(prior, world, rng):
    cases, hypers = len(world.views), np.zeros((*world.views.shape, 4))
    for column, kind in enumerate(prior.kinds):
        for which, parameter in enumerate(prior.hypers[kind]):
            hypers[:, column, which] = parameter.rvs(cases, rng)
    present = np.arange(prior.most) < rng.choice(prior.most + 1, (cases, 1), p=prior.factor_shares)
    scales = prior.scale.rvs(present.shape, rng) * present
    loadings = scales[:, None] * rng.standard_normal((cases, len(prior.normal), prior.most))
    world = world.but(hypers=hypers, tails=prior.tails.rvs(cases, rng), scales=scales, loadings=loadings)
    return draw_values(prior, draw_rows_and_clusters(prior, world, rng), rng)


def draw_rows_and_clusters(prior, world, rng):
    """New weights and factors, and new means and variances."""
    (cases, _, rows), half = world.labels.shape, world.tails[:, None] / 2
    weights = rng.gamma(half, 1 / half, (cases, rows))
    factors = rng.standard_normal((cases, prior.most, rows)) / np.sqrt(weights[:, None])
    mean, strength, shape, variance = normal_hypers(prior, world)
    variances = shape * variance / rng.standard_gamma(shape, (*shape.shape[:2], world.labels.max() + 1))
    means = rng.normal(mean, np.sqrt(variances / strength))
    factors = factors * (world.scales > 0)[..., None]
    return world.but(weights=weights, factors=factors, means=means, variances=variances)


def draw_values(prior, world, rng):
    """New values for all cells. The parameters of counts and categories are drawn on the way."""
    values, labels = np.empty(world.labels.shape), world.labels[:, prior.normal]
    spreads = np.sqrt(of_rows(world.variances, labels) / world.weights[:, None])
    centres = of_rows(world.means, labels) + world.loadings @ world.factors
    values[:, prior.normal] = rng.normal(centres, spreads)
    for column, kind in enumerate(prior.kinds):
        labels, first, second = world.labels[:, column], *world.hypers[:, column, :2].T[..., None]
        size = len(labels), labels.max() + 1
        if kind == "count":
            values[:, column] = rng.poisson(of_rows(rng.gamma(first, second / first, size), labels))
        elif kind == "category":
            shares = of_rows(rng.standard_gamma(first, (LEVELS, *size)), labels[None])
            values[:, column] = np.argmax(shares / rng.standard_exponential(shares.shape), axis=0)
    return world.but(values=values)


def normal_hypers(prior, world):
    """The mean, strength, shape and variance, each of shape (cases, normal columns, 1)."""
    return np.moveaxis(world.hypers[:, prior.normal], -1, 0)[..., None]


def normal_cluster(count, mass, total, squares, strength, shape, variance):
    """A cluster's log density, less its cells' log root weights; and its posterior mean and typical variance.

    The sums are of residuals less the prior's mean. Those are jointly Student's t, with 2 shape degrees of
    freedom and scale matrix variance (diag(1 / w) + 1 / strength).
    """
    distance, half = (squares - total**2 / (strength + mass)) / variance, shape + count / 2
    log_determinant = count * np.log(2 * np.pi * shape * variance) + np.log1p(mass / strength)
    log_kernel = special.gammaln(half) - special.gammaln(shape) - half * np.log1p(distance / (2 * shape))
    typical = variance * (shape + distance / 2) / half
    return log_kernel - log_determinant / 2, total / (strength + mass), typical


def posterior(prior, cells, hypers, log_law, samples, rng):
    """The posterior of a tiny table of normal columns, whose `hypers` are fixed; as `oracle.Posterior`.

    Partitions are enumerated, and means and variances are integrated exactly. The rest is averaged over draws
    from the prior, whose number, given their unequal weights, is worth `effective`.
    """
    (columns, rows), (mean, *others) = cells.shape, hypers
    blank = World(np.zeros((samples, columns), int), np.zeros((samples, columns, rows), int))
    world = draw_given_clusters(prior, blank, rng)
    groupings, clusterings = oracle.partitions(columns), oracle.partitions(rows)
    blocks = {tuple(labels == k) for labels in clusterings for k in set(labels)}
    likelihoods = []
    for column, values in enumerate(cells):
        seen, terms = ~np.isnan(values), {}
        gaps = np.nan_to_num(values) - mean - (world.loadings[:, [column]] @ world.factors)[:, 0]
        powers = world.weights, world.weights * gaps, world.weights * gaps**2
        for block in blocks:
            inside = 1.0 * (seen & block)
            terms[block] = normal_cluster(inside.sum(), *(one @ inside for one in powers), *others)[0]
        logs = np.array([sum(terms[tuple(labels == k)] for k in set(labels)) for labels in clusterings])
        likelihoods.append(np.exp(logs + np.log(world.weights) @ seen / 2))

    row_law = np.exp([[log_law(np.bincount(labels))] for labels in clusterings])
    joint, evidence = np.zeros((len(groupings), columns, len(clusterings))), 0.0
    for y, views in enumerate(groupings):
        scores = [
            row_law * np.prod([likelihoods[c] for c in np.flatnonzero(views == view)], axis=0)
            for view in range(views.max() + 1)
        ]
        totals = [score.sum(axis=0) for score in scores]
        own = np.exp(log_law(np.bincount(views))) * np.prod(totals, axis=0)
        for view, (score, total) in enumerate(zip(scores, totals, strict=True)):
            joint[y, views == view] = score @ (own / total)
        evidence = evidence + own
    joint, shares = joint / evidence.sum(), evidence / evidence.sum()
    return SimpleNamespace(
        joint=joint,
        groupings=joint[:, 0].sum(axis=1),
        clusterings=joint.sum(axis=0),
        world=world,
        shares=shares,
        effective=1 / (shares @ shares),
        log_evidence=np.log(evidence.mean()),
    )
