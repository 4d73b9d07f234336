"""A point estimate of one of a program's partitions, and the values that its blocks have."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from paintbox.core.matching import consensus
from paintbox.models.programs.draws import Draw, blocks_of, entry_names
from paintbox.models.programs.statements import Outline, Statement
from paintbox.partitions.distances import variation_of_information
from paintbox.partitions.estimates import certainty, typical_partition
from paintbox.partitions.labels import evenly_spaced
from paintbox.samplers.arrays import Floats, Ints

_ITEMS = 1_000  # by which features are matched


class PointEstimate(NamedTuple):
    partition: Statement
    draws: list[Draw]
    sources: Ints  # (draws, features): the feature of each draw that stands for an estimated one, or -1
    labels: Ints  # (items, features): from 0 by decreasing size, or 1 and 0 for holding a feature or not
    certainty: Floats  # (items, features)

    def columns(self, feature: int) -> Ints:
        """Each draw's blocks in this feature, shape (draws, items)."""
        return _columns(
            [blocks_of(draw, self.partition.name) for draw in self.draws], self.sources[:, feature]
        )


def point_estimate(partition: Statement, groups: list[list[int]], draws: list[Draw]) -> PointEstimate:
    """`groups` are of features that can swap places."""
    blocks = [draw[f"{partition.name}/blocks"] for draw in draws]
    if partition.features is None:
        found = consensus([one.T >= 0 for one in blocks])
        sources = found.matches[:, (found.probabilities > 0.5).any(axis=1)]
    else:
        sources = _aligned(blocks, groups, partition.binary)
    shape = (partition.shape[0], sources.shape[1])
    labels, sure = np.zeros(shape, np.int64), np.zeros(shape)
    for feature in range(shape[1]):
        columns = _columns(blocks, sources[:, feature])
        if partition.binary:
            held = (columns >= 0).mean(axis=0)
            labels[:, feature], sure[:, feature] = held > 0.5, np.maximum(held, 1 - held)
        else:
            labels[:, feature] = typical_partition(columns)
            sure[:, feature] = certainty(columns, labels[:, feature])
    return PointEstimate(partition, draws, sources, labels, sure)


def _columns(blocks: list[Ints], sources: Ints) -> Ints:
    pairs = zip(blocks, sources, strict=True)
    return np.array(
        [one[:, source] if source >= 0 else np.full(len(one), -1) for one, source in pairs], np.int64
    )


def _aligned(blocks: list[Ints], groups: list[list[int]], binary: bool) -> Ints:
    """Match each draw's features with the last one's."""
    from scipy.optimize import linear_sum_assignment

    def distance(first: Ints, second: Ints) -> float:
        return (
            float(((first >= 0) != (second >= 0)).sum())
            if binary
            else variation_of_information(first, second)
        )

    items = evenly_spaced(len(blocks[0]), _ITEMS)
    sources, reference = np.tile(np.arange(blocks[0].shape[1]), (len(blocks), 1)), blocks[-1][items]
    for group in (np.array(group) for group in groups if len(group) > 1):
        for one, own in zip(blocks, sources, strict=True):
            costs = [[distance(reference[:, ours], one[items, theirs]) for theirs in group] for ours in group]
            own[group] = group[linear_sum_assignment(costs)[1]]
    return sources


def block_table(estimate: PointEstimate, outline: Outline, quantile: float) -> pd.DataFrame:
    """In each draw, an estimated block takes the values of the block that holds most of its items."""
    rows = {}
    for feature, labels in enumerate(estimate.labels.T):
        columns = estimate.columns(feature)
        for block in [1] if estimate.partition.binary else range(labels.max() + 1):
            members = labels == block
            row = {
                "items": members.sum(),
                "certainty": estimate.certainty[members, feature].mean() if members.any() else np.nan,
            }
            for statement, values in _values(estimate, outline, feature, columns[:, members]):
                row |= zip(entry_names(statement), np.quantile(values, quantile, axis=0).ravel(), strict=True)
            rows[feature, block] = row
    index = pd.MultiIndex.from_tuples(list(rows), names=["feature", "block"])
    return pd.DataFrame(list(rows.values()), index, None if rows else ["items", "certainty"])


def _values(
    estimate: PointEstimate, outline: Outline, feature: int, members: Ints
) -> Iterator[tuple[Statement, Floats]]:
    """Features that swap places swap their statements too, in order."""

    def statements(feature: int) -> list[Statement]:
        return [
            one
            for one in outline.values
            if one.owner == estimate.partition.name and one.feature in (feature, None)
        ]

    found: dict[Statement, list[Floats]] = {}
    for draw, source, blocks in zip(estimate.draws, estimate.sources[:, feature], members, strict=True):
        if len(held := blocks[blocks >= 0]):
            block = np.bincount(held).argmax()
            for ours, theirs in zip(statements(feature), statements(source), strict=False):
                found.setdefault(ours, []).append(draw[theirs.name][block])
    return ((statement, np.array(values, dtype=float)) for statement, values in found.items())
