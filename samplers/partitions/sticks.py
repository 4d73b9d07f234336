"""Draw from a paintbox whose weights are given. The dust is one more slot after the sticks."""

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import kernel


@kernel
def alias_table(weights: Floats) -> tuple[Floats, Ints]:
    """Walker's table: slot i keeps a share of its draws, and passes the rest to its alias."""
    slots = len(weights)
    shares, aliases, order = np.empty(slots), np.empty(slots, np.int64), np.empty(slots, np.int64)
    small, large = 0, slots  # `order` holds a stack of each, from either end
    for slot in range(slots):
        shares[slot], aliases[slot] = weights[slot] * slots, slot
        if shares[slot] < 1.0:
            order[small], small = slot, small + 1
        else:
            order[large - 1], large = slot, large - 1
    while small > 0 and large < slots:
        poor, rich = order[small - 1], order[large]
        aliases[poor] = rich
        shares[rich] -= 1.0 - shares[poor]
        if shares[rich] < 1.0:
            order[small - 1], large = rich, large + 1
        else:
            small -= 1
    return shares, aliases


@kernel
def draw_slots(shares: Floats, aliases: Ints, out: Ints, rng: np.random.Generator) -> None:
    for sample in range(len(out)):
        for item in range(out.shape[1]):
            point = rng.random() * len(shares)
            slot = np.uint64(min(int(point), len(shares) - 1))
            alias = aliases[slot]
            out[sample, item] = np.int64(slot) if point - slot < shares[slot] else alias


@kernel
def number_in_order(out: Ints, dust: int) -> None:
    """Turn each row of slots, none above `dust`, into labels in order of appearance."""
    last_seen, labels = np.zeros(dust + 1, np.int64), np.zeros(dust + 1, np.int64)
    for sample in range(len(out)):
        blocks = 0
        for item in range(out.shape[1]):
            slot = out[sample, item]
            if slot == dust or last_seen[slot] <= sample:
                last_seen[slot], labels[slot] = sample + 1, blocks
                blocks += 1
            out[sample, item] = labels[slot]


@kernel
def draw_size_biased(weights: Floats, edges: Floats, out: Floats, rng: np.random.Generator) -> None:
    """Fill rows of zeros with weights in order of appearance. `edges` are the sticks' ends, from 0 on."""
    taken = np.zeros(out.shape[1] + 1, np.int64)  # kept in increasing order
    for draw in range(len(out)):
        count, left = 0, 1.0
        for block in range(out.shape[1]):
            point, place = rng.random() * left, 0
            while place < count and point >= edges[taken[place]]:  # step over the sticks already taken
                point = max(point + weights[taken[place]], edges[taken[place] + 1])
                place += 1
            low, high = 0, len(edges)
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if edges[middle] <= point else (low, middle)
            if low < len(weights):
                for later in range(count, place, -1):
                    taken[later] = taken[later - 1]
                taken[place], count = low, count + 1
                out[draw, block], left = weights[low], max(left - weights[low], 0.0)
