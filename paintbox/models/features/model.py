"""The linear-Gaussian feature model."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paintbox import priors
from paintbox.core.checks import check_array, check_numbers, check_parameters, check_table, check_types
from paintbox.core.model import TableModel
from paintbox.core.summaries.wording import listed
from paintbox.errors import DataError
from paintbox.families import Family, Real
from paintbox.families.numbers import holds_numbers
from paintbox.families.real import RealEncoding
from paintbox.inference.memory import Footprint
from paintbox.inference.run import Chain, Run
from paintbox.models.features.predictor import FeaturePredictor
from paintbox.models.features.result import LatentFeaturesFit
from paintbox.models.features.sampler import FeatureSampler
from paintbox.models.features.state import Draw, State
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.priors import LogUniform, Parameter, check_parameter
from paintbox.samplers.features.evidence import OFFSET_SCALE, SHAPE
from paintbox.storage.archive import require
from paintbox.storage.registry import register
from paintbox.tables import EncodedTable, encode_table
from paintbox.tables.encoded import declared_families
from paintbox.tables.guess import guess
from paintbox.tables.reading import read_to_model

# A discount, or weights far below the noise, would let weak data fill up with hundreds of faint features.
_BUFFET = IndianBuffet(discount=0.0)
_NOISE, _WEIGHT_SCALE = LogUniform(0.01, 2), LogUniform(0.5, 100)
_WIDEST = 1e4  # beyond this ratio, rank-one updates lose their precision
_USUAL_FEATURES = 10

register(Draw, tag="features.draw")
register(State, tag="features.state")


@dataclass(frozen=True, eq=False)
class SimulatedFeatures:
    """A `table` that is ``features @ weights + offsets`` and noise. `features` holds zeros and ones."""

    table: pd.DataFrame
    features: pd.DataFrame
    weights: pd.DataFrame
    offsets: "pd.Series[float]"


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
    bounds, precision, rules
        What answers keep to, as for `CrossCat`.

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
    bounds: Mapping[Any, tuple[Any, Any]] | None = None
    precision: Mapping[Any, float | None] | None = None
    rules: bool = True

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
        held = self.features._sample(rows, 1, rng)[0]
        columns, numbers = pd.Index(list(families)), pd.RangeIndex(held.shape[1], name="feature")
        variances = SHAPE * priors.draw(self.noise, rng) ** 2 / rng.gamma(SHAPE, size=len(columns))
        scales = np.append(OFFSET_SCALE, np.full(len(numbers), priors.draw(self.weight_scale, rng)))
        weights = rng.normal(0, np.outer(scales, np.sqrt(variances)))
        cells = Draw(np.vstack([np.ones(rows, bool), held.T]), weights, variances).replicate(rng)
        return SimulatedFeatures(
            pd.DataFrame(cells, columns=columns),
            pd.DataFrame(held.astype(np.int64), columns=numbers),
            pd.DataFrame(weights[1:], numbers, columns),
            pd.Series(weights[0], columns, name="offset"),
        )

    def bind(self, data: object, start: str) -> FeatureSampler:
        declared = declared_families(self.types)
        frame = read_to_model(data, declared)
        return self._sampler(self._with_rules(encode_table(frame, _real_columns(frame, declared))), start)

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
        check_table(sampler.table)
        require(
            all(type(encoding) is RealEncoding for encoding in sampler.table.encodings),
            "a column is not real",
        )
        rows, columns = sampler.cells.shape
        require(rows > 1, "it has no table")
        check_types(chains, State, Draw, "LatentFeatures")
        for chain in chains:
            for point in (chain.state, *chain.kept):
                check_array("features", point.held, (len(point.held), rows), np.bool_)
                check_numbers("variances", point.variances, (columns,), positive=True)
                require(len(point.held) > 0 and point.held[0].all(), "it has no offset")
                require(point.held.any(axis=1).all(), "no row holds one of its features")
            for draw in chain.kept:
                check_numbers("weights", draw.weights, (len(draw.held), columns))
            check_numbers("imputed cells", chain.state.imputed, (int(sampler.missing.sum()),))
            check_numbers("parameters", chain.state.parameters, (5,), positive=np.arange(5) < 3)
            check_parameters("a parameter", sampler.parameters, chain.state.parameters)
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
