"""What sets a cluster apart from the other rows, in the user's own units and labels."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from paintbox.core.summaries import wording
from paintbox.families.base import Column
from paintbox.families.category import factorize
from paintbox.families.numbers import NumberEncoding, is_time, to_numbers
from paintbox.samplers.arrays import Ints
from paintbox.tables import EncodedTable

_MOST = 3  # marks for a cluster
_WEAKEST = 0.15
_TAIL = 0.1  # of a cluster's values, on either side of its range
_LOPSIDED = 0.25  # how far a cluster's median is from the middle rank, for it to be high or low


class _Mark(NamedTuple):
    """A statement, and its share of the cluster's rows less its share of the others."""

    cluster: int
    strength: float
    text: str


def marks(table: EncodedTable, columns: Ints, labels: Ints, clusters: int) -> list[tuple[str, ...]]:
    """For each of the first `clusters` clusters, the statements about these columns that best single it out.

    Clusters that would read alike each get one more, which compares it with those alone.
    """
    found = _marks(table, columns, labels, clusters, slice(None))
    for twins in look_alikes([{text.rpartition(" (")[0] for text in own} for own in found]):
        rows = np.flatnonzero(np.isin(labels, twins))
        named = [wording.name(column) + " " for column in table.columns[columns]]
        rest = columns[[not any(text.startswith(one) for text in found[twins[0]]) for one in named]]
        among = _marks(table, rest, np.searchsorted(twins, labels[rows]), len(twins), rows)
        for cluster, own in zip(twins, among, strict=True):
            others = ", ".join(str(other) for other in twins if other != cluster)
            found[cluster] += tuple(f"against {others}: {text}" for text in own[:1])
    return found


def look_alikes(statements: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    """Each set of two or more groups that have some statements, and all the same ones."""
    groups = defaultdict(list)
    for group, own in enumerate(statements):
        groups[frozenset(own)].append(group)
    return [twins for said, twins in groups.items() if said and len(twins) > 1]


def _marks(
    table: EncodedTable, columns: Ints, labels: Ints, clusters: int, rows: Ints | slice
) -> list[tuple[str, ...]]:
    sizes = np.bincount(labels)
    found: list[list[tuple[float, str]]] = [[] for _ in range(clusters)]
    blank = np.ones(len(labels), dtype=np.bool_)
    for position in columns.tolist():
        column = table.frame[table.columns[position]].iloc[rows]
        seen = column.notna().to_numpy()
        blank &= ~seen
        counts = np.bincount(labels[seen], minlength=len(sizes))
        comparable = [cluster for cluster in range(clusters) if 0 < counts[cluster] < counts.sum()]
        encoding = table.encodings[position]
        describe = partial(_ranges, encoding) if isinstance(encoding, NumberEncoding) else _levels
        for cluster, strength, text in describe(column[seen], labels[seen], comparable):
            if strength >= _WEAKEST:
                # A column that most of the cluster lacks says little about it.
                weight = strength * counts[cluster] / sizes[cluster]
                found[cluster].append((weight, f"{wording.name(table.columns[position])} {text}"))
    for cluster, share in enumerate((np.bincount(labels, blank) / sizes)[:clusters]):
        if share > 0.5 and len(columns):
            found[cluster].append((share, f"no values in this view ({wording.percent(share)})"))
    return [tuple(text for _, text in sorted(held, key=lambda mark: -mark[0])[:_MOST]) for held in found]


def _levels(column: Column, labels: Ints, clusters: list[int]) -> Iterator[_Mark]:
    codes, levels = factorize(column)
    totals = np.bincount(codes, minlength=len(levels))
    for cluster in clusters:
        counts = np.bincount(codes[labels == cluster], minlength=len(levels))
        shares = counts / counts.sum()
        excess = shares - (totals - counts) / (totals - counts).sum()
        level = int(excess.argmax())
        text = f"= {wording.name(levels[level])} ({wording.percent(shares[level])})"
        yield _Mark(cluster, float(excess[level]), text)


def _ranges(encoding: NumberEncoding, column: Column, labels: Ints, clusters: list[int]) -> Iterator[_Mark]:
    # The two differ for angles, whose range may run through zero.
    values, written, timed = encoding.to_numbers(column), to_numbers(column), is_time(column)
    order = np.argsort(values, kind="stable")
    values, labels = values[order], labels[order]
    for cluster in clusters:
        own = np.flatnonzero(labels == cluster)
        tail = int(_TAIL * len(own))
        low, middle, high = own[[tail, len(own) // 2, -1 - tail]]
        inside = (values >= values[low]) & (values <= values[high])
        others = values[labels != cluster]
        strength = float(inside[own].mean() - inside[labels != cluster].mean())
        lean = float(np.mean(others < values[middle]) - np.mean(others > values[middle])) / 2
        word = "mid" if abs(lean) < _LOPSIDED else "high" if lean > 0 else "low"
        if word == "mid" and values[low] == values[high]:  # the usual value, such as a debt of 0
            word = "usual"
        if timed:
            ends = " to ".join(dict.fromkeys(_time(column.iloc[order[end]]) for end in (low, high)))
        else:
            ends = wording.span(float(written[order[low]]), float(written[order[high]]))
        yield _Mark(cluster, strength, f"{word} ({ends})")


def _time(value: object) -> str:
    return str(value.floor("s") if isinstance(value, pd.Timestamp) else value).removesuffix(" 00:00:00")
