"""How a fit of Multiview works out its answers, which allow for the factors."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import cast

import numpy as np

from paintbox.core.questions.forecast import Forecast, Holes
from paintbox.core.questions.predictor import STATES, StatewisePredictor
from paintbox.core.questions.threads import threaded
from paintbox.inference.chains import Chains
from paintbox.models.crosscat import membership
from paintbox.models.crosscat.mixtures import replicate_column
from paintbox.models.crosscat.state import Draw
from paintbox.models.multiview import left_out, random_answers
from paintbox.models.multiview.forecasts import Forecaster
from paintbox.models.multiview.joint import Joint, in_clusters
from paintbox.models.multiview.loadings import loadings
from paintbox.models.multiview.state import FactorDraw
from paintbox.samplers.arrays import Floats

_FOR_LOADINGS = 200  # draws


class MultiviewPredictor(StatewisePredictor[Draw, Joint]):
    """Factors link the views, so a row's density is not a product over them."""

    each = staticmethod(threaded)

    @cached_property
    def loadings(self) -> Floats:
        draws = [cast(FactorDraw, self.draws[number]) for number in self.spaced(_FOR_LOADINGS)]
        return loadings(self.table, draws, self.model.factors)

    def state(self, number: int, rng: np.random.Generator) -> Joint:
        return self._joint(self.draws[number])

    def weigh(self, state: Joint, cells: Floats, rng: np.random.Generator) -> tuple[Floats, None]:
        return state.log_density(cells), None

    def draw_rows(
        self, state: Joint, count: int, known: Floats, columns: list[int], rng: np.random.Generator
    ) -> Floats:
        return random_answers.new_rows(state, count, known, columns, rng)

    def forecasts(self, cells: Floats | None, holes: Holes) -> Iterator[tuple[int, Forecast]]:
        states = STATES if cells is None else self.usual_states
        return self._remembered(self._forecaster, states).forecasts(cells, holes)

    def completion(
        self, number: int, cells: Floats | None, holes: Holes, rng: np.random.Generator
    ) -> dict[int, Floats]:
        return random_answers.complete(self.state(number, rng), cells, holes, rng)

    def seats(self, states: int) -> membership.States:
        def seat(joint: Joint, cells: Floats) -> membership.Seated:
            shares = joint.filter(cells).shares
            return lambda view: shares[:, joint.span(view)]

        return ((joint.draw, partial(seat, joint)) for joint in self.states(states))

    def cells_left_out(self, number: int, rng: np.random.Generator) -> Floats:
        return left_out.cell_log_densities(self.state(number, rng), rng)

    def affordable(self) -> Chains[Draw]:
        return left_out.affordable(self.chains, self.table)

    def rows_left_out(self, chains: Chains[Draw], chain: int, number: int) -> Floats:
        return left_out.row_log_densities(
            self._joint(chains.kept[chain][number], number * len(chains.kept) + chain)
        )

    def replicate(self, number: int, rng: np.random.Generator) -> Floats:
        return random_answers.replicate(self.state(number, rng), rng)

    def replicate_column(self, number: int, column: int, rng: np.random.Generator) -> Floats:
        return replicate_column(self.table, self.draws[number], column, in_clusters, rng)

    def _joint(self, draw: Draw, seed: int = 0) -> Joint:
        return Joint(self.table, self.model.rows, cast(FactorDraw, draw), seed)

    def _states(self, count: int) -> list[Joint]:
        return [self._joint(self.draws[number], seed) for seed, number in enumerate(self.spaced(count))]

    def _forecaster(self, states: int) -> Forecaster:
        return Forecaster(self.states(states))
