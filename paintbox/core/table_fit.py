"""What the fit of every model of a table has, beside its predictive questions."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paintbox.core import export
from paintbox.core.fit import Fit
from paintbox.core.summaries.wording import counted
from paintbox.inference.arviz import Group, kept_numbers, untied
from paintbox.inference.chains import Chains, DrawT
from paintbox.inference.run import Run
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Floats
from paintbox.tables.encoded import EncodedTable, copies_on_write


class TableFit(Fit[DrawT]):
    """A fit whose sampler holds an encoded `table`."""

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

    @property
    def _size(self) -> str:
        return f"{len(self._table.frame):,} rows x {counted(len(self._table.columns), 'column')}"

    def _groups(
        self, log_likelihood: bool, posterior_predictive: bool, rng: np.random.Generator
    ) -> Mapping[str, Group]:
        table, chains = self._table, self._exported(log_likelihood)
        groups = {"observed_data": export.observed_data(table)}
        if log_likelihood:
            axes = {
                "chain": pd.RangeIndex(len(chains.kept)),
                "draw": pd.Index(kept_numbers(chains)),
                "row": table.frame.index,
            }
            scores = np.empty([len(labels) for labels in axes.values()])
            for chain, number in np.ndindex(scores.shape[:2]):
                scores[chain, number] = self._left_out(chains, chain, number)
            scores += table.encode(table.frame)[1].sum(axis=0)
            groups["log_likelihood"] = Group({"rows": (tuple(axes), untied(scores))}, axes)
        if posterior_predictive:
            groups["posterior_predictive"] = self._replicates(chains, rng)
        return groups

    @abstractmethod
    def _left_out(self, chains: Chains[DrawT], chain: int, number: int) -> Floats:
        """At a kept draw, the log density of each row's encoded cells, with its own assignments summed out."""

    @abstractmethod
    def _replicates(self, chains: Chains[DrawT], rng: np.random.Generator) -> Group:
        """A new value for each observed cell, given its row's assignments."""


class ViewsFit(TableFit[DrawT]):
    """A fit whose features are views, each of which clusters all the rows."""

    if TYPE_CHECKING:

        @property
        def _estimate(self) -> Any: ...

    @property
    def clusters(self) -> pd.DataFrame:
        """The cluster of each row in each view, numbered from 0 by decreasing size: the table's rows x views."""
        return self._by_view(self._estimate.clusters, self._table.frame.index)

    def feature_partition(self) -> FeaturePartition:
        """The point estimate `clusters` as a value that a `FactorialPaintbox` can score: a feature per view."""
        return FeaturePartition(self._estimate.clusters)

    def _by_view(self, values: NDArray[Any], index: "pd.Index[Any]") -> pd.DataFrame:
        return pd.DataFrame(values, index.copy(), pd.RangeIndex(values.shape[1], name="view"), copy=True)
