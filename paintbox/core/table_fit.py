"""What the fit of every model of a table has, and the questions that it answers."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from paintbox.core import export
from paintbox.core.fit import Fit
from paintbox.core.questions import answers, conditions, information, surprise
from paintbox.core.questions.error import predictions
from paintbox.core.questions.predictor import STATES, Predictor
from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.sections import relations, set_aside
from paintbox.errors import DataError
from paintbox.families.base import Column, OrderedEncoding
from paintbox.inference.arviz import Group
from paintbox.inference.chains import Chains, DrawT
from paintbox.inference.run import Run
from paintbox.options import Seed, check_count, generator
from paintbox.tables.encoded import EncodedTable, copies_on_write


class TableFit(Fit[DrawT]):
    """A fit whose sampler holds an encoded `table`, and whose model names the `Predictor` behind its answers."""

    def __init__(self, model: object, sampler: Any, run: Run[DrawT]) -> None:
        super().__init__(model, sampler, run)
        self._table: EncodedTable = sampler.table

    @property
    def table(self) -> pd.DataFrame:
        """The table that was fitted, as it was read, with the columns that were set aside."""
        return self._table.frame.copy(deep=not copies_on_write())

    @property
    def types(self) -> "pd.Series[str]":
        """The name of each modelled column's family, declared or guessed."""
        names = [encoding.family.name for encoding in self._table.encodings]
        return pd.Series(names, self._table.columns.copy(), name="type")

    @property
    def set_aside(self) -> dict[Hashable, str]:
        """The columns that were not modelled, each with the reason."""
        return dict(self._table.set_aside)

    def findings(self) -> Sequence[Section]:
        """The sections of `summary` that follow its verdict: an overview first, and the columns set aside last."""
        return [*self._findings(), *relations(self._table), *set_aside(self._table)]

    @overload
    def predict(self, column: Hashable, rows: object = None, *, error: Literal[False] = False) -> Column: ...

    @overload
    def predict(self, column: Hashable, rows: object = None, *, error: Literal[True]) -> pd.DataFrame: ...

    @overload
    def predict(self, column: Hashable, rows: object = None, *, error: bool) -> Column | pd.DataFrame: ...

    def predict(self, column: Hashable, rows: object = None, *, error: bool = False) -> Column | pd.DataFrame:
        """A column's posterior predictive median, or its most probable label, given each row's other cells.

        The predictive is ``sum_s p(y, x | s) / sum_s p(x | s)``, over states s, for a new row with cells x.
        For `LatentFeatures` the answer is its mean. It is then held to the table's rules, such as bounds and precision.

        Parameters
        ----------
        column : label
            The column to predict. Its own values in `rows` are ignored.
        rows : DataFrame, array, Series, dict or path, optional
            New rows. Missing cells and absent columns are marginalised. By default, the rows of the fitted
            table in which this column is missing.
        error : bool
            Return a DataFrame of each `prediction` and its Monte Carlo `error`: the standard deviation by which it
            would change with the fit's seed, in the column's units, or in seconds for times. A label comes with its
            `probability`, and the error is of that. How far the truth may be is for `predict_interval` to say.

            The square of the error is ``m / (G - m)`` times the mean squared change when the answer is made from only
            m of the G chains, with m half of G, rounded up. A single chain is cut into four batches.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
        >>> fit.predict("species", {"flipper_length_mm": 225, "bill_depth_mm": 15}).tolist()
        ['Gentoo']
        >>> mass = fit.predict("body_mass_g", {"species": "Gentoo"}, error=True)
        >>> mass.columns.tolist(), bool(mass.error[0] < 100)
        (['prediction', 'error'], True)
        """
        if not isinstance(error, bool | np.bool_):
            raise TypeError(f"error must be True or False, not {error!r}.")
        asked = answers.asked(self._predictor.table, column, rows)
        if error:
            return predictions(self._predictor, asked).set_axis(asked.labels)
        return pd.Series(asked.best(self._predictor), name=column).set_axis(asked.labels)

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
        asked = answers.asked(self._predictor.table, column, rows)
        forecasts, encoding = (
            asked.forecasts(self._predictor),
            self._predictor.table.encodings[asked.position],
        )
        if not isinstance(encoding, OrderedEncoding):
            raise DataError(
                f"Column {column!r} has levels with no order, so no intervals. Use predict_proba."
            )
        lower, upper = zip(*(one.quantiles([tail, 1 - tail]) for one in forecasts), strict=True)
        return pd.DataFrame({"lower": asked.possible(lower), "upper": asked.possible(upper)}).set_axis(
            asked.labels
        )

    def predict_proba(self, column: Hashable, rows: object = None) -> pd.DataFrame:
        """The probability of each of a column's levels, rows x levels; the arguments are those of `predict`.

        Each row sums to one: the small chance of a level not yet seen is left out.

        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
        >>> fit.predict_proba("species", {"island": "Dream"}).columns.tolist()
        ['Adelie', 'Chinstrap', 'Gentoo']
        """
        asked = answers.asked(self._predictor.table, column, rows)
        encoding = self._predictor.table.encodings[asked.position]
        if encoding.numeric:
            raise DataError(
                f"Column {column!r} is modelled as {encoding.family.name!r}, which has no levels."
                f" Use predict_interval, or {self._predictor.to_get_levels}."
            )
        labels, found = asked.chances(self._predictor)
        return pd.DataFrame(found, asked.labels, pd.Index(labels.tolist(), name=column, tupleize_cols=False))

    @overload
    def impute(self, rows: object = None, *, draws: None = None, seed: Seed = None) -> pd.DataFrame: ...

    @overload
    def impute(self, rows: object = None, *, draws: int, seed: Seed = None) -> list[pd.DataFrame]: ...

    def impute(
        self, rows: object = None, *, draws: int | None = None, seed: Seed = None
    ) -> pd.DataFrame | list[pd.DataFrame]:
        """A copy of the table with its missing cells filled in, each with the answer of `predict`.

        Observed cells, the index, the dtypes and the columns that were set aside are left as they are.
        Cells that an exact relation ties together are then made to obey it, and a question that the table always
        skips for such a row stays blank, with a `DataWarning`. ``predict(column, error=True)`` gives the Monte Carlo error of a
        column's filled cells.

        Parameters
        ----------
        rows : DataFrame, array, Series, dict or path, optional
            New rows to fill in, in place of the fitted table.
        draws : int, optional
            Return a list of this many random completions, for multiple imputation. Each comes from one
            state, and from one draw of its parameters. `paintbox.pool` combines their analyses.
        seed : int or Generator, optional
            For `draws`.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
        >>> int(fit.impute().isna().sum().sum()), len(fit.impute(draws=5, seed=0))
        (0, 5)
        """
        count = None if draws is None else check_count("draws", draws)
        return answers.imputed(self._predictor, rows, count, generator(seed))

    def simulate(self, n: int, *, given: Mapping[Any, Any] | None = None, seed: Seed = None) -> pd.DataFrame:
        """Draw `n` new rows from the posterior predictive distribution.

        `given` maps columns to values, or to ranges: tuples ``(low, high)`` that include their ends, with None for an
        open end. Rows are drawn given the values, and those outside a range are drawn again, so they follow
        ``p(row | values, ranges)``. Ranges that hold under one row in 1,000 may be refused.

        Rows obey the table's rules. A column that was set aside is missing, unless it is constant.

        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.penguins(), chains=2, warmup=20, draws=30, seed=0)
        >>> fit.simulate(2, given={"species": "Gentoo"}, seed=0)["species"].tolist()
        ['Gentoo', 'Gentoo']
        >>> bool(fit.simulate(50, given={"body_mass_g": (5000, None)}, seed=0)["body_mass_g"].min() >= 5000)
        True
        """
        return answers.simulated(self._predictor, check_count("n", n, minimum=0), given, generator(seed))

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
        states = check_count("states", self._predictor.usual_states if states is None else states)
        return answers.logpdf(self._predictor, rows, given, states)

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
        scores = surprise.cell_surprise(
            self._predictor.table, self._predictor.left_out(check_count("states", states))
        )
        return (surprise.ranked_cells if by == "cell" else surprise.ranked_rows)(
            self._predictor.table, scores, top
        )

    def mutual_information(
        self,
        a: object,
        b: object,
        *,
        given: object = None,
        samples: int = 500,
        states: int = STATES,
        seed: Seed = None,
    ) -> float:
        """How much a new row's values in `a` say about those in `b`, in nats.

        This is the posterior mean of ``E log [p(a, b | given) / (p(a | given) p(b | given))]``, with p a draw's
        distribution of a new row. Under `CrossCat`, a draw in which no view holds columns of both `a` and `b` gives
        exactly 0; `Multiview`'s factors can link columns in different views. Categories are summed over exactly, up
        to 4,096 combinations. The rest is Monte Carlo, from the densities of `logpdf`.

        Parameters
        ----------
        a, b : column or list of columns
        given : dict, DataFrame of one row, column or list of columns, optional
            Values to condition on, which also weight each draw by the density it gives them; or columns to
            condition on, whose values are averaged over.
        samples : int
            Simulated rows per draw, where the sum is not exact.
        states : int
            The most draws to average over.
        seed : int or Generator, optional

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xyz" * 20), "b": list("uvw" * 20)}, chains=2, draws=30, seed=0)
        >>> 0.8 < fit.mutual_information("a", "b") < 1.1  # three shared labels have log 3
        True
        """
        samples, rng = check_count("samples", samples), generator(seed)
        parts, known = information.question(self._predictor.table, a, b, given)
        states = check_count("states", states)
        return information.mean(self._predictor.information(states, parts, known, samples, rng))

    def replicate(self, column: Hashable, *, draws: int = 20, seed: Seed = None) -> pd.DataFrame:
        """Draw a column anew, for a posterior predictive check: the table's rows x `draws`.

        Each replicate takes one posterior draw, and gives every row a value from the predictive distribution
        given its clusters or features. Cells that are missing in the table get values too.

        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0)
        >>> fit.replicate(fit.views.index[0], draws=5, seed=0).shape
        (40, 5)
        """
        position, draws = conditions.position_of(self._predictor.table, column), check_count("draws", draws)
        return answers.replicated(self._predictor, position, draws, generator(seed))

    @cached_property
    def _predictor(self) -> Predictor[DrawT, Any]:
        predictor: Predictor[DrawT, Any] = self._model._predictor(self._model, self._sampler, self._chains)
        return predictor

    @abstractmethod
    def _findings(self) -> list[Section]:
        """What the model found."""

    def _exported(self, log_likelihood: bool) -> Chains[DrawT]:
        return self._predictor.affordable() if log_likelihood else self._chains

    def _groups(
        self, log_likelihood: bool, posterior_predictive: bool, rng: np.random.Generator
    ) -> Mapping[str, Group]:
        return export.groups(self._predictor, log_likelihood, posterior_predictive, rng)
