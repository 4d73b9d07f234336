"""One column drawn anew from its rows' clusters, without tallying the other columns."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from paintbox.families.predictives import Predictive
from paintbox.models.crosscat.state import Draw
from paintbox.tables import EncodedTable


def of_column(
    table: EncodedTable,
    draws: Sequence[Draw],
    predictive: Callable[[EncodedTable, Draw, int], Predictive],
    position: int,
    count: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Replicates at evenly spaced draws, which repeat if there are too few: rows x `count`."""
    numbers = np.flatnonzero(table.primitive_columns == position).tolist()
    copies = []
    for step in range(count):
        draw = draws[(2 * step + 1) * len(draws) // (2 * count)]
        labels = draw.labels[draw.views[position]].astype(np.int64)
        new = np.array([predictive(table, draw, number).sample(labels, rng) for number in numbers])
        copies.append(table.encodings[position].decode(new))
    frame = pd.concat(copies, axis=1, ignore_index=True)
    return frame.set_axis(table.frame.index.copy()).rename_axis(columns="replicate")


def in_clusters(table: EncodedTable, draw: Draw, number: int) -> Predictive:
    """One primitive's predictive in each of its view's clusters."""
    primitive = table.primitives[number]
    labels = draw.labels[draw.views[table.primitive_columns[number]]].astype(np.int64)
    latent = int(table.primitive_sources[number]) - number  # each earlier interval took one more row of cells
    values = draw.latent[latent] if primitive.sources > 1 else table.cells[table.primitive_sources[number]]
    return primitive.predictive(
        primitive.statistics(values, labels, int(labels.max()) + 1), draw.hypers[number]
    )
