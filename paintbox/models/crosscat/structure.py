"""A fit's questions about structure: the methods, whose work is done in the modules that they call."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from paintbox.core.questions.conditions import evidence_cells
from paintbox.core.table_fit import ViewsFit
from paintbox.errors import DataError
from paintbox.inference.driver import Execution
from paintbox.models.crosscat import credible_ball, growth, information, membership
from paintbox.models.crosscat.estimate import PointEstimate, point_estimate
from paintbox.models.crosscat.naming import check_view, column_positions, row_position
from paintbox.models.crosscat.questions import STATES, CrossCatQuestions
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.state import Draw
from paintbox.options import Seed, check_count, generator
from paintbox.samplers.arrays import Floats, Ints


class StructureQuestions(CrossCatQuestions, ViewsFit[Draw]):
    """The part of `CrossCatFit` that says how columns and rows go together, and takes in more rows."""

    _sampler: CrossCatSampler

    @property
    def certainty(self) -> pd.DataFrame:
        """The share of draws that agree with each entry of `clusters`: the table's rows x views.

        Each draw's clusters are matched one to one with the estimate's, largest overlap first.
        """
        return self._by_view(self._estimate.row_certainty, self._table.frame.index)

    @property
    def loadings(self) -> pd.DataFrame:
        """Which columns move together within clusters: the modelled columns x factors, the largest first.

        An entry is the correlation, within clusters, between a factor and a column on its modelled scale. So
        two columns' correlation there is about the dot product of their rows. The table is a varimax rotation
        of few factors that give the posterior mean of those correlations, and so does not depend on any draw's
        signs or rotation. Unless the model fixes their number, factors that are negligible or that only one
        column carries are left out. Counts and unordered categories of three or more levels have 0, and a fit
        of `CrossCat` has no factors.

        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xy" * 30), "b": list("uv" * 30)}, pb.CrossCat(), draws=30, seed=0)
        >>> fit.loadings.shape
        (2, 0)
        """
        factors = pd.RangeIndex(self._loadings.shape[1], name="factor")
        return pd.DataFrame(self._loadings, self._table.columns.copy(), factors, copy=True)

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
        to 4,096 combinations. The rest is Monte Carlo.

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
        parts, known = information.question(self._table, a, b, given)
        return information.mean(self._information(check_count("states", states), parts, known, samples, rng))

    def similar_rows(
        self, row: "Hashable | Mapping[Hashable, object]", *, context: object = None, n: int = 10
    ) -> "pd.Series[float]":
        """The rows most likely to share this row's cluster in the view that holds `context`.

        Parameters
        ----------
        row : label, dict, Series or DataFrame of one row
            A label of the table's index, which is left out of the answer; or the values of a new row.
        context : column or list of columns, optional
            The probability is averaged over these columns; by default over all.
        n : int
            How many rows to give.

        Returns
        -------
        Series
            The probabilities by row label, highest first. Ties are in the table's order.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xyz" * 20), "b": list("uvw" * 20)}, chains=2, draws=30, seed=0)
        >>> set(fit.similar_rows(1, context="a", n=5).index % 3)
        {1}
        """
        table, n = self._table, check_count("n", n)
        everything = list(range(len(table.columns)))
        columns = everything if context is None else column_positions(table, context, "context")
        if pd.api.types.is_hashable(row):
            own = row_position(table, row)
            shares = membership.similarity(self.kept(), own, columns)
        else:
            own, frame = -1, table.as_frame(row)
            if len(frame) != 1:
                raise DataError(f"similar_rows takes one row's label or values, not {len(frame)} rows.")
            cells = evidence_cells(table, frame)
            shares = membership.similarity_to_new(self._seats(STATES), cells, columns)
        order = np.argsort(-shares, kind="stable")
        order = order[order != own][:n]
        return pd.Series(shares[order], table.frame.index[order], name="similarity")

    def cluster_probabilities(self, rows: object, *, view: int, states: int = STATES) -> pd.DataFrame:
        """The probability that each new row belongs to each of a view's `clusters`, or to a "new" one.

        In a draw, a row joins cluster k in proportion to ``p(k) prod_c p(x_c | the rows in k)``. That goes to
        the estimated cluster that holds most of k's rows, and the draws are averaged. Under `Multiview` the product
        is the row's joint density, so cells in other views count too, through the factors.

        Parameters
        ----------
        rows : DataFrame, array, Series, dict or path
            Missing cells and absent columns are marginalised.
        view : int
            As numbered in `views`.
        states : int
            The most draws to average over.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xyz" * 20), "b": list("uvw" * 20)}, chains=2, draws=30, seed=0)
        >>> fit.cluster_probabilities({"a": "x"}, view=0).columns.tolist()
        [0, 1, 2, 'new']
        """
        view, frame = check_view(view, self._estimate.clusters.shape[1]), self._table.as_frame(rows)
        cells = evidence_cells(self._table, frame)
        seats = self._seats(check_count("states", states))
        shares = membership.cluster_probabilities(seats, self._estimate, view, cells)
        clusters = pd.Index([*range(shares.shape[1] - 1), "new"], name="cluster")
        return pd.DataFrame(shares, frame.index.copy(), clusters)

    def credible_ball(self, view: int, *, level: float = 0.95) -> credible_ball.CredibleBall:
        """The least ball around a view's `clusters`, in variation of information, that holds `level` of the draws.

        The result has `.radius` in nats, `.clusterings` (the estimate, and the farthest, coarsest and finest
        draws in the ball) and `.contains(labels)`.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xyz" * 20), "b": list("uvw" * 20)}, chains=2, draws=30, seed=0)
        >>> fit.credible_ball(0).contains([0, 1, 2] * 20)
        True
        """
        view = check_view(view, self._estimate.clusters.shape[1])
        return credible_ball.credible_ball(self.kept(), self._estimate, view, level, self._table.frame.index)

    def add_rows(
        self,
        rows: object,
        *,
        warmup: int | None = None,
        draws: int | None = None,
        workers: int | None = None,
        time_limit: float | None = None,
        progress: bool | None = None,
        seed: Seed = None,
    ) -> Self:
        """Return a new fit of the table with these rows below it. This fit stays as it is.

        Each chain keeps its views and clusters, seats the new rows, warms up and draws. Only the new draws are
        kept, since the old ones are from another posterior. Columns keep their families, but levels and scales
        are taken afresh from the longer table. The options are those of `paintbox.fit`.

        Parameters
        ----------
        rows : DataFrame, array, Series, dict or path
            Absent columns are missing. Rows labelled 0, 1, ... are numbered on from the table's highest label
            if they clash with it; any other clash is an error.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xyz" * 20), "b": list("uvw" * 20)}, chains=2, draws=30, seed=0)
        >>> fit.add_rows({"a": "q", "b": "u"}, draws=30, seed=0).clusters.index[-1]
        60
        """
        warmup = None if warmup is None else check_count("warmup", warmup, minimum=0)
        draws = None if draws is None else check_count("draws", draws)
        execution, rng = Execution(workers, time_limit, progress), generator(seed)
        table = growth.longer_table(self._table, rows, self._model._adapt)
        sampler = self._model._sampler(table, self._sampler.grouping, self._sampler.beginning)
        run = growth.go_on(self._table, self._run, sampler, execution, warmup=warmup, draws=draws, rng=rng)
        longer = type(self)(self._model, sampler, run)
        longer._warn_unless_converged()
        return longer

    @cached_property
    def _estimate(self) -> PointEstimate:
        return point_estimate(self._chains.kept)

    @cached_property
    def _loadings(self) -> Floats:
        return np.zeros((len(self._table.columns), 0))

    def _seats(self, states: int) -> membership.States:
        """Evenly spaced draws, each with its way to seat new rows."""
        mixtures = self._usual if states == STATES else self._mixtures(states)
        return zip(self.kept(states), map(membership.seats, mixtures), strict=True)

    def _information(
        self, states: int, parts: Ints, known: Floats, samples: int, rng: np.random.Generator
    ) -> Iterator[tuple[float, float]]:
        """Each draw's mutual information, and the log density that it gives the known cells."""
        mixtures = self._usual if states == STATES else self._mixtures(states)
        return information.by_views(self._table, mixtures, parts, known, samples, rng)
