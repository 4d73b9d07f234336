"""How a fitted feature model answers the predictive questions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from paintbox.core.questions import sampled
from paintbox.core.questions.forecast import Forecast, Holes
from paintbox.families.base import Column
from paintbox.inference.chains import Chains
from paintbox.models.features import estimate, left_out
from paintbox.models.features.mixture import Mixture
from paintbox.models.features.sampler import PARAMETERS, FeatureSampler
from paintbox.models.features.state import Draw
from paintbox.priors import Prior
from paintbox.samplers.arrays import Floats


class FeaturePredictor(sampled.SampledPredictor[Draw]):
    """Given a draw, a row's density is ``sum_z p(z) prod_d Normal(x_d | b_d + z . a_d, v_d)``."""

    sampler: FeatureSampler
    to_get_levels = "pb.CrossCat, which takes categories"

    def _parameters(self, chain: int, draw: int) -> Floats:
        """At a position in the traces, which hold those that are learned."""
        pairs, traces = zip(PARAMETERS, self.sampler.parameters, strict=True), self.chains.traces
        return np.array(
            [traces[name][chain, draw] if isinstance(given, Prior) else given for name, given in pairs]
        )

    def state(self, number: int, rng: np.random.Generator) -> Mixture:
        chains = self.chains
        chain, draw = divmod(number, len(chains.kept[0]))
        return Mixture(chains.kept[chain][draw], self._parameters(chain, draw * chains.stride))

    @cached_property
    def _for_own_rows(self) -> list[sampled.Mixture]:
        """More states than for new rows, since each gives a row only one component."""
        chains, rng = self.chains, np.random.default_rng(0)
        firsts = np.arange(len(chains.kept))[:, None] * len(chains.kept[0])
        return [self.state(number, rng) for number in (firsts + estimate.spaced_numbers(chains)).ravel()]

    @cached_property
    def completed(self) -> Floats:
        cells = self.table.cells.T.astype(np.float64)
        missing = np.isnan(cells)
        return np.where(missing, estimate.mean_signal(self.chains), cells) if missing.any() else cells

    def forecasts(self, cells: Floats | None, holes: Holes) -> Iterator[tuple[int, Forecast]]:
        if cells is not None:
            yield from super().forecasts(cells, holes)
            return
        for at, rows in holes.items():
            means = self.table.encodings[at].decode(self.completed[rows, at][None])
            yield at, _OwnForecast(self.table.encodings[at], means, super().forecasts(None, {at: rows}))

    def _forecast(self, position: int, totals: Floats, weights: Floats) -> Forecast:
        return _MeanForecast(self.table.encodings[position], totals, weights)

    def completion(
        self, number: int, cells: Floats | None, holes: Holes, rng: np.random.Generator
    ) -> dict[int, Floats]:
        if cells is not None:
            return super().completion(number, cells, holes, rng)
        values = self.replicate(number, rng)
        return {at: values[at, rows][None] for at, rows in holes.items()}

    def replicate(self, number: int, rng: np.random.Generator) -> Floats:
        return self.draws[number].replicate(rng).T

    def cells_left_out(self, number: int, rng: np.random.Generator) -> Floats:
        chain, draw = divmod(number, len(self.chains.kept[0]))
        parameters = self._parameters(chain, draw * self.chains.stride)
        return left_out.cell_log_densities(self.sampler.cells, self.draws[number], parameters, rng)

    def affordable(self) -> Chains[Draw]:
        return left_out.affordable(self.chains)

    def rows_left_out(self, chains: Chains[Draw], chain: int, number: int) -> Floats:
        draw = number * chains.stride
        fixed, parameters = np.random.default_rng([chain, draw]), self._parameters(chain, draw)
        return left_out.log_density_left_out(
            self.sampler.cells, chains.kept[chain][number], parameters, fixed
        )


class _MeanForecast(sampled.NormalForecast):
    def best(self) -> Column:
        return self.encoding.decode(
            (self.weights * self.totals[..., 1] / self.totals[..., 0]).sum(axis=1)[None]
        )


@dataclass(frozen=True, eq=False)
class _OwnForecast(Forecast):
    """The means of the table's own missing cells are known at once. Their mixtures are made only if asked for."""

    means: Column
    runs: Iterator[tuple[int, Forecast]]

    def best(self) -> Column:
        return self.means

    def quantiles(self, probabilities: list[float]) -> list[Column]:
        found = [run.quantiles(probabilities) for _, run in self.runs]
        return [pd.concat(parts, ignore_index=True) for parts in zip(*found, strict=True)]
