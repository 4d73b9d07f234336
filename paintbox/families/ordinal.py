"""Ordered categories."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from paintbox.errors import DataError
from paintbox.families.base import Column, Encoding, OrderedEncoding
from paintbox.families.category import Category, CategoryEncoding, as_levels
from paintbox.families.latent import latent_normal
from paintbox.families.numbers import holds_numbers, is_time, refuse
from paintbox.families.predictives import Predictive
from paintbox.families.primitives import Primitive
from paintbox.families.real import Real
from paintbox.samplers.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Ordinal(Real):
    """Labels in an order, such as grades or answers from "never" to "always".

    Each level is a bin of a latent value, which is normal within each cluster with the parameters of `Real`.
    The cuts are the normal scores of the levels' frequencies, with half a row added to each, so a level that
    was never seen stays possible. A label that is not a level has probability zero.

    Parameters
    ----------
    levels : sequence or int, optional
        The levels, lowest first. By default, those that a pandas Categorical declares, or the numbers seen.

    Examples
    --------
    >>> Ordinal(levels=["low", "mid", "high"]).levels
    ('low', 'mid', 'high')
    """

    levels: Sequence[Hashable] | int | None = None
    name = "ordinal"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.levels is not None:
            object.__setattr__(self, "levels", as_levels(self.levels, "Ordinal"))

    def can_model(self, column: Column) -> bool:
        return Category(levels=self.levels).can_model(column)

    def fit(self, column: Column) -> Encoding:
        sortable = column.dtype in ("category", "bool", "boolean") or holds_numbers(column) or is_time(column)
        if not (self.levels or sortable):
            raise DataError(
                f"Column {column.name!r} has labels whose order is unknown. "
                "Give them, lowest first, with Ordinal(levels=[...])."
            )
        labels = Category(levels=self.levels, concentration=1.0).fit(column)
        codes = labels.encode(column)[0][0]
        return self._cut(labels, codes[~np.isnan(codes)])

    def unfitted(self) -> Encoding:
        return self._cut(Category(levels=self.levels).unfitted(), np.zeros(0))

    def _cut(self, labels: Encoding, codes: Floats) -> Encoding:
        assert isinstance(labels, CategoryEncoding)
        rows = (np.bincount(codes.astype(np.int64), minlength=len(labels.levels)) + 0.5).cumsum()
        return OrdinalEncoding(
            family=self,
            dtype=labels.dtype,
            levels=labels.levels,
            cuts=tuple(special.ndtri(rows[:-1] / rows[-1]).tolist()),
            categories=labels.categories,
            ordered=labels.ordered or not codes.size,
        )


@dataclass(frozen=True, kw_only=True)
class OrdinalEncoding(OrderedEncoding):
    """Cells are the `cuts` on either side of a level. `categories` and `ordered` complete a Categorical's dtype."""

    family: Real
    levels: tuple[Hashable, ...]
    cuts: tuple[float, ...]
    categories: tuple[Hashable, ...] = ()
    ordered: bool = False
    numeric = False
    has_atoms = True
    _rises = True

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        return latent_normal(self.family, self._edges[:-1], self._edges[1:])

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        (codes,), log_jacobian = self._labels.encode(column)
        places = np.nan_to_num(codes).astype(np.int64)
        return np.where(np.isnan(codes), np.nan, self._edges[np.stack([places, places + 1])]), log_jacobian

    def decode(self, values: Floats) -> Column:
        return self.from_numbers(np.searchsorted(self.cuts, values[0]).astype(np.float64))

    def to_numbers(self, column: Column) -> Floats:
        codes, log_jacobian = self._labels.encode(column)
        refuse(column, np.isinf(log_jacobian), f"Use one of its levels: {list(self.levels[:20])}.")
        return np.asarray(codes[0])

    def from_numbers(self, values: Floats) -> Column:
        return self._labels.decode(self.snap(values)[None])

    def cdf(self, predictives: Sequence[Predictive], values: Floats) -> Floats:
        places = np.clip(np.floor(values) + 1, 0, len(self.levels)).astype(np.int64)
        return predictives[0].cdf(self._edges[places])

    def snap(self, values: Floats) -> Floats:
        return np.clip(np.rint(values), 0, len(self.levels) - 1)

    @property
    def _edges(self) -> Floats:
        return np.array([-np.inf, *self.cuts, np.inf])

    @property
    def _labels(self) -> CategoryEncoding:
        return CategoryEncoding(
            family=Category(),
            dtype=self.dtype,
            levels=self.levels,
            categories=self.categories,
            ordered=self.ordered,
        )
