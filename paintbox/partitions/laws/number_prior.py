"""A user's prior on a number of blocks, tabulated as far as it is needed."""

import math
from typing import Any

import numpy as np

from paintbox.samplers.arrays import Floats

FIRST = 2**12
MOST = 2**22
ROUNDING = 1e-9


class NumberPrior:
    """Log probabilities of 1, 2, ..., from a frozen SciPy distribution, a sequence or a function."""

    def __init__(self, source: Any) -> None:
        self.source = source
        self.listed = not (hasattr(source, "logpmf") or callable(source))
        if self.listed and (isinstance(source, str) or np.ndim(source) != 1):
            raise TypeError(
                "blocks must be a frozen discrete SciPy distribution, a list of the probabilities of 1, 2, ... "
                f"blocks, or a function that gives them; not {source!r}. For one number, use pb.FiniteDirichlet."
            )
        if hasattr(source, "pdf") and not hasattr(source, "logpmf"):
            raise TypeError("The prior on blocks must be discrete, such as scipy.stats.poisson(3, loc=1).")
        if hasattr(source, "logpmf") and source.cdf(0) > 0:
            raise ValueError(
                "The prior on blocks has mass below 1. Shift it, as in scipy.stats.poisson(3, loc=1)."
            )
        logs = self._evaluate(0, len(source) if self.listed else FIRST)
        while not self.listed and np.exp(logs).sum() < 1 - ROUNDING and len(logs) < MOST:
            logs = np.append(logs, self._evaluate(len(logs), 2 * len(logs)))
        total = np.exp(logs).sum()
        if abs(total - 1) > ROUNDING:
            raise ValueError(
                f"The probabilities of 1 to {len(logs):,} blocks must sum to 1, not {total:.12g}. Divide them "
                "by their sum; for a heavier tail than that range holds, use pb.Gnedin."
            )
        self._store(logs)
        self.first = logs
        self.cumulative = np.exp(logs).cumsum() / total

    def reaching(self, number: int) -> tuple[Floats, Floats]:
        """The log probabilities of m and of m or more, at index m - 1, to well past this number."""
        while not self.listed and len(self._tables[0]) < 4 * number and self._tables[0][-1] > -math.inf:
            logs = self._tables[0]
            self._store(np.append(logs, self._evaluate(len(logs), 2 * len(logs))))
        return self._tables

    def _store(self, logs: Floats) -> None:
        self._tables = logs, np.logaddexp.accumulate(logs[::-1])[::-1]

    def _evaluate(self, start: int, stop: int) -> Floats:
        if hasattr(self.source, "logpmf"):
            logs = np.asarray(self.source.logpmf(np.arange(start, stop) + 1), dtype=float)
        else:
            values = self.source if self.listed else self._call(start, stop)
            with np.errstate(divide="ignore", invalid="ignore"):
                logs = np.log(np.asarray(values, dtype=float))
        if np.isnan(logs).any():
            number = start + 1 + np.argmax(np.isnan(logs))
            raise ValueError(f"The prior's probability of {number} blocks must be a number from 0 to 1.")
        return logs

    def _call(self, start: int, stop: int) -> Floats:
        values = np.zeros(stop - start)
        for number in range(start + 1, stop + 1):
            try:
                values[number - start - 1] = self.source(number)
            except OverflowError:  # a factorial, far out; the check of the sum catches any mass lost here
                break
        return values
