"""What every family and every encoding provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import pandas as pd

from paintbox.families.predictives import Predictive
from paintbox.families.primitives import Primitive
from paintbox.priors import check_parameter
from paintbox.samplers.arrays import Floats

if TYPE_CHECKING:
    Column: TypeAlias = pd.Series[Any]
else:
    Column = pd.Series

FAMILIES: dict[str, Family] = {}  # by name, with their default options


@dataclass(frozen=True, kw_only=True)
class Family(ABC):
    """A distribution for a column's values within a cluster. Use a subclass in `paintbox.families`, or write one.

    A family maps each value x to cells t(x) that are normal, Poisson or categorical within a cluster, under a
    conjugate prior. Scores on the column's own scale add ``log |t'(x)|``.

    A subclass is a frozen dataclass of its options, with a `name`, `fit` and `unfitted`. See docs/extending.md.

    Examples
    --------
    >>> import pandas as pd, paintbox as pb
    >>> cells, log_jacobian = pb.families.Real().fit(pd.Series([1.0, 5.0])).encode(pd.Series([7.0]))
    >>> cells.tolist(), log_jacobian.round(3).tolist()
    ([[2.0]], [-0.693])
    """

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

    @classmethod
    def _on_register(cls) -> None:
        name, own = getattr(cls, "name", None), cls.__name__
        if not isinstance(name, str) or not name:
            raise TypeError(f"{own} has no name. Give it one for types=, as in `name = {own.lower()!r}`.")
        other = type(FAMILIES[name]) if name in FAMILIES else cls
        # A class may replace itself, as when a notebook's cell is run again.
        if (other.__module__, other.__qualname__) != (cls.__module__, cls.__qualname__):
            raise ValueError(
                f"The name {name!r} is taken by {other.__name__}. Give {own} a `name` of its own."
            )
        try:
            FAMILIES[name] = cls()
        except TypeError as error:
            raise TypeError(
                f"{own}() must work, for types= to take its name. Give it `fit`, `unfitted` and a default for "
                f"each option: {error}"
            ) from error

    def _check(self, option: str, low: float = 0.0) -> None:
        value = check_parameter(f"{type(self).__name__}'s {option}", getattr(self, option), low)
        object.__setattr__(self, option, value)


@dataclass(frozen=True, kw_only=True)
class Encoding(ABC):
    """The map between one column's values and the cells of its primitives.

    Encodings are frozen dataclasses of plain fields: the `family` that made them, the column's `dtype`, and
    whatever was learned from the column. They come in three kinds.

    - Numbers, times and angles are an `OrderedEncoding`, such as a `NumberEncoding`, and `numeric` is true.
    - Unordered categories have `levels`, a tuple of labels, and `numeric` is false.
    - Ordered categories are both: an `OrderedEncoding` whose numbers are positions in its `levels`.
      `numeric` is false.

    A level's probability is the score of ``encode(level)``, whichever primitive gives it.
    """

    family: Family
    dtype: str
    numeric: ClassVar[bool] = True
    _reads_labels: ClassVar[bool] = True  # whether new values are matched to its `levels`, if it has any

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


@dataclass(frozen=True, kw_only=True)
class OrderedEncoding(Encoding):
    """An encoding whose values lie on a line, so that they have quantiles.

    Its *numbers* are the user's own; or seconds, for times; or angles, cut at their emptiest place; or
    positions among the levels. `has_atoms` says whether some single values have a probability above zero.
    """

    has_atoms: ClassVar[bool] = False
    _rises: ClassVar[bool] = (
        False  # whether values rise with one normal primitive's, unless they are on a spike
    )

    @abstractmethod
    def to_numbers(self, column: Column) -> Floats:
        """The column's numbers, NaN where missing."""

    @abstractmethod
    def from_numbers(self, values: Floats) -> Column:
        """The column, in the user's labels and dtype, for numbers that are not NaN."""

    @abstractmethod
    def cdf(self, predictives: Sequence[Predictive], values: Floats) -> Floats:
        """P(X <= value) in each cluster, (values, clusters), given a predictive for each primitive."""

    def snap(self, values: Floats) -> Floats:
        """The nearest numbers that the family can produce, in an array of the same shape."""
        return values
