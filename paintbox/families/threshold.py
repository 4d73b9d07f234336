"""A category of very few levels as bins of a latent normal, through which it can take part in factors."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy import special

from paintbox.families.base import Column
from paintbox.families.category import CategoryEncoding
from paintbox.families.primitives import NormalPrimitive, Primitive
from paintbox.families.real import MEAN, SHAPE, STRENGTH
from paintbox.priors import LogUniform
from paintbox.samplers.arrays import Floats

# Two levels say nothing about the latent value's scale, so it is fixed. The clusters' means then have a prior
# spread of two to six errors: the more there is, the nearer their probabilities are to 0 and 1.
_BINARY = NormalPrimitive(MEAN, LogUniform(0.03, 0.25), 32.0, 1.0, interval=True)
_ORDERED = NormalPrimitive(MEAN, STRENGTH, SHAPE, LogUniform(0.1, 4), interval=True)


@dataclass(frozen=True, kw_only=True)
class ThresholdEncoding(CategoryEncoding):
    """Cells are the ends of a level's bin. The cuts are the normal scores of the levels' `shares`.

    A level not yet seen has its share as its probability in every cluster, and says nothing about the row.
    """

    @classmethod
    def of(cls, encoding: CategoryEncoding) -> Self:
        return cls(**{field.name: getattr(encoding, field.name) for field in fields(encoding)})

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        return (_BINARY if len(self.levels) == 2 else _ORDERED,)

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        (codes,), log_jacobian = self.positions(column)
        known = codes < len(self.levels)
        if self.shares:
            log_jacobian = np.log(
                np.select([known, np.isnan(codes)], [1 - self.shares[-1], 1], self.shares[-1])
            )
        places = np.where(known, codes, 0).astype(np.int64)
        return np.where(known, self._edges[np.stack([places, places + 1])], np.nan), log_jacobian

    def decode(self, values: Floats) -> Column:
        return super().decode(
            np.searchsorted(self._edges[1:-1], values[0], side="right")[None].astype(np.float64)
        )

    @property
    def _edges(self) -> Floats:
        below = np.cumsum([0.0, *(self.shares[:-1] or [1.0] * len(self.levels))])
        return np.asarray(special.ndtri(below / below[-1]))
