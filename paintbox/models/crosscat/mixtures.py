"""Given one draw, each view is a finite mixture with its clusters' parameters integrated out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from paintbox.core.questions.predictor import seating_left_out
from paintbox.families.predictives import Predictive, Values
from paintbox.models.crosscat.state import Draw
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable

_TILE = 1 << 16  # scores held at once: rows x clusters


@dataclass(frozen=True, eq=False)
class Factor:
    """One primitive's predictive in each of its view's clusters, and last in a new one."""

    primitive: int
    sources: slice  # its rows of cells
    predictive: Predictive


@dataclass(frozen=True, eq=False)
class Mixture:
    """One view of one draw."""

    log_weights: Floats  # (clusters + 1,)
    factors: tuple[Factor, ...]

    def log_joint(self, cells: Values) -> Floats:
        """The log probability of each row's cluster and observed cells, (rows, clusters + 1)."""
        scores = np.tile(self.log_weights, (cells.shape[1], 1))
        for factor in self.factors:
            if not np.isnan(cells[factor.sources.start]).all():
                scores += factor.predictive.log_scores(cells[factor.sources])
        return scores

    def tiles(self, rows: int) -> Iterator[slice]:
        """Runs of rows whose scores fit in the processor's cache."""
        step = max(1, _TILE // len(self.log_weights))
        return (slice(start, start + step) for start in range(0, rows, step))


Mixtures: TypeAlias = tuple[Mixture, ...]  # one draw's, by view
Modelled: TypeAlias = dict[int, Values]  # a primitive -> its value in each of the table's rows


def mixtures(table: EncodedTable, law: GibbsLaw, draw: Draw) -> Mixtures:
    """The distribution of a new row, given the table and one draw."""
    return tuple(mixture for mixture, _ in mixtures_and_statistics(table, law, draw))


def mixtures_and_statistics(
    table: EncodedTable, law: GibbsLaw, draw: Draw, values: Modelled | None = None
) -> Iterator[tuple[Mixture, list[Floats]]]:
    """Each view's mixture, and the statistics behind each of its factors: all, or those that have `values`."""
    values = modelled_values(table, draw) if values is None else values
    return (_mixture(table, law, draw, view, values) for view in range(len(draw.labels)))


def log_density_left_out(table: EncodedTable, law: GibbsLaw, draw: Draw) -> Floats:
    """The log density of each of the table's rows given the others, on the scale of the cells.

    In each view the row leaves its cluster, and its density is summed over the clusters and a new one.
    """
    values, total = modelled_values(table, draw), np.zeros(len(table.frame))
    for view, (mixture, statistics) in enumerate(mixtures_and_statistics(table, law, draw, values)):
        labels = draw.labels[view].astype(np.int64)
        seating = seating_left_out(law, np.bincount(labels), draw.row_parameters[view])
        for tile in mixture.tiles(len(labels)):
            scores = seating[labels[tile]]
            for factor, held in zip(mixture.factors, statistics, strict=True):
                scores += scores_left_out(table, draw, factor, held, values, tile)
            total[tile] += log_sum(scores)
    return total


def scores_left_out(
    table: EncodedTable, draw: Draw, factor: Factor, held: Floats, values: Modelled, rows: slice
) -> Floats:
    """A factor's log scores of some of the table's rows, each taken out of its cluster: (rows, clusters + 1)."""
    number, cells = factor.primitive, table.cells[factor.sources, rows]
    own = draw.labels[draw.views[table.primitive_columns[number]], rows].astype(np.int64)
    scores = factor.predictive.log_scores(cells)
    scores[np.arange(len(own)), own] = table.primitives[number].log_scores_left_out(
        held, draw.hypers[number], cells, values[number][rows], own
    )
    return scores


def joint_values(
    table: EncodedTable, draw: Draw, factor: Factor, held: Floats, clusters: Ints, rng: np.random.Generator
) -> Floats:
    """A factor's values in these clusters, under one draw of the clusters' parameters."""
    number = factor.primitive
    drawn = table.primitives[number]._sample_together(held, draw.hypers[number], clusters, rng)
    alone = clusters == len(held) - 1  # each new cluster is that row's own
    drawn[alone] = factor.predictive.sample(clusters[alone], rng)
    return drawn


def replicate_column(
    table: EncodedTable,
    draw: Draw,
    column: int,
    predictive: Callable[[EncodedTable, Draw, int], Predictive],
    rng: np.random.Generator,
) -> Floats:
    """One column's values drawn anew from its rows' clusters, without tallying the other columns."""
    labels = draw.labels[draw.views[column]].astype(np.int64)
    numbers = np.flatnonzero(table.primitive_columns == column).tolist()
    return np.array([predictive(table, draw, number).sample(labels, rng) for number in numbers])


def in_clusters(table: EncodedTable, draw: Draw, number: int) -> Predictive:
    """One primitive's predictive in each of its view's clusters."""
    primitive = table.primitives[number]
    labels = draw.labels[draw.views[table.primitive_columns[number]]].astype(np.int64)
    latent = int(table.primitive_sources[number]) - number  # each earlier interval took one more row of cells
    values = draw.latent[latent] if primitive.sources > 1 else table.cells[table.primitive_sources[number]]
    return primitive.predictive(
        primitive.statistics(values, labels, int(labels.max()) + 1), draw.hypers[number]
    )


def modelled_values(table: EncodedTable, draw: Draw) -> Modelled:
    """What each primitive models: its cells, or the latent values that its cells bound."""
    latent = iter(draw.latent)
    return {
        number: next(latent) if primitive.sources > 1 else table.cells[table.primitive_sources[number]]
        for number, primitive in enumerate(table.primitives)
    }


def _mixture(
    table: EncodedTable, law: GibbsLaw, draw: Draw, view: int, values: Modelled
) -> tuple[Mixture, list[Floats]]:
    """A view's mixture, and the statistics behind each of its factors."""
    labels = draw.labels[view].astype(np.int64)
    counts = np.bincount(labels)
    factors, statistics = [], []
    for number in np.flatnonzero(draw.views[table.primitive_columns] == view).tolist():
        if number not in values:
            continue
        primitive, source = table.primitives[number], int(table.primitive_sources[number])
        statistics.append(primitive.statistics(values[number], labels, len(counts) + 1))
        predictive = primitive.predictive(statistics[-1], draw.hypers[number])
        factors.append(Factor(number, slice(source, source + primitive.sources), predictive))
    return Mixture(law._log_seating(counts, draw.row_parameters[view]), tuple(factors)), statistics


def log_sum(scores: Floats) -> Floats:
    """The log-sum-exp along axis 1, in a fraction of the time of SciPy's general one. Overwrites `scores`."""
    top = np.maximum(scores.max(axis=1), np.finfo(float).min)
    scores -= np.expand_dims(top, 1)
    with np.errstate(divide="ignore"):
        return np.asarray(top + np.log(np.exp(scores, out=scores).sum(axis=1)))
