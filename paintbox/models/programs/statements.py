"""The statements that a program makes, which are the same in every run, and what one run records."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from paintbox.samplers.arrays import Floats, Ints

Shape: TypeAlias = tuple[int, ...]

GLOBAL = ""  # the owner of the values of m.sample: a partition, as it were, with one block
IMPOSSIBLE = -1e30  # in place of minus infinity, so that a search can tell few impossible terms from many


class StatementError(ValueError, TypeError):
    """Within a run its message is a clause, and the run then names the statement before it."""


class Statement(NamedTuple):
    """One call of `m`. A value's scores lie in the `columns` of its owner's matrix, which has a row a block."""

    name: str
    kind: str  # the method of `m`
    shape: Shape = ()  # a partition's is (items, features), or (items,) if their number is random
    event: Shape = ()  # the further axes of a value that is drawn whole, such as a point on a simplex
    owner: str = GLOBAL
    feature: int | None = None  # None for all of the owner's
    start: int = 0
    width: int = 0
    continuous: bool = False
    by_item: bool = False  # whether a block's prior has its parameters item by item
    binary: bool = False  # whether items hold a partition's features or lack them

    def __str__(self) -> str:
        return f"m.{self.kind}({self.name!r})"

    @property
    def columns(self) -> Ints:
        return np.arange(self.start, self.start + self.width)

    @property
    def features(self) -> int | None:
        """Of a partition, if their number is fixed."""
        return self.shape[1] if len(self.shape) > 1 else None


class Outline:
    """A program's statements, in order."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self.statements = tuple(statements)
        self.named = {statement.name: statement for statement in self.statements}
        self.partitions, self.values = self.of_kind("partition"), self.of_kind("per_block", "sample")

    def of_kind(self, *kinds: str) -> list[Statement]:
        return [statement for statement in self.statements if statement.kind in kinds]

    @cached_property
    def widths(self) -> dict[str, int]:
        """The columns of each owner's scores."""
        owners = [GLOBAL, *(partition.name for partition in self.partitions)]
        return {owner: sum(one.width for one in self.values if one.owner == owner) for owner in owners}

    def columns(self, owner: str, feature: int) -> Ints:
        """The scores that a block of this feature uses."""
        own = [one.columns for one in self.values if one.owner == owner and one.feature in (feature, None)]
        return np.concatenate([np.zeros(0, np.int64), *own])


def features_of(statement: Statement, blocks: Ints) -> Iterator[tuple[int, Ints]]:
    """Each feature that has this statement's values, with its items' blocks."""
    for feature in range(blocks.shape[1]) if statement.feature is None else [statement.feature]:
        yield feature, blocks[:, feature]


@dataclass(slots=True)
class Trace:
    """What one run was given, and what it made of that."""

    blocks: dict[str, Ints]
    scores: dict[str, Floats]
    laws: dict[str, Any] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)  # as the program was handed them
    terms: dict[str, Floats] = field(default_factory=dict)  # the log likelihood of each observe and factor
    total: float = 0.0  # of the terms
    held: dict[str, Floats] = field(default_factory=dict)  # each item's share of a held value's log prior
    labelled: set[str] = field(default_factory=set)  # the partitions whose labels were read

    @property
    def possible(self) -> bool:
        return self.total > IMPOSSIBLE


def by_item(trace: Trace, axes: Mapping[str, int], items: int) -> Floats:
    """Each item's log likelihood, given each term's axis of items."""
    total = np.zeros(items)
    for term, axis in axes.items():
        terms = trace.terms[term]
        total += terms if terms.ndim == 1 else terms.swapaxes(0, axis).reshape(items, -1).sum(axis=1)
    return total
