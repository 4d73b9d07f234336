"""A fitted CrossCat model: a thin front over the modules that work out each answer."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from paintbox.inference.arviz import Group
from paintbox.models.crosscat import estimate, export, replicates
from paintbox.models.crosscat.draw import Draw
from paintbox.models.crosscat.draws import Draws
from paintbox.models.crosscat.layout import Summary
from paintbox.models.crosscat.questions import PredictiveQuestions
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.structure import StructureQuestions
from paintbox.models.crosscat.summary import summarise
from paintbox.models.crosscat.wording import counted
from paintbox.models.result import Fit
from paintbox.options import Seed, check_count, generator
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Floats
from paintbox.tables.encoded import _copies_on_write

if TYPE_CHECKING:
    from paintbox.inference.run import Run
    from paintbox.models.crosscat.model import CrossCat


class CrossCatFit(PredictiveQuestions, StructureQuestions, Fit[Draw]):
    """A table's views, each view's clusters, and the posterior behind them. Made by `paintbox.fit`.

    `views` and `clusters` are the partitions of least expected variation of information from the draws.
    Both are numbered from 0 by decreasing size.

    Examples
    --------
    >>> import paintbox as pb
    >>> table = pb.datasets.planted(40, 4, views=2, seed=0).table
    >>> fit = pb.fit(table, draws=20, seed=0)
    >>> len(fit.views), len(fit.clusters), fit.dependence().shape, len(fit.logpdf(table.head(3)))
    (4, 40, (4, 4), 3)
    """

    def __init__(self, model: "CrossCat", sampler: CrossCatSampler, run: "Run[Draw]") -> None:
        super().__init__(model, sampler, run)
        self._model: CrossCat = model
        self._table = sampler.table

    def __repr__(self) -> str:
        if self._run.draws == 0:
            return "<CrossCatFit: saved during warm-up. See .resume()>"
        clusters = (self._estimate.clusters.max(axis=0) + 1).tolist()
        sizes = ", ".join(str(count) for count in clusters[:8]) + (", ..." if len(clusters) > 8 else "")
        return (
            f"<CrossCatFit: {len(self._table.frame):,} rows x {counted(len(self._table.columns), 'column')};"
            f" {counted(len(clusters), 'view')} of {sizes} cluster{'' if clusters == [1] else 's'};"
            f" {'' if self._diagnostics.converged else 'not '}converged. See .summary()>"
        )

    @property
    def model(self) -> "CrossCat":
        """The model that was fitted."""
        return self._model

    @property
    def table(self) -> pd.DataFrame:
        """The table that was fitted, as it was read, with the columns that were set aside."""
        return self._table.frame.copy(deep=not _copies_on_write())

    @property
    def views(self) -> "pd.Series[int]":
        """The view of each modelled column."""
        return pd.Series(self._estimate.views, self._table.columns.copy(), name="view", copy=True)

    @property
    def clusters(self) -> pd.DataFrame:
        """The cluster of each row in each view: the table's rows x views."""
        labels = self._estimate.clusters
        views = pd.RangeIndex(labels.shape[1], name="view")
        return pd.DataFrame(labels, self._table.frame.index.copy(), views, copy=True)

    @property
    def draws(self) -> Draws:
        """The draws themselves: `.views`, `.clusters(column)` and the scalar `.traces`."""
        return Draws(self._chains, self._table)

    @property
    def types(self) -> "pd.Series[str]":
        """The name of each modelled column's family, declared or guessed."""
        names = [encoding.family.name for encoding in self._table.encodings]
        return pd.Series(names, self._table.columns.copy(), name="type")

    @property
    def set_aside(self) -> dict[Hashable, str]:
        """The columns that were not modelled, each with the reason."""
        return dict(self._table.set_aside)

    def feature_partition(self) -> FeaturePartition:
        """The point estimate `clusters` as a value that a `FactorialPaintbox` can score: a feature per view."""
        return FeaturePartition(self._estimate.clusters)

    def summary(self) -> Summary:
        """The findings in words: whether to trust them, the views, and what marks each cluster."""
        return self._summary

    def dependence(self) -> pd.DataFrame:
        """The posterior probability that two columns are in one view: columns x columns.

        Columns in different views are independent. Columns in one view may depend on each other, but need
        not: those that depend on nothing often share a view that has a single cluster.
        """
        columns = self._table.columns
        return pd.DataFrame(self._dependence, columns.copy(), columns.copy(), copy=True)

    def replicate(self, column: Hashable, *, draws: int = 20, seed: Seed = None) -> pd.DataFrame:
        """Draw a column anew, for a posterior predictive check: the table's rows x `draws`.

        Each replicate takes one posterior draw, and gives every row a value from the predictive distribution
        of its cluster. Cells that are missing in the table get values too.

        >>> import paintbox as pb
        >>> fit = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0)
        >>> fit.replicate(fit.views.index[0], draws=5, seed=0).shape
        (40, 5)
        """
        position, draws = self.draws._position(column), check_count("draws", draws)
        return replicates.of_column(self._table, self._chains.kept, position, draws, generator(seed))

    @cached_property
    def _estimate(self) -> estimate.PointEstimate:
        return estimate.point_estimate(self._chains.kept)

    @cached_property
    def _dependence(self) -> Floats:
        return estimate.dependence(self._chains.kept)

    @cached_property
    def _summary(self) -> Summary:
        return summarise(self._table, self._chains, self._estimate, self._diagnostics)

    def _groups(
        self, log_likelihood: bool, posterior_predictive: bool, rng: np.random.Generator
    ) -> Mapping[str, Group]:
        table, law = self._table, self._model.rows
        groups = {"observed_data": export.observed_data(table)}
        if log_likelihood:
            groups["log_likelihood"] = export.log_likelihood(table, law, self._chains)
        if posterior_predictive:
            groups["posterior_predictive"] = export.posterior_predictive(table, law, self._chains, rng)
        return groups
