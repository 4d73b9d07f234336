"""A fitted CrossCat model: a thin front over the modules that work out each answer."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np
import pandas as pd

from paintbox.core import export
from paintbox.core.questions.conditions import position_of
from paintbox.core.summaries.layout import Summary
from paintbox.core.summaries.wording import counted
from paintbox.inference.arviz import Group
from paintbox.inference.chains import Chains
from paintbox.models.crosscat import estimate, replicates
from paintbox.models.crosscat.draws import Draws
from paintbox.models.crosscat.predictive import log_density_left_out, replicate
from paintbox.models.crosscat.segmenting import Segmenter
from paintbox.models.crosscat.state import Draw
from paintbox.models.crosscat.structure import StructureQuestions
from paintbox.models.crosscat.summary import summarise
from paintbox.options import Seed, check_count, generator
from paintbox.samplers.arrays import Floats
from paintbox.segments.result import Segments


class CrossCatFit(StructureQuestions):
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

    _in_clusters = staticmethod(replicates.in_clusters)

    @property
    def views(self) -> "pd.Series[int]":
        """The view of each modelled column."""
        return pd.Series(self._estimate.views, self._table.columns.copy(), name="view", copy=True)

    @property
    def draws(self) -> Draws:
        """The draws themselves: `.views`, `.clusters(column)` and the scalar `.traces`."""
        return Draws(self._chains, self._sampler)

    def segments(self, k: int | None = None, *, view: int | None = None) -> Segments:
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

        Returns
        -------
        Segments
            With `.labels`, `.probabilities`, `.outliers` and `.view`.

        Examples
        --------
        >>> import paintbox as pb
        >>> fit = pb.fit({"a": list("xxy" * 30), "b": list("uuv" * 30)}, chains=2, draws=30, seed=0)
        >>> fit.segments().labels.value_counts().tolist(), fit.segments(3).probabilities.shape
        ([60, 30], (90, 3))
        """
        return self._segmenter.segments(k, view)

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
        position, draws = position_of(self._table, column), check_count("draws", draws)
        return replicates.of_column(
            self._table, self.kept(), self._in_clusters, position, draws, generator(seed)
        )

    @cached_property
    def _segmenter(self) -> Segmenter:
        return Segmenter(self._table, self.kept(), self._estimate)

    @cached_property
    def _dependence(self) -> Floats:
        return estimate.dependence(self._chains.kept)

    @property
    def _headline(self) -> str:
        clusters = (self._estimate.clusters.max(axis=0) + 1).tolist()
        sizes = ", ".join(str(count) for count in clusters[:8]) + (", ..." if len(clusters) > 8 else "")
        views = f"{counted(len(clusters), 'view')} of {sizes} cluster{'' if clusters == [1] else 's'}"
        factors = [counted(self._loadings.shape[1], "factor")] if self._loadings.shape[1] else []
        return "; ".join([self._size, self._segmenter.headline, *factors, views])

    @property
    def _has_factors(self) -> bool:
        """Whether the model lets columns in different views depend on each other."""
        return hasattr(self._model, "factors")

    @property
    def _hint(self) -> str:
        fixable = "The model can also be told the groups of columns with views=. "
        shared = "The summary says what all chains share, and whether they find the same segments."
        return shared if self._sampler.grouping.fixed else fixable + shared

    def _summarise(self) -> Summary:
        loadings = self._loadings if self._has_factors else None
        return summarise(
            self._table, self._chains, self._estimate, self._segmenter, loadings, self._diagnostics
        )

    def _left_out(self, chains: Chains[Draw], chain: int, number: int) -> Floats:
        return log_density_left_out(self._table, self._model.rows, chains.kept[chain][number])

    def _replicates(self, chains: Chains[Draw], rng: np.random.Generator) -> Group:
        table, law = self._table, self._model.rows
        return export.replicated(table, chains, lambda draw: replicate(table, law, draw, rng))
