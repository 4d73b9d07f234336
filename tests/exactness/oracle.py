"""CrossCat's posterior by enumeration, from the model's definition. It imports nothing from the library.

A parameter is a number, or a frozen SciPy distribution that is integrated out by quadrature. A parameter's
*rank* is its prior's distribution function at its value: bounded, and uniform under the prior.
"""

import itertools
from functools import cache, reduce

import numpy as np
from scipy import stats
from scipy.special import gammaln, logsumexp

NODES = 32


@cache
def partitions(items):
    """Every partition, as labels numbered in order of appearance: (partitions, items)."""
    found = [()]
    for _ in range(items):
        found = [(*labels, label) for labels in found for label in range(max(labels, default=-1) + 2)]
    return np.array(found)


def positions(labels):
    """The position in `partitions` of each row of labels, however they are numbered."""

    def code(labels):
        first, second = np.triu_indices(labels.shape[-1], 1)
        return (labels[..., first] == labels[..., second]) @ (1 << np.arange(len(first)))

    codes = code(partitions(labels.shape[-1]))
    order = np.argsort(codes)
    return order[np.searchsorted(codes[order], code(labels))]


# Laws: the log probability of a partition with these block sizes.


def pitman_yor(sizes, concentration, discount=0.0):
    total, seated = 0.0, 0
    for block, size in enumerate(sizes):
        for member in range(size):
            if seated:
                weight = member - discount if member else concentration + block * discount
                total = total + np.log(weight / (concentration + seated))
            seated += 1
    return total


def finite_dirichlet(sizes, concentration, blocks):
    """Dirichlet-multinomial labels, times the number of ways to label the blocks."""
    if len(sizes) > np.max(blocks):
        return -np.inf
    labellings = gammaln(blocks + 1) - gammaln(blocks - len(sizes) + 1)
    within = sum(gammaln(concentration + size) - gammaln(concentration) for size in sizes)
    return (
        labellings + within + gammaln(blocks * concentration) - gammaln(blocks * concentration + sum(sizes))
    )


def finite_mixture(sizes, concentration, *, prior):
    terms = [np.log(p) + finite_dirichlet(sizes, concentration, m) for m, p in enumerate(prior, 1) if p]
    return reduce(np.logaddexp, terms)


def gnedin(sizes, gamma):
    total, seated = 0.0, 0
    for block, size in enumerate(sizes):
        for member in range(size):
            if seated:
                weight = (member + 1) * (seated - block - 1 + gamma) if member else block * (block - gamma)
                total = total + np.log(weight / (seated * (seated + gamma)))
            seated += 1
    return total


# Likelihoods: the log marginal probability of one cluster's values.


def normal(values, mean, strength, shape, variance):
    """Jointly Student's t, with 2 shape degrees of freedom and scale matrix variance (I + 1 / strength)."""
    size, gaps = len(values), np.subtract.outer(values, mean)
    distance = ((gaps**2).sum(axis=0) - gaps.sum(axis=0) ** 2 / (strength + size)) / variance
    log_determinant = size * np.log(2 * np.pi * shape * variance) + np.log1p(size / strength)
    log_kernel = -(shape + size / 2) * np.log1p(distance / (2 * shape))
    return gammaln(shape + size / 2) - gammaln(shape) - log_determinant / 2 + log_kernel


def poisson(values, shape, mean):
    """Bayes' rule at a rate of 1: likelihood times prior over posterior."""
    prior = stats.gamma.logpdf(1, shape, scale=mean / shape)
    posterior = stats.gamma.logpdf(1, shape + values.sum(), scale=1 / (shape / mean + len(values)))
    return stats.poisson.logpmf(values, 1).sum() + prior - posterior


def categorical(values, concentration, *, shares):
    """Polya's urn."""
    total = 0.0
    for drawn, value in enumerate(values):
        alike = (values[:drawn] == value).sum() + concentration * shares[int(value)]
        total = total + np.log(alike / (drawn + concentration * sum(shares)))
    return total


class Factor:
    """One factor of the joint probability, for each partition at each quadrature node of its parameters."""

    def __init__(self, log_probability, parameters, items):
        self.learned = {i: prior for i, prior in enumerate(parameters) if hasattr(prior, "ppf")}
        points, weights = np.polynomial.legendre.leggauss(NODES)
        grid = np.array(list(itertools.product(range(NODES), repeat=len(self.learned))), dtype=int)
        self.ranks = dict(zip(self.learned, (points[grid.T] + 1) / 2, strict=True))
        values = [
            self.learned[i].ppf(self.ranks[i]) if i in self.learned else np.full(len(grid), float(value))
            for i, value in enumerate(parameters)
        ]
        self.log_weights = np.log(weights[grid] / 2).sum(axis=1)
        evaluate = log_probability(values)
        self.terms = np.array([evaluate(labels) + np.zeros(len(grid)) for labels in partitions(items)])
        self.marginal = logsumexp(self.terms + self.log_weights, axis=1)

    def nodes_given(self, probabilities):
        """The nodes' posterior, if it depends only on a partition that has these probabilities."""
        possible = probabilities > 0
        given = np.exp(self.terms[possible] + self.log_weights - self.marginal[possible, None])
        return probabilities[possible] @ given


def law_factor(law, parameters, items):
    def bind(values):
        return lambda labels: law(np.bincount(labels), *values)

    return Factor(bind, parameters, items)


def column_factor(likelihood, parameters, cells):
    def bind(values):
        @cache
        def cluster(rows):
            return likelihood(cells[list(rows)], *values) if rows else 0.0

        seen = ~np.isnan(cells)
        return lambda labels: sum(cluster(tuple(np.flatnonzero(seen & (labels == k)))) for k in set(labels))

    return Factor(bind, parameters, len(cells))


class Posterior:
    """`joint[y, c, z]` is the probability that the grouping is y and that column c's view has clustering z."""

    def __init__(self, columns, row_law, column_law, *, shared=False, allowed=lambda views: True):
        self.columns, self.row_law, self.column_law = columns, row_law, column_law
        groupings = partitions(len(columns))
        # Shared parameters are integrated outside the product over views, and the others inside it.
        priors = row_law.terms.T if shared else row_law.marginal[None]
        logs = np.full((len(priors), len(groupings), len(columns), priors.shape[1]), -np.inf)
        for y, views in enumerate(groupings):
            if not allowed(views):
                continue
            evidence = column_law.marginal[y] + (row_law.log_weights if shared else np.zeros(1))
            for view in set(views):
                scores = priors + sum(columns[c].marginal for c in np.flatnonzero(views == view))
                total = logsumexp(scores, axis=1)
                logs[:, y, views == view] = (scores - total[:, None])[:, None]
                evidence = evidence + total
            logs[:, y] += evidence[:, None, None]
        self.log_evidence = logsumexp(logs[:, :, 0])
        by_node = np.exp(logs - self.log_evidence)
        self.joint = by_node.sum(axis=0)
        self.groupings, self.clusterings = self.joint[:, 0].sum(axis=1), self.joint.sum(axis=0)
        # The row law's nodes, in the view of the first column.
        self.row_nodes = (
            by_node[:, :, 0].sum(axis=(1, 2)) if shared else row_law.nodes_given(self.clusterings[0])
        )
