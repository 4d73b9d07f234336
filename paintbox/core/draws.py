"""A fit's draws as feature partitions, for any model."""

from collections.abc import Iterator
from typing import Any, Generic

import pandas as pd

from paintbox.core.summaries.wording import counted
from paintbox.inference.chains import Chains, DrawT
from paintbox.inference.sampler import Sampler
from paintbox.partitions.feature_partition import FeaturePartition
from paintbox.samplers.arrays import Floats


class FeatureDraws(Generic[DrawT]):
    """Draws from the posterior, after warm-up: a feature partition each, and scalar traces.

    A feature's number means nothing across draws, and the draws' numbers of features may differ.
    """

    _pointers = ".feature_partitions() and .traces"

    def __init__(self, chains: Chains[DrawT], sampler: Sampler[DrawT]) -> None:
        self._chains, self._index, self._partition = chains, sampler.items, sampler.partition

    def __repr__(self) -> str:
        chains, draws = len(self._chains.kept), len(self._chains.kept[0])
        thinning = f", one in every {self.stride}" if self.stride > 1 else ""
        return (
            f"<Draws: {counted(chains, 'chain')} x {counted(draws, 'draw')}{thinning}. See {self._pointers}>"
        )

    @property
    def index(self) -> "pd.Index[Any]":
        """The items of each feature partition: a table's rows, or a network's nodes."""
        return self._index.copy()

    @property
    def stride(self) -> int:
        """Partitions are thinned to fit in memory: their draw i is draw ``i * stride`` of `traces`."""
        return self._chains.stride

    @property
    def traces(self) -> dict[str, Floats]:
        """Scalars that do not depend on labels, such as the log joint, each (chain, draw). Never thinned."""
        return {name: trace.copy() for name, trace in self._chains.traces.items()}

    def feature_partition(self, chain: int, draw: int) -> FeaturePartition:
        """One draw: a partition of the items for each of its features."""
        kept = self._chains.kept
        for name, position, count in [("chain", chain, len(kept)), ("draw", draw, len(kept[0]))]:
            if not -count <= position < count:
                raise IndexError(f"There is no {name} {position}: they are numbered from 0 to {count - 1}.")
        return self._partition(kept[chain][draw])

    def feature_partitions(self) -> Iterator[FeaturePartition]:
        """Yield every draw's `feature_partition`, chain after chain."""
        for draws in self._chains.kept:
            yield from map(self._partition, draws)
