"""Views matched across draws: the point estimate, and traces of whether chains have found the same views."""

from dataclasses import dataclass

import numpy as np

from paintbox.core.matching import consensus, feature_traces
from paintbox.models.overlapping.state import State
from paintbox.partitions.distances import variations_of_information
from paintbox.partitions.estimates import certainty, minimise_vi
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Bools, Floats, Ints, Labels

_DRAWS = 200
_TRACED_DRAWS = 100  # a chain
_TRACED_ROWS = 200
_TRACED_VIEWS = 4
_REFERENCES = 4


@dataclass(frozen=True)
class PointEstimate:
    """Views are numbered by decreasing number of columns, and clusters by decreasing size."""

    memberships: Floats  # (columns, views)
    clusters: Ints  # (rows, views)
    row_certainty: Floats  # (rows, views)


def point_estimate(kept: list[list[State]]) -> PointEstimate:
    """The views of a central draw that half the draws have. Those with one cluster say nothing, and are left out."""
    pooled = [draw for chain in kept for draw in chain]
    draws = [_clustered(pooled[number]) for number in evenly_spaced(len(pooled), _DRAWS)]
    common = consensus([members for members, _ in draws])
    views, clusters, sure = [], [], []
    for view in np.flatnonzero(common.probabilities.max(axis=1) >= 0.5):
        matched = zip(draws, common.matches[:, view], strict=True)
        labels = np.stack([own[place] for (_, own), place in matched if place >= 0])
        if (best := minimise_vi(labels)).max() > 0:
            views.append(view)
            clusters.append(best)
            sure.append(certainty(labels, best))
    shape = (len(views), pooled[0].labels.shape[1])
    return PointEstimate(
        common.probabilities[views].T,
        np.array(clusters, np.int64).reshape(shape).T,
        np.reshape(sure, shape).T,
    )


def structure_traces(kept: list[list[State]]) -> dict[str, Floats]:
    """Each draw's distance from each chain's first: in memberships, and in the clusters of its widest views."""
    chosen = evenly_spaced(min((len(chain) for chain in kept), default=0), _TRACED_DRAWS)
    traces = feature_traces([[_clustered(chain[i])[0] for i in chosen] for chain in kept], "views")
    if not traces:
        return {}
    rows = np.random.default_rng(0).permutation(kept[0][0].labels.shape[1])[:_TRACED_ROWS]
    later = [chain[i].labels[:, rows] for chain in kept for i in chosen[max(1, len(chosen) // 10) :]]
    stacked, starts = np.concatenate(later), np.cumsum([0] + [len(labels) for labels in later[:-1]])
    stacked = np.stack([np.unique(labels, return_inverse=True)[1] for labels in stacked])
    for number in evenly_spaced(len(kept), _REFERENCES):
        members, labels = _clustered(kept[number][chosen[0]])
        nearest = [
            np.minimum.reduceat(variations_of_information(stacked, labels[view, rows]), starts)
            for view in np.argsort(-members.sum(axis=1), kind="stable")[:_TRACED_VIEWS]
        ]
        if nearest:
            traces[f"distance from chain {number}'s clusters"] = np.mean(nearest, axis=0).reshape(
                len(kept), -1
            )
    return traces


def _clustered(state: State) -> tuple[Bools, Labels]:
    several = state.clusters > 1
    return state.members[several], state.labels[several]
