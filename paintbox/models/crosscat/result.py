"""A fitted CrossCat or Multiview model: a thin front over the modules that work out each answer."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from paintbox.core.questions.conditions import (
    check_view,
    column_positions,
    row_position,
)
from paintbox.core.questions.filling import by_view
from paintbox.core.questions.predictor import STATES
from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.sections import size_of
from paintbox.core.summaries.wording import counted
from paintbox.core.table_fit import TableFit
from paintbox.errors import DataError
from paintbox.inference.chains import Chains
from paintbox.inference.driver import Execution
from paintbox.models.crosscat import credible_ball, growth, membership, summary
from paintbox.models.crosscat.draws import Draws
from paintbox.models.crosscat.estimate import PointEstimate
from paintbox.models.crosscat.findings import Findings
from paintbox.models.crosscat.predictor import CrossCatPredictor
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.segmenting import Segmenter
from paintbox.models.crosscat.state import Draw
from paintbox.options import Seed, check_count, generator
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Floats
from paintbox.segments.chosen import Chosen, as_names
from paintbox.segments.result import Segments
from paintbox.segments.seen import Seen
from paintbox.storage.archive import require

_CHOSEN = "segments"  # among a fit's notes


class CrossCatFit(TableFit[Draw]):
    """A table's segments, its views and their clusters, and the posterior behind them. Made by `paintbox.fit`.

    `views` and `clusters` are the partitions of least expected variation of information from the draws, among
    those with no more blocks than the median draw. Both are numbered from 0 by decreasing size.

    Examples
    --------
    >>> import paintbox as pb
    >>> table = pb.datasets.planted(40, 4, views=2, seed=0).table
    >>> fit = pb.fit(table, draws=20, seed=0)
    >>> len(fit.views), len(fit.clusters), fit.dependence().shape, len(fit.logpdf(table.head(3)))
    (4, 40, (4, 4), 3)
    """

    _sampler: CrossCatSampler
    _predictor: CrossCatPredictor  # or the `MultiviewPredictor`, which has the same members

    @property
    def views(self) -> "pd.Series[int]":
        """The view of each modelled column."""
        return pd.Series(self._estimate.views, self._table.columns.copy(), name="view", copy=True)

    @property
    def clusters(self) -> pd.DataFrame:
        """The cluster of each row in each view, numbered from 0 by decreasing size: the table's rows x views."""
        return by_view(self._estimate.clusters, self._table.frame.index)

    def feature_partition(self) -> FeaturePartition:
        """The point estimate `clusters` as a value that a `FactorialPaintbox` can score: a feature per view."""
        return FeaturePartition(self._estimate.clusters)

    @property
    def certainty(self) -> pd.DataFrame:
        """The share of draws that agree with each entry of `clusters`: the table's rows x views.

        Each draw's clusters are matched one to one with the estimate's, largest overlap first.
        """
        return by_view(self._estimate.row_certainty, self._table.frame.index)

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

    @property
    def sources(self) -> pd.DataFrame:
        """A line for each of the model's ``sources=``: its number of `columns`, its `view`, and how much it `tells`.

        That is the share of the entropy of `segments()` which the source alone removes, from 0 to 1, by a linear
        discriminant scored on held-out rows.

        >>> import paintbox as pb
        >>> table = {"a": list("xy" * 30), "b": list("uv" * 30), "c": list("ppqq" * 15)}
        >>> model = pb.Multiview(sources={"first": ["a", "b"], "second": ["c"]})
        >>> pb.fit(table, model, chains=2, draws=30, seed=0).sources["tells"].round().tolist()
        [1.0, 0.0]
        """
        return self._sources.copy()

    @property
    def draws(self) -> Draws:
        """The draws themselves: `.views`, `.clusters(column)` and the scalar `.traces`."""
        return Draws(self._structure, self._sampler, self._table)

    def segments(self, k: int | None = None, *, view: int | None = None, weights: object = None) -> Segments:
        """The groups that a person would see: a view's clusters, merged where there is no gap between them.

        Two groups of rows are laid along Fisher's discriminant, ``S^-1 (m_1 - m_0)`` with S their covariance
        within groups. They have a gap if normal curves fitted there dip below 80% of the lower peak, and the
        rows' own density dips too.
        Clusters are merged in each of several draws, and the segments are the partition of
        least expected variation of information from the results. One segment means that there are no groups.

        Parameters
        ----------
        k : int, optional
            Exactly this many, from 1 to 100. Segments are joined or cut in two, so those for k + 1 are nested in
            those for k. A cut follows the model's clusters, another view's segments, or else 2-means.
        view : int, optional
            As numbered in `views`. By default, the one whose segments say most about its columns.
        weights : label, Series or array, optional
            Survey weights, for the segments' shares, profiles and comparisons. The segments are found without them.

        Returns
        -------
        Segments
            With `.labels`, `.probabilities`, `.shares`, `.profile()`, `.compare()` and `.assign()`. After
            `with_segments`, they are those that were chosen, unless k or the view differs.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xxy" * 30), "b": list("uuv" * 30)}, chains=2, draws=30, seed=0)
        >>> fit.segments().labels.value_counts().tolist(), fit.segments(3).probabilities.shape
        ([60, 30], (90, 3))
        """
        return self._segmenter.segments(k, view, weights)

    def segmentations(self, most: int = 10, *, view: int | None = None) -> pd.DataFrame:
        """The nested segmentations from 1 to `most` segments, to choose from. `plots.segmentations` draws them.

        Returns
        -------
        DataFrame
            For each number of segments: the `separation` of the nearest two, in standard deviations within them, of
            which a gap takes about 2.7; their `stability`, the mean adjusted Rand index with each chain's own; the
            `smallest_share`; whether there are `gaps` between all of them; and which is `recommended`. That is the
            most that have gaps and a stability of 0.9.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xxy" * 30), "b": list("uuv" * 30)}, chains=2, draws=30, seed=0)
        >>> fit.segmentations(3)["recommended"].tolist()
        [False, True, False]
        """
        return self._segmenter.segmentations(most, view)[0].copy()

    def with_segments(
        self, k: int | None = None, *, view: int | None = None, names: Iterable[str] | None = None
    ) -> Self:
        """Return this fit with one segmentation chosen for good: that of ``segments(k, view=view)``.

        `segments()`, the summary and the report then give it. Its rows, numbers and names stay as they are through
        `save` and `resume`, and `add_rows` assigns the new rows to it.

        Parameters
        ----------
        k, view : int, optional
            As for `segments`.
        names : list of str, optional
            One for each segment, in the order of their numbers. Tables of segments then get a column `name`.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xxy" * 30), "b": list("uuv" * 30)}, chains=2, draws=30, seed=0)
        >>> fit.with_segments(2, names=["many", "few"]).resume(draws=10).segments().names
        ['many', 'few']
        """
        chosen = self.segments(k, view=view)._chosen
        return self._like(self._run, {_CHOSEN: chosen if names is None else chosen.named(as_names(names))})

    def dependence(self) -> pd.DataFrame:
        """The posterior probability that two columns are in one view: columns x columns.

        Columns in one view share a clustering. They need not depend on each other: those that have no clusters
        often share a view of a single cluster. Under `Multiview`, columns in different views may still be
        correlated through the factors: see `loadings` and `mutual_information`. Under `CrossCat` they are
        independent.

        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xyz" * 20), "b": list("uvw" * 20)}, chains=2, draws=30, seed=0)
        >>> float(fit.dependence().loc["a", "b"])
        1.0
        """
        return self._by_columns(self._found.dependence)

    def dependence_errors(self) -> pd.DataFrame:
        """The Monte Carlo error of each entry of `dependence`: how far another seed would move it.

        It is the standard deviation of the chains' own values over the root of their number, or the same of their
        halves if that is more. With one chain it is NaN. It cannot show a mode that every chain missed.

        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xyz" * 20), "b": list("uvw" * 20)}, chains=2, draws=30, seed=0)
        >>> float(fit.dependence_errors().loc["a", "b"])
        0.0
        """
        return self._by_columns(self._found.dependence_errors)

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
            shares = membership.similarity(self._pooled, own, columns)
        else:
            own, (index, cells) = -1, self._seen.read(row)
            if len(index) != 1:
                raise DataError(f"similar_rows takes one row's label or values, not {len(index)} rows.")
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
        view, (index, cells) = check_view(view, self._estimate.clusters.shape[1]), self._seen.read(rows)
        seats = self._seats(check_count("states", states))
        shares = membership.cluster_probabilities(seats, self._estimate, view, cells)
        clusters = pd.Index([*range(shares.shape[1] - 1), "new"], name="cluster")
        return pd.DataFrame(shares, index, clusters)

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
        return credible_ball.credible_ball(self._pooled, self._estimate, view, level, self._table.frame.index)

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
        sampler = self._longer(rows)
        run = growth.go_on(
            self._sampler.table, self._run, sampler, execution, warmup=warmup, draws=draws, rng=rng
        )
        longer = type(self)(self._model, sampler, run)
        if (chosen := self._notes.get(_CHOSEN)) is not None:
            longer._take_notes({_CHOSEN: longer._segmenter_of(None).carried(chosen)})
        longer._warn_unless_converged()
        return longer

    def _take_notes(self, notes: Mapping[str, Any]) -> Self:
        if _CHOSEN in notes:
            require(isinstance(notes[_CHOSEN], Chosen), "its chosen segments are none")
            notes[_CHOSEN].check(len(self._table.frame), len(self._sampler.table.columns))
        return super()._take_notes(notes)

    def _longer(self, rows: object) -> CrossCatSampler:
        table = growth.longer_table(self._table, rows, self._model._adapt)
        sampler: CrossCatSampler = self._model._sampler(
            table, self._sampler.grouping, self._sampler.beginning
        )
        return sampler

    # From here to `_found`, a fit whose chains cluster other columns than the user's has members of its own.

    @cached_property
    def _seen(self) -> Seen:
        return Seen(self._table, self._table)

    @cached_property
    def _clustering(self) -> CrossCatPredictor:
        """The predictor of the columns that the chains cluster."""
        return self._predictor

    def _seats(self, states: int) -> membership.States:
        return self._clustering.seats(states)

    @cached_property
    def _structure(self) -> Chains[Draw]:
        """The chains, with a view for each of the user's columns."""
        return self._chains

    def _by_columns(self, pairs: Floats) -> pd.DataFrame:
        return pd.DataFrame(pairs, self._table.columns.copy(), self._table.columns.copy(), copy=True)

    @cached_property
    def _sources(self) -> pd.DataFrame:
        columns = {"columns": np.zeros(0, np.int64), "view": np.zeros(0, np.int64), "tells": np.zeros(0)}
        return pd.DataFrame(columns).rename_axis("source")

    @property
    def _pooled(self) -> list[Draw]:
        return [draw for chain in self._structure.kept for draw in chain]

    @property
    def _found(self) -> Findings:
        return self._sampler.findings(self._chains)

    @cached_property
    def _estimate(self) -> PointEstimate:
        return self._found.estimate

    @property
    def _loadings(self) -> Floats:
        found = self._predictor.loadings
        return np.zeros((len(self._table.columns), 0)) if found is None else found

    @cached_property
    def _segmenter(self) -> Segmenter:
        return self._segmenter_of(self._notes.get(_CHOSEN))

    def _segmenter_of(self, chosen: Chosen | None) -> Segmenter:
        return self._found.segmenter.for_fit(self._table, self._seen, self._clustering.seats, chosen)

    @property
    def _headline(self) -> str:
        clusters = (self._estimate.clusters.max(axis=0) + 1).tolist()
        sizes = ", ".join(str(count) for count in clusters[:8]) + (", ..." if len(clusters) > 8 else "")
        views = f"{counted(len(clusters), 'view')} of {sizes} cluster{'' if clusters == [1] else 's'}"
        factors = [counted(self._loadings.shape[1], "factor")] if self._loadings.shape[1] else []
        return "; ".join([size_of(self._table), self._segmenter.headline, *factors, views])

    @property
    def _hint(self) -> str:
        fixable = "The model can also be told the groups of columns with views=. "
        shared = "The summary says what all chains share, and whether they find the same segments."
        return shared if self._sampler.grouping.fixed else fixable + shared

    @property
    def _chains_differ(self) -> bool:
        return not self._diagnostics.settled and len(self._chains.kept) > 1

    def _verdict(self) -> Section:
        footer = summary.on_segments(self._segmenter) if self._chains_differ else ""
        return replace(super()._verdict(), footer=footer)

    def _findings(self) -> list[Section]:
        differing = self._structure if self._chains_differ else None
        return summary.findings(
            self._table, self._estimate, self._segmenter, self._predictor.loadings, differing
        )
