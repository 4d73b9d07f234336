"""A table with its laws and constraints: what CrossCat's sampler, and its searches, work on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paintbox.core.packing import first_latent, pack_data, pack_priors
from paintbox.families.primitives import Primitive
from paintbox.models.crosscat.affinity import affinity
from paintbox.models.crosscat.grouping import Grouping
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.samplers.arrays import Cells, Ints
from paintbox.samplers.crosscat.state import (
    Problem,
    State,
)
from paintbox.tables import EncodedTable


@dataclass(frozen=True, eq=False)
class Setting:
    table: EncodedTable
    row_law: GibbsLaw
    column_law: GibbsLaw
    grouping: Grouping
    beginning: str

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        """The table's, with the priors that this model gives them."""
        return self.table.primitives

    @cached_property
    def problem(self) -> Problem:
        """Made when first needed: the affinities are slow, and a loaded fit answers without them."""
        table, grouping = self.table, self.grouping
        data = pack_data(table, grouping.units)
        return Problem(
            data,
            pack_priors(self.primitives),
            self.row_law._pack(len(table.frame)),
            self.column_law._pack(len(table.columns)),
            np.bincount(grouping.units),
            grouping.apart,
            affinity(data, grouping.count),
        )

    @property
    def log_jacobian(self) -> float:
        """What takes a log density of the cells to the columns' own units."""
        pairs = zip(self.table.columns, self.table.encodings, strict=True)
        return float(sum(encoding.encode(self.table.frame[name])[1].sum() for name, encoding in pairs))

    def allowed(self, views: Ints) -> Ints:
        """The nearest views to these that the user and the column law allow."""
        return self.grouping.nearest_allowed(views, self.column_law._most_blocks(len(self.table.columns)))

    def blank(self, state: State) -> State:
        """A state of no rows, completed by whatever this model adds to it."""
        return state

    def with_prior_extras(self, state: State, rng: np.random.Generator) -> State:
        """As `blank`, with what is added drawn from its prior."""
        return state

    def new_latent(self, problem: Problem, state: State) -> Cells:
        """First values in `State.latent` for the problem's last rows, which the state lacks."""
        return first_latent(problem.data, slice(state.labels.shape[1], None))
