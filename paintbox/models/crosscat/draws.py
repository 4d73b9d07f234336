"""A CrossCat fit's draws, as arrays."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from paintbox.core.draws import FeatureDraws
from paintbox.core.questions.conditions import position_of
from paintbox.inference.chains import Chains
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.models.crosscat.state import Draw
from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Labels
from paintbox.tables import EncodedTable


class Draws(FeatureDraws[Draw]):
    """Draws from the posterior, after warm-up. Each access builds a new array.

    In each draw, labels are numbered from 0 in order of appearance, so equal partitions have equal labels.
    Otherwise a label means nothing across draws: ask whether two columns, or two rows, share one.
    Feature v of a draw's `feature_partition` is the view numbered v in `views`.

    Examples
    --------
    >>> import paintbox as pb
    >>> draws = pb.fit(pb.datasets.planted(40, 4, views=2, seed=0).table, draws=20, seed=0).draws
    >>> draws.views.shape, draws.clusters(draws.columns[0]).shape
    ((4, 20, 4), (4, 20, 40))
    """

    _pointers = ".views, .clusters(column) and .traces"

    def __init__(self, chains: Chains[Draw], sampler: CrossCatSampler, table: EncodedTable) -> None:
        super().__init__(chains, sampler)
        self._table = table

    @property
    def columns(self) -> "pd.Index[Any]":
        """The modelled columns: the last axis of `views`."""
        return self._table.columns.copy()

    @property
    def views(self) -> Labels:
        """The view of each column, shape (chain, draw, column)."""
        return self._gather(lambda draw: draw.views, len(self._table.columns))

    def clusters(self, column: Hashable, *, positions: ArrayLike | None = None) -> Labels:
        """The clustering of whichever view holds this column, shape (chain, draw, row).

        `positions` picks rows by their places in the table, which saves memory on a long one.
        """
        position = position_of(self._table, column)
        rows = np.arange(len(self._table.frame))
        try:
            rows = rows if positions is None else rows[np.ravel(positions)]
        except IndexError:
            raise IndexError(
                f"positions must be places in the table, from 0 to {len(rows) - 1}. "
                "For rows' labels, give fit.draws.index.get_indexer(labels)."
            ) from None
        return self._gather(lambda draw: draw.labels[draw.views[position]][rows], len(rows))

    def _gather(self, partition: Callable[[Draw], NDArray[np.integer]], items: int) -> Labels:
        kept = self._chains.kept
        labels = np.empty((len(kept), len(kept[0]), items), dtype=np.int32)
        for chain, number in np.ndindex(labels.shape[:2]):
            labels[chain, number] = canonical(partition(kept[chain][number]))
        return labels
