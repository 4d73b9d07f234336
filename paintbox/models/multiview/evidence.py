"""A score for comparing states that differ in their views, clusters and factors: roughly their log evidence."""

import numpy as np

from paintbox.models.multiview.states import weighted_primitives
from paintbox.samplers.arrays import Floats
from paintbox.samplers.factors.screening import filtered_log_density
from paintbox.samplers.state import SOURCE, UNIT, UPPER, Problem, State
from paintbox.samplers.sweep import DENSITY, DOUBT, LOG_JOINT


def log_evidence(problem: Problem, kept: State, trace: Floats) -> float:
    """The log joint, plus the entropy of the rows' clusters, less what the normal parameters cost (Chib 1995)."""
    layout = problem.data.layout[weighted_primitives(problem)]
    views, density = kept.views[layout[:, UNIT]], trace[DENSITY]
    if (
        layout[:, SOURCE] != layout[:, UPPER]
    ).any():  # the trace has the density of latent values, not of cells
        bounds, labels = np.ascontiguousarray(layout[:, [SOURCE, UPPER]]), kept.labels.astype(np.int32)
        density = filtered_log_density(
            problem.data.cells, bounds, labels, views, kept.loadings, kept.normals, kept.tails[0]
        )
    return float(trace[LOG_JOINT] - trace[DENSITY] + density + trace[DOUBT] - _cost(problem, kept, views))


def _cost(problem: Problem, kept: State, views: np.typing.NDArray[np.int64]) -> float:
    """The divergence of the parameters' posterior from their prior, with each taken to be normal."""
    count, factors = kept.loadings.shape
    mean, strength, shape, variance = kept.hypers[weighted_primitives(problem)].T
    means, precisions = kept.normals[:, :count], kept.normals[:, count:]
    sizes = np.array([np.bincount(labels, minlength=len(means)) for labels in kept.labels])[views].T
    ratios = variance * precisions
    of_means = np.log1p(sizes / strength) + strength * precisions * (means - mean) ** 2 - 1
    of_variances = np.log1p(sizes / (2 * shape)) + 2 * shape * (ratios - 1 - np.log(ratios)) - 1
    information = (sizes * precisions).sum(axis=0)
    of_loadings = np.log1p(information[:, None] * kept.scales**2).sum() * (1 - (factors - 1) / (2 * count))
    of_loadings += ((kept.loadings / kept.scales) ** 2 - 1).sum()
    # Along the factors, a cluster's means are known less well than its errors suggest.
    weighed = kept.loadings.T * information / kept.labels.shape[1]
    outside = [
        np.eye(factors) + weighed[:, views != view] @ kept.loadings[views != view]
        for view in range(-1, len(kept.labels))
    ]
    whole, *rest = np.linalg.slogdet(np.array(outside))[1]
    slack = whole + kept.labels.max(axis=1) @ (whole - np.array(rest))
    return float(0.5 * (((of_means + of_variances) * (sizes > 0)).sum() + of_loadings - slack))
