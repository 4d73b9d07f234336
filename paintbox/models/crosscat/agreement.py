"""The parts of the structure that every chain has found, for when chains disagree on the rest."""

import numpy as np

from paintbox.models.crosscat.estimate import dependence, matching_view
from paintbox.models.crosscat.state import Draw
from paintbox.partitions.estimates import certainty
from paintbox.partitions.labels import by_size, evenly_spaced
from paintbox.samplers.arrays import Bools, Ints

SHARE = 0.75  # of each chain's draws
_DRAWS = 40  # a chain


def shared_groups(kept: list[list[Draw]]) -> list[Ints]:
    """Groups of columns, largest first, of which every chain usually has every pair in one view."""
    from scipy.cluster import hierarchy

    columns = len(kept[0][0].views)
    if columns < 2:
        return []
    together = np.ones((columns, columns))
    for chain in kept:
        np.minimum(together, dependence([_subset(chain)]), out=together)
    tree = hierarchy.linkage(1 - together[np.triu_indices(columns, 1)], "complete")
    groups = by_size(hierarchy.fcluster(tree, 1 - SHARE, "distance"))
    return [np.flatnonzero(groups == group) for group in np.flatnonzero(np.bincount(groups) > 1)]


def shared_rows(kept: list[list[Draw]], columns: Ints, clusters: Ints) -> Bools:
    """Whether every chain usually has each row in its estimated cluster, in the view of these columns."""
    shared = np.ones(len(clusters), dtype=np.bool_)
    for chain in kept:
        labels = np.stack([draw.labels[matching_view(draw, columns)] for draw in _subset(chain)])
        shared &= certainty(labels, clusters) >= SHARE
    return shared


def _subset(chain: list[Draw]) -> list[Draw]:
    return [chain[number] for number in evenly_spaced(len(chain), _DRAWS)]
