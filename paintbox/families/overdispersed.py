"""Counts that vary far more than a Poisson's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paintbox.families.base import Column, Encoding
from paintbox.families.count import not_counts
from paintbox.families.latent import interval_cells, latent_normal
from paintbox.families.numbers import NumberEncoding, number_dtype, refuse, to_numbers
from paintbox.families.predictives import Predictive
from paintbox.families.primitives import Primitive
from paintbox.families.real import Real
from paintbox.samplers.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Overdispersed(Real):
    """Whole numbers from 0 with a long tail, such as visits or citations.

    A count is ``floor(exp(y))``, where the latent y is normal within each cluster, so that a cluster has a
    spread of its own. y is standardised as ``log(count + 1/2)`` would be, and has the parameters of `Real`.

    Examples
    --------
    >>> Overdispersed().name
    'overdispersed'
    """

    name = "overdispersed"

    def fit(self, column: Column) -> Encoding:
        values = to_numbers(column)
        remedy = "An 'overdispersed' count is a whole number, zero or more: correct it, or declare the column"
        refuse(column, not_counts(values), f"{remedy} 'skewed' in types=.")
        logs = np.log(values[~np.isnan(values)] + 0.5)
        centre, scale = (float(logs.mean()), max(float(logs.std()), 0.1)) if logs.size else (0.0, 1.0)
        return OverdispersedEncoding(family=self, dtype=number_dtype(column), centre=centre, scale=scale)

    def unfitted(self) -> Encoding:
        return OverdispersedEncoding(family=self, dtype="int64")


@dataclass(frozen=True, kw_only=True)
class OverdispersedEncoding(NumberEncoding):
    """Cells are ``log(count)`` and ``log(count + 1)``, less `centre` and over `scale`."""

    family: Real
    centre: float = 0.0
    scale: float = 1.0
    has_atoms = True
    _rises = True

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        edges = self._latent(np.arange(50.0))
        return latent_normal(self.family, edges[:-1], edges[1:])

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        values = self.to_numbers(column)
        counts = np.where(not_counts(values), -1.0, values)
        return interval_cells(self._latent(counts), self._latent(counts + 1))

    def decode(self, values: Floats) -> Column:
        with np.errstate(over="ignore"):
            return self.from_numbers(np.floor(np.exp(self.centre + self.scale * values[0])))

    def cdf(self, predictives: Sequence[Predictive], values: Floats) -> Floats:
        return predictives[0].cdf(self._latent(np.floor(values) + 1))

    def snap(self, values: Floats) -> Floats:
        return np.maximum(np.rint(values), 0.0)

    def _latent(self, edges: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray((np.log(np.maximum(edges, 0)) - self.centre) / self.scale)
