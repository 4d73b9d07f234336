"""The CrossCat model."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from paintbox.core.checks import check_array, check_law, check_numbers, check_table, check_types, is_partition
from paintbox.core.model import TableModel
from paintbox.core.questions.predictor import Predictor
from paintbox.eppf.simulation import Estimate
from paintbox.families import Family, resolve
from paintbox.families.base import Column, Encoding
from paintbox.families.primitives import Primitive
from paintbox.inference.driver import Execution
from paintbox.inference.memory import Footprint
from paintbox.inference.run import Chain, Run
from paintbox.models.crosscat import footprint
from paintbox.models.crosscat.evidence.particles import evidence
from paintbox.models.crosscat.grouping import Grouping, as_groups, as_views, resolve_grouping
from paintbox.models.crosscat.predictor import CrossCatPredictor
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.state import Draw
from paintbox.models.crosscat.variational.fitting import approximate
from paintbox.models.crosscat.variational.record import Approximation
from paintbox.models.crosscat.variational.result import VariationalFit
from paintbox.partitions.labels import canonical
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.pitman_yor import DirichletProcess
from paintbox.partitions.laws.urn import NO_BLOCKS
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.state import State
from paintbox.samplers.likelihoods.layout import HYPERPARAMETERS
from paintbox.samplers.partitions.laws import log_eppf
from paintbox.storage.archive import require
from paintbox.storage.registry import register
from paintbox.tables import EncodedTable
from paintbox.tables.encoded import ADJUSTED, IGNORED, declared_families, encode_adapted
from paintbox.tables.reading import read_to_model
from paintbox.tables.simulation import Simulation

_CANDIDATES = 2_000

register(Draw, tag="crosscat.draw")
register(Grouping, tag="crosscat.grouping")
register(State, tag="crosscat.state")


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
    ignore : list
        Columns that stay in `fit.table` and are never modelled, such as an outcome to compare or survey weights.
    bounds : mapping, optional
        Column to ``(low, high)``, ends included, with None for an open end. The table and all answers lie within.
    precision : mapping, optional
        Column to a step, such as 0.01 for cents, of which the table and all answers are multiples; or to None.
    rules : bool
        Whether answers also keep to the rules that the table shows, which `paintbox.inspect` lists.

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
    ignore: Iterable[Hashable] = ()
    bounds: Mapping[Any, tuple[Any, Any]] | None = None
    precision: Mapping[Any, float | None] | None = None
    rules: bool = True

    starts = ("search", "together", "apart", "variational")
    methods: ClassVar[tuple[str, ...]] = ("gibbs", "variational")
    derived: ClassVar[tuple[str, ...]] = ("grouping",)
    _predictor: ClassVar[type[Predictor[Draw, Any]]] = CrossCatPredictor

    def __post_init__(self) -> None:
        self._check_laws("rows", "columns")
        declared = self._declare()
        object.__setattr__(self, "views", as_views(self.views))
        object.__setattr__(self, "together", as_groups("together", self.together))
        object.__setattr__(self, "apart", as_groups("apart", self.apart))
        object.__setattr__(
            self, "ignore", as_columns("ignore", self.ignore, {"types": declared, **self._grouped})
        )

    @property
    def _grouped(self) -> dict[str, list[Hashable]]:
        """The columns that each option puts in groups."""
        views = () if self.views in (None, 1) else self.views
        grouped = {"views": views, "together": self.together, "apart": self.apart}
        return {option: [name for group in groups for name in group] for option, groups in grouped.items()}

    @property
    def _aside(self) -> dict[Hashable, str]:
        """The columns that the user keeps out of the model, and why."""
        return dict.fromkeys(self.ignore, IGNORED)

    def _simulate(
        self, families: Mapping[Hashable, Family], rows: int, rng: np.random.Generator
    ) -> Simulation:
        encodings = {name: self._adapt(name, family.unfitted()) for name, family in families.items()}
        grouping = self._grouping(list(families), ())
        views = _draw_views(self.columns, grouping, rng)
        parameters = self.rows._draw_parameters(int(views.max()) + 1, rng)
        clusters = np.column_stack([self.rows._seat(own, NO_BLOCKS, rows, rng) for own in parameters])
        primitives = [primitive for encoding in encodings.values() for primitive in encoding.primitives]
        owners = np.repeat(
            np.arange(len(views)), [len(encoding.primitives) for encoding in encodings.values()]
        )
        values = self._simulate_cells(primitives, clusters.T[views[owners]], rng)
        table = pd.DataFrame(
            {name: one.decode(values[owners == place]) for place, (name, one) in enumerate(encodings.items())}
        )
        names = pd.RangeIndex(clusters.shape[1], name="view")
        return Simulation(
            table, pd.Series(views, table.columns, name="view"), pd.DataFrame(clusters, columns=names)
        )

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
        table = self._encoded(data)
        return self._sampler(table, self._grouping(list(table.columns), table.set_aside), start)

    def _encoded(self, data: object) -> EncodedTable:
        # An ignored column may hold anything, as a category may.
        free = {name: resolve("category") for name, reason in self._aside.items() if reason != ADJUSTED}
        frame = read_to_model(data, free | declared_families(self.types))
        return self._with_rules(encode_adapted(frame, self.types, self._adapt, self._aside))

    def _sampler(self, table: EncodedTable, grouping: Grouping, start: str) -> CrossCatSampler:
        return CrossCatSampler(table, self.rows, self.columns, grouping, start)

    def _approximate(
        self, data: object, execution: Execution, rng: np.random.Generator, **options: Any
    ) -> VariationalFit:
        return approximate(self, data, execution, rng, **options)

    def _evidence(
        self, data: object, *, particles: int | None, steps: int | None, rng: np.random.Generator
    ) -> Estimate:
        return evidence(self.bind(data, "search"), particles, steps, rng)

    def _least_footprint(self, rows: int, columns: int, start: str) -> Footprint:
        return footprint.before_encoding(rows, columns, start, grouped=bool(self.views or self.together))

    def _footprint(self, sampler: CrossCatSampler) -> Footprint:
        return footprint.after_encoding(sampler)

    def result(self, sampler: CrossCatSampler, run: Run[Draw]) -> CrossCatFit:
        return (VariationalFit if isinstance(sampler, Approximation) else CrossCatFit)(self, sampler, run)

    def restore(self, parts: Mapping[str, Any], chains: Sequence[Chain[Draw]]) -> CrossCatSampler:
        table, grouping = parts["table"], parts["grouping"]
        require(isinstance(grouping, Grouping), "it has no groups of columns")
        check_table(table)
        sampler = self._restored(table, grouping, parts)
        _check_grouping(grouping, len(sampler.table.columns))
        check_types(chains, State, Draw, "CrossCat")
        for chain in chains:
            _check_state(chain.state, sampler)
            _check_points(chain.kept, len(sampler.table.columns), sampler)
            sampler.check_extras(chain.state, chain.kept)
        return Approximation.of(sampler, parts["restarts"]) if "restarts" in parts else sampler

    def _restored(self, table: EncodedTable, grouping: Grouping, parts: Mapping[str, Any]) -> CrossCatSampler:
        return self._sampler(table, grouping, parts["start"])


def as_columns(
    option: str, names: object, modelled: Mapping[str, Collection[Hashable]]
) -> tuple[Hashable, ...]:
    """An option that keeps columns out of the model, and so out of the options that are `modelled`."""
    listed = tuple(names) if isinstance(names, Iterable) and not isinstance(names, str | pd.Series) else None
    if listed is None or not all(isinstance(name, Hashable) for name in listed):
        raise TypeError(
            f"{option} must be a list of the table's columns, as in {option}=['site'], not {names!r}."
        )
    for other, columns in modelled.items():
        if both := [name for name in listed if name in columns]:
            raise ValueError(f"Column {both[0]!r} is in both {option}= and {other}=. Take it out of one.")
    return tuple(dict.fromkeys(listed))


def _draw_views(law: GibbsLaw, grouping: Grouping, rng: np.random.Generator) -> Ints:
    """The columns' views given the user's demands: seat the constrained columns first, and then the rest."""
    sizes = np.bincount(grouping.units)
    bound = np.union1d(np.flatnonzero(sizes > 1), grouping.apart).astype(np.int64)
    if len(grouping.apart) < len(bound) * (len(bound) - 1) // 2:
        raise ValueError(
            "simulate takes views=, but not together= or apart= that leave groups free to merge."
        )
    grouping.nearest_allowed(np.zeros(len(sizes), np.int64), law._most_blocks(int(sizes.sum())))  # or raise
    parameters = law._draw_parameters(1, rng)[0]
    if len(bound) and law._learned():  # the fixed views are evidence about the parameters
        candidates = np.array([law._draw_parameters(1, rng)[0] for _ in range(_CANDIDATES)])
        packed = law._pack(int(sizes[bound].sum()))
        scores = np.array([log_eppf(packed, candidate, sizes[bound]) for candidate in candidates])
        parameters = candidates[np.argmax(scores + rng.gumbel(size=_CANDIDATES))]
    views = np.zeros(len(sizes), np.int64)
    views[bound] = np.arange(len(bound))
    free = np.setdiff1d(np.arange(len(sizes)), bound)
    views[free] = law._seat(parameters, sizes[bound], len(free), rng)
    return canonical(views[grouping.units])


def _check_grouping(grouping: Grouping, columns: int) -> None:
    check_array("groups of columns", grouping.units, (columns,), np.int64)
    check_array("columns kept apart", grouping.apart, (len(grouping.apart), 2), np.int64)
    require(is_partition(grouping.units), "its groups of columns are misnumbered")
    require(np.isin(grouping.apart, grouping.units).all(), "its columns kept apart are out of range")


def _check_state(state: State, sampler: CrossCatSampler) -> None:
    require(state.views.dtype == np.int64 and state.labels.dtype == np.int32, "a state has the wrong dtypes")
    _check_points((state,), sampler.grouping.count, sampler)
    require(all(is_partition(labels) for labels in state.labels), "a state's clusters are misnumbered")
    require(sampler.grouping.allows(state.views), "a state joins columns that must be apart")


def _check_points(points: tuple[State | Draw, ...], items: int, sampler: CrossCatSampler) -> None:
    """States or draws, whose views group this many items."""
    if not points:
        return
    primitives, rows = sampler.primitives, len(sampler.table.frame)
    positive = np.zeros((len(primitives), HYPERPARAMETERS), dtype=bool)
    for row, primitive in zip(positive, primitives, strict=True):
        row[primitive._signed : len(primitive.parameters)] = True
    for point in points:
        views, labels = len(point.labels), point.labels
        check_array("views", point.views, (items,), np.integer)
        check_array("clusters", labels, (views, rows), np.integer)
        check_array("row law's parameters", point.row_parameters, (views, 2), np.float64)
        check_array("column law's parameters", point.column_parameters, (2,), np.float64)
        check_numbers("hyperparameters", point.hypers, positive.shape, positive=positive)
        require(is_partition(point.views) and point.views.max() == views - 1, "its views are misnumbered")
        require(labels.min() >= 0 and labels.max() < rows, "its clusters are out of range")
    check_law(sampler.row_law, np.concatenate([point.row_parameters for point in points]))
    check_law(sampler.column_law, np.stack([point.column_parameters for point in points]))
