"""A fitted Multiview model: a CrossCat fit whose answers allow for the factors."""

from collections.abc import Hashable, Iterator
from functools import cached_property, partial
from typing import cast

import numpy as np
from scipy import special

from paintbox.core import export
from paintbox.core.questions.predictor import Filling, Forecast, Holes
from paintbox.families.base import Column
from paintbox.inference.arviz import Group
from paintbox.inference.chains import Chains
from paintbox.models.crosscat import membership
from paintbox.models.crosscat.questions import STATES
from paintbox.models.crosscat.result import CrossCatFit
from paintbox.models.crosscat.state import Draw
from paintbox.models.multiview import information, left_out, random_answers
from paintbox.models.multiview.joint import Joint, in_clusters
from paintbox.models.multiview.loadings import loadings
from paintbox.models.multiview.predicting import Forecaster, threaded
from paintbox.models.multiview.state import FactorDraw
from paintbox.samplers.arrays import Floats, Ints

_FOR_NEW_ROWS = 40  # states
_FOR_LOADINGS = 200


class MultiviewFit(CrossCatFit):
    """Users know it as a `CrossCatFit`, whose methods it has. Only the work behind them differs."""

    _usual_states = _FOR_NEW_ROWS
    _in_clusters = staticmethod(in_clusters)

    def __repr__(self) -> str:
        return super().__repr__().replace(type(self).__name__, "CrossCatFit", 1)

    @cached_property
    def _loadings(self) -> Floats:
        return loadings(self._table, cast(list[FactorDraw], self.kept(_FOR_LOADINGS)), self._model.factors)

    def _joint(self, draw: Draw, seed: int = 0) -> Joint:
        return Joint(self._table, self._model.rows, cast(FactorDraw, draw), seed)

    @cached_property
    def _forecasters(self) -> dict[int, Forecaster]:
        return {}

    def _forecaster(self, states: int) -> Forecaster:
        """Building a state reads the whole table, so the usual ones are kept."""
        found = self._forecasters.get(states)
        if found is None:
            found = Forecaster([self._joint(draw, seed) for seed, draw in enumerate(self.kept(states))])
            if states in (_FOR_NEW_ROWS, STATES):
                self._forecasters[states] = found
        return found

    def _forecasts(self, cells: Floats | None, holes: Holes) -> Iterator[tuple[int, Forecast]]:
        return self._forecaster(STATES if cells is None else _FOR_NEW_ROWS).forecasts(cells, holes)

    def _log_density(self, states: int, cells: Floats) -> tuple[Floats, None]:
        joints, total = self._forecaster(states).joints, np.full(cells.shape[1], -np.inf)
        for density in threaded(lambda joint: joint.log_density(cells), joints):
            np.logaddexp(total, density, out=total)
        return total - np.log(len(joints)), None

    def _completion(
        self, number: int, cells: Floats | None, holes: Holes, rng: np.random.Generator
    ) -> Filling:
        table, joint = self._table, self._joint(self.kept()[number])
        found = random_answers.complete(joint, cells, holes, rng)
        return {table.columns[at]: (holes[at], table.encodings[at].decode(found[at])) for at in holes}

    def _new_rows(self, count: int, cells: Floats, rng: np.random.Generator) -> dict[Hashable, Column]:
        table, joints = self._table, self._forecaster(_FOR_NEW_ROWS).joints
        states = rng.choice(
            len(joints), count, p=special.softmax([one.log_density(cells)[0] for one in joints])
        )
        values, columns = np.empty((len(table.primitives), count)), list(range(len(table.columns)))
        for state, rows in zip(*np.unique(states, return_counts=True), strict=True):
            values[:, states == state] = random_answers.new_rows(joints[state], rows, cells, columns, rng)
        return {
            table.columns[at]: table.encodings[at].decode(values[table.primitive_columns == at])
            for at in columns
        }

    def _cells_left_out(self, states: int) -> Iterator[Floats]:
        def in_state(state: int) -> Floats:
            return left_out.cell_log_densities(self._joint(draws[state]), np.random.default_rng(state))

        draws = self.kept(states)
        return threaded(in_state, range(len(draws)))

    def _seats(self, states: int) -> membership.States:
        def seat(joint: Joint, cells: Floats) -> membership.Seated:
            shares = joint.filter(cells).shares
            return lambda view: shares[:, joint.span(view)]

        return ((joint.draw, partial(seat, joint)) for joint in self._forecaster(states).joints)

    def _information(
        self, states: int, parts: Ints, known: Floats, samples: int, rng: np.random.Generator
    ) -> Iterator[tuple[float, float]]:
        combinations = information.every_combination(self._table, parts)
        for joint in self._forecaster(states).joints:
            yield information.in_state(joint, parts, known, combinations, samples, rng)

    def _exported(self, log_likelihood: bool) -> Chains[Draw]:
        return left_out.affordable(self._chains, self._table) if log_likelihood else self._chains

    def _left_out(self, chains: Chains[Draw], chain: int, number: int) -> Floats:
        return left_out.row_log_densities(
            self._joint(chains.kept[chain][number], number * len(chains.kept) + chain)
        )

    def _replicates(self, chains: Chains[Draw], rng: np.random.Generator) -> Group:
        return export.replicated(
            self._table, chains, lambda draw: random_answers.replicate(self._joint(draw), rng)
        )
