"""The model of overlapping views."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.checks import check_array, check_law, check_numbers, check_table, check_types, is_partition
from paintbox.core.model import TableModel
from paintbox.core.questions.filling import by_view
from paintbox.families import Family
from paintbox.inference.memory import Footprint
from paintbox.inference.run import Chain, Run
from paintbox.models.crosscat import footprint
from paintbox.models.overlapping.encoding import PRESENCE, TAKEN, check_families, encode, layout_of
from paintbox.models.overlapping.experts import PRIOR, draw_cells, draw_experts
from paintbox.models.overlapping.predictor import OverlappingPredictor
from paintbox.models.overlapping.result import OverlappingViewsFit
from paintbox.models.overlapping.sampler import OverlappingSampler
from paintbox.models.overlapping.state import State, slots_of
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.pitman_yor import DirichletProcess
from paintbox.partitions.laws.urn import NO_BLOCKS
from paintbox.samplers.overlapping.state import LEVELS, OFFSET, WIDTH
from paintbox.storage.archive import require
from paintbox.storage.registry import register
from paintbox.tables.encoded import declared_families
from paintbox.tables.reading import read_to_model

_TYPICAL_CLUSTERS = 8

register(State, tag="overlapping.state")


@dataclass(frozen=True, eq=False)
class SimulatedViews:
    """A `table`, whether each column is in each view (`memberships`), and each row's `clusters`."""

    table: pd.DataFrame
    memberships: pd.DataFrame
    clusters: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class OverlappingViews(TableModel[OverlappingViewsFit, SimulatedViews]):
    """Each view clusters the rows in its own way, and a column may be in several views, or in none.

    Columns take views from an Indian buffet (Niu, Dy and Ghahramani 2012). Each cluster has an expert for each
    of its view's columns, and each column has a background expert. A cell follows the normalised product of
    the background and of its row's experts. For a real cell their precisions t add, and so do their t * mean.
    For a category their logits add.

    Parameters
    ----------
    rows : law
        The law of each view's clustering.
    columns : IndianBuffet
        The law by which columns take views.
    types : mapping, optional
        Column to "real", "positive", "date", "category", or "count", which is modelled as presence.
        The rest are guessed.
    bounds, precision, rules
        What answers keep to, as for `CrossCat`.

    Examples
    --------
    >>> import numpy as np, paintbox as pb
    >>> rng = np.random.default_rng(0)
    >>> a, b = rng.integers(2, size=(2, 200))
    >>> table = np.column_stack([a, a, a, a + b, b, b, b]) + rng.normal(0, 0.15, (200, 7))
    >>> fit = pb.fit(table, pb.OverlappingViews(), chains=2, warmup=20, draws=30, seed=0)
    >>> (fit.memberships > 0.5).sum(axis=1).tolist()
    [1, 1, 1, 2, 1, 1, 1]
    """

    rows: GibbsLaw = field(default_factory=DirichletProcess)
    columns: IndianBuffet = field(default_factory=IndianBuffet)
    types: Mapping[Any, str | Family] | None = None
    bounds: Mapping[Any, tuple[Any, Any]] | None = None
    precision: Mapping[Any, float | None] | None = None
    rules: bool = True

    _predictor = OverlappingPredictor

    def __post_init__(self) -> None:
        self._check_laws("rows")
        if not isinstance(self.columns, IndianBuffet):
            raise TypeError(
                f"columns must be a pb.IndianBuffet(), not {self.columns!r}. For disjoint views use pb.CrossCat."
            )
        check_families(self._declare())

    def _simulate(
        self, families: Mapping[Hashable, Family], rows: int, rng: np.random.Generator
    ) -> SimulatedViews:
        members = self.columns._sample(len(families), 1, rng)[0]
        clusters = np.empty((rows, members.shape[1]), np.int64)
        parameters = self.rows._draw_parameters(1 + members.shape[1], rng)[1:]  # the background's come first
        for labels, own in zip(clusters.T, parameters, strict=True):
            labels[:] = self.rows._seat(own, NO_BLOCKS, rows, rng)
        columns = {}
        for (name, family), held in zip(families.items(), members, strict=True):
            encoding = PRESENCE if family.name == "count" else family.unfitted()
            layout = layout_of([encoding])
            totals = draw_experts(layout, 1, PRIOR, rng).repeat(rows, axis=0)  # the background
            for labels in clusters.T[held]:
                totals += draw_experts(layout, labels.max() + 1, PRIOR, rng)[labels]
            columns[name] = encoding.decode(draw_cells(totals, layout[0, LEVELS], rng)[None])
        table = pd.DataFrame(columns)
        return SimulatedViews(table, by_view(members, table.columns), by_view(clusters, table.index))

    def bind(self, data: object, start: str) -> OverlappingSampler:
        declared = declared_families(self.types)
        table = self._with_rules(encode(read_to_model(data, declared), declared))
        return OverlappingSampler(table, self.rows, self.columns)

    def _least_footprint(self, rows: int, columns: int, start: str) -> Footprint:
        return _footprint(rows, columns, columns)

    def _footprint(self, sampler: OverlappingSampler) -> Footprint:
        columns, rows = sampler.table.cells.shape
        needed = _footprint(rows, columns, int(sampler.problem.layout[:, WIDTH].sum()))
        return needed._replace(cells=0.0, traces=len(sampler.trace_names))

    def result(self, sampler: OverlappingSampler, run: Run[State]) -> OverlappingViewsFit:
        return OverlappingViewsFit(self, sampler, run)

    def restore(self, parts: Mapping[str, Any], chains: Sequence[Chain[State]]) -> OverlappingSampler:
        table = parts["table"]
        sampler = OverlappingSampler(table, self.rows, self.columns)
        check_table(table)
        require(
            all(e.family.name in TAKEN for e in table.encodings),
            "a column's family is not one of its model's",
        )
        require(len(table.cells) == len(table.columns), "its cells do not match its columns")
        levels = sampler.problem.layout[:, LEVELS, None]
        require(
            not ((levels == 1) | ((levels > 0) & (table.cells >= levels))).any(), "a level is out of range"
        )
        check_types(chains, State, State, "OverlappingViews")
        for chain in chains:
            for state in (chain.state, *chain.kept):
                _check_state(state, sampler)
        return sampler


