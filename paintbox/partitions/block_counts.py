"""The block sizes of one or many feature partitions, checked and laid out to be scored at once."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.partitions.labels import block_sizes
from paintbox.samplers.arrays import Ints

Counts: TypeAlias = FeaturePartition | Iterable[Any]

_EXAMPLE = "Give the sizes of each feature's blocks, such as [[2, 1, 1], [2, 2]]."


@dataclass(frozen=True)
class BlockCounts:
    """A row for each feature of each feature partition."""

    sizes: Ints  # (rows, blocks), padded with zeros at the end
    features: Ints  # (feature partitions,): how many rows each has
    batch: bool  # whether the caller gave many, and so expects an array

    @property
    def owner(self) -> Ints:
        """The feature partition of each row."""
        return np.repeat(np.arange(len(self.features), dtype=np.int64), self.features)

    def select(self, features: Sequence[int]) -> Ints:
        """The rows of these features, where all the feature partitions have equally many."""
        by_feature = self.sizes.reshape(len(self.features), -1, self.sizes.shape[1])
        return _trimmed(by_feature[:, list(features)].reshape(-1, self.sizes.shape[1]))


def from_counts(counts: Counts) -> BlockCounts:
    """Read a FeaturePartition, one feature's counts, a list of counts per feature, or many of these lists."""
    if isinstance(counts, FeaturePartition):
        return _stack([_of_partition(counts)], batch=False)
    if isinstance(counts, np.ndarray) and counts.ndim == 3:
        return _from_padded(counts)
    entries = _listed(counts, "The counts")
    if isinstance(entries[0], numbers.Number):
        entries = [entries]
    if not isinstance(entries[0], FeaturePartition):
        entries[0] = _listed(entries[0], "The counts of feature 0")
        if isinstance(entries[0][0], numbers.Number):
            return _stack([_checked(entries, "")], batch=False)
    return _stack([_checked(entry, f" of partition {n}") for n, entry in enumerate(entries)], batch=True)


def from_labels(labels: ArrayLike | FeaturePartition | Iterable[FeaturePartition]) -> BlockCounts:
    """Read a FeaturePartition or its labels, many FeaturePartitions, or labels (size, items, features)."""
    given: Any = labels
    if isinstance(given, Iterable) and not hasattr(given, "shape"):
        given = list(given)
        if given and (isinstance(given[0], FeaturePartition) or np.asarray(given[0], dtype=object).ndim == 2):
            return _stack([_of_partition(FeaturePartition(entry)) for entry in given], batch=True)
    if len(getattr(given, "shape", ())) != 3:
        return from_counts(given if isinstance(given, FeaturePartition) else FeaturePartition(given))
    size, _, features = given.shape
    if 0 in given.shape:
        raise ValueError(f"The labels are empty: their shape (size, items, features) is {given.shape}.")
    sizes, _ = block_sizes(np.asarray(given).transpose(0, 2, 1))
    return BlockCounts(sizes, np.full(size, features), batch=True)


def _of_partition(partition: FeaturePartition) -> list[Ints]:
    if partition.shape[0] == 0:
        raise ValueError("The feature partition is empty. It needs at least one item to be scored.")
    return [np.bincount(column) for column in partition.labels.T]


def _listed(values: Any, name: str) -> list[Any]:
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | Mapping | set | frozenset):
        raise TypeError(f"{name} must be a list, not {values!r}. {_EXAMPLE}")
    if not (entries := list(values)):
        raise ValueError(f"{name} are empty. {_EXAMPLE}")
    return entries


def _checked(counts: Any, where: str) -> list[Ints]:
    if isinstance(counts, FeaturePartition):
        return _of_partition(counts)
    rows: list[Ints] = []
    for feature, entry in enumerate(_listed(counts, f"The counts{where}")):
        name = f"The counts of feature {feature}{where}"
        sizes = np.asarray(_listed(entry, name))
        if sizes.ndim != 1 or not _whole(sizes):
            raise ValueError(f"{name} must be whole numbers. {_EXAMPLE}")
        if sizes.min() < 1:
            raise ValueError(f"{name} must be at least 1, not {sizes.min()}. Leave out empty blocks.")
        if rows and sizes.sum() != rows[0].sum():
            raise ValueError(
                f"{name} sum to {sizes.sum()}, but those of feature 0 to {rows[0].sum()}. "
                "Every feature must partition the same items."
            )
        rows.append(sizes.astype(np.int64))
    return rows


def _from_padded(counts: NDArray[Any]) -> BlockCounts:
    if counts.size == 0 or not _whole(counts) or counts.min() < 0:
        raise ValueError(
            "An array of counts (size, features, blocks) needs whole numbers, padded with zeros."
        )
    items = counts.sum(axis=2)
    wrong = np.flatnonzero(((items == 0) | (items != items[:, :1])).any(axis=1))
    if wrong.size:
        raise ValueError(
            f"The counts of partition {wrong[0]} sum to {items[wrong[0]].tolist()} in its features. "
            "Every feature must partition the same items, and none may be empty. To score labels, use logpmf."
        )
    sizes = counts.reshape(-1, counts.shape[2]).astype(np.int64)
    return BlockCounts(_packed(sizes), np.full(len(counts), counts.shape[1]), batch=True)


def _whole(values: NDArray[Any]) -> bool:
    if values.dtype.kind == "f":
        return bool((np.isfinite(values) & (values == np.floor(values))).all())
    return values.dtype.kind in "iu"


def _stack(partitions: list[list[Ints]], *, batch: bool) -> BlockCounts:
    rows = [row for partition in partitions for row in partition]
    sizes = np.zeros((len(rows), max(map(len, rows), default=1)), dtype=np.int64)
    for padded, row in zip(sizes, rows, strict=True):
        padded[: len(row)] = row
    return BlockCounts(sizes, np.array([len(partition) for partition in partitions]), batch)


def _packed(sizes: Ints) -> Ints:
    """Move each row's zeros to its end."""
    return _trimmed(np.take_along_axis(sizes, np.argsort(sizes == 0, axis=1, kind="stable"), axis=1))


def _trimmed(sizes: Ints) -> Ints:
    return np.ascontiguousarray(sizes[:, : np.count_nonzero(sizes.any(axis=0))])
