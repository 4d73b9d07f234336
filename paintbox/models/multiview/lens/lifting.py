"""Answers about the user's own columns, from chains that clustered the inner ones.

Given a draw's clusterings, Multiview's other parameters are drawn for the whole table. They do not feed back.
"""

import threading
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from paintbox.core.packing import first_hypers, first_latent
from paintbox.errors import DataWarning
from paintbox.families import Category
from paintbox.inference.chains import Chains
from paintbox.models.crosscat.grouping import Grouping
from paintbox.models.crosscat.mixtures import replicate_column
from paintbox.models.crosscat.state import Draw
from paintbox.models.crosscat.sweeping import sweep
from paintbox.models.multiview import first_states, geometry, search
from paintbox.models.multiview.joint import Joint, in_clusters
from paintbox.models.multiview.lens.sampler import LensSampler
from paintbox.models.multiview.loadings import loadings
from paintbox.models.multiview.predictor import MultiviewPredictor
from paintbox.models.multiview.sampler import MultiviewSampler
from paintbox.models.multiview.state import FactorDraw
from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.state import State
from paintbox.tables import EncodedTable
from paintbox.tables.encoded import encode_adapted
from paintbox.tables.sources import gather, is_list_of_tables, is_sparse

_STATES = 12  # each takes sweeps of the whole table
_ROWS_A_CELL = 8
_FIRST_SWEEPS, _SWEEPS = 8, 2


class _SomeWords(EncodedTable):
    """Of new documents, it reads the words that it has."""

    def _any_frame(self, rows: object) -> pd.DataFrame:
        if is_sparse(rows) or is_list_of_tables(rows):
            found = gather(rows)
            rows = found.dense(found.names[found.names.isin(self.frame.columns)])
        return super()._any_frame(rows)


def with_known_columns(model: Any, sampler: LensSampler) -> EncodedTable:
    """The user's table with the columns of `adjust_for=` modelled too, last, so that answers can use them."""
    front, terms = sampler.front, sampler.lens.terms
    if sampler.words is not None:
        front = _SomeWords(
            front.frame,
            front.columns,
            front.encodings,
            front.set_aside,
            front.cells,
            front.rules,
            front.habits,
        )
    if not terms:
        return front
    types = {
        term.column: Category() if len(term.levels) else (model.types or {}).get(term.column)
        for term in terms
    }
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        known = encode_adapted(
            front.frame[list(types)], {name: one or "real" for name, one in types.items()}, model._adapt
        )
    return replace(
        front,
        columns=front.columns.append(known.columns),
        encodings=front.encodings + known.encodings,
        set_aside={name: reason for name, reason in front.set_aside.items() if name not in types},
        cells=np.vstack([front.cells, known.cells]),
    )


class Lifter:
    def __init__(self, model: Any, sampler: LensSampler, table: EncodedTable, first: Draw) -> None:
        self._inner, self._first, self._lock = sampler, first, threading.Lock()
        # Columns that one inner column stands for move as one, which also spares a matrix of columns x columns.
        self._places = np.append(sampler.places, np.full(len(table.columns) - len(sampler.places), -1))
        grouping = Grouping(canonical(self._places), np.zeros((0, 2), np.int64))
        factors = 0 if model.factors is None and sampler.lens.has_documents else model.factors
        self.sampler = MultiviewSampler(table, model.rows, model.columns, grouping, "search", factors)

    def lifted(self, draw: Draw, seed: int) -> FactorDraw:
        with self._lock:
            state = self._warm
        rng, moves = np.random.default_rng(seed), search.FROZEN
        state = self._with_partitions(state, draw)
        return self.sampler._draw(
            sweep(self.sampler.problem, state, moves, _SWEEPS, rng, first_kept=_SWEEPS - 1)[2][0]
        )

    @cached_property
    def _warm(self) -> State:
        problem, rng, none = self.sampler.problem, np.random.default_rng(0), np.zeros((0, 0), np.int32)
        hypers, latent = first_hypers(self.sampler.primitives, rng), first_latent(problem.data)
        state = State(self._places, none, np.zeros((0, 2)), self._first.column_parameters, hypers, latent)
        state = self._with_partitions(state, self._first)
        state = first_states.fitted_to(problem, state, latent, rng) if self.sampler.weighted else state
        return sweep(problem, state, search.FROZEN, _FIRST_SWEEPS, rng)[0]

    def _with_partitions(self, state: State, draw: Draw) -> State:
        """A column has one view, yet the known labels and several clusterings may show in it. So those are crossed."""
        views, labels = draw.views[self._inner.places].astype(np.int64), draw.labels.astype(np.int64)
        order, rows = np.argsort(-np.bincount(views), kind="stable"), labels.shape[1]
        if self._known_labels or self._inner.lens.is_carved:
            labels[order[0]] = reduce(geometry.crossed, [*self._known_labels, labels[order[0]]])
            for view in order[1:]:
                if (product := geometry.crossed(labels[order[0]], labels[view])).max() < rows / _ROWS_A_CELL:
                    labels[order[0]], views[views == view] = product, order[0]
        views = np.append(views, np.full(len(self._places) - len(views), order[0]))
        kept, views = np.unique(views, return_inverse=True)
        firsts = np.unique(self.sampler.grouping.units, return_index=True)[1]
        return state._replace(
            views=views[firsts],
            labels=labels[kept].astype(np.int32),
            row_parameters=draw.row_parameters[kept],
        )

    @cached_property
    def _known_labels(self) -> Sequence[Ints]:
        frame, terms = self._inner.front.frame, self._inner.lens.terms
        return [canonical(frame[term.column].factorize()[0] + 1) for term in terms if len(term.levels)]


class LiftedPredictor(MultiviewPredictor):
    def __init__(self, model: Any, sampler: LensSampler, chains: Chains[Draw]) -> None:
        super().__init__(model, sampler, chains)
        self.table = with_known_columns(model, sampler)
        self._lifter = Lifter(model, sampler, self.table, self.draws[0])
        self._lifted: dict[int, FactorDraw] = {}

    @cached_property
    def loadings(self) -> Floats:
        columns = len(self.sampler.front.columns)
        if self._lifter.sampler.factors == 0:
            return np.zeros((columns, 0))
        draws = [self._of_number(number) for number in self.spaced(2)]
        return loadings(self.table, draws, self.model.factors)[:columns]

    def spaced(self, count: int) -> list[int]:
        return super().spaced(min(count, _STATES))

    def state(self, number: int, rng: np.random.Generator) -> Joint:
        return Joint(self.table, self.model.rows, self._of_number(number), 0)

    def replicate_column(self, number: int, column: int, rng: np.random.Generator) -> Floats:
        nearest = min(self.spaced(_STATES), key=lambda other: abs(other - number))
        return replicate_column(self.table, self._of_number(nearest), column, in_clusters, rng)

    def _joint(self, draw: Draw, seed: int = 0) -> Joint:
        return Joint(self.table, self.model.rows, self._lifter.lifted(draw, seed), seed)

    def _states(self, count: int) -> list[Joint]:
        draws = self.each(self._of_number, self.spaced(count))
        return [Joint(self.table, self.model.rows, draw, seed) for seed, draw in enumerate(draws)]

    def _of_number(self, number: int) -> FactorDraw:
        found = self._lifted.get(number) or self._lifter.lifted(self.draws[number], number)
        if number in self.spaced(_STATES):
            self._lifted[number] = found
        return found
