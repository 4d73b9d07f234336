"""Multiview's sampler on the inner table of a lens."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from paintbox.inference.sampler import Budget
from paintbox.models.multiview.lens.carving import ComponentSampler
from paintbox.models.multiview.lens.lens import Lens
from paintbox.samplers.arrays import Ints
from paintbox.samplers.crosscat.state import Problem, State
from paintbox.tables import EncodedTable
from paintbox.tables.sources import Words


@dataclass(frozen=True, eq=False, kw_only=True)
class LensSampler(ComponentSampler):
    """Its `table`, `grouping` and draws are of the inner columns; the user's are in `front`."""

    front: EncodedTable
    words: Words | None
    lens: Lens

    def parts(self) -> dict[str, Any]:
        words = {} if self.words is None else {"words": self.words}
        return {**super().parts(), "table": self.front, "lens": self.lens, **words}

    def start(self, rng: np.random.Generator, budget: Budget) -> State:
        """Units that were carved from one block begin apart, since a search that joins them seldom parts them again."""
        units = [self.grouping.units[own[0]] for own in self.lens.units(self.front)]
        carved = sum(int(block.units.max()) + 1 for block in self.lens.blocks)
        if not self.lens.is_carved or self.beginning != "search":
            return super().start(rng, budget)
        carved = min(carved, self.column_law._most_blocks(self.grouping.count))
        pairs = np.array(list(itertools.combinations(units[:carved], 2)), np.int64).reshape(-1, 2)
        return ComponentSampler.start(
            replace(self, grouping=replace(self.grouping, apart=pairs)), rng, budget
        )

    @cached_property
    def places(self) -> Ints:
        """The inner column that stands for each of the user's."""
        return self.lens.places(self.front, self.front.columns)

    @cached_property
    def problem(self) -> Problem:
        """To the law of views a source is one item, however many columns it has."""
        count = self.grouping.count
        return super().problem._replace(
            unit_sizes=np.ones(count, np.int64), column_law=self.column_law._pack(count)
        )
