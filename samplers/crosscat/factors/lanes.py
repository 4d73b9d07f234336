"""Many small symmetric matrices side by side, (size, size, lanes), so that each step runs as vectors.

Each is a row's ``[[P, b], [b', s]]``: its factors' precision, and its cells' sums of products and squares. Only the
lower triangle is read.
"""

from paintbox.samplers.arrays import Floats
from paintbox.samplers.compiling import leaf
from paintbox.samplers.maths import log

LANES = 112  # few enough for the first-level cache, and no power of two, whose strides would collide there
_PIVOTS = 8  # multiplied together before a logarithm is taken


@leaf
def eliminate(sums: Floats, count: int, determinants: Floats, product: Floats) -> None:
    """Integrate the factors out of the first `count` lanes, by ``P = L D L'``, and find ``log |P|``.

    This leaves ``s - b' P^-1 b`` in the corner, ``1 / D`` on the rest of the diagonal, and L' above it.
    """
    h = len(sums) - 1
    for i in range(count):
        determinants[i], product[i] = 0.0, 1.0
    for p in range(h):
        for i in range(count):
            product[i] *= sums[p, p, i]
            sums[p, p, i] = 1 / sums[p, p, i]
        for a in range(p + 1, h + 1):
            for i in range(count):
                sums[p, a, i] = sums[a, p, i] * sums[p, p, i]
            for b in range(p + 1, a + 1):
                for i in range(count):
                    sums[a, b, i] -= sums[p, a, i] * sums[b, p, i]
        if p == h - 1 or p % _PIVOTS == _PIVOTS - 1:
            for i in range(count):
                determinants[i] += log(product[i])
                product[i] = 1.0
