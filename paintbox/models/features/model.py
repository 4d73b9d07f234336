"""The linear-Gaussian feature model."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.model import TableModel
from paintbox.core.summaries.wording import listed
from paintbox.errors import DataError
from paintbox.families import Family, Real
from paintbox.families.numbers import holds_numbers
from paintbox.inference.memory import Footprint
from paintbox.inference.run import Chain, Run
from paintbox.models.features import saving
from paintbox.models.features.predictor import FeaturePredictor
from paintbox.models.features.prior import SimulatedFeatures, simulate
from paintbox.models.features.result import LatentFeaturesFit
from paintbox.models.features.sampler import FeatureSampler
from paintbox.models.features.state import Draw
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.priors import LogUniform, Parameter, check_parameter
from paintbox.tables import EncodedTable, encode_table
from paintbox.tables.encoded import declared_families
from paintbox.tables.guess import guess
from paintbox.tables.reading import read_to_model

# A discount, or weights far below the noise, would let weak data fill up with hundreds of faint features.
_BUFFET = IndianBuffet(discount=0.0)
_NOISE, _WEIGHT_SCALE = LogUniform(0.01, 2), LogUniform(0.5, 100)
_WIDEST = 1e4  # beyond this ratio, rank-one updates lose their precision
_USUAL_FEATURES = 10


@dataclass(frozen=True, kw_only=True)
class LatentFeatures(TableModel[LatentFeaturesFit, SimulatedFeatures]):
    """Each row holds any number of features, and is the sum of their weights, an offset and noise.

    On standardised columns, ``x[n, d] ~ Normal(b[d] + sum_k z[n, k] a[k, d], v[d])``, where the zeros and ones
    z come from an Indian buffet, ``v[d] ~ InvGamma(2, 2 noise**2)``, ``a[k, d] ~ Normal(0, weight_scale**2 v[d])``
    and ``b[d] ~ Normal(0, 100**2 v[d])``. Each feature splits the rows in two: those that hold it, and the rest.

    Parameters
    ----------
    features : IndianBuffet
        The law of which rows hold which features. By default its mass and concentration are learned, with no discount.
    noise : float or Prior
        A column's typical noise, as a share of its standard deviation. Each column learns its own around it.
    weight_scale : float or Prior
        A weight's typical size, as a multiple of its column's noise.
    types : mapping, optional
        Columns to model as "real", the only family, though they would be refused or set aside: booleans, say.

    Examples
    --------
    >>> import numpy as np, paintbox as pb
    >>> rng = np.random.default_rng(0)
    >>> table = (rng.random((80, 2)) < 0.3) @ rng.normal(size=(2, 12)) + rng.normal(0, 0.2, (80, 12))
    >>> fit = pb.fit(table, pb.LatentFeatures(), chains=2, warmup=20, draws=30, seed=0)
    >>> fit.features.shape, fit.weights.shape
    ((80, 2), (2, 12))
    """

    features: IndianBuffet = _BUFFET
    noise: Parameter = _NOISE
    weight_scale: Parameter = _WEIGHT_SCALE
    types: Mapping[Any, str | Family] | None = None

    starts = ("search", "together")
    _predictor = FeaturePredictor

    def __post_init__(self) -> None:
        if not isinstance(self.features, IndianBuffet):
            raise TypeError(
                f"features must be a pb.IndianBuffet(), not {self.features!r}. The number of features is learned."
            )
        for option in ("noise", "weight_scale"):
            value = check_parameter(option, getattr(self, option))
            if isinstance(value, float):
                check_parameter(option, value, 1 / _WIDEST, _WIDEST)
            object.__setattr__(self, option, value)
        for name, family in self._declare().items():
            if family != Real():
                given = "a Real with priors of its own" if type(family) is Real else repr(family.name)
                raise DataError(
                    f"LatentFeatures takes only plain 'real' columns, but types= declares {name!r} {given}. "
                    "Declare it 'real' or drop it, or use pb.CrossCat, which takes every family."
                )

    def _simulate(
        self, families: Mapping[Hashable, Family], rows: int, rng: np.random.Generator
    ) -> SimulatedFeatures:
        return simulate(self.features, self.noise, self.weight_scale, list(families), rows, rng)

    def bind(self, data: object, start: str) -> FeatureSampler:
        declared = declared_families(self.types)
        frame = read_to_model(data, declared)
        return self._sampler(encode_table(frame, _real_columns(frame, declared)), start)

    def _sampler(self, table: EncodedTable, start: str) -> FeatureSampler:
        buffet = self.features
        parameters = (self.noise, self.weight_scale, buffet.mass, buffet.concentration, buffet.discount)
        return FeatureSampler(table, parameters, start)

    def _least_footprint(self, rows: int, columns: int, start: str) -> Footprint:
        cells = 8.0 * rows * columns
        return Footprint(
            cells=1.7 * cells,
            search=(4 if start == "search" else 1) * cells,
            state=float(_USUAL_FEATURES * rows),
            draw=_USUAL_FEATURES * (rows + 8.0 * columns),
        )

    def _footprint(self, sampler: FeatureSampler) -> Footprint:
        columns, rows = sampler.table.cells.shape
        least = self._least_footprint(rows, columns, sampler.beginning)
        state = least.state + 8.0 * float(sampler.missing.sum())
        return least._replace(cells=0.0, state=state, traces=len(sampler.trace_names))

    def result(self, sampler: FeatureSampler, run: Run[Draw]) -> LatentFeaturesFit:
        return LatentFeaturesFit(self, sampler, run)

    def restore(self, parts: Mapping[str, Any], chains: Sequence[Chain[Draw]]) -> FeatureSampler:
        sampler = self._sampler(parts["table"], parts["start"])
        saving.check(sampler, chains)
        return sampler


def _real_columns(frame: pd.DataFrame, declared: Mapping[Hashable, Family]) -> dict[Hashable, Family]:
    """Numbers of any kind are real. What would be set aside is left to be, and the rest is refused."""
    types, refused = dict(declared), []
    for name, column in frame.items():
        if name not in declared and (family := guess(column).family) is not None:
            types[name] = Real()
            if not holds_numbers(column):
                refused.append(f"{name!r} ({family.name})")
    if refused:
        raise DataError(
            f"LatentFeatures takes only real columns, and not {listed(refused)}. Drop such columns or turn "
            "them into numbers, or use pb.CrossCat, which takes every family."
        )
    return types
