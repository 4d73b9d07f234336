"""Functions of a Multiview state and its data, whose means an exact move leaves alone; one number per case.

None depends on how views or clusters are numbered. Like the oracle, this imports nothing from the library.
"""

import itertools

import numpy as np
from scipy import special

from .factor_oracle import LEVELS, normal_cluster, normal_hypers, of_rows

EXPLICIT = "explicit"  # begins the name of each statistic that reads the clusters' means or variances


def statistics(prior, world):
    found = {}
    for part in (_partitions, _parameters, _rows, _normal_cells, _other_cells):
        for name, terms in part(prior, world):
            found[name] = np.reshape(terms, (len(world.views), -1)).sum(axis=1, dtype=float)
    return found


def _by_cluster(terms, labels):
    """Sums over the last axis, within each cluster."""
    terms, labels = np.broadcast_arrays(terms, labels)
    lines, clusters = labels[..., 0].size, labels.max() + 1
    places = labels + clusters * np.arange(lines).reshape(*labels.shape[:-1], 1)
    return np.bincount(places.ravel(), terms.ravel(), lines * clusters).reshape(*labels.shape[:-1], clusters)


def _ranks(name, ranks, present=True):
    yield f"{name}: rank", (ranks - 0.5) * present
    yield f"{name}: spread", ((ranks - 0.5) ** 2 - 1 / 12) * present


def _standard(name, scores, present):
    """Of numbers that are nearly standard normal."""
    yield f"{name}: sum", scores * present
    yield f"{name}: squares", (scores**2 - 1) * present
    yield f"{name}: size", (abs(scores) - np.sqrt(2 / np.pi)) * present


def _products(lines):
    """The inner products of distinct lines of each case."""
    return (lines @ lines.swapaxes(1, 2)) * (1 - np.eye(lines.shape[1]))


def _partitions(prior, world):
    sizes, labels = _by_cluster(1.0, world.labels), world.labels
    yield "views", world.views.max(axis=1)
    yield "columns together", world.views[:, None] == world.views[..., None]
    yield "clusters", sizes > 0
    yield "rows alone", sizes == 1
    yield "rows together", sizes**2
    yield "the first rows together", labels[..., 0] == labels[..., 1]
    yield "the first and last rows together", labels[..., 0] == labels[..., -1]
    for a, b in itertools.combinations(range(len(prior.kinds)), 2):
        yield f"columns {a} and {b} together", world.views[:, a] == world.views[:, b]


def _parameters(prior, world):
    for kind, parameters in prior.hypers.items():
        for which, parameter in enumerate(parameters):
            values = world.hypers[:, np.array(prior.kinds) == kind, which]
            yield from _ranks(f"{kind} hyperparameter {which}", parameter.cdf(values))
    present = world.scales > 0
    yield "factors", present
    for count in range(prior.most + 1):
        yield f"{count} factors", present.sum(axis=1) == count
    yield from _ranks("tails", prior.tails.cdf(world.tails))
    yield from _ranks("scales", prior.scale.cdf(world.scales), present)
    yield from _ranks("the first scale", prior.scale.cdf(world.scales[:, 0]), present[:, 0])
    loadings = world.loadings / np.where(present, world.scales, 1)[:, None]
    yield from _standard("loadings", loadings, present[:, None])
    for n in range(len(prior.normal)):
        yield f"loadings of normal column {n}", (loadings[:, n] ** 2 - 1) * present
    yield "loadings: products", _products(loadings.swapaxes(1, 2)) ** 2


def _rows(prior, world):
    half, roots, present = world.tails[:, None] / 2, np.sqrt(world.weights[:, None]), world.scales > 0
    ranks, scores = special.gammainc(half, half * world.weights), roots * world.factors
    yield from _ranks("weights", ranks)
    yield from _standard("factors", scores, present[..., None])
    yield from _standard("the last row's factors", scores[..., -1], present)
    yield "factors: products", _products(scores) ** 2
    yield "factors by weight", (scores**2 - 1) * present[..., None] * (ranks[:, None] - 0.5)
    yield "factors: the table's mean", (roots * scores).sum(axis=2) ** 2 / (roots**2).sum(axis=2)
    sums = _by_cluster((roots * scores)[:, None], world.labels[:, :, None])
    masses = _by_cluster(roots**2, world.labels)[:, :, None]
    yield "factors: clusters' means", (sums**2 / (masses + 1e-30) - 1) * (sums != 0)


