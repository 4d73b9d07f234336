"""How a fit of overlapping views answers the predictive questions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paintbox.core.questions.forecast import Forecast
from paintbox.core.questions.sampled import NormalForecast, SampledPredictor
from paintbox.families.base import Column
from paintbox.inference.chains import Chains
from paintbox.models.overlapping.encoding import unseen_shares
from paintbox.models.overlapping.experts import log_probabilities
from paintbox.models.overlapping.mixture import Mixture
from paintbox.models.overlapping.sampler import OverlappingSampler
from paintbox.models.overlapping.state import State
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.overlapping.state import LEVELS


class OverlappingPredictor(SampledPredictor[State]):
    """Given a draw, a row's density is ``sum_z prod_v p(z_v) prod_c p(x_c | the experts of z for column c)``."""

    sampler: OverlappingSampler

    def state(self, number: int, rng: np.random.Generator) -> Mixture:
        return Mixture(self.sampler.problem, self.model.rows, self.draws[number], rng)

    def _forecast(self, position: int, totals: Floats, weights: Floats) -> Forecast:
        encoding, levels = self.table.encodings[position], self.sampler.problem.layout[position, LEVELS]
        if not levels:
            return NormalForecast(encoding, totals, weights)
        chances = np.einsum("rc,rcl->rl", weights, np.exp(log_probabilities(totals, levels)))
        return _LevelForecast(encoding, chances)

    def _known(self, cells: Floats) -> tuple[Floats, Floats]:
        """The cells with unseen levels made missing, and each row's log probability of being so seen or unseen."""
        shares = unseen_shares(self.table)[:, None]
        unseen = (shares > 0) & (cells == self.sampler.problem.layout[:, LEVELS, None])
        chances = np.where(unseen, shares, np.where(np.isnan(cells), 1, 1 - shares))
        return np.where(unseen, np.nan, cells), np.log(chances).sum(axis=0)

    def states_to_complete(self, count: int, rng: np.random.Generator) -> Ints:
        """In random order, as first released: a saved fit and a seed must go on giving the same completions."""
        return np.resize(rng.permutation(len(self.draws)), count)

    def rows_left_out(self, chains: Chains[State], chain: int, number: int) -> Floats:
        state = chains.kept[chain][number]
        fixed = np.random.default_rng(state.experts[:1].view(np.uint64))  # so that no seed is needed
        mixture = Mixture(self.sampler.problem, self.model.rows, state, fixed)
        return mixture.weigh(self.table.cells, 1, fixed, own=True).log_density + self._log_seen

    @cached_property
    def _log_seen(self) -> Floats:
        return self._known(self.table.encode(self.table.frame)[0])[1]

    def cells_left_out(self, number: int, rng: np.random.Generator) -> Floats:
        return self.state(number, rng).cells_left_out(self.table.cells, rng)


@dataclass(frozen=True, eq=False)
class _LevelForecast(Forecast):
    chances: Floats  # (rows, levels)

    def probabilities(self) -> tuple[Column, Floats]:
        return self.encoding.decode(np.arange(self.chances.shape[1], dtype=np.float64)[None]), self.chances
