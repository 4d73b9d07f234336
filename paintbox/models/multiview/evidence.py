"""A score for comparing states that differ in their views, clusters and factors: roughly their log evidence."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from paintbox.families.primitives import Primitive
from paintbox.models.multiview.first_states import weighted_primitives
from paintbox.samplers.arrays import Floats, Labels
from paintbox.samplers.crosscat.factors.screening import filter_rows
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import DENSITY, DOUBT, LOG_JOINT
from paintbox.samplers.likelihoods.layout import SOURCE, UNIT, UPPER, weighted_mask

_OPEN_CELL = 0.4  # about what a cell with one bound says of its mean, as a share of what a number would


def has_intervals(problem: Problem) -> bool:
    return bool((problem.data.layout[:, SOURCE] != problem.data.layout[:, UPPER]).any())


def log_evidence(problem: Problem, primitives: Sequence[Primitive], kept: State, trace: Floats) -> float:
    """The log joint, plus the entropy of the rows' clusters, less what the normal parameters cost (Chib 1995)."""
    # The trace knows the latent values, so it overstates both their density and how sure the clusters are.
    cells = _of_cells(problem, primitives, kept) if has_intervals(problem) else trace[DENSITY] + trace[DOUBT]
    return float(trace[LOG_JOINT] - trace[DENSITY] + cells - _cost(problem, kept))


def _of_cells(problem: Problem, primitives: Sequence[Primitive], kept: State) -> float:
    """The weighted cells' log density given the clusters, less the clusters' log probability given all cells."""
    data, rows = problem.data, kept.labels.shape[1]
    homes, weighted = kept.views[data.layout[:, UNIT]], weighted_mask(data)
    bounds = np.ascontiguousarray(data.layout[weighted][:, [SOURCE, UPPER]])

    trail = np.zeros((rows, len(bounds)))

    def densities(labels: Labels, rival: bool) -> Floats:
        found = np.zeros(rows)
        filter_rows(
            data.cells,
            bounds,
            labels,
            homes[weighted],
            kept.loadings,
            kept.normals,
            kept.tails[0],
            trail,
            rival,
            found,
        )
        return found

    given = densities(kept.labels.astype(np.int32), False)
    total = given.sum()
    for view, own in enumerate(kept.labels.astype(np.int64)):
        sizes, labels = np.bincount(own), kept.labels.astype(np.int32)
        scores = np.tile(np.log(sizes), (rows, 1))
        for number in np.flatnonzero((homes == view) & ~weighted).tolist():
            primitive, cells = primitives[number], data.cells[data.layout[number, SOURCE]]
            statistics = primitive.statistics(cells, own, len(sizes))
            scores += primitive.predictive(statistics, kept.hypers[number]).log_scores(cells[None])
        for cluster in range(len(sizes) if len(sizes) > 1 and view in homes[weighted] else 0):
            labels[view] = cluster
            scores[:, cluster] += densities(labels, True)
        total -= special.log_softmax(scores, axis=1)[np.arange(rows), own].sum()
    return float(total)


def _cost(problem: Problem, kept: State) -> float:
    """The divergence of the parameters' posterior from their prior, with each taken to be normal."""
    (count, factors), primitives = kept.loadings.shape, weighted_primitives(problem)
    layout, (mean, strength, shape, variance) = problem.data.layout[primitives], kept.hypers[primitives].T
    views, means, precisions = kept.views[layout[:, UNIT]], kept.normals[:, :count], kept.normals[:, count:]
    widths = problem.data.cells[layout[:, UPPER]] - problem.data.cells[layout[:, SOURCE]]
    told = np.where(np.isinf(widths), _OPEN_CELL, ~np.isnan(widths)).mean(axis=1)
    sizes = np.array([np.bincount(labels, minlength=len(means)) for labels in kept.labels])[views].T * told
    ratios, information = variance * precisions, (sizes * precisions).sum(axis=0)
    of_means = np.log1p(sizes / strength) + strength * precisions * (means - mean) ** 2 - 1
    of_variances = np.log1p(sizes / (2 * shape)) + 2 * shape * (ratios - 1 - np.log(ratios)) - 1
    unrotated = 1 - (factors - 1) / (2 * count)
    of_loadings = (
        unrotated * np.log1p(information[:, None] * kept.scales**2) + (kept.loadings / kept.scales) ** 2 - 1
    )
    # Along the factors, a cluster's means are known less well than its errors suggest.
    weighed = kept.loadings.T * information / kept.labels.shape[1]
    outside = [
        weighed[:, views != view] @ kept.loadings[views != view] for view in range(-1, len(kept.labels))
    ]
    whole, *rest = np.linalg.slogdet(np.eye(factors) + np.array(outside))[1]
    slack = whole + kept.labels.max(axis=1) @ (whole - np.array(rest))
    return float(0.5 * (((of_means + of_variances) * (sizes > 0)).sum() + of_loadings.sum() - slack))
