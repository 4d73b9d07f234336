"""How a fit of overlapping views answers the predictive questions."""

from typing import NamedTuple

import numpy as np

from paintbox.core.questions.predictor import Forecast
from paintbox.core.questions.sampled import NormalForecast, SampledQuestions
from paintbox.families.base import Column, Encoding
from paintbox.models.overlapping.encoding import unseen_shares
from paintbox.models.overlapping.experts import log_probabilities
from paintbox.models.overlapping.predictive import Mixture
from paintbox.models.overlapping.sampler import OverlappingSampler
from paintbox.models.overlapping.state import State
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.overlapping.state import LEVELS


class OverlappingQuestions(SampledQuestions[State]):
    """Given a draw, a row's density is ``sum_z prod_v p(z_v) prod_c p(x_c | the experts of z for column c)``."""

    _sampler: OverlappingSampler

    def _mixture(self, number: int, rng: np.random.Generator) -> Mixture:
        return Mixture(self._sampler.problem, self._model.rows, self.kept()[number], rng)

    def _forecast(self, position: int, totals: Floats, weights: Floats) -> Forecast:
        encoding, levels = self._table.encodings[position], self._sampler.problem.layout[position, LEVELS]
        if not levels:
            return NormalForecast(encoding, totals, weights)
        chances = np.einsum("rc,rcl->rl", weights, np.exp(log_probabilities(totals, levels)))
        return _LevelForecast(encoding, chances)

    def _known(self, cells: Floats) -> tuple[Floats, Floats]:
        """The cells with unseen levels made missing, and each row's log probability of being so seen or unseen."""
        shares = unseen_shares(self._table)[:, None]
        unseen = (shares > 0) & (cells == self._sampler.problem.layout[:, LEVELS, None])
        chances = np.where(unseen, shares, np.where(np.isnan(cells), 1, 1 - shares))
        return np.where(unseen, np.nan, cells), np.log(chances).sum(axis=0)

    def _states_to_complete(self, count: int, rng: np.random.Generator) -> Ints:
        """In random order, as first released: a saved fit and a seed must go on giving the same completions."""
        return np.resize(rng.permutation(len(self.kept())), count)


class _LevelForecast(NamedTuple):
    encoding: Encoding
    chances: Floats  # (rows, levels)

    def best(self) -> Column:
        return self._labels(self.chances.argmax(axis=1))

    def quantiles(self, probabilities: list[float]) -> list[Column]:
        raise TypeError("A category has no quantiles.")

    def probabilities(self) -> tuple[Column, Floats]:
        return self._labels(np.arange(self.chances.shape[1])), self.chances

    def _labels(self, codes: Ints) -> Column:
        return self.encoding.decode(codes[None].astype(np.float64))
