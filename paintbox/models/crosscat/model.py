"""The CrossCat model."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from paintbox.core.model import TableModel
from paintbox.core.questions.predictor import Predictor
from paintbox.families import Family
from paintbox.families.base import Column, Encoding
from paintbox.families.primitives import Primitive
from paintbox.inference.driver import Execution
from paintbox.inference.memory import Footprint
from paintbox.inference.run import Chain, Run
from paintbox.models.crosscat import footprint, saving
from paintbox.models.crosscat.grouping import Grouping, as_groups, as_views, resolve_grouping
from paintbox.models.crosscat.predictor import CrossCatPredictor
from paintbox.models.crosscat.prior import simulate
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.state import Draw
from paintbox.models.crosscat.variational.fitting import approximate
from paintbox.models.crosscat.variational.record import Approximation
from paintbox.models.crosscat.variational.result import VariationalFit
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.pitman_yor import DirichletProcess
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable
from paintbox.tables.encoded import declared_families, encode_adapted
from paintbox.tables.reading import read_to_model
from paintbox.tables.simulation import Simulation


@dataclass(frozen=True, kw_only=True)
class CrossCat(TableModel[CrossCatFit, Simulation]):
    """Columns are grouped into views, and each view clusters the rows in its own way.

    With views y and a clustering z_v for each, ``p(x, y, z) = columns(y) prod_v rows(z_v) prod_(c in v)
    prod_(k in z_v) p(x[k, c])``, where each cluster's parameters are integrated out (Mansinghka et al. 2016).

    Parameters
    ----------
    rows, columns : law
        The law of each view's clustering, and the law that groups the columns.
    types : mapping, optional
        Column to family, or to a family's name. The rest are guessed.
    views : list of lists, mapping, or 1, optional
        Fixes views: each group of columns shares one, and different groups have different ones. Other columns
        may join them. A mapping gives each column's view, as `fit.views` does, or each view's columns.
        With 1, all columns share one view, and the model is an ordinary mixture.
    together, apart : list of lists
        Groups of columns that must share a view, and groups of which no two may.

    Examples
    --------
    >>> import paintbox as pb
    >>> model = pb.CrossCat(rows=pb.PitmanYor(1.0, 0.3), types={"age": "real", "smoker": "category"})
    >>> model.simulate(50, seed=0).table.shape
    (50, 2)
    """

    rows: GibbsLaw = field(default_factory=DirichletProcess)
    columns: GibbsLaw = field(default_factory=DirichletProcess)
    types: Mapping[Any, str | Family] | None = None
    views: Any = None
    together: Iterable[Iterable[Hashable]] = ()
    apart: Iterable[Iterable[Hashable]] = ()

    starts = ("search", "together", "apart", "variational")
    methods: ClassVar[tuple[str, ...]] = ("gibbs", "variational")
    derived = ("grouping",)
    _predictor: ClassVar[type[Predictor[Draw, Any]]] = CrossCatPredictor

    def __post_init__(self) -> None:
        self._check_laws("rows", "columns")
        self._declare()
        object.__setattr__(self, "views", as_views(self.views))
        object.__setattr__(self, "together", as_groups("together", self.together))
        object.__setattr__(self, "apart", as_groups("apart", self.apart))

    def _simulate(
        self, families: Mapping[Hashable, Family], rows: int, rng: np.random.Generator
    ) -> Simulation:
        encodings = {name: self._adapt(name, family.unfitted()) for name, family in families.items()}
        grouping = self._grouping(list(families), ())
        return simulate(self.rows, self.columns, encodings, grouping, self._simulate_cells, rows, rng)

    def _adapt(self, name: Hashable, encoding: Encoding, column: Column | None = None) -> Encoding:
        """The encoding under which this model takes a column."""
        return encoding

    def _simulate_cells(
        self, primitives: Sequence[Primitive], labels: Ints, rng: np.random.Generator
    ) -> Floats:
        """Each primitive's values, given its rows' clusters; both are (primitives, rows)."""
        return np.array([one.simulate(own, rng)[1] for one, own in zip(primitives, labels, strict=True)])

    def _grouping(self, columns: Sequence[Hashable], set_aside: Iterable[Hashable]) -> Grouping:
        together, apart = as_groups("together", self.together), as_groups("apart", self.apart)
        return resolve_grouping(columns, set_aside, self.views, together, apart)

    def bind(self, data: object, start: str) -> CrossCatSampler:
        table = encode_adapted(read_to_model(data, declared_families(self.types)), self.types, self._adapt)
        return self._sampler(table, self._grouping(list(table.columns), table.set_aside), start)

    def _sampler(self, table: EncodedTable, grouping: Grouping, start: str) -> CrossCatSampler:
        return CrossCatSampler(table, self.rows, self.columns, grouping, start)

    def _approximate(
        self, data: object, execution: Execution, rng: np.random.Generator, **options: Any
    ) -> VariationalFit:
        return approximate(self, data, execution, rng, **options)

    def _least_footprint(self, rows: int, columns: int, start: str) -> Footprint:
        return footprint.before_encoding(rows, columns, start, grouped=bool(self.views or self.together))

    def _footprint(self, sampler: CrossCatSampler) -> Footprint:
        return footprint.after_encoding(sampler)

    def result(self, sampler: CrossCatSampler, run: Run[Draw]) -> CrossCatFit:
        return (VariationalFit if isinstance(sampler, Approximation) else CrossCatFit)(self, sampler, run)

    def restore(self, parts: Mapping[str, Any], chains: Sequence[Chain[Draw]]) -> CrossCatSampler:
        return saving.from_saved(self._sampler, parts, chains)
