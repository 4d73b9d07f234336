"""A table with its laws: what the sampler, its chains and its search work on."""

from dataclasses import dataclass
from functools import cached_property

from paintbox.inference.sampler import Cost
from paintbox.models.overlapping.encoding import layout_of
from paintbox.models.overlapping.experts import PRIOR
from paintbox.models.overlapping.state import State
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.samplers.arrays import Floats
from paintbox.samplers.overlapping.state import WIDTH, Problem
from paintbox.samplers.partitions.laws import PackedLaw
from paintbox.tables import EncodedTable


@dataclass(frozen=True, eq=False)
class Setting:
    table: EncodedTable
    row_law: GibbsLaw
    buffet: IndianBuffet

    @cached_property
    def problem(self) -> Problem:
        return Problem(self.table.cells, layout_of(self.table.encodings), PRIOR)

    @cached_property
    def packed_law(self) -> PackedLaw:
        return self.row_law._pack(len(self.table.frame))

    @cached_property
    def buffet_priors(self) -> Floats:
        return self.buffet._pack()

    @cached_property
    def most_clusters(self) -> int:
        return self.row_law._most_blocks(len(self.table.frame))

    def cost(self, state: State) -> Cost:
        widths, rows = self.problem.layout[:, WIDTH], state.labels.shape[1]
        per_row = (state.members @ widths) @ (3.0 * state.clusters + 15) + 30 * widths.sum()
        sweep = rows * (per_row + 60 * len(state.labels)) + 3_000 * len(widths) + 300_000
        return Cost(float(sweep), 1_000.0 + sum(part.nbytes for part in state))
