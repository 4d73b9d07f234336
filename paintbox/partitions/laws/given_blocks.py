"""Given the number of blocks, all Gibbs-type laws of one discount are the same law."""

import functools

import numpy as np

from paintbox.partitions.laws.factorials import log_rising
from paintbox.partitions.laws.finite import log_v_finite
from paintbox.partitions.laws.urn import NO_BLOCKS, further_labels
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions.laws import FINITE_DIRICHLET, PITMAN_YOR


def labels_given_blocks(discount: float, items: int, blocks: int, rng: np.random.Generator) -> Ints:
    """Draw from a compiled urn of that discount until it gives this many blocks."""
    if blocks in (1, items):
        return np.arange(items) % blocks
    kind, parameters = _likeliest_urn(discount, items, blocks)
    while (labels := further_labels(kind, parameters, NO_BLOCKS, items, rng)).max() + 1 != blocks:
        pass
    return labels


@functools.lru_cache(maxsize=2**12)
def _likeliest_urn(discount: float, items: int, blocks: int) -> tuple[int, Floats]:
    """The urn, on a grid, with the largest V(items, blocks). Any would be exact, and this one is soonest."""
    grid = np.geomspace(1e-3, 10.0 * items**2, 2_000)
    if discount < 0:
        numbers = blocks + np.floor((grid - grid[0]) * max(1.0, -1 / discount))
        best = numbers[np.argmax(log_v_finite(items, blocks, -discount, numbers))]
        return FINITE_DIRICHLET, np.array([[-discount, best]])
    opened = np.log(grid) if discount == 0 else np.log(discount)  # the grid is of concentration + discount
    rising = log_rising(grid / discount, blocks - 1) if discount else 0.0
    scores = (blocks - 1) * opened + rising - log_rising(grid - discount + 1, items - 1)
    return PITMAN_YOR, np.array([[grid[np.argmax(scores)] - discount, discount]])
