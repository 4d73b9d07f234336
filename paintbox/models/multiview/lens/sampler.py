"""Multiview's sampler on the inner table of a lens."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from paintbox.models.multiview.lens.carving import ComponentSampler
from paintbox.models.multiview.lens.lens import Lens
from paintbox.samplers.arrays import Ints
from paintbox.samplers.crosscat.state import Problem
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
