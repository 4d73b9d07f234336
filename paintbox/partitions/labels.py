"""Partitions as arrays of labels."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from paintbox.samplers.arrays import Ints


def canonical(labels: ArrayLike) -> Ints:
    """Number a partition's blocks from 0 in order of appearance.

    Parameters
    ----------
    labels : array_like, shape (items,)
        Any hashable labels; equal ones share a block. None may be missing.

    Examples
    --------
    >>> canonical(["b", "a", "b", 7])
    array([0, 1, 0, 2])
    """
    values: NDArray[Any]
    if isinstance(labels, list | tuple):  # NumPy would turn 1 and "1" into the same text
        values = np.fromiter(labels, dtype=object, count=len(labels))
    else:
        values = np.asarray(labels)
    if values.ndim != 1:
        raise ValueError(f"A partition needs one label per item, but the labels have shape {values.shape}.")
    try:
        codes = pd.factorize(values)[0]
    except TypeError as error:
        raise ValueError("A partition needs one label per item, such as a number or a string.") from error
    if (codes < 0).any():
        raise ValueError(f"The label of item {np.argmin(codes)} is missing. Give every item a label.")
    return codes.astype(np.int64, copy=False)


def entropy(labels: Ints) -> float:
    """Of the blocks' shares, in nats."""
    shares = np.bincount(labels) / len(labels)
    return float(-shares @ np.log(np.where(shares > 0, shares, 1)))


def by_size(labels: ArrayLike) -> Ints:
    """Number a partition's blocks from 0 by decreasing size, and equal sizes in order of appearance."""
    codes = canonical(labels)
    ranks: Ints = np.argsort(np.argsort(-np.bincount(codes), kind="stable")).astype(np.int64)
    return ranks[codes]


def as_draws(draws: ArrayLike) -> NDArray[np.integer]:
    """Check many partitions, shape (draws, items), and give them labels below the number of items."""
    array = np.asarray(draws)
    if array.ndim != 2 or array.size == 0:
        raise ValueError(f"The draws need shape (draws, items), with one or more of each, not {array.shape}.")
    if array.dtype.kind in "iu" and array.min() >= 0 and array.max() < array.shape[1]:
        return array
    return np.stack([canonical(draw) for draw in array])


def block_sizes(labels: ArrayLike) -> tuple[Ints, tuple[int, ...]]:
    """Each partition's block sizes, zero-padded to (batch, blocks), and the shape of the leading axes."""
    array = np.array(labels, dtype=object) if isinstance(labels, list | tuple) else np.asarray(labels)
    if array.ndim == 0 or array.shape[-1] == 0:
        raise ValueError(f"A partition needs one label for each of one or more items, not {labels!r}.")
    codes = array if array.dtype.kind in "iub" else canonical(array.ravel())
    ordered = np.sort(codes.reshape(-1, array.shape[-1]), axis=1)
    blocks = np.zeros(ordered.shape, np.int64)
    np.cumsum(ordered[:, 1:] != ordered[:, :-1], axis=1, out=blocks[:, 1:])
    width = int(blocks[:, -1].max(initial=0)) + 1
    blocks += width * np.arange(len(blocks))[:, None]
    counts = np.bincount(blocks.ravel(), minlength=width * len(blocks))
    return counts.reshape(-1, width).astype(np.int64, copy=False), array.shape[:-1]


def evenly_spaced(count: int, limit: int) -> Ints:
    """Return the positions of all of `count` things, or of `limit` spread evenly over them."""
    chosen = min(count, limit)
    return (2 * np.arange(chosen, dtype=np.int64) + 1) * count // (2 * chosen)
