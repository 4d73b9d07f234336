"""Which cluster a row joins before its cells are seen."""

from typing import Protocol

import numpy as np

from paintbox.samplers.arrays import Floats, Ints


class Seating(Protocol):
    """What prediction needs of the rows' law."""

    def _log_seating(self, counts: Ints, parameters: Floats, /) -> Floats: ...


def seating_left_out(law: Seating, counts: Ints, parameters: Floats) -> Floats:
    """Where a row that has left each cluster sits next: (clusters, clusters + 1). An emptied one is gone."""
    seating = np.full((len(counts), len(counts) + 1), -np.inf)
    for cluster in range(len(counts)):
        others = counts.copy()
        others[cluster] -= 1
        seating[cluster, np.append(others > 0, True)] = law._log_seating(others[others > 0], parameters)
    return seating
