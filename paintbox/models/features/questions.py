"""How a fitted feature model answers the predictive questions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from paintbox.core.questions import sampled
from paintbox.core.questions.predictor import Filling, Forecast, Holes
from paintbox.families.base import Column
from paintbox.models.features import estimate
from paintbox.models.features.predictive import Mixture
from paintbox.models.features.sampler import PARAMETERS, FeatureSampler
from paintbox.models.features.state import Draw
from paintbox.priors import Prior
from paintbox.samplers.arrays import Floats


class FeatureQuestions(sampled.SampledQuestions[Draw]):
    """Given a draw, a row's density is ``sum_z p(z) prod_d Normal(x_d | b_d + z . a_d, v_d)``."""

    _sampler: FeatureSampler
    _to_get_levels = "pb.CrossCat, which takes categories"

    def _parameters(self, chain: int, draw: int) -> Floats:
        """At a position in the traces, which hold those that are learned."""
        pairs, traces = zip(PARAMETERS, self._sampler.parameters, strict=True), self._chains.traces
        return np.array(
            [traces[name][chain, draw] if isinstance(given, Prior) else given for name, given in pairs]
        )

    def _mixture(self, number: int, rng: np.random.Generator) -> Mixture:
        chains = self._chains
        chain, draw = divmod(number, len(chains.kept[0]))
        return Mixture(chains.kept[chain][draw], self._parameters(chain, draw * chains.stride))

    @cached_property
    def _for_own_rows(self) -> list[sampled.Mixture]:
        """More states than for new rows, since each gives a row only one component."""
        chains, rng = self._chains, np.random.default_rng(0)
        firsts = np.arange(len(chains.kept))[:, None] * len(chains.kept[0])
        return [self._mixture(number, rng) for number in (firsts + estimate.spaced_numbers(chains)).ravel()]

    @cached_property
    def _completed(self) -> Floats:
        cells = self._table.cells.T.astype(np.float64)
        missing = np.isnan(cells)
        return np.where(missing, estimate.mean_signal(self._chains), cells) if missing.any() else cells

    def _forecasts(self, cells: Floats | None, holes: Holes) -> Iterator[tuple[int, Forecast]]:
        if cells is not None:
            yield from super()._forecasts(cells, holes)
            return
        for at, rows in holes.items():
            means = self._table.encodings[at].decode(self._completed[rows, at][None])
            yield at, _OwnForecast(means, super()._forecasts(None, {at: rows}))

    def _forecast(self, position: int, totals: Floats, weights: Floats) -> Forecast:
        return _MeanForecast(self._table.encodings[position], totals, weights)

    def _completion(
        self, number: int, cells: Floats | None, holes: Holes, rng: np.random.Generator
    ) -> Filling:
        if cells is not None:
            return super()._completion(number, cells, holes, rng)
        table, values = self._table, self.kept()[number].replicate(rng)
        return {
            table.columns[at]: (rows, table.encodings[at].decode(values[rows, at][None]))
            for at, rows in holes.items()
        }


class _MeanForecast(sampled.NormalForecast):
    def best(self) -> Column:
        return self.encoding.decode(
            (self.weights * self.totals[..., 1] / self.totals[..., 0]).sum(axis=1)[None]
        )


@dataclass(frozen=True, eq=False)
class _OwnForecast:
    """The means of the table's own missing cells are known at once. Their mixtures are made only if asked for."""

    means: Column
    runs: Iterator[tuple[int, Forecast]]

    def best(self) -> Column:
        return self.means

    def quantiles(self, probabilities: list[float]) -> list[Column]:
        found = [run.quantiles(probabilities) for _, run in self.runs]
        return [pd.concat(parts, ignore_index=True) for parts in zip(*found, strict=True)]

    def probabilities(self) -> tuple[Column, Floats]:
        raise TypeError("A real column has no levels.")
