"""Numbers that pile up on some values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paintbox.errors import DataError
from paintbox.families.base import Column, Encoding
from paintbox.families.latent import latent_normal
from paintbox.families.numbers import NumberEncoding, is_time, number_dtype, to_numbers
from paintbox.families.predictives import Predictive
from paintbox.families.primitives import Primitive
from paintbox.families.real import Real
from paintbox.families.scores import NormalScores
from paintbox.samplers.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Tied(Real):
    """Numbers of which many are the same few values, such as round figures or catalogue sizes.

    This is `Real` on the normal scores of the ranks, and takes the same parameters. A value seen at least
    three times, and in one row of 200, stands for an interval of scores and has a probability. Any other has
    a density. If no negative value was seen, none is possible.

    Examples
    --------
    >>> Tied().name
    'tied'
    """

    name = "tied"

    def can_model(self, column: Column) -> bool:
        return bool(column.notna().any())

    def fit(self, column: Column) -> Encoding:
        values = to_numbers(column)
        seen = values[~np.isnan(values)]
        if not seen.size:
            raise DataError(f"Column {column.name!r} has no values to rank. Declare it 'real' in types=.")
        knots, scores, bound = NormalScores.of(seen, 0.0, None if seen.min() < 0 or is_time(column) else 0.0)
        return TiedEncoding(family=self, dtype=number_dtype(column), knots=knots, scores=scores, bound=bound)

    def unfitted(self) -> Encoding:
        knots, scores = (-3.0, -1.0, -1.0, 1.0, 1.0, 3.0), (-3.0, -1.0, -0.5, 0.5, 1.0, 3.0)
        return TiedEncoding(family=self, dtype="float64", knots=knots, scores=scores)


@dataclass(frozen=True, kw_only=True)
class TiedEncoding(NumberEncoding):
    """Cells are the ends of an atom's interval of normal scores, or any other value's score twice."""

    family: Real
    knots: tuple[float, ...]
    scores: tuple[float, ...]
    bound: float | None = None
    has_atoms = True
    _rises = True

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        return latent_normal(self.family, *self._map.bins(0.0))

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        values = self.to_numbers(column)
        high, atom = self._map.score(values), np.isin(values, self._atoms)
        cells = np.stack([np.where(atom, self._map.score(values, top=False), high), high])
        log_jacobian = np.where(atom | np.isnan(values), 0.0, self._map.log_slope(values))
        impossible = np.isneginf(high)
        return np.where(impossible, np.nan, cells), np.where(impossible, -np.inf, log_jacobian)

    def decode(self, values: Floats) -> Column:
        return self.from_numbers(self._map.value(values[0]))

    def cdf(self, predictives: Sequence[Predictive], values: Floats) -> Floats:
        return predictives[0].cdf(self._map.score(values))

    def snap(self, values: Floats) -> Floats:
        return values if self.bound is None else np.maximum(values, self.bound)

    @property
    def _map(self) -> NormalScores:
        return NormalScores(self.knots, self.scores, self.bound)

    @property
    def _atoms(self) -> Floats:
        return np.extract(np.diff(self.knots) == 0, np.array(self.knots[1:], dtype=np.float64))
