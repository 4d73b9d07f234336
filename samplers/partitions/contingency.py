"""Entropies of contingency tables, in time and memory linear in the number of items."""

import math

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import kernel


@kernel
def variations(draws: Ints, order: Ints, ends: Ints, counts: Ints, out: Floats) -> None:
    """Write each draw's variation of information from a reference partition to `out`.

    `order` lists the items block by block of the reference, and `ends` says where each block stops.
    `counts` is zeroed scratch of shape (2, labels), and is left zeroed.
    """
    items = len(order)
    for draw in range(len(draws)):
        for item in range(items):
            counts[0, draws[draw, item]] += 1
        total = 0.0
        start = 0
        for end in ends:
            for place in range(start, end):
                counts[1, draws[draw, order[place]]] += 1
            for place in range(start, end):
                label = draws[draw, order[place]]
                shared = float(counts[1, label])
                if shared > 0:
                    # No term is negative, and equal partitions give exactly zero.
                    total += shared * math.log((end - start) / shared * (counts[0, label] / shared))
                    counts[1, label] = 0
            start = end
        for item in range(items):
            counts[0, draws[draw, item]] = 0
        out[draw] = total / items
