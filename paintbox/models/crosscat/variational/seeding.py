"""First guesses at a view's clusters, from distances between rows."""

from collections.abc import Sequence

import numpy as np

from paintbox.families.primitives import Primitive
from paintbox.samplers.arrays import Cells, Floats, Ints


class Points:
    """Rows as points: numbers in standard units, and levels a fixed distance apart. Missing cells are passed over."""

    def __init__(self, values: Cells, classes: Sequence[type[Primitive]]) -> None:
        levels = np.array([cls._has_levels for cls in classes])
        self.codes, self.numbers = values[levels], values[~levels]
        for numbers, place in zip(self.numbers, np.flatnonzero(~levels).tolist(), strict=True):
            numbers[:] = classes[place]._standardised(numbers)

    def seeded(self, rows: Ints, clusters: int, rng: np.random.Generator) -> Ints:
        """Label these rows by the nearest of some seeds, which are drawn apart as in k-means++."""
        numbers, codes = self.numbers[:, rows], self.codes[:, rows]
        labels, nearest = np.zeros(len(rows), np.int64), np.full(len(rows), np.inf)
        seed = int(rng.integers(len(rows)))
        for cluster in range(clusters):
            gaps = np.vstack(
                [(numbers - numbers[:, [seed]]) ** 2, 2 * np.sign(codes - codes[:, [seed]]) ** 2]
            )
            # One more cell at the usual distance, so that a row with few cells is not near to every other.
            distances = (np.nansum(gaps, axis=0) + 2.0) / ((~np.isnan(gaps)).sum(axis=0) + 1)
            labels[distances < nearest] = cluster
            nearest = np.minimum(nearest, distances)
            odds = nearest - nearest.min()
            odds = odds if odds.any() else np.ones(len(rows))
            seed = int(rng.choice(len(rows), p=odds / odds.sum()))
        return labels

    def halved(self, labels: Ints, most: int, rng: np.random.Generator) -> Ints:
        """Cut clusters in two, in random order, as long as there are at most `most`."""
        present, halved = np.unique(labels), labels.copy()
        for cluster in rng.permutation(present)[: most - len(present)]:
            rows = np.flatnonzero(labels == cluster)
            halved[rows] += self.seeded(rows, 2, rng) * (present[-1] + 1)
        return halved


def certain(labels: Ints) -> Floats:
    """The chances, (blocks, items), that are sure of these labels."""
    return np.asarray(labels == np.unique(labels)[:, None], dtype=np.float64)
