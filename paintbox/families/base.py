"""What every family and every encoding provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import pandas as pd

from paintbox.families.primitives import Primitive
from paintbox.priors import check_parameter
from paintbox.samplers.arrays import Floats

if TYPE_CHECKING:
    Column: TypeAlias = pd.Series[Any]
else:
    Column = pd.Series


@dataclass(frozen=True, kw_only=True)
class Family(ABC):
    """A distribution for a column's values within a cluster. Use one of the subclasses in this module."""

    name: ClassVar[str]

    @abstractmethod
    def fit(self, column: Column) -> Encoding:
        """Freeze the scales or levels of this column, or raise `DataError` if the family cannot take it."""

    @abstractmethod
    def unfitted(self) -> Encoding:
        """An encoding with unit scales, for simulating from the prior with no data."""

    def can_model(self, column: Column) -> bool:
        """Whether the column and the family's options together say enough to define a distribution."""
        return True

    def _check(self, option: str, low: float = 0.0) -> None:
        value = check_parameter(f"{type(self).__name__}'s {option}", getattr(self, option), low)
        object.__setattr__(self, option, value)


@dataclass(frozen=True, kw_only=True)
class Encoding(ABC):
    """The map between one column's values and the cells of its primitives."""

    family: Family
    dtype: str
    numeric: ClassVar[bool] = True

    @property
    @abstractmethod
    def primitives(self) -> tuple[Primitive, ...]:
        """The conjugate likelihoods of the cells, which change view together."""

    @abstractmethod
    def encode(self, column: Column) -> tuple[Floats, Floats]:
        """The cells, (sources, rows), and what to add to each row's log score to reach the original scale.

        A missing value gives NaN and 0. A value that the family cannot produce gives NaN and -inf.
        """

    @abstractmethod
    def decode(self, values: Floats) -> Column:
        """The column, in the user's labels and dtype, for values of shape (primitives, rows)."""
