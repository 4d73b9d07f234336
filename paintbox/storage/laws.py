"""What a file holds in place of the code in a law: the probabilities that the code gave."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from paintbox.partitions.laws.gibbs_type import CHECKED_ITEMS, MOST_BLOCKS, GibbsType
from paintbox.partitions.laws.mixture import TABULATED_BLOCKS, MixtureOfFiniteMixtures
from paintbox.samplers.arrays import Floats, Ints
from paintbox.storage.registry import register


@dataclass(frozen=True, eq=False, repr=False)
class TabulatedPrior:
    """A prior on the number of blocks, with the two methods of a SciPy distribution that a mixture uses."""

    name: str
    logs: Floats  # of the probabilities of 1, 2, ... blocks

    def __repr__(self) -> str:
        return self.name

    def cdf(self, number: int) -> float:
        return float(np.exp(self.logs[:number]).sum())

    def logpmf(self, numbers: Ints) -> Floats:
        if numbers.max() > len(self.logs):
            raise ValueError(
                f"The saved fit holds the prior {self.name} only up to {len(self.logs):,} blocks. To go "
                "further, make the law again from its function or distribution."
            )
        return self.logs[numbers - 1]


@dataclass(frozen=True, eq=False, repr=False)
class TabulatedWeights:
    """A `GibbsType`'s function, at the numbers of items that a fit needs."""

    name: str
    rows: dict[int, Floats]  # for n items: log V(n, 1), log V(n, 2), ... while they are finite

    @property
    def __name__(self) -> str:
        return self.name

    def __call__(self, items: int, blocks: int) -> float:
        row = self.rows.get(items)
        if row is None or blocks > len(row) > MOST_BLOCKS:
            raise ValueError(
                f"A saved fit holds no code, and has the weights of {self.name} only for the size of its own table. "
                "To go beyond it, make the pb.GibbsType again from its function, and fit the whole table with that."
            )
        return float(row[blocks - 1]) if blocks <= len(row) else -math.inf


def sizes_needed(model: Any, sampler: Any) -> dict[int, set[int]]:
    """By the id of each `GibbsType` among a model's options: how many items it partitions, and one more to predict."""
    sizes: dict[int, set[int]] = {}
    for field in dataclasses.fields(model) if dataclasses.is_dataclass(model) else ():
        if isinstance(law := getattr(model, field.name), GibbsType):
            of_columns = field.name == "columns" and hasattr(sampler, "table")
            items = len(sampler.table.columns if of_columns else sampler.items)
            sizes.setdefault(id(law), set()).update((items, items + 1))
    return sizes


def stand_ins(value: object, sizes: Mapping[int, set[int]]) -> dict[str, Any]:
    """The fields of a registered object that are saved as something else. `sizes` are from `sizes_needed`."""
    if isinstance(value, GibbsType):
        wanted = sorted({*range(1, CHECKED_ITEMS + 1), *sizes.get(id(value), ())})
        return {
            "log_weight": TabulatedWeights(value._name, {n: value._row(n, MOST_BLOCKS + 1) for n in wanted})
        }
    if not isinstance(value, MixtureOfFiniteMixtures) or isinstance(value.blocks, tuple | TabulatedPrior):
        return {}
    name = repr(value).partition("blocks=")[2].rpartition(", concentration=")[0]
    # A fit has at most TABULATED_BLOCKS, and a query may open one more.
    return {"blocks": TabulatedPrior(name, value._prior.reaching(TABULATED_BLOCKS + 2)[0])}


register(TabulatedPrior, tag="tabulated_prior")
register(TabulatedWeights, tag="tabulated_weights")
