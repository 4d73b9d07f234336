"""What a chain carries from sweep to sweep, and what is kept of it."""

from typing import NamedTuple

import numpy as np

from paintbox.samplers.arrays import Bools, Floats


class State(NamedTuple):
    """In standard units. The first feature is the offset, which every row holds."""

    held: Bools  # (1 + features, rows)
    imputed: Floats  # the missing cells, row by row
    variances: Floats  # of each column's noise
    parameters: Floats  # noise, weight scale, mass, concentration, discount


class Draw(NamedTuple):
    """In standard units. The first feature is the offset, which every row holds."""

    held: Bools  # (1 + features, rows)
    weights: Floats  # (1 + features, columns)
    variances: Floats

    def signal(self) -> Floats:
        """The table without its noise, (rows, columns)."""
        return np.asarray(self.held.T.astype(float) @ self.weights)

    def replicate(self, rng: np.random.Generator) -> Floats:
        """The table with new noise."""
        return np.asarray(rng.normal(self.signal(), np.sqrt(self.variances)))
