"""`same=`, `different=` and `labels=`: what the user knows about some rows, as likelihoods that forbid the rest.

Each is a categorical primitive, seen only in those rows, whose marginal likelihood is constant where the demand is met
and about exp(-640) times that where it is not. So every exact move honours it as it stands.
"""

import itertools
import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError, DataWarning, warn
from paintbox.families.primitives import CategoricalPrimitive
from paintbox.models.crosscat.grouping import Groups, linked
from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Bools, Cells, Ints
from paintbox.samplers.crosscat.state import Problem
from paintbox.samplers.likelihoods.layout import Data
from paintbox.segments.links import Links

_NIL = 1e-280
# A group's level is all but unheard of, until a cluster has it. So large a concentration leaves the groups indifferent
# to each other: with n such rows in a cluster, to within n^2 / 2e9 nats.
_VAST = 1e9
_GROUPED, _EXCLUDED, _MOST_REPEATS = 10, 200, 100  # the rows that one primitive holds together, and apart


@dataclass(frozen=True, eq=False)
class KnownRows:
    """Each array of codes has one for every row, and -1 where it says nothing."""

    groups: Ints  # rows with one code share a cluster
    exclusive: tuple[Ints, ...]  # in each, rows with different codes do not
    links: Links

    @cached_property
    def primitives(self) -> tuple[CategoricalPrimitive, ...]:
        found = []
        for codes in self._codes:
            levels = int(codes.max()) + 1
            shares = (_NIL / _VAST,) * levels + (1.0,) if codes is self.groups else (1 / levels,) * levels
            found.append(CategoricalPrimitive(shares, _VAST if codes is self.groups else _NIL))
        return tuple(found)

    @cached_property
    def _codes(self) -> list[Ints]:
        """For each primitive. A demand on many rows is repeated, or the data could outweigh it."""
        found = [
            one
            for one in self.exclusive
            for _ in range(min(1 + int(np.count_nonzero(one >= 0)) // _EXCLUDED, _MOST_REPEATS))
        ]
        largest = np.bincount(self.groups + 1)[1:].max(initial=0)
        return found + [self.groups] * min(math.ceil(largest / _GROUPED), _MOST_REPEATS)

    def added_to(self, problem: Problem) -> Problem:
        """With the cells and layout of `primitives` last, in the first unit."""
        if not self._codes:  # one class, which demands nothing of the clusters
            return problem
        codes = np.array(self._codes)
        data, layout, shares = problem.data, [], problem.data.shares.tolist()
        for source, primitive in enumerate(self.primitives, len(data.cells)):
            layout.append((primitive.kind, source, -1, primitive.width, len(shares), 0, source))
            shares += primitive.shares
        cells: Cells = np.vstack([data.cells, np.where(codes < 0, np.nan, codes)], dtype=np.float32)
        longer = Data(cells, np.vstack([data.layout, layout]), np.array(shares))
        return problem._replace(data=longer, grouped=len(longer.layout) - 1 if self.groups.max() >= 0 else -1)

    def check(self, labels: Ints) -> None:
        """The likelihoods are finite, and a law with few blocks may leave no way."""
        pairs = [(self.groups, labels), *((labels, codes) for codes in self.exclusive)]
        for (keys, values), codes in zip(pairs, (self.groups, *self.exclusive), strict=True):
            seen = np.unique([keys[codes >= 0], values[codes >= 0]], axis=1)
            if len(np.unique(seen[0])) < seen.shape[1]:
                raise DataError(
                    "A chain could not keep to same=, different= and labels=. Allow more clusters in rows=, or "
                    "look for a row that is listed by mistake."
                )


def known_rows(frame: pd.DataFrame, same: Groups, different: Groups, labels: object) -> KnownRows | None:
    """Match the options to the table's rows, and refuse those that contradict each other."""
    if not (same or different) and labels is None:
        return None
    index, rows = frame.index, len(frame)
    listed = [_positions(index, "same", group) for group in same]
    tied = linked(rows, listed)
    labelled, names = _labelled(frame, labels)
    nodes = linked(rows, [*listed, *_members(labelled)])
    for node in _members(np.where(labelled >= 0, nodes, -1)):
        if (other := node[labelled[node] != labelled[node[0]]]).size:
            _refuse(index, node[0], other[0], "have different labels=, and same= ties them together")
    apart = [_positions(index, "different", group) for group in different]
    for one, other in itertools.chain.from_iterable(itertools.combinations(group, 2) for group in apart):
        if nodes[one] == nodes[other]:
            reason = (
                "same= ties them together" if tied[one] == tied[other] else "they have one of the labels="
            )
            _refuse(index, one, other, f"are listed in different=, and {reason}")

    firsts = np.array([node[0] for node in _members(labelled)], np.int64)
    apart += [firsts] * (len(firsts) > 1)
    sizes = np.bincount(nodes)
    known = (sizes[nodes] > 1) | np.isin(nodes, nodes[np.concatenate([firsts, *apart])])
    numbers = _codes(nodes, known)
    pairs = [pair for group in apart for pair in itertools.combinations(numbers[group], 2)]
    links = Links(
        numbers,
        np.array(pairs, np.int64).reshape(-1, 2),
        dict(zip(numbers[firsts].tolist(), names, strict=True)),
    )
    exclusive = tuple(_codes(nodes, np.isin(nodes, nodes[group])) for group in apart)
    return KnownRows(_codes(tied, np.bincount(tied)[tied] > 1), exclusive, links)


def _positions(index: "pd.Index[Any]", option: str, labels: tuple[Hashable, ...]) -> Ints:
    found = []
    for label in labels:
        if label not in index:
            raise DataError(
                f"{option}= names a row {label!r} that is not in the table. Give labels of its index, such as "
                f"{index[:1].tolist()[0]!r}."
            )
        if not isinstance(place := index.get_loc(label), int | np.integer):
            raise DataError(
                f"{option}= names {label!r}, which labels several rows. Give the table a unique index."
            )
        found.append(place)
    return np.array(found, np.int64)


def _labelled(frame: pd.DataFrame, labels: object) -> tuple[Ints, list[str]]:
    """Each row's code, and the labels as text."""
    codes = np.full(len(frame), -1)
    if isinstance(labels, Mapping):
        rows, values = _positions(frame.index, "labels", tuple(labels)), pd.Series(list(labels.values()))
    elif labels is None:
        return codes, []
    else:
        rows, values = np.arange(len(frame)), frame[labels]
    codes[rows], levels = values.factorize()
    if -1 in levels.tolist():
        warn(
            "labels= has -1, which was taken for a class. For a row with no label, give None or NaN.",
            DataWarning,
        )
    if not len(levels):
        raise DataError("labels= gives no row a label. Label a few rows, or leave it out.")
    return codes, [f"{level:.15g}" if isinstance(level, float) else str(level) for level in levels]


def _members(codes: Ints) -> list[Ints]:
    """The rows of each code from 0, in order."""
    order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(order) else []


def _codes(values: Ints, where: Bools) -> Ints:
    codes = np.full(len(values), -1)
    codes[where] = canonical(values[where]) if where.any() else -1
    return codes


def _refuse(index: "pd.Index[Any]", one: int, other: int, reason: str) -> None:
    first, second = index[[one, other]].tolist()
    raise DataError(f"Rows {first!r} and {second!r} {reason}. Drop one of the demands.")
