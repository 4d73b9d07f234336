"""Greedy steps that lower a partition's expected variation of information from a set of draws.

With f(x) = x log x, tabulated in `xlogx`, the loss is a constant plus a positive multiple of

    draws * sum(f(sizes)) - 2 * sum(f(table)).

`table` stacks the draws' contingency tables: a row for each block of each draw, and a column for each block
of the estimate. `cells[item, draw]` is the item's row. An item stands for `weights[item]` identical ones.
"""

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.compiling import kernel

# Per draw. A smaller gain may be rounding error, and taking it could cycle.
TOLERANCE = 1e-7


@kernel
def reallocate(
    cells: Ints, weights: Ints, labels: Ints, table: Ints, sizes: Ints, xlogx: Floats, costs: Floats
) -> int:
    """Move each item in turn to its best block, or place it if its label is -1. Return how many moved."""
    draws = cells.shape[1]
    used = 0
    for block in range(len(sizes)):
        if sizes[block] > 0:
            used = block + 1
    moved = 0
    for item in range(len(cells)):
        weight = weights[item]
        old = labels[item]
        if old >= 0:
            sizes[old] -= weight
            for draw in range(draws):
                table[cells[item, draw], old] -= weight
        best = old
        offered = used + 1 if used < len(sizes) else used
        for block in range(offered):
            costs[block] = draws * (xlogx[sizes[block] + weight] - xlogx[sizes[block]])
        for draw in range(draws):
            row = cells[item, draw]
            for block in range(offered):
                count = table[row, block]
                costs[block] -= 2.0 * (xlogx[count + weight] - xlogx[count])
        for block in range(offered):
            if best < 0 or costs[block] < costs[best] - TOLERANCE * draws:
                best = block
        if best != old:
            moved += 1
        if best >= used:
            used = best + 1
        labels[item] = best
        sizes[best] += weight
        for draw in range(draws):
            table[cells[item, draw], best] += weight
    return moved


@kernel
def merge_costs(table: Ints, sizes: Ints, draws: int, xlogx: Floats, out: Floats) -> None:
    """Add to `out[a, b]`, for a < b, the change in loss from merging blocks a and b."""
    for a in range(len(sizes)):
        for b in range(a + 1, len(sizes)):
            out[a, b] += draws * (xlogx[sizes[a] + sizes[b]] - xlogx[sizes[a]] - xlogx[sizes[b]])
    for row in range(len(table)):
        for a in range(len(sizes)):
            first = table[row, a]
            if first > 0:
                for b in range(a + 1, len(sizes)):
                    second = table[row, b]
                    out[a, b] -= 2.0 * (xlogx[first + second] - xlogx[first] - xlogx[second])
