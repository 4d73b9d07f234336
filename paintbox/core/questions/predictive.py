"""The predictive questions that the fit of every model of a table answers."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, overload

import numpy as np
import pandas as pd

from paintbox.core.questions import conditions, filling
from paintbox.core.questions.predictor import Forecast, PredictiveFit
from paintbox.errors import DataError
from paintbox.families.base import Column, OrderedEncoding
from paintbox.inference.chains import DrawT
from paintbox.options import Seed, check_count, generator
from paintbox.samplers.arrays import Floats


class PredictiveQuestions(PredictiveFit[DrawT]):
    """The methods of a fit that ask about values. Each averages over draws, or *states*."""

    def predict(self, column: Hashable, rows: object = None) -> Column:
        """A column's posterior predictive median, or its most probable label, given each row's other cells.

        The predictive is ``sum_s p(y, x | s) / sum_s p(x | s)``, over states s, for a new row with cells x.
        For `LatentFeatures` the answer is its mean.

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
        index, forecasts = self._ask(column, rows)
        return pd.Series(_joined(one.best() for one in forecasts), name=column).set_axis(index)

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
        index, forecasts = self._ask(column, rows)
        encoding = self._table.encodings[conditions.position_of(self._table, column)]
        if not isinstance(encoding, OrderedEncoding):
            raise DataError(
                f"Column {column!r} has levels with no order, so no intervals. Use predict_proba."
            )
        lower, upper = zip(*(one.quantiles([tail, 1 - tail]) for one in forecasts), strict=True)
        return pd.DataFrame({"lower": _joined(lower), "upper": _joined(upper)}).set_axis(index)

    def predict_proba(self, column: Hashable, rows: object = None) -> pd.DataFrame:
        """The probability of each of a column's levels, rows x levels; the arguments are those of `predict`.

        Each row sums to one: the small chance of a level not yet seen is left out.

        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
        >>> fit.predict_proba("species", {"island": "Dream"}).columns.tolist()
        ['Adelie', 'Chinstrap', 'Gentoo']
        """
        index, forecasts = self._ask(column, rows)
        encoding = self._table.encodings[conditions.position_of(self._table, column)]
        if encoding.numeric:
            raise DataError(
                f"Column {column!r} is modelled as {encoding.family.name!r}, which has no levels."
                f" Use predict_interval, or {self._to_get_levels}."
            )
        labels, found = zip(*(one.probabilities() for one in forecasts), strict=True)
        levels = pd.Index(labels[0].tolist(), name=column, tupleize_cols=False)
        return pd.DataFrame(np.concatenate(found), index, levels)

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
            state, and from one draw of its parameters.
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
        if count is not None:
            chosen = self._states_to_complete(count, rng)
            return [filling.filled(frame, self._completion(number, cells, holes, rng)) for number in chosen]
        parts: dict[int, list[Column]] = {position: [] for position in holes}
        for position, forecast in self._forecasts(cells, holes) if holes else ():
            parts[position].append(forecast.best())
        return filling.filled(frame, {table.columns[at]: (holes[at], _joined(parts[at])) for at in holes})

    def simulate(self, n: int, *, given: Mapping[Any, Any] | None = None, seed: Seed = None) -> pd.DataFrame:
        """Draw `n` new rows from the posterior predictive distribution.

        `given` fixes the values of some columns. A column that was set aside is missing, unless it is constant.

        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
        >>> fit.simulate(2, given={"species": "Gentoo"}, seed=0)["species"].tolist()
        ['Gentoo', 'Gentoo']
        """
        table, count, rng = self._table, check_count("n", n, minimum=0), generator(seed)
        fixed = conditions.one_row(table, given)
        cells = conditions.condition_cells(table, fixed)[0]
        self._log_density_of_conditions(self._usual_states, cells)
        return filling.simulated(table, count, self._new_rows(count, cells, rng), fixed)

    def logpdf(self, rows: object, *, given: object = None, states: int | None = None) -> "pd.Series[float]":
        """The log posterior predictive density of each row, as a new row, on the columns' own scales.

        Given a draw, the density is ``sum_z p(z) p(x | z)``, over the clusters that the row might join in every
        view, or the features that it might hold, new ones included. These densities are averaged over draws.

        CrossCat's sum is exact, since it factorises over views. Multiview's also integrates over the row's factors;
        it is thinned without bias where its terms are many, and matches moments for ordinal, rounded and binary
        cells. Other models' are exact up to 512 terms, and beyond that are estimated without bias, with a fixed
        seed. Their ``attrs["standard_error"]`` is the largest standard error of that estimate, or 0. It cannot
        show a term that was never sampled.

        Parameters
        ----------
        rows : DataFrame, array, Series, dict or path
            Missing cells and absent columns are marginalised. Columns that were set aside are ignored.
        given : label, list of labels or dict, optional
            Conditions: columns of `rows`, or values for every row, which replace any that `rows` has in
            those columns. The result is ``log p(the other cells, given) - log p(given)``.
        states : int, optional
            The most draws to average over, evenly spaced among those kept in all chains. By default 100 for
            CrossCat, and 40 for the other models.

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
        table, states = self._table, check_count("states", self._usual_states if states is None else states)
        frame, fixed = table.as_frame(rows), None
        if given is not None:
            frame, fixed = conditions.split_given(table, frame, given)
        cells, log_jacobian = table.encode(frame)
        scores, doubt = log_jacobian.sum(axis=0), None
        if fixed is not None:
            known = conditions.condition_cells(table, fixed)[0]
            below, doubt = self._log_density_of_conditions(states, known)
            scores -= below
            np.copyto(cells, known, where=~np.isnan(known))
        above, variance = self._log_density(states, cells)
        scores += np.where(np.isnan(cells).all(axis=0), 0.0, above)
        result = pd.Series(scores, frame.index.copy(), name="logpdf")
        if variance is not None:
            variance = variance if doubt is None else variance + doubt
            result.attrs["standard_error"] = float(np.sqrt(variance.max(initial=0)))
        return result

    def _log_density_of_conditions(self, states: int, cells: Floats) -> tuple[Floats, Floats | None]:
        scores, variance = self._log_density(states, cells)
        if not np.isfinite(scores).all():
            raise DataError("The values in given= have probability zero together. Leave some of them out.")
        return np.where(np.isnan(cells).all(axis=0), 0.0, scores), variance

    def _ask(self, column: Hashable, rows: object) -> tuple["pd.Index[Any]", Iterator[Forecast]]:
        """The index of the rows to predict, and a forecast for each run of them."""
        table, position = self._table, conditions.position_of(self._table, column)
        if rows is None:
            cells, holes = None, np.flatnonzero(table.frame[column].isna())
            index = table.frame.index[holes]
        else:
            frame = table.as_frame(rows)
            others = frame.loc[:, [name != column for name in frame.columns]]
            cells = conditions.evidence_cells(table, others)
            holes, index = np.arange(len(frame)), frame.index.copy()
        return index, (forecast for _, forecast in self._forecasts(cells, {position: holes}))


def _joined(parts: Iterable[Column]) -> Column:
    joined: Column = pd.concat(parts, ignore_index=True)
    return joined
