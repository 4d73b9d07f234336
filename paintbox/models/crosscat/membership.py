"""Which rows go together: a row's companions, and the clusters that new rows would join."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np
from scipy import special

from paintbox.models.crosscat.estimate import PointEstimate, matching_view
from paintbox.models.crosscat.mixtures import Mixtures
from paintbox.models.crosscat.state import Draw
from paintbox.samplers.arrays import Floats, Ints

Seated: TypeAlias = Callable[[int], Floats]  # a view -> new rows' probabilities, (rows, clusters + 1)
Seats: TypeAlias = Callable[[Floats], Seated]  # from those rows' cells
States: TypeAlias = Iterable[tuple[Draw, Seats]]

_TILE = 1 << 16  # rows x clusters


def seats(mixtures: Mixtures) -> Seats:
    """Where views are independent, each seats a row by its own columns."""
    return lambda cells: lambda view: special.softmax(mixtures[view].log_joint(cells), axis=1)


def similarity(draws: Sequence[Draw], row: int, context: list[int]) -> Floats:
    """The share of draws, and of the context's columns, in whose view each row shares this one's cluster."""
    together = np.zeros(draws[0].labels.shape[1], dtype=np.int64)
    for draw in draws:
        for view, columns in _views_of(draw, context):
            together += columns * (draw.labels[view] == draw.labels[view, row])
    return together / (len(draws) * len(context))


def similarity_to_new(states: States, cells: Floats, context: list[int]) -> Floats:
    """The same for one new row, whose cluster is summed out."""
    together, count = np.zeros(1), 0
    for draw, seat in states:
        seated = seat(cells)
        for view, columns in _views_of(draw, context):
            together = together + columns * seated(view)[0, draw.labels[view]]
        count += len(context)
    return together / count


def cluster_probabilities(states: States, estimate: PointEstimate, view: int, cells: Floats) -> Floats:
    """Shape (rows, the estimated view's clusters + 1), the last for a new cluster."""
    columns, estimated = np.flatnonzero(estimate.views == view), estimate.clusters[:, view]
    width = int(estimated.max()) + 2
    total, count = np.zeros((cells.shape[1], width)), 0
    for draw, seat in states:
        own = matching_view(draw, columns)
        homes = np.append(_homes(draw.labels[own].astype(np.int64), estimated), width - 1)
        moves = (homes[:, None] == np.arange(width)).astype(np.float64)
        step = max(1, _TILE // len(homes))
        for start in range(0, len(total), step):
            total[start : start + step] += seat(cells[:, start : start + step])(own) @ moves
        count += 1
    return total / count


def _views_of(draw: Draw, columns: list[int]) -> list[tuple[int, int]]:
    """The views that hold these columns, with how many each holds."""
    return [(view, count) for view, count in enumerate(np.bincount(draw.views[columns]).tolist()) if count]


def _homes(labels: Ints, estimated: Ints) -> Ints:
    """For each of a draw's clusters, the estimated one that holds most of its rows."""
    clusters, width = int(labels.max()) + 1, int(estimated.max()) + 1
    overlaps = np.bincount(labels * width + estimated, minlength=clusters * width)
    return np.asarray(overlaps.reshape(clusters, width).argmax(axis=1))
