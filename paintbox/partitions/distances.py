"""How far apart two partitions of the same items are. Labels may be anything hashable."""

import numpy as np
from numpy.typing import ArrayLike

from paintbox.partitions.labels import as_draws, canonical
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions.contingency import variations

_CHUNK_CELLS = 1 << 20  # labels widened to int64 at a time


def variation_of_information(a: ArrayLike, b: ArrayLike) -> float:
    """Return the metric H(a | b) + H(b | a), in nats (Meila 2007).

    Examples
    --------
    >>> round(variation_of_information([0, 0, 1, 1], [0, 0, 0, 0]), 4)
    0.6931
    """
    first, second, joint = (_entropy(sizes) for sizes in _block_sizes(a, b))
    return max(0.0, 2 * joint - first - second)


def adjusted_rand_index(a: ArrayLike, b: ArrayLike) -> float:
    """Return the agreement on pairs of items: 1 if the partitions are equal, and 0 on average by chance.

    With A, B and J the pairs that are together in `a`, in `b` and in both, and E = A B / (all pairs),
    it is (J - E) / ((A + B) / 2 - E) (Hubert and Arabie 1985).

    Examples
    --------
    >>> adjusted_rand_index([0, 0, 1, 1], ["x", "x", "y", "y"])
    1.0
    """
    sizes = _block_sizes(a, b)
    first, second, joint = (int((size * (size - 1) // 2).sum()) for size in sizes)
    if first == second == joint:
        return 1.0
    items = int(sizes[0].sum())
    pairs = items * (items - 1) // 2
    return 2 * (joint * pairs - first * second) / ((first + second) * pairs - 2 * first * second)


def normalised_mutual_information(a: ArrayLike, b: ArrayLike) -> float:
    """Return I(a; b) / sqrt(H(a) H(b)): 1 if the partitions are equal, and 0 if they are independent.

    The geometric mean is that of the multi-view literature; scikit-learn's default is the arithmetic one.

    Examples
    --------
    >>> normalised_mutual_information([0, 0, 1, 1], [0, 1, 0, 1])
    0.0
    """
    sizes = _block_sizes(a, b)
    if len(sizes[0]) == len(sizes[1]) == len(sizes[2]):
        return 1.0
    if len(sizes[0]) == 1 or len(sizes[1]) == 1:
        return 0.0
    first, second, joint = (_entropy(size) for size in sizes)
    return float(np.clip((first + second - joint) / np.sqrt(first * second), 0.0, 1.0))


def variations_of_information(draws: ArrayLike, reference: ArrayLike) -> Floats:
    """Return the variation of information of each of `draws`, shape (draws, items), from one partition.

    Examples
    --------
    >>> variations_of_information([[1, 1, 0, 0], [0, 0, 0, 0]], [0, 0, 1, 1]).round(4).tolist()
    [0.0, 0.6931]
    """
    many, one = as_draws(draws), canonical(reference)
    _check_lengths(many.shape[1], len(one))
    order, ends = np.argsort(one, kind="stable"), np.cumsum(np.bincount(one))
    counts = np.zeros((2, len(one)), dtype=np.int64)
    distances = np.empty(len(many))
    step = max(1, _CHUNK_CELLS // len(one))
    for start in range(0, len(many), step):
        chunk = np.array(many[start : start + step], dtype=np.int64, order="C")
        variations(chunk, order, ends, counts, distances[start : start + step])
    return distances


def _block_sizes(a: ArrayLike, b: ArrayLike) -> tuple[Ints, Ints, Ints]:
    """The sizes of the blocks of `a`, of `b`, and of their intersections."""
    first, second = canonical(a), canonical(b)
    _check_lengths(len(first), len(second))
    return np.bincount(first), np.bincount(second), np.bincount(canonical(first * len(first) + second))


def _check_lengths(first: int, second: int) -> None:
    if first != second or first == 0:
        raise ValueError(
            f"The partitions must label the same items, one or more, but have {first} and {second} labels."
        )


def _entropy(sizes: Ints) -> float:
    shares = sizes / sizes.sum()
    return float(-(shares * np.log(shares)).sum())
