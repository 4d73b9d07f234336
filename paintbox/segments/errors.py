"""How far the segments that each chain finds alone are from those of all chains."""

from collections.abc import Iterable, Sequence

import numpy as np

from paintbox.inference.findings import error_of_mean
from paintbox.samplers.arrays import Floats, Ints


def matched(own: Ints, labels: Ints) -> Floats:
    """Indicators, (own segments, segments), that give each of a chain's to the one that holds most of its rows."""
    count = int(labels.max()) + 1
    overlaps = np.bincount(own * count + labels, minlength=(int(own.max()) + 1) * count)
    return np.asarray(np.eye(count)[overlaps.reshape(-1, count).argmax(axis=1)])


def share_errors(labels: Ints, weights: Floats, chains: Sequence[Ints]) -> Floats:
    """For each segment, from each chain's labels of the same rows. The `weights` sum to one."""
    return error_of_mean(np.bincount(own, weights) @ matched(own, labels) for own in chains)


def probability_errors(
    labels: Ints, weights: Floats, chains: Iterable[tuple[Ints, Floats]]
) -> tuple[Floats, Floats]:
    """For each row and segment, and then for each segment's share, from each chain's labels and probabilities."""
    shares: list[Floats] = []

    def renamed(own: Ints, probabilities: Floats) -> Floats:
        homes = matched(own, labels)
        shares.append(np.bincount(own, weights) @ homes / weights.sum())
        return probabilities @ homes

    return error_of_mean(renamed(*chain) for chain in chains), error_of_mean(shares)
