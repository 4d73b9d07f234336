"""What `m.partition` hands to a program."""

import numbers
from collections.abc import Iterator
from typing import NoReturn

import numpy as np

from paintbox.models.programs.statements import Statement, StatementError, Trace
from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Ints


class Partition:
    """A feature partition within a program, or as ``z[f]`` one feature of it. Give either to `m.per_block`."""

    __slots__ = ("_blocks", "_feature", "_indexed", "_statement", "_trace")

    def __init__(
        self, statement: Statement, blocks: Ints, trace: Trace, feature: int | None, indexed: bool = False
    ) -> None:
        self._statement, self._blocks, self._trace = statement, blocks, trace
        self._feature, self._indexed = feature, indexed

    def __repr__(self) -> str:
        return f"<Partition {self._statement.name!r}{f'[{self._feature}]' if self._indexed else ''}>"

    @property
    def labels(self) -> Ints:
        """Shape (items, features), or (items,) for one feature.

        Blocks are numbered from 0 in order of appearance. In a feature allocation, 1 marks an item that holds the
        feature, and 0 one that lacks it.
        """
        self._trace.labelled.add(self._statement.name)
        blocks = self._blocks[:, [self._feature or 0]] if self._indexed else self._blocks
        labels = labels_of(blocks, self._statement.binary)
        return labels[:, 0] if self._indexed else labels

    def __getitem__(self, feature: int) -> "Partition":
        name, features = self._statement.name, self._statement.features
        if features is None:
            raise StatementError(
                f"{name!r} has no fixed features to choose from. Give the whole of it to m.per_block, or use .labels"
            )
        if self._indexed or not isinstance(feature, numbers.Integral) or not -features <= feature < features:
            raise StatementError(
                f"{self!r} has no feature {feature!r}: {name!r} has {features}, numbered from 0. For an item's "
                "block, index its .labels"
            )
        return Partition(self._statement, self._blocks, self._trace, feature % features, indexed=True)

    def __iter__(self) -> Iterator["Partition"]:
        return (self[feature] for feature in range(self._statement.features or 1))

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise StatementError(f"{self!r} is no array. Use its .labels, or m.per_block for a value a block")


def labels_of(blocks: Ints, binary: bool) -> Ints:
    if binary:
        return (blocks >= 0).astype(np.int64)
    return np.column_stack([canonical(column) for column in blocks.T])
