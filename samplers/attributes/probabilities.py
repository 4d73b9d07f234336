"""What is asked of one draw: the probabilities of links, and its groups."""

import numpy as np

from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.attributes.bits import has
from paintbox.samplers.attributes.groups import find_groups
from paintbox.samplers.attributes.state import OFF, Nodes, Subclusters, count_subclusters
from paintbox.samplers.compiling import kernel
from paintbox.samplers.maths import exp


@kernel
def groups_of(labels: Subclusters, bulk_cost: float) -> tuple[Ints, Nodes, Nodes]:
    """Whether each feature is wide, each node's group, and each group's example."""
    groups, wide = find_groups(labels, bulk_cost), np.empty(len(labels), np.int64)
    for m in range(len(labels)):
        wide[m] = has(groups.wide, 0, m)
    return wide, groups.of, groups.examples[: groups.used[0]]


@kernel
def pair_log_odds(labels: Subclusters, weights: Floats, bias: float, sources: Ints, targets: Ints) -> Floats:
    logits, start = np.empty(len(sources), np.float64), 0
    for pair in range(len(sources)):
        logits[pair] = bias
    for m in range(len(labels)):
        blocks = count_subclusters(labels, m)
        for pair in range(len(sources)):
            k, other = labels[m, np.uint64(sources[pair])], labels[m, np.uint64(targets[pair])]
            if min(k, other) != OFF:
                logits[pair] += weights[np.uint64(start + k * blocks + other)]
        start += blocks * blocks
    return logits


@kernel
def add_probabilities(
    labels: Subclusters, weights: Floats, bias: float, wide: Ints, group_of: Nodes, examples: Nodes, first: int,
    out: Floats,
) -> None:  # fmt: skip
    """Add to `out` the rows of nodes from `first` on. The model has no self-links, so they add nothing."""
    (features, nodes), used = labels.shape, len(examples)
    members, counts = np.empty((features, nodes), np.uint32), np.empty(features, np.int64)
    blocks, starts, start = np.empty(features, np.int64), np.empty(features, np.int64), 0
    for m in range(features):
        counts[m], blocks[m], starts[m] = 0, count_subclusters(labels, m), start
        start += blocks[m] * blocks[m]
        for j in range(nodes):
            if labels[m, j] != OFF:
                members[m, counts[m]] = j
                counts[m] += 1
    # The log odds with each group, and then with each node that shares a narrow feature.
    values, places = np.empty(used + nodes, np.float64), np.empty(nodes, np.uint32)
    for i in range(first, first + len(out)):
        for group in range(used):
            values[group] = bias
        for m in range(features):
            for group in range(used if wide[m] and labels[m, i] != OFF else 0):
                k = labels[m, examples[group]]
                values[group] += 0.0 if k == OFF else weights[starts[m] + blocks[m] * labels[m, i] + k]
        for j in range(nodes):
            places[j] = group_of[j]
        count = used
        for m in range(features):
            for place in range(0 if wide[m] or labels[m, i] == OFF else counts[m]):
                j = members[m, place]
                if places[j] < used:
                    values[count], places[j] = values[places[j]], count
                    count += 1
                values[places[j]] += weights[np.uint64(starts[m] + blocks[m] * labels[m, i] + labels[m, j])]
        for at in range(count):
            values[at] = 1.0 / (1.0 + exp(min(-values[at], 700.0)))
        row, diagonal = np.uint64(i - first), out[i - first, i]
        for j in range(nodes):
            out[row, j] += values[places[j]]
        out[row, i] = diagonal
