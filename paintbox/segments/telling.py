"""How much a set of columns alone tells of the segments."""

import numpy as np
from scipy import special

from paintbox.partitions.labels import canonical
from paintbox.samplers.arrays import Ints
from paintbox.segments.shapes import Shapes
from paintbox.segments.space import Space
from paintbox.segments.voting import sample
from paintbox.tables import EncodedTable


def told_by(table: EncodedTable, columns: Ints, labels: Ints) -> float:
    """One less the cross-entropy of a linear discriminant over the segments' entropy, in the rows that have the columns.

    Each half of the rows is scored by the other's discriminant, so that many columns tell nothing by chance.
    """
    rows, weights = sample(labels)
    space, sources = Space(table, columns, rows, weights), np.isin(table.primitive_columns, columns)
    held = ~np.isnan(table.cells[np.ix_(table.primitive_sources[sources], rows)]).all(axis=0)
    cloud, own, halves = (
        space.cloud,
        slice(space.own_dimensions),
        np.random.default_rng(0).integers(2, size=len(rows)),
    )
    lost = whole = 0.0
    for half in (0, 1):
        taught, known = held & (halves == half), np.full(len(rows), -1)
        scored = held & ~taught & np.isin(labels[rows], labels[rows][taught])
        if not scored.any():
            continue
        known[taught] = canonical(labels[rows][taught])
        shapes, numbers = Shapes.of(cloud, known), np.zeros(labels.max() + 1, np.int64)
        numbers[labels[rows][taught]] = known[taught]
        alone, truth = (
            Shapes(shapes.centres[:, own], shapes.sizes, shapes.covariance[own, own]),
            numbers[labels[rows][scored]],
        )
        odds = special.log_softmax(alone.log_odds(cloud.points[scored, own]), axis=1)
        lost -= weights[scored] @ np.maximum(odds[np.arange(len(truth)), truth], -np.log(len(rows)))
        whole -= weights[scored] @ np.log(shapes.sizes / shapes.sizes.sum())[truth]
    return max(0.0, 1 - lost / whole) if whole > 0 else 0.0
