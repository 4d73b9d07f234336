"""Counting and renumbering, for the labels of rows and of units."""

import numpy as np

from paintbox.samplers.arrays import Floats, Ints, Labels
from paintbox.samplers.compiling import helper, leaf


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
