"""One point of the posterior: compact, as it is kept and saved, and spread out, as kernels take it."""

from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Bools, Floats, Ints, Labels
from paintbox.samplers.overlapping.state import WIDTH, Views

SPARE = 4  # room for new clusters


class State(NamedTuple):
    """View 0 is the background. Views and clusters are in no particular order."""

    members: Bools  # (views, columns)
    labels: Labels  # (views, rows), numbered from 0 without gaps
    experts: Floats  # view after view, each (its columns' slots, its clusters), flattened
    row_parameters: Floats  # (views, 2); the background's are those that views share, if they do
    buffet: Floats  # mass, concentration and discount

    @property
    def clusters(self) -> Ints:
        return np.asarray(self.labels.max(axis=1) + 1, dtype=np.int64)


def slots_of(layout: Ints, members: Bools) -> Bools:
    """From a mask over columns, on the last axis, to one over slots."""
    return np.repeat(members, layout[:, WIDTH], axis=-1)


def spread(layout: Ints, state: State) -> Views:
    """A copy that kernels may change."""
    clusters = state.clusters
    used = _used(layout, state.members, clusters, int(clusters.max()) + SPARE)
    experts = np.zeros(used.shape)
    experts[used] = state.experts
    return Views(state.members.copy(), state.labels.copy(), clusters, experts)


def compact(layout: Ints, views: Views, row_parameters: Floats, buffet: Floats) -> State:
    used = _used(layout, views.members, views.clusters, views.experts.shape[2])
    experts = views.experts[used]
    return State(views.members.copy(), views.labels.copy(), experts, row_parameters.copy(), buffet.copy())


def with_room(views: Views, clusters: int) -> Views:
    """The same views, with room for this many clusters and two more."""
    count, slots, room = views.experts.shape
    if clusters + 2 <= room:
        return views
    experts = np.zeros((count, slots, clusters + clusters // 4 + SPARE))
    experts[:, :, :room] = views.experts
    return views._replace(experts=experts)


def _used(layout: Ints, members: Bools, clusters: Ints, room: int) -> Bools:
    return np.asarray(slots_of(layout, members)[:, :, None] & (np.arange(room) < clusters[:, None, None]))
