"""The table's own rows and cells, each scored as if it had been left out."""

import math

import numpy as np

from paintbox.core.export import thinned
from paintbox.inference.chains import Chains
from paintbox.models.crosscat.left_out import leaving
from paintbox.models.crosscat.mixtures import scores_left_out
from paintbox.models.crosscat.state import Draw
from paintbox.models.multiview import random_answers
from paintbox.models.multiview.joint import Joint
from paintbox.models.multiview.loadings import normal_primitives
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.crosscat.factors.leaving import Cells, leave_out
from paintbox.samplers.crosscat.factors.particles import Normals
from paintbox.tables import EncodedTable

MOST_CELLS = 30_000_000  # normal ones, scored over all draws
FEWEST_DRAWS = 400
_BLOCK = 4096  # rows whose latent values are drawn together


def affordable(chains: Chains[Draw], table: EncodedTable) -> Chains[Draw]:
    """The chains, thinned towards a bound on the work of their log likelihood, while enough draws are left."""
    draws, cells = sum(map(len, chains.kept)), len(table.frame) * len(normal_primitives(table))
    step = max(1, min(math.ceil(draws * cells / MOST_CELLS), draws // FEWEST_DRAWS))
    return thinned(chains, step)


def row_log_densities(joint: Joint) -> Floats:
    """Of each row, with its clusters and factors summed out, on the scale of the cells."""
    table, draw, seating = joint.table, joint.draw, joint.seating_left_out()
    found = np.empty(len(table.frame))
    for tile in joint.tiles(len(found)):
        scores = np.hstack([seats[labels[tile]] for seats, labels in zip(seating, draw.labels, strict=True)])
        for number, (factor, held) in joint.factors.items():
            span = joint.span(int(draw.views[table.primitive_columns[number]]))
            scores[:, span] += scores_left_out(table, draw, factor, held, joint.values, tile)
        found[tile] = joint.filter(table.cells[:, tile], np.ascontiguousarray(scores)).log_density
    return found


def cell_log_densities(joint: Joint, rng: np.random.Generator) -> Floats:
    """Of each cell given all others: (columns, rows).

    The row's factors and its cluster in the cell's view are summed out. Its other clusters and latent values count
    as part of the draw, so that the cost is linear in the columns.
    """
    table, draw, model, seating = joint.table, joint.draw, joint.normals, joint.seating_left_out()
    found = np.empty((len(table.columns), len(table.frame)))
    for start in range(0, len(table.frame), _BLOCK):
        block = slice(start, start + _BLOCK)
        cells, labels = table.cells[:, block].astype(np.float64, "C"), draw.labels[:, block].astype(np.int64)
        (low, high), latent = cells[model.sources.T], cells
        if (low < high).any():
            hidden = random_answers.hidden(joint, cells, labels, rng)
            latent = random_answers.latent_cells(joint, cells, hidden, rng)
        seen, values = (low <= high).astype(np.float64), np.nan_to_num(latent[model.sources[:, 0]])
        df, whole = model.tails + seen.sum(axis=0), _sums(model, np.arange(len(seen)), values, seen, labels)
        whole += np.diag([*[1.0] * (len(whole) - 1), model.tails])[:, :, None]
        for view, tallied in enumerate(joint.views):
            columns, normals = np.flatnonzero(draw.views == view), np.flatnonzero(model.views == view)
            places = np.searchsorted(columns, table.primitive_columns[joint.numbers[normals]])
            others = whole - _sums(model, normals, values, seen, labels)
            for run, left in leaving(table, draw, view, tallied, seating[view], joint.values, block):
                some, part = (
                    slice(run.start - start, run.stop - start),
                    np.empty((len(columns), len(left.labels))),
                )
                own = Cells(normals, places, *(one[normals, some] for one in (values, seen, low, high)))
                leave_out(model, view, left, own, np.ascontiguousarray(others[:, :, some]), df[some], part)
                found[columns, run] = part
    return found


def _sums(model: Normals, normals: Ints, values: Floats, seen: Floats, labels: Ints) -> Floats:
    """The squares and products of some normal primitives in the rows' own clusters: (size, size, rows)."""
    own, loadings = (normals[:, None], labels[model.views[normals]]), model.loadings[normals]
    weights, residuals = seen[normals] * model.precisions[own], values[normals] - model.means[own]
    sums = np.empty((loadings.shape[1] + 1, loadings.shape[1] + 1, values.shape[1]))
    sums[:-1, :-1] = np.tensordot(loadings[:, :, None] * loadings[:, None], weights, (0, 0))
    sums[-1, :-1] = sums[:-1, -1] = loadings.T @ (weights * residuals)
    sums[-1, -1] = (weights * residuals**2).sum(axis=0)
    return sums
