"""Definition 1: several partitions of the same items, as one value."""

import itertools
import numbers
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from paintbox.options import check_count
from paintbox.partitions import display
from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Ints

Pair = tuple[int, int]


class FeaturePartition:
    """A partition of items x features in which no block spans two features: one partition per feature.

    It is immutable and hashable. Two are equal when they have the same blocks, and the same ones are off,
    whatever the labels were called. Items and features are numbered from 0, and their order matters.

    Parameters
    ----------
    labels : array_like, shape (items, features)
        Any hashable labels. Within a column, equal ones share a block.
    off : label, or a list of one label per feature, optional
        The label of the items that lack the feature. Where it is None, or no item has it, none is off.

    Examples
    --------
    >>> f = FeaturePartition([["a", "x"], ["b", "x"], ["c", "y"], ["a", "y"]])
    >>> f
    FeaturePartition([[0, 0], [1, 0], [2, 1], [0, 1]])
    >>> f.shape, f.counts
    ((4, 2), ((2, 1, 1), (2, 2)))
    >>> sorted(f.blocks[0])
    [(0, 0), (3, 0)]
    """

    __slots__ = ("_bytes", "_off", "_shape")

    def __init__(self, labels: "ArrayLike | FeaturePartition", *, off: object = None) -> None:
        if isinstance(labels, FeaturePartition) and off is None:
            off = labels.off
        columns, items = _columns(labels)
        codes = np.empty((items, len(columns)), dtype=np.int64)
        marks = []
        for feature, (column, mark) in enumerate(zip(columns, _marks(off, len(columns)), strict=True)):
            try:
                codes[:, feature] = canonical(column)
            except ValueError as error:
                raise ValueError(f"In feature {feature}: {error}") from None
            marks.append(_block_labelled(mark, column, codes[:, feature]))
        self._bytes = codes.tobytes()  # an array over bytes can never be made writeable
        self._shape = (items, len(columns))
        self._off = tuple(marks)

    @classmethod
    def from_blocks(cls, blocks: Iterable[Iterable[Pair]]) -> "FeaturePartition":
        """Build one from blocks of (item, feature) pairs, which must hold every pair exactly once.

        >>> FeaturePartition.from_blocks([{(0, 0), (1, 0)}, {(0, 1)}, {(1, 1)}])
        FeaturePartition([[0, 0], [0, 1]])
        """
        owners: dict[Pair, int] = {}
        for number, block in enumerate(blocks):
            for pair in _pairs(block, number):
                if owners.setdefault(pair, number) != number:
                    raise ValueError(
                        f"Blocks {owners[pair]} and {number} overlap: both hold {pair}. Keep it in just one."
                    )
        items, features = (max((pair[axis] + 1 for pair in owners), default=0) for axis in (0, 1))
        if len(owners) < items * features:
            item, feature = next(
                (i, j) for i in range(items) for j in range(features) if (i, j) not in owners
            )
            raise ValueError(
                f"No block holds item {item} in feature {feature}. Put every pair in a block, "
                "numbering items and features from 0."
            )
        labels = np.empty((items, features), dtype=np.int64)
        for pair, number in owners.items():
            labels[pair] = number
        return cls(labels)

    @classmethod
    def from_binary(cls, matrix: ArrayLike) -> "FeaturePartition":
        """Build one from zeros and ones, shape (items, features). In each feature the zeros are off.

        >>> FeaturePartition.from_binary([[1, 0], [0, 0], [1, 1]])
        FeaturePartition([[0, 0], [1, 0], [0, 1]], off=(1, 0))
        """
        columns, items = _columns(matrix)
        ones = np.empty((items, len(columns)), dtype=np.int64)
        for feature, column in enumerate(columns):
            binary = pd.Series(column, dtype=object).isin([0, 1]).to_numpy()
            if not binary.all():
                item = int(np.argmin(binary))
                raise ValueError(
                    f"Item {item} has {column.tolist()[item]!r} in feature {feature}, not 0 or 1. "
                    "For more than two values, use FeaturePartition(labels, off=0)."
                )
            ones[:, feature] = column
        return cls(ones, off=0)

    @classmethod
    def enumerate(cls, items: int, *, features: int = 1) -> Iterator["FeaturePartition"]:
        """Yield every feature partition of this shape, with no block off: Bell(items) ** features of them.

        >>> sum(1 for _ in FeaturePartition.enumerate(3, features=2))
        25
        """
        items, features = check_count("items", items), check_count("features", features)
        return (cls(np.array(columns).T) for columns in _products(items, features))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of items and of features."""
        return self._shape

    @property
    def labels(self) -> Ints:
        """Read-only, shape (items, features). Each column is numbered from 0 in order of appearance."""
        return np.frombuffer(self._bytes, dtype=np.int64).reshape(self._shape)

    @property
    def off(self) -> tuple[int | None, ...]:
        """For each feature, the label of its off block, or None."""
        return self._off

    @property
    def counts(self) -> tuple[tuple[int, ...], ...]:
        """For each feature, the sizes of its blocks in order of appearance: what Theorem 4 scores."""
        return tuple(tuple(np.bincount(column).tolist()) for column in self.labels.T)

    @property
    def blocks(self) -> tuple[frozenset[Pair], ...]:
        """The sets of (item, feature) pairs, feature by feature and in order of appearance."""
        found: dict[Pair, list[Pair]] = {}
        for feature, column in enumerate(self.labels.T.tolist()):
            for item, label in enumerate(column):
                found.setdefault((feature, label), []).append((item, feature))
        return tuple(frozenset(block) for block in found.values())

    def to_binary(self) -> Ints:
        """1 where an item has a feature and 0 where it is off, shape (items, features).

        >>> FeaturePartition([["-"], ["a"], ["b"]], off="-").to_binary().ravel()
        array([0, 1, 1])
        """
        off = np.array([-1 if label is None else label for label in self._off], dtype=np.int64)
        return np.asarray(self.labels != off, dtype=np.int64)

    def restrict(
        self, *, items: Iterable[int] | None = None, features: Iterable[int] | None = None
    ) -> "FeaturePartition":
        """Keep only these items and features, renumbered in the order given. Left out, all are kept.

        >>> FeaturePartition([[0, 0], [1, 0], [0, 1]]).restrict(items=[1, 2], features=[0])
        FeaturePartition([[0], [1]])
        """
        rows = _positions("items", items, self._shape[0])
        columns = _positions("features", features, self._shape[1])
        return FeaturePartition(self.labels[np.ix_(rows, columns)], off=[self._off[j] for j in columns])

    def permute(
        self, *, items: Iterable[int] | None = None, features: Iterable[int] | None = None
    ) -> "FeaturePartition":
        """Reorder: the result's item i is this one's ``items[i]``, and likewise for features.

        >>> FeaturePartition([[0, 0], [1, 0], [0, 1]]).permute(features=[1, 0])
        FeaturePartition([[0, 0], [0, 1], [1, 0]])
        """
        permuted = self.restrict(items=items, features=features)
        for name, given, needed in zip(("items", "features"), permuted.shape, self._shape, strict=True):
            if given != needed:
                raise ValueError(f"{name} lists {given} of {needed}. List them all, or use restrict().")
        return permuted

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FeaturePartition):
            return NotImplemented
        return (self._shape, self._off, self._bytes) == (other._shape, other._off, other._bytes)

    def __hash__(self) -> int:
        return hash((self._shape, self._off, self._bytes))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.labels, dtype=dtype) if copy else np.asarray(self.labels, dtype=dtype)

    def __repr__(self) -> str:
        return display.text(self.labels, self._off)

    def _repr_html_(self) -> str:
        return display.html(self.labels, self._off)


def _columns(labels: "ArrayLike | FeaturePartition") -> tuple[list[NDArray[Any]], int]:
    if isinstance(labels, pd.DataFrame):  # a common type could round large integers into each other
        return [column.to_numpy() for _, column in labels.items()], len(labels)
    # NumPy would turn 1 and "1" into the same text.
    array = np.asarray(labels, dtype=object if isinstance(labels, list | tuple) else None)
    if array.ndim != 2:
        raise ValueError(
            f"A feature partition needs shape (items, features), not {array.shape}. Give each item a row, "
            "all of the same length; for one feature, [[0], [0], [1]]."
        )
    return list(array.T), len(array)


def _marks(off: Any, features: int) -> list[Hashable]:
    if not pd.api.types.is_list_like(off):
        return [off] * features
    marks = list(off)
    in_order = not isinstance(off, dict | set | frozenset)
    if not (in_order and len(marks) == features and all(map(pd.api.types.is_hashable, marks))):
        raise ValueError(f"off must be one label, or a list of one for each of {features} features: {off!r}.")
    return marks


def _block_labelled(label: Hashable, column: NDArray[Any], codes: Ints) -> int | None:
    if label is None:
        return None
    names = column[np.unique(codes, return_index=True)[1]]
    return next((block for block, name in enumerate(names) if name == label), None)


def _pairs(block: Iterable[Pair], number: int) -> list[Pair]:
    try:
        pairs = [(check_count("item", i, minimum=0), check_count("feature", j, minimum=0)) for i, j in block]
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Block {number} must hold (item, feature) pairs of whole numbers from 0, but is {block!r}."
        ) from error
    features = sorted({feature for _, feature in pairs})
    if not features:
        raise ValueError(f"Block {number} is empty. Leave it out.")
    if len(features) > 1:
        raise ValueError(
            f"Block {number} spans features {features[0]} and {features[1]}. Split it by feature."
        )
    return pairs


def _positions(name: str, chosen: Iterable[int] | None, count: int) -> Ints:
    if chosen is None:
        return np.arange(count, dtype=np.int64)
    if isinstance(chosen, numbers.Integral):
        raise TypeError(f"{name} must list positions, such as [{chosen}] or range({chosen}).")
    positions = np.asarray(chosen if isinstance(chosen, np.ndarray) else list(chosen))
    if positions.ndim != 1 or (positions.size and positions.dtype.kind not in "iu"):
        raise TypeError(f"{name} must list positions as whole numbers. For a mask, use np.flatnonzero(mask).")
    positions = positions.astype(np.int64)
    outside = positions[(positions < 0) | (positions >= count)]
    if outside.size:
        raise ValueError(f"{name} lists {outside[0]}, but there are {count}, numbered from 0.")
    repeated = np.flatnonzero(np.bincount(positions) > 1)
    if repeated.size:
        raise ValueError(f"{name} lists {repeated[0]} more than once. List each once.")
    return positions


def _partitions(items: int) -> Iterator[Sequence[int]]:
    """Each label is at most one above all before it. Count through such lists as an odometer does."""
    labels = [0] * items
    while True:
        yield tuple(labels)
        highest = list(itertools.accumulate(labels, max))
        last = next((i for i in range(items - 1, 0, -1) if labels[i] <= highest[i - 1]), None)
        if last is None:
            return
        labels[last:] = [labels[last] + 1] + [0] * (items - last - 1)


def _products(items: int, features: int) -> Iterator[tuple[Sequence[int], ...]]:
    """Lazy, where `itertools.product` would first list every partition."""
    for first in _partitions(items):
        for rest in _products(items, features - 1) if features > 1 else [()]:
            yield (first, *rest)
