"""One kept draw of a CrossCat chain."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from paintbox.samplers.arrays import Cells, Floats
from paintbox.samplers.crosscat.state import State


@dataclass(frozen=True, slots=True)
class Draw:
    """Views and clusters are numbered from 0 without gaps, in no particular order."""

    views: NDArray[np.integer]  # (modelled columns,)
    labels: NDArray[np.integer]  # (views, rows), in the smallest type that holds them
    row_parameters: Floats  # (views, 2), for `GibbsLaw._log_seating`
    column_parameters: Floats  # (2,)
    hypers: Floats  # (primitives, 4), in the order of `EncodedTable.primitives`
    latent: Cells  # (primitives with `interval`, rows), in the same order

    @classmethod
    def of(cls, state: State, **own: Any) -> Self:
        """The state's fields of the same names, but for those given."""
        return cls(**{f.name: getattr(state, f.name) for f in fields(cls) if f.name not in own}, **own)
