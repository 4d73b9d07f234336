"""Counts as bins of a latent normal, through which they can take part in factors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from paintbox.families.base import Column, Encoding, Family
from paintbox.families.latent import latent_normal
from paintbox.families.numbers import to_numbers
from paintbox.families.overdispersed import OverdispersedEncoding
from paintbox.families.primitives import Primitive
from paintbox.families.real import Real
from paintbox.samplers.arrays import Floats

_OFFSET = 3 / 8 - 1 / 2  # Anscombe's, at the lower edge of a count's bin


@dataclass(frozen=True, kw_only=True)
class RootEncoding(OverdispersedEncoding):
    """The latent value is on the scale of square roots, where Poisson counts of any rate have one variance."""

    family: Family  # type: ignore[assignment]  # `Count`, whose priors are for Poisson rates

    @classmethod
    def of(cls, encoding: Encoding, column: Column | None) -> Self:
        """In standard units for this column, if there is one."""
        counts = np.zeros(0) if column is None else to_numbers(column)
        roots = np.sqrt(counts[~np.isnan(counts)] + 0.5 + _OFFSET)
        centre, scale = (float(roots.mean()), max(float(roots.std()), 0.1)) if roots.size else (2.0, 1.0)
        return cls(family=encoding.family, dtype=encoding.dtype, centre=centre, scale=scale)

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        edges = self._latent(np.arange(200.0))
        return latent_normal(Real(), edges[:-1], edges[1:])

    def decode(self, values: Floats) -> Column:
        return self.from_numbers(np.floor(np.maximum(self.centre + self.scale * values[0], 0) ** 2 - _OFFSET))

    def _latent(self, edges: Floats) -> Floats:
        roots = np.sqrt(np.maximum(edges + _OFFSET, 0))
        return np.where(edges <= 0, -np.inf, (roots - self.centre) / self.scale)
