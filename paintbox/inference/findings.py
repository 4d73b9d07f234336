"""What users read from a fit, and how far another seed would move it."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from paintbox.inference.chains import Chains
from paintbox.inference.sampler import Sampler
from paintbox.samplers.arrays import Floats

FEWEST_DRAWS = 50  # a chain
_FEWEST_KEPT = 20


class Finding(NamedTuple):
    name: str
    error: float
    limit: float

    @property
    def settled(self) -> bool:
        return self.error <= self.limit

    def __str__(self) -> str:
        return f"{self.name} (error {self.error:.3f}, limit {self.limit:g})"


def findings_of(sampler: Sampler[Any], chains: Chains[Any]) -> Iterator[Finding]:
    """None for chains that are too few or too short to show their error. Each is worked out when it is reached."""
    count, draws = next(iter(chains.traces.values())).shape
    if count > 1 and draws >= FEWEST_DRAWS and len(chains.kept[0]) >= _FEWEST_KEPT:
        for name, error, limit in sampler.finding_errors(chains):
            yield Finding(name, math.inf if math.isnan(error) else float(error), float(limit))


def error_of_mean(answers: Iterable[Floats]) -> Floats:
    """The standard error of the mean of independent answers, such as each chain's; NaN if there is only one."""
    mean = squares = np.zeros(())
    count = 0
    for count, answer in enumerate(answers, 1):  # one at a time, since each may be as large as the table
        step = answer - mean
        mean = mean + step / count
        squares = squares + step * (answer - mean)
    return np.sqrt(squares / (count * (count - 1))) if count > 1 else np.full(np.shape(mean), np.nan)
