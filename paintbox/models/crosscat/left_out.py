"""The table's own cells, each scored as if it had been left out."""

from collections.abc import Iterator

import numpy as np

from paintbox.core.questions.predictor import seating_left_out
from paintbox.models.crosscat.mixtures import Mixture, Modelled, mixtures_and_statistics, modelled_values
from paintbox.models.crosscat.records import runs
from paintbox.models.crosscat.state import Draw
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.samplers.arrays import Floats
from paintbox.samplers.crosscat.leaving import Left, leave_out
from paintbox.tables import EncodedTable

_WIDTH = 256  # numbers that NumPy's steps hold for each row, at a generous guess


def cell_log_densities(table: EncodedTable, law: GibbsLaw, draw: Draw) -> Floats:
    """Of each cell given all others, the row's clusters summed out: (columns, rows)."""
    values, found = modelled_values(table, draw), np.empty((len(table.columns), len(table.frame)))
    for view, tallied in enumerate(mixtures_and_statistics(table, law, draw, values)):
        seating = seating_left_out(law, np.bincount(draw.labels[view]), draw.row_parameters[view])
        columns = np.flatnonzero(draw.views == view)
        for run, left in leaving(table, draw, view, tallied, seating, values, slice(0, len(table.frame))):
            part = np.empty((len(columns), len(left.labels)))
            leave_out(left, part)
            found[columns, run] = part
    return found


def leaving(
    table: EncodedTable, draw: Draw, view: int, tallied: tuple[Mixture, list[Floats]], seating: Floats,
    values: Modelled, rows: slice,
) -> Iterator[tuple[slice, Left]]:  # fmt: skip
    """Runs of these rows, each ready to leave its cluster in one view."""
    factors = {one.primitive: (one, held) for one, held in zip(tallied[0].factors, tallied[1], strict=True)}
    predictives = {number: factor.predictive for number, (factor, _) in factors.items()}
    columns, seats = np.flatnonzero(draw.views == view), np.array(seating.T, order="C")
    for part, numbers, records in runs(table, predictives, table.cells[:, rows], max(_WIDTH, len(columns))):
        run = slice(rows.start + part.start, rows.start + part.stop)
        labels, own = draw.labels[view, run].astype(np.int64), np.zeros(records.values.shape)
        for number, place in zip(*np.unique(numbers, return_index=True), strict=True):
            factor, held = factors[number]
            own[place] = table.primitives[number].log_scores_left_out(
                held, draw.hypers[number], table.cells[factor.sources, run], values[number][run], labels
            )
        yield (
            run,
            Left(labels, seats, records, own, np.searchsorted(columns, table.primitive_columns[numbers])),
        )
