"""Judge a chain's averages against exact values, and a proof by its controls. Nothing here knows a model."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

BATCHES = 100
LIMIT = 5.0  # with 100 independent batches, an exact chain passes this on all but 3 statistics in a million
COARSEST = 0.025  # a chain that hardly moves has errors so wide that they would excuse any bias
RAREST = 0.01  # rarer events have batch means that are far from normal
# Batches that are short beside a chain's memory understate its error, and then an exact chain looks biased.
FEWEST_DRAWS, FEWEST_EFFECTIVE, FEWEST_INDEPENDENT = 2_000, 250, 400


class TooShortError(Exception):
    """No verdict either way. It is not an AssertionError, so that nothing can take it for a rejection."""


class Comparison:
    """Statistics of order one, each with its exact expectation and a z-score from batch means.

    `independent` says that the batches are so by construction: they hold separate cases, or separate chains.
    """

    def __init__(self, *, independent=False):
        self._rows, self.independent, self.draws = {}, independent, 0

    def mean(self, name, trace, exact, least_variance=1e-12):
        trace = np.asarray(trace, dtype=float)
        if len(trace) < BATCHES:
            raise TooShortError(f"{name} has {len(trace)} draws for {BATCHES} batches")
        batches = trace[: len(trace) // BATCHES * BATCHES].reshape(BATCHES, -1).mean(axis=1)
        error = np.sqrt(max(batches.var(ddof=1) / BATCHES, least_variance / len(trace)))
        effective = max(trace.var(), least_variance) / error**2
        self._rows[name] = (batches.mean(), exact, error, (batches.mean() - exact) / error, effective)
        self.draws = max(self.draws, len(trace))

    def event(self, name, trace, probability):
        if RAREST < probability < 1 - RAREST or probability == 0:
            self.mean(name, trace, probability, max(probability * (1 - probability), 1e-12))

    def ranks(self, name, trace, mean=1 / 2, mean_square=1 / 3):
        """Values in [0, 1], by default uniform: their location and their spread."""
        self.mean(f"{name}: rank", trace, mean)
        self.mean(f"{name}: spread", 4 * (trace - 0.5) ** 2, 4 * (mean_square - mean) + 1)

    @property
    def table(self):
        table = pd.DataFrame(self._rows, index=["mean", "exact", "error", "z", "effective"]).T
        return table.sort_values("z", key=abs, ascending=False)

    def _trusted(self):
        """The rows of the table whose errors can be believed."""
        table, fewest = self.table, FEWEST_INDEPENDENT if self.independent else FEWEST_DRAWS
        if self.draws < fewest:
            raise TooShortError(f"{self.draws} draws, where a verdict takes {fewest}")
        return table if self.independent else table[~(table["effective"] < FEWEST_EFFECTIVE)]

    def assert_exact(self):
        table, trusted = self.table, self._trusted()
        assert (trusted["z"].abs() < LIMIT).all(), f"biased:\n{trusted.head(8)}"
        if len(trusted) < len(table):
            raise TooShortError(f"too few effective draws:\n{table.nsmallest(8, 'effective')}")
        if not (table["error"] < COARSEST).all():
            raise TooShortError(f"the errors are too wide:\n{table.nlargest(8, 'error')}")


def compare_pairs(before, after):
    """Each statistic's change, in units of four standard deviations. The floor on errors excuses rounding."""
    comparison = Comparison(independent=True)
    for name, start in before.items():
        comparison.mean(name, (after[name] - start) / (4 * (start.std() or 1.0)), 0.0, least_variance=1e-6)
    return comparison


class Swap(NamedTuple):
    """A fault: calls of a module's function go to `broken`, with the exact function as the first argument."""

    module: object
    name: str
    broken: Callable


def assert_twins(test, *faults):
    """`test()` must give an exact comparison, and with each fault a biased one of the same length.

    A fault is a `Swap`, or keyword arguments for `test`. This is the only way to assert a bias, so that no
    control is without its intact twin.
    """
    assert faults, "a proof without a control calls assert_exact"
    intact = test()
    intact.assert_exact()
    for fault in faults:
        with pytest.MonkeyPatch.context() as patch:
            if isinstance(fault, Swap):
                exact = getattr(fault.module, fault.name)
                patch.setattr(fault.module, fault.name, functools.partial(fault.broken, exact))
            broken = test() if isinstance(fault, Swap) else test(**fault)
        assert broken.draws == intact.draws, f"no twins: {broken.draws} draws against {intact.draws}"
        trusted = broken._trusted()
        assert set(trusted.index) <= set(intact.table.index), "no twins: the control has other statistics"
        assert (trusted["z"].abs() > LIMIT).any(), f"the bias of {fault} went unseen:\n{broken.table.head(8)}"
