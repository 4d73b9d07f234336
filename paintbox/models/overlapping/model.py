"""The model of overlapping views."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from paintbox.core.model import TableModel
from paintbox.families import Family
from paintbox.inference.memory import Footprint
from paintbox.inference.run import Chain, Run
from paintbox.models.crosscat import footprint
from paintbox.models.overlapping import encoding, saving
from paintbox.models.overlapping.predictor import OverlappingPredictor
from paintbox.models.overlapping.prior import SimulatedViews, simulate
from paintbox.models.overlapping.result import OverlappingViewsFit
from paintbox.models.overlapping.sampler import OverlappingSampler
from paintbox.models.overlapping.state import State
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.pitman_yor import DirichletProcess
from paintbox.samplers.overlapping.state import WIDTH
from paintbox.tables.encoded import declared_families
from paintbox.tables.reading import read_to_model

_TYPICAL_CLUSTERS = 8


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

    _predictor = OverlappingPredictor

    def __post_init__(self) -> None:
        self._check_laws("rows")
        if not isinstance(self.columns, IndianBuffet):
            raise TypeError(
                f"columns must be a pb.IndianBuffet(), not {self.columns!r}. For disjoint views use pb.CrossCat."
            )
        encoding.check_families(self._declare())

    def _simulate(
        self, families: Mapping[Hashable, Family], rows: int, rng: np.random.Generator
    ) -> SimulatedViews:
        return simulate(self.rows, self.columns, families, rows, rng)

    def bind(self, data: object, start: str) -> OverlappingSampler:
        declared = declared_families(self.types)
        return OverlappingSampler(
            encoding.encode(read_to_model(data, declared), declared), self.rows, self.columns
        )

    def _least_footprint(self, rows: int, columns: int, start: str) -> Footprint:
        return _footprint(rows, columns, columns)

    def _footprint(self, sampler: OverlappingSampler) -> Footprint:
        columns, rows = sampler.table.cells.shape
        needed = _footprint(rows, columns, int(sampler.problem.layout[:, WIDTH].sum()))
        return needed._replace(cells=0.0, traces=len(sampler.trace_names))

    def result(self, sampler: OverlappingSampler, run: Run[State]) -> OverlappingViewsFit:
        return OverlappingViewsFit(self, sampler, run)

    def restore(self, parts: Mapping[str, Any], chains: Sequence[Chain[State]]) -> OverlappingSampler:
        sampler = OverlappingSampler(parts["table"], self.rows, self.columns)
        saving.check(sampler, chains)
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
