"""Exact relations between columns. Their values are those of `numbers_of`, as (columns, rows)."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from paintbox.families.base import Encoding
from paintbox.samplers.arrays import Bools, Floats
from paintbox.tables.numbering import numbers_of

Encodings: TypeAlias = Mapping[Hashable, Encoding]


@dataclass(frozen=True)
class Sum:
    """``weights @ values == constant``, to a relative `error`. The last column is the total, if one is.

    Weights are 1 or -1, or a day's seconds for a number among times. A one-hot block has each column's `shares`.
    """

    columns: tuple[Hashable, ...]
    weights: tuple[float, ...]
    constant: float
    error: float
    shares: tuple[float, ...] = ()

    def is_sound(self) -> bool:
        sizes = len(self.columns) == len(self.weights) > 1 and len(self.shares) in (0, len(self.columns))
        return sizes and all(self.weights) and bool(np.isfinite([*self.weights, self.constant]).all())

    def broken(self, values: Floats) -> Bools:
        weights = np.array(self.weights)
        return np.asarray(
            np.abs(weights @ values - self.constant) > self.error * (np.abs(weights) @ np.abs(values))
        )

    def implied(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Where each column can be, given where the others are."""
        weights = np.array(self.weights)[:, None]
        least, most = np.minimum(weights * low, weights * high), np.maximum(weights * low, weights * high)
        ends = (
            (self.constant - _others(least, -np.inf)) / weights,
            (self.constant - _others(most, np.inf)) / weights,
        )
        return np.minimum(*ends), np.maximum(*ends)

    def __str__(self) -> str:
        if self.shares:
            return f"exactly one of {', '.join(map(str, self.columns))} is 1"
        sides = [
            [str(name) for name, weight in zip(self.columns, self.weights, strict=True) if sign * weight > 0]
            for sign in (-1, 1)
        ]
        constant = self.constant / max(map(abs, self.weights))
        if not sides[0]:
            return f"{' + '.join(sides[1])} = {constant:.12g}"
        offset = f" {'-' if constant > 0 else '+'} {abs(constant):.12g}" if constant else ""
        return f"{' + '.join(sides[0])} = {' + '.join(sides[1])}{offset}"


def _others(terms: Floats, infinite: float) -> Floats:
    """For each term, the sum of the rest."""
    unbounded = np.isinf(terms)
    finite = np.where(unbounded, 0.0, terms)
    return np.where(unbounded.sum(axis=0) > unbounded, infinite, finite.sum(axis=0) - finite)


@dataclass(frozen=True)
class Order:
    """The second column is never below the first."""

    columns: tuple[Hashable, ...]

    def is_sound(self) -> bool:
        return len(self.columns) == 2

    def broken(self, values: Floats) -> Bools:
        return np.asarray(values[1] < values[0])

    def implied(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        return low[[0, 0]], high[[1, 1]]

    def __str__(self) -> str:
        return f"{self.columns[1]} is never below {self.columns[0]}"


@dataclass(frozen=True)
class Skip:
    """The second column, a question, is blank wherever the first, its gate, is `closed`.

    Where the question is answered, the gate has the `open` values, in these `shares`.
    """

    columns: tuple[Hashable, ...]
    closed: tuple[Hashable, ...]
    open: tuple[Hashable, ...]
    shares: tuple[float, ...]

    def is_sound(self) -> bool:
        return len(self.columns) == 2 and len(self.open) == len(self.shares) > 0

    def closes(self, encodings: Encodings, gate: Floats) -> Bools:
        return np.isin(gate, numbers_of(encodings[self.columns[0]], pd.Series(self.closed, dtype=object)))

    def __str__(self) -> str:
        return f"{self.columns[1]} is blank where {self.columns[0]} is {' or '.join(map(str, self.closed))}"


Relation: TypeAlias = Sum | Order | Skip


def rows_breaking(relation: Relation, encodings: Encodings, frame: pd.DataFrame) -> Bools:
    """A row that lacks one of the columns breaks nothing."""
    if isinstance(relation, Skip):
        gate, question = relation.columns
        closed = relation.closes(encodings, numbers_of(encodings[gate], frame[gate]))
        return np.asarray(closed & frame[question].notna().to_numpy())
    return relation.broken(np.array([numbers_of(encodings[name], frame[name]) for name in relation.columns]))