def _normal_cells(prior, world):
    labels, values = world.labels[:, prior.normal], world.values[:, prior.normal]
    mean, strength, shape, variance = normal_hypers(prior, world)
    seen, shared, weights = ~np.isnan(values), world.loadings @ world.factors, world.weights[:, None]
    gaps, clusters = np.nan_to_num(values - shared - mean), labels.max() + 1
    sums = [_by_cluster(terms * seen, labels) for terms in (1.0, weights, weights * gaps, weights * gaps**2)]
    density, centres, typical = normal_cluster(*sums, strength, shape, variance)
    yield "residuals: log density", density.sum(axis=2) + (np.log(weights) * seen).sum(axis=2) / 2
    yield "values", np.tanh(np.nan_to_num(values))
    occupied = _by_cluster(1.0, labels) > 0
    means, variances = world.means[..., :clusters] - mean, world.variances[..., :clusters]
    yield from _ranks(
        f"{EXPLICIT} variances", special.gammainc(shape, shape * variance / variances), occupied
    )

    parts = shared * np.sqrt(weights / (1e-30 + (world.loadings**2).sum(axis=2, keepdims=True)))
    for name, own, spreads in [("fitted", centres, typical), (EXPLICIT, means, variances)]:
        scores = own * np.sqrt(strength / spreads) * occupied
        errors = (gaps - of_rows(own, labels)) * np.sqrt(weights / of_rows(spreads, labels)) * seen
        yield from _standard(f"{name} means", scores, occupied)
        yield from _standard(f"{name} errors", errors, seen)
        yield from _standard(f"{name} errors of the last row", errors[..., -1], seen[..., -1])
        for n in range(len(prior.normal)):
            yield f"{name} errors in normal column {n}", (errors[:, n] ** 2 - 1) * seen[:, n]
            yield f"{name} means of normal column {n}", scores[:, n]
        yield f"{name} errors by weight", (errors**2 - 1) * seen * np.tanh(np.log(weights))
        yield f"{name} errors: products", _products(errors) ** 2
        yield f"{name} errors along the loadings", _products(errors) * np.tanh(_products(world.loadings))
        yield f"{name} errors along the factors", errors * parts
        yield (
            f"{name} errors against the factors",
            (errors @ (np.sqrt(weights) * world.factors).swapaxes(1, 2)) ** 2,
        )
        yield f"{name} errors: clusters' means", _by_cluster(errors, labels) ** 2 / (sums[0] + 1)
        yield f"{name} means along the factors", scores * _by_cluster(parts, labels) / np.sqrt(sums[0] + 1)
        yield f"{name} means along the errors", scores * _by_cluster(errors, labels) / np.sqrt(sums[0] + 1)


def _other_cells(prior, world):
    """Their log likelihoods, but for terms that no clustering changes."""
    for column, kind in enumerate(prior.kinds):
        labels, values = world.labels[:, column], world.values[:, column]
        first, second = world.hypers[:, column, :2].T[..., None]
        count = _by_cluster(~np.isnan(values), labels)
        if kind == "count":
            rate, shape = first / second, first + _by_cluster(np.nan_to_num(values), labels)
            terms = special.gammaln(shape) - special.gammaln(first)
            terms += first * np.log(rate) - shape * np.log(rate + count)
            yield "counts", terms.sum(axis=1) - np.nansum(special.gammaln(values + 1), axis=1)
        elif kind == "category":
            terms = special.gammaln(LEVELS * first) - special.gammaln(LEVELS * first + count)
            for level in range(LEVELS):
                terms += special.gammaln(first + _by_cluster(values == level, labels)) - special.gammaln(
                    first
                )
            yield "categories", terms