def _footprint(rows: int, columns: int, slots: int) -> Footprint:
    """CrossCat's for the search, and then the arrays of residuals, or a view's sums of experts."""
    disjoint = footprint.before_encoding(rows, columns, "search", grouped=False)
    views, experts = 2 + math.log(max(columns, 1)), 8.0 * slots * _TYPICAL_CLUSTERS
    return disjoint._replace(
        search=max(disjoint.search, 32.0 * rows * slots),
        state=views * (4.0 * rows + experts),
        draw=4.0 * views * rows + experts + 1_000,
    )


def _check_state(state: State, sampler: OverlappingSampler) -> None:
    layout, views = sampler.problem.layout, len(state.members)
    check_array("memberships", state.members, (views, len(layout)), np.bool_)
    check_array("clusters", state.labels, (views, len(sampler.table.frame)), np.int32)
    check_array("row law's parameters", state.row_parameters, (views, 2), np.float64)
    check_numbers("buffet's parameters", state.buffet, (3,))
    require(views > 0 and state.members[0].all() and not state.labels[0].any(), "a state has no background")
    require(state.members.any(axis=1).all(), "a view has no column")
    require(all(is_partition(labels) for labels in state.labels), "its clusters are misnumbered")
    check_law(sampler.row_law, state.row_parameters)
    mass, concentration, discount = state.buffet
    require(mass > 0 and 0 <= discount < 1 and concentration > -discount, "its buffet is out of range")
    held, slots = np.nonzero(slots_of(layout, state.members))
    precision = np.zeros(layout[:, WIDTH].sum(), dtype=bool)
    precision[layout[layout[:, LEVELS] == 0, OFFSET]] = True
    positive = np.repeat(precision[slots], state.clusters[held])
    check_numbers("experts", state.experts, positive.shape, positive=positive)
