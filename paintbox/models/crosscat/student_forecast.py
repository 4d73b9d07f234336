"""The forecast of a column that is normal underneath: a mixture of Student's t in each row."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from paintbox.core.questions.forecast import Forecast, known_levels
from paintbox.families.base import Column
from paintbox.families.spike import SpikeEncoding
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat import quantiles
from paintbox.samplers.crosscat.factors import student


@dataclass(frozen=True, eq=False)
class StudentForecast(Forecast):
    """For a column whose value is a rising function of its normal primitive, unless it is on a spike."""

    parts: Floats  # a weight, location, scale and df each. A row's weights sum to its chance of no spike
    starts: Ints  # (rows + 1,)

    def quantiles(self, probabilities: list[float]) -> list[Column]:
        return [self._quantile(np.full(len(self.starts) - 1, probability)) for probability in probabilities]

    def probabilities(self) -> tuple[Column, Floats]:
        (labels, bins), (weights, location, scale, df) = known_levels(self.encoding), self.parts.T[:4].copy()
        masses = [
            student.log_masses((low - location) / scale, (high - location) / scale, df)
            for low, high in bins.T
        ]
        found = np.column_stack([self._sum(weights * np.exp(mass)) for mass in masses])
        return labels, found / found.sum(axis=1, keepdims=True)

    def _quantile(self, targets: Floats) -> Column:
        encoding, latent = self.encoding, partial(quantiles.quantiles, self.starts, self.parts)
        if not isinstance(encoding, SpikeEncoding):
            return encoding.decode(latent(targets)[None])
        # It is the spike, unless the other values reach the target below it, or fall short with its help.
        ends = np.append(latent(targets - 1 + self._sum(self.parts[:, 0])), latent(targets))
        numbers = encoding.to_numbers(
            encoding.decode(np.stack([np.ones(len(ends)), ends.clip(-1e100, 1e100)]))
        )
        low, high = np.where(np.isinf(ends), ends, numbers).reshape(2, -1)
        return encoding.from_numbers(np.clip(encoding.at, low, high))

    def _sum(self, values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(values, self.starts[:-1]))
