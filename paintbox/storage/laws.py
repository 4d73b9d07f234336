"""What a file holds in place of the code in a law: the probabilities that the code gave."""

from dataclasses import dataclass
from typing import Any

import numpy as np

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


def stand_ins(value: object) -> dict[str, Any]:
    """The fields of a registered object that are saved as something else."""
    if not isinstance(value, MixtureOfFiniteMixtures) or isinstance(value.blocks, tuple | TabulatedPrior):
        return {}
    name = repr(value).partition("blocks=")[2].rpartition(", concentration=")[0]
    # A fit has at most TABULATED_BLOCKS, and a query may open one more.
    return {"blocks": TabulatedPrior(name, value._prior.reaching(TABULATED_BLOCKS + 2)[0])}


register(TabulatedPrior, tag="tabulated_prior")
