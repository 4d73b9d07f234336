"""Unordered categories."""

import numbers
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError
from paintbox.families.base import Column, Encoding, Family
from paintbox.families.numbers import holds_numbers, refuse, to_numbers
from paintbox.families.primitives import CategoricalPrimitive, Primitive
from paintbox.options import check_count
from paintbox.priors import LogUniform, Parameter
from paintbox.samplers.arrays import Floats, Ints

MISSING, UNKNOWN = -1, -2


@dataclass(frozen=True, kw_only=True)
class Category(Family):
    """Labels with no order. Each cluster has its own probabilities, drawn from a Dirichlet distribution.

    By default the Dirichlet is centred on the column's smoothed frequencies, its total concentration is
    learned, and it keeps some mass for a level not yet seen. With either option it is symmetric over just
    the column's levels, and any other level has probability zero.

    Parameters
    ----------
    concentration : float or Prior, optional
        The Dirichlet weight of each level.
    levels : sequence or int, optional
        The levels; a number ``k`` stands for ``0, ..., k - 1``. By default, those that a pandas Categorical
        declares, else those observed; in a simulation from the prior, "a", "b" and "c".

    Examples
    --------
    >>> Category(concentration=0.5, levels=["no", "yes"])
    Category(concentration=0.5, levels=('no', 'yes'))
    """

    concentration: Parameter | None = None
    levels: Sequence[Hashable] | int | None = None
    name = "category"

    def __post_init__(self) -> None:
        if self.concentration is not None:
            self._check("concentration")
        if self.levels is not None:
            object.__setattr__(self, "levels", as_levels(self.levels))

    def can_model(self, column: Column) -> bool:
        return bool(self.levels or _declared(column) or column.notna().any())

    def fit(self, column: Column) -> Encoding:
        if not self.can_model(column):
            raise DataError(
                f"Column {column.name!r} has no values. Name its levels with Category(levels=...)."
            )
        if holds_numbers(column):
            to_numbers(column)  # refuses inf
        declared = _declared(column)
        levels = as_levels(self.levels) if self.levels else declared or _observed(column)
        codes = _codes(column, levels)
        refuse(
            column, codes == UNKNOWN, "That is not one of the levels given: correct it, or add it to levels=."
        )
        symmetric = self.concentration is not None or self.levels is not None
        return CategoryEncoding(
            family=self,
            dtype=_dtype(column, levels),
            levels=levels,
            shares=() if symmetric else _shares(np.bincount(codes[codes >= 0], minlength=len(levels))),
            categories=tuple(dict.fromkeys(declared + levels)) if column.dtype == "category" else (),
            ordered=bool(getattr(column.dtype, "ordered", False)),
        )

    def unfitted(self) -> Encoding:
        levels = as_levels(self.levels or ("a", "b", "c"))
        return CategoryEncoding(family=self, dtype="category", levels=levels, categories=levels)


@dataclass(frozen=True, kw_only=True)
class CategoryEncoding(Encoding):
    """Cells are positions in `levels`.

    `shares` is empty for a symmetric Dirichlet; otherwise it has one more entry, for a level not yet seen.
    `categories` and `ordered` complete the dtype of a pandas Categorical.
    """

    family: Category
    levels: tuple[Hashable, ...]
    shares: tuple[float, ...] = ()
    categories: tuple[Hashable, ...] = ()
    ordered: bool = False
    numeric = False

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        size = len(self.levels)
        if self.family.concentration is not None:
            return (CategoricalPrimitive((1.0,) * size, self.family.concentration),)
        total = LogUniform(0.03, max(30, 3 * size))
        return (CategoricalPrimitive(self.shares or (1 / size,) * size, total, unseen=bool(self.shares)),)

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        return self.positions(column)

    def positions(self, column: Column) -> tuple[Floats, Floats]:
        """Each label's place in `levels`, (1, rows), and its log Jacobian."""
        codes = _codes(column, self.levels)
        if self.shares:
            codes[codes == UNKNOWN] = len(self.levels)
        return np.where(codes < 0, np.nan, codes)[None], np.where(codes == UNKNOWN, -np.inf, 0.0)

    def decode(self, values: Floats) -> Column:
        # Periods know their frequency, whose name may be another release of pandas'.
        dtype: Any = None if self.dtype.startswith("period[") else self.dtype
        if self.categories:
            dtype = pd.CategoricalDtype(pd.Index(list(self.categories), tupleize_cols=False), self.ordered)
        labels: Column = pd.Series(list(self.levels), dtype=dtype)
        return labels.take(values[0].astype(np.int64)).reset_index(drop=True)


def as_levels(levels: object, owner: str = "Category") -> tuple[Hashable, ...]:
    """The option `levels=` as distinct labels."""
    if isinstance(levels, numbers.Integral):
        return tuple(range(check_count(f"{owner}'s levels", levels)))
    if isinstance(levels, str | set | frozenset) or not isinstance(levels, Iterable):
        raise TypeError(f"{owner}'s levels must be a list of labels, or their number; not {levels!r}.")
    labels = _plain(levels)
    if not labels or len(set(labels)) < len(labels) or pd.Series(labels, dtype=object).isna().any():
        raise ValueError(
            f"{owner}'s levels must be one or more distinct labels, none missing; not {levels!r}."
        )
    return labels


def _plain(labels: Iterable[Any]) -> tuple[Hashable, ...]:
    return tuple(x.item() if isinstance(x, np.generic) and x.dtype.kind in "biufU" else x for x in labels)


def _declared(column: Column) -> tuple[Hashable, ...]:
    return _plain(column.cat.categories) if isinstance(column.dtype, pd.CategoricalDtype) else ()


def _observed(column: Column) -> tuple[Hashable, ...]:
    """The distinct values, in an order that does not depend on the order of the rows."""
    labels: list[Any] = list(_plain(factorize(column)[1]))
    try:
        return tuple(sorted(labels))
    except TypeError:
        return tuple(sorted(labels, key=repr))


def _dtype(column: Column, levels: tuple[Hashable, ...]) -> str:
    """The column's dtype, unless some level given by the user does not fit in it."""
    try:
        fits = column.dtype == "category" or tuple(pd.Series(list(levels), dtype=column.dtype)) == levels
    except (TypeError, ValueError, OverflowError):
        fits = False
    return str(column.dtype) if fits else "object"


def factorize(column: Column) -> tuple[Ints, list[Any]]:
    """Each row's position among the distinct values, -1 where missing, and those values."""
    try:
        codes, distinct = column.factorize()
    except TypeError as error:
        raise DataError(
            f"Column {column.name!r} holds lists or other containers. Give one value per cell, or drop it."
        ) from error
    return codes.astype(np.int64, copy=False), list(distinct)


def _codes(column: Column, levels: tuple[Hashable, ...]) -> Ints:
    codes, distinct = factorize(column)
    position = {level: code for code, level in enumerate(levels)}
    return np.array([*(position.get(label, UNKNOWN) for label in distinct), MISSING])[codes]


def _shares(counts: Ints) -> tuple[float, ...]:
    """Smoothed frequencies, then Good and Turing's estimate of the unseen: the share of values seen once."""
    unseen = min(float((np.count_nonzero(counts == 1) + 0.5) / (counts.sum() + 1)), 0.5)
    smoothed = (counts + 0.5) / (counts + 0.5).sum()
    return (*((1 - unseen) * smoothed).tolist(), unseen)
