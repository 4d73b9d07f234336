"""One partition that sums up many: the minimiser of expected variation of information (VI).

The search is after SALSO (Dahl, Johnson and Mueller 2022), with no randomness. It works on contingency
tables, so it needs no items x items matrix.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paintbox.options import check_count
from paintbox.partitions.distances import variations_of_information
from paintbox.partitions.labels import as_draws, by_size, canonical, evenly_spaced
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions.estimates import TOLERANCE, merge_costs, reallocate

MAX_DRAWS = 400  # past this many, an evenly spaced subset stands for the draws
_RANKING_CELLS = 400_000  # labels on which the starting draws are ranked
_CANDIDATES = 32
_STARTS = 6
_REBUILDS = 10
_MAX_SCANS = 30
_EXTRA_WORK = 1e8  # table look-ups after which no further start or rebuild begins
_TABLE_CELLS = 1 << 25
_CHUNK_CELLS = 1 << 20


def minimise_vi(draws: ArrayLike, *, most: int | None = None) -> Ints:
    """Search for the partition whose mean variation of information from the draws is least.

    From each of several starts, items are reallocated and blocks merged until nothing gains, and then
    blocks are dissolved and rebuilt. The result is a local optimum, and need not be one of the draws. Draws
    with so many blocks that their contingency tables would pass 256 MB give the most central draw found.

    Parameters
    ----------
    draws : array_like, shape (draws, items)
        A partition in each row. Past 400, an evenly spaced subset is used.
    most : int, optional
        The most blocks allowed, at least as many as some draw has. Without it, items on which the draws
        disagree may get blocks of their own, and so more than any draw has.

    Returns
    -------
    ndarray, shape (items,)
        Labels, numbered from 0 by decreasing size of block.

    Examples
    --------
    >>> minimise_vi([[0, 0, 1, 1, 1], [1, 1, 0, 0, 0], [0, 0, 0, 1, 1]])
    array([1, 1, 0, 0, 0])
    """
    labels = _subset(draws)
    # The loss is concave in how many items with the same history change block, so they move as one.
    groups = _histories(labels)
    members = _members(groups)
    most = len(groups) if most is None else check_count("most", most)
    blocks = np.array([np.count_nonzero(np.bincount(draw[members])) for draw in labels])
    if blocks.min() > most:
        raise ValueError(f"most is {most}, but every draw has at least {blocks.min()} blocks.")
    central = _central_draws(labels, np.flatnonzero(blocks <= most))
    search = _Search(labels, members, np.bincount(groups), most)
    if search.rows * search.capacity > _TABLE_CELLS:
        return by_size(labels[central[0]])

    starts = [canonical(labels[draw, members]) for draw in central]
    starts[1:1] = [np.full(len(members), -1), np.zeros(len(members), dtype=np.int64)]
    best = search.improve(starts[0])
    for start in starts[1:]:
        if search.work < _EXTRA_WORK:
            best = min(best, search.improve(start), key=lambda found: found.loss)
    return by_size(best.labels[groups])


def typical_partition(labels: NDArray[np.integer]) -> Ints:
    """The partition of least expected VI among those with no more blocks than the median draw.

    Left free, the search gives each doubtful item a block of its own: more than any draw has, or the law allows.
    For the same reason it keeps only as many lone items as the median draw has, and seats the rest.
    """
    sizes = [np.bincount(draw) for draw in labels]
    counts = [(np.count_nonzero(size), np.count_nonzero(size == 1)) for size in sizes]
    blocks, lone = np.sort(counts, axis=0)[len(counts) // 2].tolist()
    estimate = minimise_vi(labels, most=blocks)
    found = np.bincount(estimate)
    if (surplus := np.count_nonzero(found == 1) - lone) > 0 and (crowds := np.count_nonzero(found > 1)):
        items = np.flatnonzero(estimate >= crowds)
        company, alone = np.zeros((len(items), crowds)), np.zeros(len(items))
        for draw, size in zip(labels, sizes, strict=True):
            cells = draw.astype(np.int64) * len(found) + estimate
            overlaps = np.bincount(cells, minlength=len(size) * len(found)).reshape(len(size), -1)
            company += overlaps[draw[items], :crowds] / size[draw[items], None]
            alone += size[draw[items]] == 1
        seated = np.argsort(alone, kind="stable")[:surplus]
        seated = seated[company[seated].max(axis=1) > 0]
        estimate[items[seated]] = company[seated].argmax(axis=1)
    return by_size(estimate)


def certainty(draws: ArrayLike, estimate: ArrayLike) -> Floats:
    """Return, for each item, the share of draws in which it sits in the block matched to its estimated one.

    In each draw, blocks are matched one to one, largest overlap first. So where a draw joins two estimated
    blocks, it counts against the smaller. Past 400 draws, an evenly spaced subset is used.

    Examples
    --------
    >>> certainty([[0, 0, 1, 1, 1], [0, 0, 0, 1, 1]], [1, 1, 0, 0, 0]).tolist()
    [1.0, 1.0, 0.5, 1.0, 1.0]
    """
    labels, blocks = _subset(draws), canonical(estimate)
    if labels.shape[1] != len(blocks):
        raise ValueError(f"The draws label {labels.shape[1]} items, but the estimate labels {len(blocks)}.")
    groups = canonical(_histories(labels) * (blocks.max() + 1) + blocks)  # each is judged by one of its items
    members, weights = _members(groups), np.bincount(groups)
    blocks, hits = blocks[members], np.zeros(len(members), dtype=np.int32)
    for draw in labels:
        own = canonical(draw[members])  # so that ties do not depend on the draw's numbering
        hits += _match(blocks, own, weights)[blocks] == own
    return hits[groups] / len(labels)


def _subset(draws: ArrayLike) -> NDArray[np.integer]:
    labels = as_draws(draws)
    return labels if len(labels) <= MAX_DRAWS else labels[evenly_spaced(len(labels), MAX_DRAWS)]


def _match(blocks: Ints, others: Ints, weights: Ints) -> Ints:
    """For each of `blocks`, the one of `others` that is matched to it, or -1."""
    width = int(others.max()) + 1
    pairs = blocks * width + others
    if (blocks.max() + 1) * width <= 4 * len(pairs):
        overlaps = np.bincount(pairs, weights)
        cells = np.flatnonzero(overlaps)
        overlaps = overlaps[cells]
    else:
        cells, places = np.unique(pairs, return_inverse=True)
        overlaps = np.bincount(places, weights)
    matched = [-1] * (int(blocks.max()) + 1)
    taken = set()
    for cell in cells[np.argsort(-overlaps, kind="stable")].tolist():
        block, other = divmod(cell, width)
        if matched[block] < 0 and other not in taken:
            matched[block] = other
            taken.add(other)
    return np.array(matched, dtype=np.int64)


def _histories(labels: NDArray[np.integer]) -> Ints:
    """Group the items that share a block in every draw."""
    groups = np.zeros(labels.shape[1], dtype=np.int64)
    bound = 1
    for draw in labels:
        width = int(draw.max()) + 1
        if bound * width >= 1 << 63:
            groups = canonical(groups)
            bound = int(groups.max()) + 1
        groups *= width
        groups += draw.astype(np.int64)
        bound *= width
    return canonical(groups)


def _members(groups: Ints) -> Ints:
    """An item of each group."""
    members = np.empty(groups.max() + 1, dtype=np.int64)
    members[groups] = np.arange(len(groups))
    return members


def _central_draws(labels: NDArray[np.integer], among: Ints) -> list[int]:
    """A few distinct draws `among` these, those nearest to the rest first."""
    items = labels.shape[1]
    size = min(items, _RANKING_CELLS // len(labels))
    # Evenly spaced items could fall in step with a pattern in their order.
    sample = as_draws(labels[:, np.sort(np.random.default_rng(0).choice(items, size, replace=False))])
    distinct = {canonical(sample[number]).tobytes(): number for number in among}
    candidates = np.array(list(distinct.values()))[evenly_spaced(len(distinct), _CANDIDATES)]
    losses = [variations_of_information(sample, sample[draw]).mean() for draw in candidates]
    return [int(draw) for draw in candidates[np.argsort(losses, kind="stable")[:_STARTS]]]


@dataclass(frozen=True)
class _Found:
    labels: Ints
    loss: float


class _Search:
    """Local search over partitions of weighted items; `paintbox.samplers.partitions.estimates` defines the loss."""

    def __init__(self, draws: NDArray[np.integer], members: Ints, weights: Ints, most: int) -> None:
        self.draws = draws if len(members) == draws.shape[1] else draws.take(members, axis=1)
        self.weights = weights
        widths = self.draws.max(axis=1).astype(np.int64) + 1
        self.offsets = np.cumsum(widths) - widths
        self.rows = int(widths.sum())
        # The optimum can have more blocks than any draw.
        self.capacity = min(len(members), int(widths.max()) + 16, most)
        counts = np.arange(weights.sum() + 1)
        self.xlogx = counts * np.log(np.maximum(counts, 1))
        self.work = 0

    def improve(self, start: Ints) -> _Found:
        """Descend from `start`, then try dissolving each of the largest blocks."""
        best = self._descend(start)
        for block in range(_REBUILDS):
            if block > best.labels.max() or self.work >= _EXTRA_WORK:
                break
            rebuilt = self._descend(np.where(best.labels == block, -1, best.labels))
            best = min(best, rebuilt, key=lambda found: found.loss)
        return best

    def _descend(self, start: Ints) -> _Found:
        labels = start.copy()
        table, sizes = self._tabulate(labels)
        costs = np.empty(self.capacity)
        for _ in range(_MAX_SCANS):
            moved = sum(
                reallocate(cells, self.weights[part], labels[part], table, sizes, self.xlogx, costs)
                for part, cells in self._chunks()
            )
            self.work += self.draws.size * (int(labels.max()) + 2) + table.size
            if not self._merge(labels, table, sizes) and not moved:
                break
        loss = len(self.draws) * self.xlogx[sizes].sum() - 2 * self.xlogx[table[table > 1]].sum()
        return _Found(by_size(labels), float(loss))

    def _merge(self, labels: Ints, table: Ints, sizes: Ints) -> bool:
        """Make the merges that gain, best first and each block once. Return whether there were any."""
        costs = np.zeros((self.capacity, self.capacity))
        merge_costs(table, sizes, len(self.draws), self.xlogx, costs)
        costs[sizes == 0] = costs[:, sizes == 0] = 0
        merged = False
        while costs.min() < -TOLERANCE * len(self.draws):
            kept, gone = divmod(int(costs.argmin()), self.capacity)
            labels[labels == gone] = kept
            for counts in (table.T, sizes):
                counts[kept] += counts[gone]
                counts[gone] = 0
            costs[[kept, gone]] = costs[:, [kept, gone]] = 0
            merged = True
        return merged

    def _tabulate(self, labels: Ints) -> tuple[Ints, Ints]:
        table = np.zeros((self.rows, self.capacity), dtype=np.int64)
        blocks, weights = np.maximum(labels, 0), np.where(labels < 0, 0, self.weights)
        for part, cells in self._chunks():
            places = cells * self.capacity + blocks[part, None]
            np.add.at(table.reshape(-1), places.ravel(), np.repeat(weights[part], len(self.draws)))
        return table, np.bincount(blocks, weights, self.capacity).astype(np.int64)

    def _chunks(self) -> Iterator[tuple[slice, Ints]]:
        """Items and their rows in the table, a few at a time, since the draws may be narrow and huge."""
        step = _CHUNK_CELLS // len(self.draws)
        for start in range(0, len(self.weights), step):
            part = slice(start, start + step)
            cells = np.array(self.draws[:, part].T, dtype=np.int64, order="C")
            cells += self.offsets
            yield part, cells
