"""The nested segmentations side by side, and which of them to use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from paintbox.partitions.distances import adjusted_rand_index
from paintbox.samplers.arrays import Ints

STABLE = 0.9


def stability(labels: Ints, chains: Sequence[Ints]) -> float:
    return float(np.mean([adjusted_rand_index(own, labels) for own in chains])) if len(chains) > 1 else np.nan


def tabulate(
    nested: Sequence[Ints], by_chain: Sequence[Sequence[Ints]], separations: Sequence[float], natural: int
) -> pd.DataFrame:
    """`nested[k - 1]` has k segments, and so has `by_chain[chain][k - 1]`. The gaps give `natural` segments."""
    table = pd.DataFrame(
        {
            "separation": separations,
            "stability": [
                stability(labels, [own[at] for own in by_chain]) for at, labels in enumerate(nested)
            ],
            "smallest_share": [np.bincount(labels).min() / len(labels) for labels in nested],
        },
        pd.RangeIndex(1, len(nested) + 1, name="segments"),
    )
    table["gaps"] = table.index <= natural
    usable = table.index[table["gaps"] & ~(table["stability"] < STABLE)]
    return table.assign(recommended=table.index == usable.max())
