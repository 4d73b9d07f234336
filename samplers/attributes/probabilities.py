"""The probability of every link in one draw."""

import numpy as np

from paintbox.samplers.arrays import Floats
from paintbox.samplers.attributes.state import OFF, Subclusters
from paintbox.samplers.compiling import kernel
from paintbox.samplers.maths import exp


@kernel
def fill_probabilities(labels: Subclusters, weights: Floats, bias: float, out: Floats) -> None:
    """Fill `out`, nodes x nodes. Its diagonal is zero, since the model has no self-links."""
    features, nodes = labels.shape
    members, start = np.empty(nodes, np.uint32), 0
    for i in range(nodes):
        for j in range(nodes):
            out[i, j] = bias
    for m in range(features):
        count, blocks = 0, 0
        for i in range(nodes):
            if labels[m, i] != OFF:
                members[count] = i
                count, blocks = count + 1, max(blocks, labels[m, i] + 1)
        for a in range(count):
            row = start + blocks * labels[m, members[a]]
            for b in range(count):
                out[members[a], members[b]] += weights[np.uint64(row + labels[m, members[b]])]
        start += blocks * blocks
    for i in range(nodes):
        for j in range(nodes):
            out[i, j] = 1.0 / (1.0 + exp(min(-out[i, j], 700.0)))
        out[i, i] = 0.0
