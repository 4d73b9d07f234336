"""The stage that learns both laws' parameters, and completes the sweep's trace."""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.samplers.crosscat.sweep import (
    CLUSTERS,
    COLUMN_LAW,
    ENTROPY,
    LOG_JOINT,
    ROW_LAW,
    VIEWS,
    Outcome,
    Schedule,
)
from paintbox.samplers.partitions.bookkeeping import cluster_sizes, view_sizes, with_length
from paintbox.samplers.partitions.laws import learn_law, log_eppf
from paintbox.samplers.priors import log_priors
from paintbox.samplers.staging import stage


@stage
def update_laws(
    problem: Problem, state: State, schedule: Schedule, only: int, seated: int, trace: Floats,
    rng: np.random.Generator,
) -> Outcome:  # fmt: skip
    law, parameters = problem.row_law, state.row_parameters
    widths = view_sizes(state.views, problem.unit_sizes)
    views, most, columns, learning = len(widths), 0, problem.unit_sizes.sum(), rng.random() < schedule.laws
    for view in range(views):
        most = max(most, len(cluster_sizes(state.labels[view])))
    sizes = np.zeros((views + 1, max(most, views)), np.int64)  # each view's clusters, and last the views
    for view in range(views):
        counted = with_length(cluster_sizes(state.labels[view]), most)
        sizes[views, view] = widths[view]
        for k in range(most):
            sizes[view, k] = counted[k]
    if learning:
        learn_law(problem.column_law, state.column_parameters, sizes[views:], rng)
    trace[VIEWS] = views
    trace[LOG_JOINT] += log_eppf(problem.column_law, state.column_parameters, sizes[views])
    trace[LOG_JOINT] += log_priors(problem.column_law.priors, state.column_parameters)
    trace[COLUMN_LAW], trace[COLUMN_LAW + 1] = state.column_parameters[0], state.column_parameters[1]
    for view in range(views):
        owner = view == 0 or not law.shared
        if learning and owner:
            learn_law(law, parameters[view], sizes[view : views if law.shared else view + 1], rng)
        for which in range(2):
            parameters[view, which] = parameters[view if owner else 0, which]
            trace[ROW_LAW + which] += parameters[view, which] * widths[view] / columns
        trace[LOG_JOINT] += log_priors(law.priors, parameters[view]) if owner else 0.0
        trace[LOG_JOINT] += log_eppf(law, parameters[view], sizes[view])
        for size in sizes[view]:
            if size > 0:
                weight = size / state.labels.shape[1]
                trace[CLUSTERS] += widths[view]
                trace[ENTROPY] -= weight * math.log(weight) * widths[view] / columns
    trace[CLUSTERS] /= columns
    return True, state.normals
