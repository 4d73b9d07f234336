"""Counting, renumbering and selecting, for the labels of rows and of units."""

import numpy as np

from paintbox.samplers.arrays import Floats, Ints, Labels
from paintbox.samplers.compiling import helper, leaf
from paintbox.samplers.crosscat.state import UNIT, Data, State


@leaf
def count_clusters(labels: Labels | Ints) -> int:
    top = 0
    for i in range(len(labels)):
        top = max(top, labels[i])
    return top + 1


count_views = count_clusters  # of the units' views; Numba compiles it for each dtype


@helper
def cluster_sizes(labels: Labels) -> Ints:
    sizes = np.zeros(count_clusters(labels), np.int64)
    for i in range(len(labels)):
        sizes[np.uint32(labels[i])] += 1
    return sizes


@helper
def view_sizes(views: Ints, unit_sizes: Ints) -> Ints:
    """The number of columns in each view."""
    sizes = np.zeros(count_views(views), np.int64)
    for unit in range(len(views)):
        sizes[views[unit]] += unit_sizes[unit]
    return sizes


@leaf
def close_gaps(labels: Labels, sizes: Ints) -> None:
    """Renumber the clusters so that none is empty. `sizes` is overwritten with the new numbers."""
    clusters, moved = 0, False
    for k in range(len(sizes)):
        occupied = sizes[k] > 0
        moved = moved or (occupied and k != clusters)
        sizes[k] = clusters
        clusters += occupied
    if moved:
        for i in range(len(labels)):
            labels[i] = sizes[np.uint32(labels[i])]


@helper
def primitives_in(data: Data, groups: Ints, group: int) -> Ints:
    """The primitives of the units whose entry in `groups` is `group`."""
    members, count = np.zeros(len(data.layout), np.int64), 0
    for primitive in range(len(data.layout)):
        if groups[data.layout[primitive, UNIT]] == group:
            members[count] = primitive
            count += 1
    return members[:count]


@helper
def primitives_by_unit(data: Data, units: int) -> tuple[Ints, Ints]:
    """All primitives in order of unit, and where each unit's start."""
    members, starts = np.zeros(len(data.layout), np.int64), np.zeros(units + 2, np.int64)
    for primitive in range(len(members)):
        starts[data.layout[primitive, UNIT] + 2] += 1
    for unit in range(units):
        starts[unit + 2] += starts[unit + 1]
    for primitive in range(len(members)):
        unit = data.layout[primitive, UNIT]
        members[starts[unit + 1]] = primitive
        starts[unit + 1] += 1
    return members, starts


@leaf
def copy_view(state: State, source: int, target: int) -> None:
    """Give one view another's clustering and law parameters."""
    labels, parameters = state.labels, state.row_parameters
    for i in range(labels.shape[1]):
        labels[target, i] = labels[source, i]
    parameters[target, 0], parameters[target, 1] = parameters[source, 0], parameters[source, 1]


@leaf
def drop_view(state: State, view: int, last: int) -> None:
    """Fill the place of a view that has no units left with the last view."""
    copy_view(state, last, view)
    for unit in range(len(state.views)):
        if state.views[unit] == last:
            state.views[unit] = view


@helper
def with_rows(array: Floats, rows: int) -> Floats:
    """A copy of a matrix with this many rows, any new ones zero."""
    grown = np.zeros((rows, array.shape[1]))
    for i in range(min(rows, len(array))):
        for j in range(array.shape[1]):
            grown[i, j] = array[i, j]
    return grown


@helper
def with_length(array: Ints, length: int) -> Ints:
    """A copy of a vector with this length, any new entries zero."""
    grown = np.zeros(length, np.int64)
    for i in range(min(length, len(array))):
        grown[i] = array[i]
    return grown
