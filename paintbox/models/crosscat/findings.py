"""What users read from CrossCat's chains, worked out once for both the run's last check and its result."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from paintbox.inference.chains import Chains
from paintbox.inference.findings import error_of_mean
from paintbox.models.crosscat.estimate import PointEstimate, dependence, point_estimate
from paintbox.models.crosscat.segmenting import Segmenter
from paintbox.models.crosscat.state import Draw
from paintbox.samplers.arrays import Floats
from paintbox.segments.links import Links
from paintbox.tables import EncodedTable

# Two runs differ by the root of two times the error, so this keeps the worst of many pairs within about 0.15.
DEPENDENCE_LIMIT = 0.04
SEGMENTS_LIMIT = 0.1
SHARES_LIMIT = 0.01  # which one chain of four passes by lacking a segment of 4% of the rows


class Findings:
    def __init__(self, table: EncodedTable, kept: list[list[Draw]], links: Links | None = None) -> None:
        self._table, self._kept, self._links = table, kept, links

    @classmethod
    def of(cls, table: EncodedTable, chains: Chains[Draw], links: Links | None = None) -> "Findings":
        found = chains.answers.setdefault("findings", cls(table, chains.kept, links))
        assert isinstance(found, cls)
        return found

    @cached_property
    def estimate(self) -> PointEstimate:
        return point_estimate(self._kept)

    @cached_property
    def segmenter(self) -> Segmenter:
        return Segmenter(self._table, self._kept, self.estimate, self._links)

    @cached_property
    def dependence(self) -> Floats:
        return dependence(self._kept)

    @cached_property
    def dependence_errors(self) -> Floats:
        """By whole chains, or by their halves if that is more: a few chains can agree by chance while they drift."""
        whole, middle = error_of_mean(dependence([chain]) for chain in self._kept), len(self._kept[0]) // 2
        if middle == 0:
            return whole
        halves = (half for chain in self._kept for half in (chain[:middle], chain[middle:]))
        return np.maximum(whole, error_of_mean(dependence([half]) for half in halves))

    def errors(self) -> Iterator[tuple[str, float, float]]:
        yield "dependence", float(self.dependence_errors.max()), DEPENDENCE_LIMIT
        chains = self.segmenter.agreements
        yield "segments", min(1 - min(chain.leading for chain in chains), 1), SEGMENTS_LIMIT
        if others := [score for chain in chains for score in chain.others]:
            yield "other views' segments", min(1 - min(others), 1), SEGMENTS_LIMIT
        yield "shares", self.segmenter.share_error, SHARES_LIMIT
