"""Numbers with a spike at one value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from paintbox.families.base import Column, Encoding
from paintbox.families.numbers import NumberEncoding, check_number, number_dtype, to_numbers
from paintbox.families.positive import PositiveEncoding
from paintbox.families.predictives import Predictive
from paintbox.families.primitives import CategoricalPrimitive, Primitive
from paintbox.families.real import LOWEST_FLOOR, Real, RealEncoding
from paintbox.priors import LogUniform, Parameter
from paintbox.samplers.arrays import Floats

CONCENTRATION = LogUniform(0.03, 30)


@dataclass(frozen=True, kw_only=True)
class Spike(Real):
    """Numbers that are often exactly one value, such as rainfall or spending at zero.

    Each cluster has its own probability of the spike, from a beta distribution centred on the column's. The
    other values are `Positive` if the spike is at zero and they are all above it, and otherwise `Real`, with
    those families' parameters. The spike's score is a log probability, and any other a log density.

    Parameters
    ----------
    at : float
        Where the spike is.
    concentration : float or Prior
        How alike the clusters' probabilities of the spike are.

    Examples
    --------
    >>> Spike(at=100).at
    100.0
    """

    at: float = 0.0
    concentration: Parameter = CONCENTRATION
    name = "spike"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("concentration")
        object.__setattr__(self, "at", check_number("Spike's at", self.at))

    def fit(self, column: Column) -> Encoding:
        values, dtype = to_numbers(column), number_dtype(column)
        seen = values[~np.isnan(values)]
        at = float(np.float32(self.at)) if dtype.lower() == "float32" else self.at
        others = seen[seen != at]
        positive = at == 0 and bool((others > 0).all())
        rest = RealEncoding.standardising(self, np.log(others) if positive else others, dtype)
        share = (seen.size - others.size + 0.5) / (seen.size + 1)
        return SpikeEncoding(**vars(rest), at=at, share=share, positive=positive)

    def unfitted(self) -> Encoding:
        return SpikeEncoding(family=self, dtype="float64", at=self.at, positive=self.at == 0)


@dataclass(frozen=True, kw_only=True)
class SpikeEncoding(NumberEncoding):
    """The first cell is 0 on the spike and 1 off it. The second is the value's, and is missing on the spike."""

    family: Spike
    at: float = 0.0
    share: float = 0.5
    positive: bool = True
    centre: float = 0.0
    scale: float = 1.0
    floor: float = LOWEST_FLOOR
    has_atoms = True
    _rises = True

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        switch = CategoricalPrimitive((self.share, 1 - self.share), self.family.concentration)
        return (switch, *self._rest.primitives)

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        values = self.to_numbers(column)
        cells, log_jacobian = self._rest.encode(pd.Series(np.where(values == self.at, np.nan, values)))
        switch = np.where(values == self.at, 0.0, np.where(np.isnan(cells[0]), np.nan, 1.0))
        return np.vstack([switch, cells]), log_jacobian

    def decode(self, values: Floats) -> Column:
        rest = self._rest.decode(np.nan_to_num(values[1:])).to_numpy()
        return self.from_numbers(np.where(values[0] == 0, self.at, rest))

    def cdf(self, predictives: Sequence[Predictive], values: Floats) -> Floats:
        on = predictives[0].cdf(np.zeros(1))
        return on * (values[:, None] >= self.at) + (1 - on) * self._rest.cdf(predictives[1:], values)

    def snap(self, values: Floats) -> Floats:
        return np.maximum(values, 0.0) if self.positive else values

    @property
    def _rest(self) -> RealEncoding:
        kind = PositiveEncoding if self.positive else RealEncoding
        return kind(
            family=self.family, dtype="float64", centre=self.centre, scale=self.scale, floor=self.floor
        )
