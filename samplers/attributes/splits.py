"""Split a subcluster in two, or merge two, with new weights proposed from the links.

Two nodes are drawn, and a feature that both have. A split allocates the rest of their subcluster one by one,
and a merge replays that path. Each weight that changes is proposed near its mode given the other features.
"""

import math

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.attributes.bits import has
from paintbox.samplers.attributes.groups import Groups, drop_feature, widen
from paintbox.samplers.attributes.halves import allocate
from paintbox.samplers.attributes.pools import Pool, log_likelihood, pool_inside
from paintbox.samplers.attributes.rows import Row
from paintbox.samplers.attributes.state import (
    BIAS,
    OFF,
    SCALE,
    Problem,
    Slots,
    free_slot,
    join,
    label_of,
    set_weight,
)
from paintbox.samplers.compiling import helper, leaf, summing
from paintbox.samplers.maths import LOG_2PI, random_index, random_pair
from paintbox.samplers.partitions.laws import log_eppf

_NEWTON_STEPS, _LONGEST_STEP = 20, 2.0
_LOGISTIC_SCALE = (
    0.6  # about a standard normal's spread, with tails for blocks that bound a weight on one side
)


@helper
def split_or_merge(
    problem: Problem, slots: Slots, groups: Groups, link: Floats, row: Row, rng: np.random.Generator
) -> None:
    """There must be a free slot, with room for one more subcluster. It holds the proposal."""
    nodes = len(slots.holds)
    (i, j), m, shared = random_pair(nodes, rng), 0, 0
    for slot in range(len(slots.counts)):
        if slots.labels[slot, i] != OFF and slots.labels[slot, j] != OFF:
            shared += 1
            m = slot if random_index(shared, rng) == 0 else m
    if shared == 0:
        return
    first, second, blocks = label_of(slots, m, i), label_of(slots, m, j), slots.blocks[m]
    parts = np.empty(nodes, np.int64)
    log_path = allocate(problem, slots, groups, link[BIAS], m, i, j, parts, row, rng)

    new = free_slot(slots)
    for place in range(slots.counts[m]):
        node = int(slots.members[m, place])
        k = label_of(slots, m, node)
        if first != second:
            k = _after_merge(k, first, second, blocks)
        elif parts[node] == blocks + 1:
            k = blocks
        join(slots, new, node, k)
    for k in range(blocks):
        for other in range(blocks):
            source, target = (
                _after_merge(k, first, second, blocks),
                _after_merge(other, first, second, blocks),
            )
            set_weight(slots, new, source, target, slots.weights[m, k, other], True)
    for which in range(2):
        slots.law_parameters[new, which] = slots.law_parameters[m, which]
    if has(groups.wide, 0, m):
        widen(groups, slots.labels, new)

    ratio = -log_path if first == second else log_path
    ratio += _log_weight(problem, slots, groups, link, new, m, i, j, True, rng)
    ratio -= _log_weight(problem, slots, groups, link, m, new, i, j, False, rng)
    drop_feature(slots, groups, m if ratio > math.log(rng.random()) else new)


@leaf
def _after_merge(k: int, first: int, second: int, blocks: int) -> int:
    """A subcluster's number once `second` has joined `first`, and the last has filled the gap."""
    k = first if k == second else k
    return second if first != second and k == blocks - 1 else k


@helper
def _log_weight(
    problem: Problem, slots: Slots, groups: Groups, link: Floats, m: int, rival: int, i: int, j: int, draw: bool,
    rng: np.random.Generator,
) -> float:  # fmt: skip
    """Log posterior over proposal density, for the subclusters of i and j; with `draw`, at new weights."""
    directed, scale = problem.starts.shape[1] == 2, link[SCALE]
    first, second = label_of(slots, m, i), label_of(slots, m, j)
    total = log_eppf(problem.law, slots.law_parameters[m], slots.sizes[m])
    pool = pool_inside(problem, slots, groups, link[BIAS], m, rival, first, second)
    for k in range(slots.blocks[m]):
        for other in range(0 if directed else k, slots.blocks[m]):
            if k not in (first, second) and other not in (first, second):
                continue
            block = k * slots.blocks[m] + other
            mode, spread = _mode(pool, block, scale)
            if draw:
                uniform = max(rng.random(), 2.0**-53)
                set_weight(slots, m, k, other, mode + spread * math.log(uniform / (1.0 - uniform)), directed)
            weight = slots.weights[m, k, other]
            distance = abs(weight - mode) / spread
            total += log_likelihood(weight, pool, block)
            total += math.log(spread / scale) - 0.5 * (LOG_2PI + (weight / scale) * (weight / scale))
            total += distance + 2.0 * math.log1p(math.exp(-distance))
    return total


@summing
def _mode(pool: Pool, block: int, scale: float) -> tuple[float, float]:
    """The centre and scale of a logistic law near one weight's posterior. They ignore its present value."""
    mode, precision, longest, step = 0.0, 1.0, _LONGEST_STEP, 0.0
    for _ in range(_NEWTON_STEPS):
        factor, precision = math.exp(mode), 1.0 / (scale * scale)
        slope = pool.links[block] - mode * precision
        for at in range(pool.starts[2 * block], pool.starts[2 * block + 2]):
            gap = 1.0 / (1.0 + factor * pool.odds[np.uint64(at)])
            expected = pool.counts[np.uint64(at)] * (1.0 - gap)
            slope -= expected
            precision += gap * expected
        longest *= 0.5 if slope * step < 0.0 else 1.0  # it has overshot
        step = min(max(slope / precision, -longest), longest)
        mode += step
        if slope * slope < 0.1 * precision:
            break
    return mode, _LOGISTIC_SCALE / math.sqrt(precision)
