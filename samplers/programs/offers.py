"""Turn each item's copies into a short list of distinct candidates, and choose among those."""

import math

import numpy as np

from paintbox.samplers.arrays import Bools, Floats, Ints
from paintbox.samplers.compiling import kernel


@kernel
def condense(blocks: Ints, allowed: Bools, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """For `blocks` of shape (items, copies, features): a copy of each distinct row, and how many it stands for.

    Each is drawn uniformly from those that it stands for. The first stands for copy 0, and a count of 0 pads.
    """
    items, copies, features = blocks.shape
    chosen, counts, most = np.zeros((items, copies), np.int64), np.zeros((items, copies), np.int64), 1
    for item in range(items):
        distinct = 0
        for copy in range(copies):
            if not allowed[item, copy]:
                continue
            place = 0
            while place < distinct:
                feature, other = 0, chosen[item, place]
                while feature < features and blocks[item, copy, feature] == blocks[item, other, feature]:
                    feature += 1
                if feature == features:
                    break
                place += 1
            distinct = max(distinct, place + 1)
            counts[item, place] += 1
            if counts[item, place] == 1 or rng.random() * counts[item, place] < 1.0:
                chosen[item, place] = copy
        most = max(most, distinct)
    return chosen[:, :most], counts[:, :most]


@kernel
def choose(scores: Floats, uniforms: Floats) -> tuple[Ints, float]:
    """A column for each row, in proportion to ``exp(scores)``; and the log probability of all those choices."""
    items, candidates = scores.shape
    choices, weights, log_probability = np.zeros(items, np.int64), np.empty(candidates), 0.0
    for item in range(items):
        top, total = -math.inf, 0.0
        for candidate in range(candidates):
            top = max(top, scores[item, candidate])
        for candidate in range(candidates):
            weights[candidate] = math.exp(scores[item, candidate] - top)
            total += weights[candidate]
        left = uniforms[item] * total
        for candidate in range(candidates):
            if weights[candidate] > 0.0 and left >= 0.0:
                choices[item] = candidate
            left -= weights[candidate]
        log_probability += math.log(weights[choices[item]] / total)
    return choices, log_probability


@kernel
def rescan(
    heights: Floats, seats: Ints, discount: float, openings: Floats, scans: int, rng: np.random.Generator
) -> Ints:
    """Gibbs scans of items over a pool of blocks, some of them empty, given each item's log likelihood in each.

    A block of n others weighs n - `discount`, and an empty one ``openings[k]`` when k are in use.
    """
    items, pool = heights.shape
    seats, sizes, used = seats.copy(), np.zeros(pool, np.int64), 0
    chances, ends = np.empty((items, pool)), np.empty(pool)
    for item in range(items):
        used += sizes[seats[item]] == 0
        sizes[seats[item]] += 1
        top = -math.inf
        for block in range(pool):
            top = max(top, heights[item, block])
        for block in range(pool):
            chances[item, block] = math.exp(heights[item, block] - top)
    for _ in range(scans):
        for item in range(items):
            sizes[seats[item]] -= 1
            used -= sizes[seats[item]] == 0
            total = 0.0
            for block in range(pool):
                total += chances[item, block] * (sizes[block] - discount if sizes[block] else openings[used])
                ends[block] = total
            if (
                total > 1e-200
            ):  # or else its likeliest block is forbidden, and the others' chances have underflowed
                point, block = rng.random() * total, 0
                while ends[block] <= point and block < pool - 1:
                    block += 1
                seats[item] = block
            used += sizes[seats[item]] == 0
            sizes[seats[item]] += 1
    return seats
