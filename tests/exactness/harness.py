"""Judge a chain's averages against exact values. Nothing here depends on the model."""

import numpy as np
import pandas as pd

BATCHES = 100
LIMIT = 5.0  # with 100 batches, an exact chain passes this on all but 3 statistics in a million
COARSEST = 0.025  # a chain that hardly moves has errors so wide that they would excuse any bias
RAREST = 0.01  # rarer events have batch means that are far from normal


class Comparison:
    """Statistics of order one, each with its exact expectation and a z-score from batch means."""

    def __init__(self):
        self._rows = {}

    def mean(self, name, trace, exact, least_variance=1e-12):
        trace = np.asarray(trace, dtype=float)
        batches = trace[: len(trace) // BATCHES * BATCHES].reshape(BATCHES, -1).mean(axis=1)
        error = np.sqrt(max(batches.var(ddof=1) / BATCHES, least_variance / len(trace)))
        self._rows[name] = (batches.mean(), exact, error, (batches.mean() - exact) / error)

    def event(self, name, trace, probability):
        if RAREST < probability < 1 - RAREST or probability == 0:
            self.mean(name, trace, probability, max(probability * (1 - probability), 1e-12))

    def ranks(self, name, trace, mean=1 / 2, mean_square=1 / 3):
        """Values in [0, 1], by default uniform: their location and their spread."""
        self.mean(f"{name}: rank", trace, mean)
        self.mean(f"{name}: spread", 4 * (trace - 0.5) ** 2, 4 * (mean_square - mean) + 1)

    @property
    def table(self):
        table = pd.DataFrame(self._rows, index=["mean", "exact", "error", "z"]).T
        return table.sort_values("z", key=abs, ascending=False)

    def assert_exact(self):
        table = self.table
        assert (table["z"].abs() < LIMIT).all(), f"biased:\n{table.head(8)}"
        assert (table["error"] < COARSEST).all(), f"too few effective draws:\n{table.nlargest(8, 'error')}"

    def assert_biased(self):
        assert self.table["z"].abs().max() > LIMIT, f"the bias went unseen:\n{self.table.head(8)}"
