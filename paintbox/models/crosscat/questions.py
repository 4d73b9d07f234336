"""How a CrossCat fit answers the predictive questions, and one more of its own."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from paintbox.core.questions import ranking
from paintbox.core.questions.predictive import PredictiveQuestions
from paintbox.core.questions.predictor import Filling, Forecast, Holes
from paintbox.families.base import Column
from paintbox.models.crosscat import predictive, random_answers
from paintbox.models.crosscat.ensemble import Ensemble
from paintbox.models.crosscat.predicting import ColumnForecast, Predictor
from paintbox.models.crosscat.state import Draw
from paintbox.models.crosscat.surprise import cell_surprise
from paintbox.options import check_count
from paintbox.samplers.arrays import Floats

STATES = 100


class CrossCatQuestions(PredictiveQuestions[Draw]):
    """Given a draw, a row's density is ``prod_v sum_k p(k) prod_(c in v) p(x_c | the rows in k)``.

    The product is over views, and the sum over a view's clusters and a new one, so nothing need be sampled.
    """

    _usual_states = STATES

    def surprise(
        self, *, by: Literal["cell", "row"] = "cell", top: int | None = None, states: int = 20
    ) -> pd.DataFrame:
        """The fitted table's cells or rows, the most surprising first, indexed by row.

        A cell's surprise is ``-log p(cell | every other cell)``, less the mean of that in its column. So it
        has no units, 0 is ordinary, and 7 is about a thousand times less likely than that. A row's surprise
        is the sum over its observed cells.

        Parameters
        ----------
        by : {"cell", "row"}
            Cells come with their `column` and `value`; rows with the `column` that adds most.
        top : int, optional
            Keep only this many.
        states : int
            The most draws to average over.

        Examples
        --------
        >>> import paintbox as pb
        >>> table = pb.datasets.penguins()
        >>> table.loc[7, "bill_depth_mm"] = 196.0
        >>> fit = pb.fit(table, chains=2, warmup=20, draws=30, seed=0)
        >>> fit.surprise(top=1)[["column", "value"]]
                  column  value
        7  bill_depth_mm  196.0
        """
        if by not in ("cell", "row"):
            raise ValueError(f"by must be 'cell' or 'row', not {by!r}.")
        top = None if top is None else check_count("top", top)
        scores = cell_surprise(self._table, self._cells_left_out(check_count("states", states)))
        return (ranking.ranked_cells if by == "cell" else ranking.ranked_rows)(self._table, scores, top)

    def _cells_left_out(self, states: int) -> Iterator[Floats]:
        """Under each draw, every cell's log density given all the others: (columns, rows)."""
        table, law = self._table, self._model.rows
        return (predictive.cell_log_densities_left_out(table, law, draw) for draw in self.kept(states))

    @property
    def _predictor(self) -> Predictor:
        return self._predictor_for(STATES)

    @cached_property
    def _predictors(self) -> dict[int, Predictor]:
        return {}

    def _predictor_for(self, states: int) -> Predictor:
        """Building a draw's mixtures reads the whole table, so the usual ones and the latest others are kept."""
        found = self._predictors.get(states)
        if found is None:
            mixtures = self._usual if states == STATES else list(self._mixtures(states))
            found = Predictor(Ensemble(self._table, mixtures), self.kept(states))
            for other in set(self._predictors) - {STATES}:
                self._predictors.pop(other, None)
            self._predictors[states] = found
        return found

    @cached_property
    def _usual(self) -> list[predictive.Mixtures]:
        return list(self._mixtures(STATES))

    def _mixtures(self, states: int) -> Iterator[predictive.Mixtures]:
        return (predictive.mixtures(self._table, self._model.rows, draw) for draw in self.kept(states))

    def _forecasts(self, cells: Floats | None, holes: Holes) -> Iterator[tuple[int, Forecast]]:
        for run, source in self._predictor.sources(cells):
            for position, rows in holes.items():
                inside = rows[(run.start <= rows) & (rows < run.stop)] - run.start
                if len(inside) or not len(rows):
                    yield position, ColumnForecast(self._predictor, source, position, inside)

    def _completion(
        self, number: int, cells: Floats | None, holes: Holes, rng: np.random.Generator
    ) -> Filling:
        draw = self.kept()[number]
        return random_answers.missing_cells(self._table, self._model.rows, draw, cells, holes, rng)

    def _new_rows(self, count: int, cells: Floats, rng: np.random.Generator) -> dict[Hashable, Column]:
        return random_answers.new_rows(self._predictor.ensemble, count, cells, rng)

    def _log_density(self, states: int, cells: Floats) -> tuple[Floats, None]:
        runs = self._predictor_for(states).ensemble.evidence(cells)
        return np.concatenate([evidence.log_density() for _, evidence in runs]), None
