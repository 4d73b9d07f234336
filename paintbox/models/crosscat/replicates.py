"""One column drawn anew from its rows' clusters, without tallying the other columns."""

import numpy as np
import pandas as pd

from paintbox.models.crosscat.draw import Draw
from paintbox.models.crosscat.predictive import modelled_values
from paintbox.tables import EncodedTable


def of_column(
    table: EncodedTable, kept: list[list[Draw]], position: int, count: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Replicates at evenly spaced draws, which repeat if there are too few: rows x `count`."""
    draws = [draw for chain in kept for draw in chain]
    numbers = np.flatnonzero(table.primitive_columns == position).tolist()
    copies = []
    for step in range(count):
        draw = draws[(2 * step + 1) * len(draws) // (2 * count)]
        labels = draw.labels[draw.views[position]].astype(np.int64)
        values, new = modelled_values(table, draw), np.empty((len(numbers), len(labels)))
        for row, number in enumerate(numbers):
            primitive = table.primitives[number]
            statistics = primitive.statistics(values[number], labels, int(labels.max()) + 1)
            new[row] = primitive.predictive(statistics, draw.hypers[number]).sample(labels, rng)
        copies.append(table.encodings[position].decode(new))
    frame = pd.concat(copies, axis=1, ignore_index=True)
    return frame.set_axis(table.frame.index.copy()).rename_axis(columns="replicate")
