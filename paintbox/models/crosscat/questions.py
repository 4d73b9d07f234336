"""The predictive questions that a CrossCat fit answers."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
import pandas as pd

from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.inference.chains import Chains
from paintbox.models import conditions, filling, ranking
from paintbox.models.crosscat import predictive, sampling
from paintbox.models.crosscat.draw import Draw
from paintbox.models.crosscat.ensemble import Ensemble
from paintbox.models.crosscat.predicting import Predictor, Source
from paintbox.models.crosscat.surprise import cell_surprise
from paintbox.options import Seed, check_count, generator
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable

if TYPE_CHECKING:
    from paintbox.models.crosscat.model import CrossCat

STATES = 100


class PredictiveQuestions:
    """The methods of `CrossCatFit` that ask about values. Each averages over draws, or *states*."""

    _table: EncodedTable
    _model: "CrossCat"
    _chains: Chains[Draw]

    def predict(self, column: Hashable, rows: object = None) -> Column:
        """A column's posterior predictive median, or its most probable label, given each row's other cells.

        The predictive is ``sum_s p(y, x | s) / sum_s p(x | s)``, over states s, for a new row with cells x.

        Parameters
        ----------
        column : label
            The column to predict. Its own values in `rows` are ignored.
        rows : DataFrame, array, Series, dict or path, optional
            New rows. Missing cells and absent columns are marginalised. By default, the rows of the fitted
            table in which this column is missing.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
        >>> fit.predict("species", {"flipper_length_mm": 225, "bill_depth_mm": 15}).tolist()
        ['Gentoo']
        """
        index, runs = self._runs(column, rows)
        values = _joined([self._predictor.best(*run) for run in runs])
        return pd.Series(values, name=column).set_axis(index)

    def predict_interval(self, column: Hashable, rows: object = None, *, level: float = 0.9) -> pd.DataFrame:
        """The `lower` and `upper` ends of a central predictive interval; the arguments are those of `predict`.

        They are the quantiles ``(1 - level) / 2`` and ``(1 + level) / 2``. Both ends belong to the interval,
        so for counts and other discrete values it holds at least `level`.

        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
        >>> ends = fit.predict_interval("body_mass_g", {"species": "Gentoo"})
        >>> bool(ends.lower[0] < 5000 < ends.upper[0])
        True
        """
        tail = (1 - conditions.check_level(level)) / 2
        index, runs = self._runs(column, rows)
        lower, upper = zip(*(self._predictor.quantiles(*run, [tail, 1 - tail]) for run in runs), strict=True)
        return pd.DataFrame({"lower": _joined(lower), "upper": _joined(upper)}).set_axis(index)

    def predict_proba(self, column: Hashable, rows: object = None) -> pd.DataFrame:
        """The probability of each of a column's levels, rows x levels; the arguments are those of `predict`.

        Each row sums to one: the small chance of a level not yet seen is left out.

        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
        >>> fit.predict_proba("species", {"island": "Dream"}).columns.tolist()
        ['Adelie', 'Chinstrap', 'Gentoo']
        """
        index, runs = self._runs(column, rows)
        found = np.concatenate([self._predictor.probabilities(*run) for run in runs])
        labels = self._predictor.levels(conditions.position_of(self._table, column)).labels
        return pd.DataFrame(found, index, pd.Index(labels.tolist(), name=column, tupleize_cols=False))

    @overload
    def impute(self, rows: object = None, *, draws: None = None, seed: Seed = None) -> pd.DataFrame: ...

    @overload
    def impute(self, rows: object = None, *, draws: int, seed: Seed = None) -> list[pd.DataFrame]: ...

    def impute(
        self, rows: object = None, *, draws: int | None = None, seed: Seed = None
    ) -> pd.DataFrame | list[pd.DataFrame]:
        """A copy of the table with its missing cells filled in, each with the answer of `predict`.

        Observed cells, the index, the dtypes and the columns that were set aside are left as they are.

        Parameters
        ----------
        rows : DataFrame, array, Series, dict or path, optional
            New rows to fill in, in place of the fitted table.
        draws : int, optional
            Return a list of this many random completions, for multiple imputation. Each comes from one
            state, and from one draw of its clusters' parameters.
        seed : int or Generator, optional
            For `draws`.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
        >>> int(fit.impute().isna().sum().sum()), len(fit.impute(draws=5, seed=0))
        (0, 5)
        """
        table, rng = self._table, generator(seed)
        count = None if draws is None else check_count("draws", draws)
        frame = table.frame if rows is None else table.as_frame(rows)
        cells = None if rows is None else conditions.evidence_cells(table, frame)
        missing = {name: np.flatnonzero(column.isna()) for name, column in frame.items()}
        holes = {
            place: missing[name] for place, name in enumerate(table.columns) if len(missing.get(name, ()))
        }
        if count is None:
            return filling.filled(frame, self._best_cells(cells, holes))
        kept = self._states(None)
        chosen = ((np.arange(count) + rng.random()) * len(kept) / count).astype(np.int64) % len(kept)
        return [
            filling.filled(frame, sampling.missing_cells(table, self._model.rows, kept[s], cells, holes, rng))
            for s in rng.permutation(chosen)
        ]

    def simulate(self, n: int, *, given: Mapping[Any, Any] | None = None, seed: Seed = None) -> pd.DataFrame:
        """Draw `n` independent new rows from the posterior predictive distribution.

        `given` fixes the values of some columns. A column that was set aside is missing, unless it is constant.

        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
        >>> fit.simulate(2, given={"species": "Gentoo"}, seed=0)["species"].tolist()
        ['Gentoo', 'Gentoo']
        """
        table, count, rng = self._table, check_count("n", n, minimum=0), generator(seed)
        fixed = conditions.one_row(table, given)
        cells = conditions.condition_cells(table, fixed)[0]
        self._log_density_of_conditions(STATES, cells)
        columns = sampling.new_rows(self._predictor.ensemble, count, cells, rng)
        return filling.simulated(table, count, columns, fixed)

    def logpdf(self, rows: object, *, given: object = None, states: int = STATES) -> "pd.Series[float]":
        """The log posterior predictive density of each row, as a new row, on the columns' own scales.

        Given a draw, the density is ``prod_v sum_k p(k) prod_(c in v) p(x_c | the rows in k)``, over views v
        and over each view's clusters k, with a new one. These densities are averaged over draws.

        Parameters
        ----------
        rows : DataFrame, array, Series, dict or path
            Missing cells and absent columns are marginalised. Columns that were set aside are ignored.
        given : label, list of labels or dict, optional
            Conditions: columns of `rows`, or values for every row, which replace any that `rows` has in
            those columns. The result is ``log p(the other cells, given) - log p(given)``.
        states : int
            The most draws to average over, evenly spaced among those kept in all chains.

        Returns
        -------
        Series
            Indexed as `rows`. A value that its column's family cannot produce gives -inf.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
        >>> bool(fit.logpdf({"island": "Biscoe"}, given={"species": "Gentoo"})[0] > -0.2)
        True
        """
        table, states = self._table, check_count("states", states)
        frame, fixed = table.as_frame(rows), None
        if given is not None:
            frame, fixed = conditions.split_given(table, frame, given)
        cells, log_jacobian = table.encode(frame)
        scores = log_jacobian.sum(axis=0)
        if fixed is not None:
            known = conditions.condition_cells(table, fixed)[0]
            scores -= self._log_density_of_conditions(states, known)
            np.copyto(cells, known, where=~np.isnan(known))
        return pd.Series(scores + self._log_density(states, cells), frame.index.copy(), name="logpdf")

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
        scores = cell_surprise(self._table, self._model.rows, self._states(check_count("states", states)))
        return (ranking.ranked_cells if by == "cell" else ranking.ranked_rows)(self._table, scores, top)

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
            found = Predictor(Ensemble(self._table, mixtures), self._states(states))
            for other in set(self._predictors) - {STATES}:
                self._predictors.pop(other, None)
            self._predictors[states] = found
        return found

    @cached_property
    def _usual(self) -> list[predictive.Mixtures]:
        return list(self._mixtures(STATES))

    def _mixtures(self, states: int) -> Iterator[predictive.Mixtures]:
        return (predictive.mixtures(self._table, self._model.rows, draw) for draw in self._states(states))

    def _states(self, most: int | None) -> list[Draw]:
        draws = [draw for chain in self._chains.kept for draw in chain]
        return draws if most is None else [draws[number] for number in evenly_spaced(len(draws), most)]

    def _log_density(self, states: int, cells: Floats) -> Floats:
        runs = self._predictor_for(states).ensemble.evidence(cells)
        scores = np.concatenate([evidence.log_density() for _, evidence in runs])
        return np.where(np.isnan(cells).all(axis=0), 0.0, scores)

    def _log_density_of_conditions(self, states: int, cells: Floats) -> Floats:
        scores = self._log_density(states, cells)
        if not np.isfinite(scores).all():
            raise DataError("The values in given= have probability zero together. Leave some of them out.")
        return scores

    def _runs(
        self, column: Hashable, rows: object
    ) -> tuple["pd.Index[Any]", Iterable[tuple[Source, int, Ints]]]:
        """The index of the rows to predict, and the arguments of the predictor for each run of them."""
        table, position = self._table, conditions.position_of(self._table, column)
        if rows is None:
            holes = np.flatnonzero(table.frame[column].isna())
            return table.frame.index[holes], [(next(self._predictor.sources(None))[1], position, holes)]
        frame = table.as_frame(rows)
        cells = conditions.evidence_cells(table, frame.loc[:, [name != column for name in frame.columns]])
        sources = self._predictor.sources(cells)
        return frame.index.copy(), ((source, position, np.arange(r.stop - r.start)) for r, source in sources)

    def _best_cells(
        self, cells: Floats | None, holes: Mapping[int, Ints]
    ) -> dict[Hashable, tuple[Ints, Column]]:
        parts: dict[int, list[Column]] = {position: [] for position in holes}
        for run, source in self._predictor.sources(cells) if holes else ():
            for position, rows in holes.items():
                inside = rows[(run.start <= rows) & (rows < run.stop)] - run.start
                if len(inside):
                    parts[position].append(self._predictor.best(source, position, inside))
        return {self._table.columns[place]: (holes[place], _joined(found)) for place, found in parts.items()}


def _joined(parts: Any) -> Column:
    joined: Column = pd.concat(parts, ignore_index=True)
    return joined
