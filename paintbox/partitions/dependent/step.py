"""One step of a chain: break each block into pieces by its own paintbox, then colour the pieces."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np

from paintbox.partitions.laws.base import Law
from paintbox.samplers.arrays import Floats, Ints

MOST_TERMS = 200_000

Sizes = tuple[int, ...]


def split(groups: Ints, law: Law, rng: np.random.Generator) -> Ints:
    """Partition each group by its own draw from the law, and number all the pieces from 0, group by group."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    starts, pieces = np.cumsum(sizes) - sizes, np.empty_like(groups)
    for size in np.unique(sizes[sizes > 0]).tolist():
        firsts = starts[sizes == size, None]
        pieces[order[firsts + np.arange(size)]] = firsts + law.sample(size, size=len(firsts), seed=rng)
    return np.asarray(np.cumsum(np.bincount(pieces) > 0)[pieces] - 1)


def log_fragmentation(parents: Ints, children: Ints, law: Law) -> float:
    """The log probability that the blocks of `parents`, each split by the law, give `children`."""
    cells = _cells(parents, children)
    if sum(map(len, cells)) > children.max() + 1:
        return -math.inf
    return float(_log_eppf(law, [tuple(cell.values()) for cell in cells]).sum())


def log_coloured(parents: Ints, children: Ints, law: Law, colours: Law) -> float:
    """Like `log_fragmentation`, but pieces of one colour are joined; so sum over the unseen pieces.

    The colouring depends only on each child's number of pieces, so terms are pooled by those numbers.
    """
    cells, width = _cells(parents, children), int(children.max()) + 1
    _check_cost(cells, width)
    totals: dict[Sizes, float] = {(0,) * width: 0.0}
    for cell in cells:
        own: dict[Sizes, float] = {}
        choices = list(product(*map(_breakings, cell.values())))
        scores = _log_eppf(law, [tuple(size for sizes, _ in choice for size in sizes) for choice in choices])
        for choice, score in zip(choices, scores.tolist(), strict=True):
            counts = [0] * width
            for child, (sizes, _) in zip(cell, choice, strict=True):
                counts[child] = len(sizes)
            _add(own, tuple(counts), score + sum(ways for _, ways in choice))
        before, totals = totals, {}
        for (earlier, first), (added, second) in product(before.items(), own.items()):
            _add(totals, tuple(map(sum, zip(earlier, added, strict=True))), first + second)
    terms = _log_eppf(colours, list(totals)) + list(totals.values())
    return float(np.logaddexp.reduce(terms, initial=-math.inf))


def _check_cost(cells: list[dict[int, int]], width: int) -> None:
    terms, spare = 0, [0] * width  # a child with e spare items so far can have e + 1 numbers of pieces
    for cell in cells:
        terms += math.prod(_count_breakings(min(size, 50)) for size in cell.values())  # 50 passes the limit
        terms += math.prod(cell.values()) * math.prod(count + 1 for count in spare)
        for child, size in cell.items():
            spare[child] += size - 1
        if terms > MOST_TERMS:
            raise ValueError(
                f"The exact probability sums over the pieces that share a colour: here more than "
                f"{MOST_TERMS:,} terms. Score fewer items, with restrict(items=...). FragmentationChain and "
                "DependentPaintbox.from_weights have no limit on items."
            )


def _cells(parents: Ints, children: Ints) -> list[dict[int, int]]:
    """For each parent block, how many of its items are in each child block."""
    cells: list[dict[int, int]] = [{} for _ in range(parents.max() + 1)]
    for (parent, child), size in Counter(zip(parents.tolist(), children.tolist(), strict=True)).items():
        cells[parent][child] = size
    return cells


def _log_eppf(law: Law, partitions: list[Sizes]) -> Floats:
    blocks, scores = np.array([len(sizes) for sizes in partitions]), np.empty(len(partitions))
    for count in np.unique(blocks):  # padding all to the longest could take far more memory
        alike = np.flatnonzero(blocks == count)
        scores[alike] = law._log_eppf(np.array([partitions[i] for i in alike], dtype=np.int64))
    return scores


def _add(totals: dict[Sizes, float], key: Sizes, term: float) -> None:
    if term > -math.inf:
        totals[key] = float(np.logaddexp(totals[key], term)) if key in totals else term


@cache
def _count_breakings(items: int) -> int:
    ways = [1] + [0] * items
    for size in range(1, items + 1):
        for total in range(size, items + 1):
            ways[total] += ways[total - size]
    return ways[items]


def _breakings(items: int) -> list[tuple[Sizes, float]]:
    """Each multiset of sizes that sums to `items`, with the log of the number of partitions that have it."""
    found = []
    for sizes in _sums(items, items):
        symmetries = (*sizes, *Counter(sizes).values())
        found.append((sizes, math.lgamma(items + 1) - sum(math.lgamma(count + 1) for count in symmetries)))
    return found


def _sums(total: int, largest: int) -> Iterator[Sizes]:
    if total == 0:
        yield ()
    for first in range(min(total, largest), 0, -1):
        yield from ((first, *rest) for rest in _sums(total - first, first))
