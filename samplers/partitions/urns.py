"""Draw partitions from Gibbs-type laws one item at a time, and count their blocks.

A block of size m has weight m - d = (m - 1) + (1 - d). So an item copies a uniformly chosen item that was not
the first of its block, or takes a uniformly chosen block, or opens one: one uniform and one look-up, however
many blocks there are.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import inlined, kernel
from paintbox.samplers.partitions.laws import FINITE_DIRICHLET, PITMAN_YOR

TILE = 256
WIDE = 255


@inlined
def _discount(kind: int, first: float, second: float) -> float:
    if kind == PITMAN_YOR:
        return second
    return -first if kind == FINITE_DIRICHLET else -1.0


@inlined
def _opening(kind: int, first: float, second: float, seated: int, blocks: int) -> float:
    """The weight with which the next item opens a block."""
    if kind == PITMAN_YOR:
        return first + blocks * second
    if kind == FINITE_DIRICHLET:
        return first * (second - blocks)
    return blocks * (blocks - first) / (seated - blocks + first)


@kernel
def draw_labels(kind: int, parameters: Floats, sizes: Ints, out: Ints, rng: np.random.Generator) -> None:
    """Fill each row of `out` with the labels of further items, after blocks of these sizes.

    `parameters` has one row, or one for each row of `out`.
    """
    # The labels of items that were not first in their block. Random look-ups cost most, so they go to bytes,
    # which stay in the cache, and on to `wide` only for the late and therefore small blocks.
    room = sizes.sum() + out.shape[1]
    narrow, wide, uniforms = np.empty(room, np.uint8), np.empty(room, np.int32), np.empty(TILE)
    given = 0
    for block in range(len(sizes)):
        for _ in range(sizes[block] - 1):
            narrow[given], wide[given] = min(block, WIDE), block
            given += 1
    for sample in range(len(out)):
        own, labels = min(sample, len(parameters) - 1), out[sample]
        first, second = parameters[own, 0], parameters[own, 1]
        each = 1.0 - _discount(kind, first, second)
        blocks, copies, start = len(sizes), given, 0
        if blocks == 0:
            labels[0], blocks, start = 0, 1, 1
        for tile in range(start, len(labels), TILE):
            length = min(TILE, len(labels) - tile)
            for i in range(length):
                uniforms[i] = rng.random()
            for i in range(length):
                joining = copies + blocks * each
                point = uniforms[i] * (joining + _opening(kind, first, second, copies + blocks, blocks))
                if point < copies:
                    source = np.uint64(np.int64(point))
                    label = np.int64(narrow[source])
                    if label == WIDE:
                        label = np.int64(wide[source])
                elif point < joining:
                    label = np.int64(min(int((point - copies) / each), blocks - 1))
                else:
                    labels[np.uint64(tile + i)] = blocks
                    blocks += 1
                    continue
                labels[np.uint64(tile + i)] = narrow[np.uint64(copies)] = label
                if label >= WIDE:
                    narrow[np.uint64(copies)], wide[np.uint64(copies)] = WIDE, label
                copies += 1


@kernel
def blocks_chain(kind: int, first: float, second: float, items: int) -> Floats:
    """The law of the number of blocks, which is a Markov chain. Probabilities below 1e-200 count as 0."""
    discount, chances = _discount(kind, first, second), np.zeros(items + 1)
    chances[1], low, high = 1.0, 1, 1
    for seated in range(1, items):
        for blocks in range(high, low - 1, -1):
            joining, opening = seated - blocks * discount, _opening(kind, first, second, seated, blocks)
            share = chances[blocks] / (joining + opening)
            chances[blocks + 1] += share * opening
            chances[blocks] = share * joining
        high += 1
        while chances[high] < 1e-200:
            chances[high], high = 0.0, high - 1
        while chances[low] < 1e-200:
            chances[low], low = 0.0, low + 1
    return chances


@kernel
def log_stirling(discount: float, items: int, most: int) -> Floats:
    """By k up to `most`: the log sum of prod_i (1 - d)_(n_i - 1) over all partitions into k blocks."""
    sums = np.full(most + 1, -math.inf)  # divided by (seated - 1)!, which keeps rounding errors small
    sums[1] = 0.0
    for seated in range(1, items):
        log_seated = math.log(seated)
        for blocks in range(min(seated + 1, most), 0, -1):
            joined = sums[blocks] + math.log1p(-min(blocks, seated) * discount / seated)
            sums[blocks] = np.logaddexp(joined, sums[blocks - 1] - log_seated)
    for blocks in range(most + 1):
        sums[blocks] += math.lgamma(items)
    return sums
