"""Random answers: new rows under conditions, and draws of a table's missing cells."""

from collections.abc import Hashable, Mapping

import numpy as np
from scipy import special

from paintbox.core.questions.joint_draws import sample_together
from paintbox.core.questions.seating import Seating
from paintbox.families.base import Column
from paintbox.families.predictives import Categorical
from paintbox.models.crosscat.ensemble import Ensemble
from paintbox.models.crosscat.predictive import Factor, Mixture, mixtures_and_statistics
from paintbox.models.crosscat.state import Draw
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable


def new_rows(
    ensemble: Ensemble, count: int, cells: Floats, rng: np.random.Generator
) -> dict[Hashable, Column]:
    """Independent new rows, given one row of conditions: a state, a cluster in each view, then the cells."""
    table, evidence = ensemble.table, next(ensemble.evidence(cells))[1]
    states = rng.choice(len(ensemble), count, p=special.softmax(evidence.log_densities()[:, 0]))
    # Columns that share a view in a row's state share its uniform number, and so its cluster.
    uniforms = rng.random((np.diff(ensemble.layout.state_starts).max(), count))
    columns = {}
    for position, (name, encoding) in enumerate(zip(table.columns, table.encodings, strict=True)):
        numbers = ensemble.primitives(position)
        views = (ensemble.views[:, numbers[0]] - ensemble.layout.state_starts[:-1])[states]
        weights = evidence.weights(position, np.zeros(1, dtype=np.int64))[0]
        chosen = _within(weights, ensemble.starts[:, numbers[0]], states, uniforms[views, np.arange(count)])
        columns[name] = encoding.decode(
            np.array([ensemble.predictives[n].sample(chosen, rng) for n in numbers])
        )
    return columns


def missing_cells(
    table: EncodedTable,
    law: Seating,
    draw: Draw,
    cells: Floats | None,
    holes: Mapping[int, Ints],
    rng: np.random.Generator,
) -> dict[Hashable, tuple[Ints, Column]]:
    """One joint draw of the cells at `holes`, by column, in new rows or (with no `cells`) the table's own."""
    found = {}
    for view, (mixture, statistics) in enumerate(mixtures_and_statistics(table, law, draw)):
        clusters = draw.labels[view].astype(np.int64) if cells is None else _seat(mixture, cells, rng)
        values: dict[int, list[Floats]] = {}
        for factor, held in zip(mixture.factors, statistics, strict=True):
            position = int(table.primitive_columns[factor.primitive])
            if position in holes:
                drawn = joint_values(table, draw, factor, held, clusters[holes[position]], rng)
                values.setdefault(position, []).append(drawn)
        for position, parts in values.items():
            found[table.columns[position]] = (
                holes[position],
                table.encodings[position].decode(np.array(parts)),
            )
    return found


def joint_values(
    table: EncodedTable, draw: Draw, factor: Factor, held: Floats, clusters: Ints, rng: np.random.Generator
) -> Floats:
    """A factor's values in these clusters, under one draw of the clusters' parameters."""
    number = factor.primitive
    drawn = sample_together(table.primitives[number], held, draw.hypers[number], clusters, rng)
    alone = clusters == len(held) - 1  # each new cluster is that row's own
    drawn[alone] = factor.predictive.sample(clusters[alone], rng)
    return drawn


def _seat(mixture: Mixture, cells: Floats, rng: np.random.Generator) -> Ints:
    clusters = np.empty(cells.shape[1], dtype=np.int64)
    for tile in mixture.tiles(len(clusters)):
        shares = special.softmax(mixture.log_joint(cells[:, tile]), axis=1)
        clusters[tile] = Categorical(shares).sample(np.arange(len(shares)), rng)
    return clusters


def _within(weights: Floats, starts: Ints, states: Ints, uniforms: Floats) -> Ints:
    """A component of each row's state, by inverting that state's cumulative weights."""
    edges = np.append(0.0, weights.cumsum())
    low, high = starts[states], starts[states + 1]
    found = np.searchsorted(edges, edges[low] + uniforms * (edges[high] - edges[low]), side="right") - 1
    return np.asarray(np.clip(found, low, high - 1))
