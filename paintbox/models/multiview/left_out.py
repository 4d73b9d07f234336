"""The table's own rows and cells, each scored as if it had been left out."""

import math

import numpy as np

from paintbox.core.export import thinned
from paintbox.inference.chains import Chains
from paintbox.models.crosscat.mixtures import log_sum, scores_left_out
from paintbox.models.crosscat.state import Draw
from paintbox.models.multiview import random_answers
from paintbox.models.multiview.joint import Joint
from paintbox.models.multiview.loadings import normal_primitives
from paintbox.samplers.arrays import Floats
from paintbox.samplers.crosscat.factors.filtering import leave_out_cells
from paintbox.tables import EncodedTable

MOST_CELLS = 30_000_000  # normal ones, scored over all draws
FEWEST_DRAWS = 400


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
    found = np.zeros((len(table.columns), len(table.frame)))
    widest = max(len(table.columns) * model.means.shape[1], (model.loadings.shape[1] + 1) ** 2)
    for tile in joint.tiles(len(table.frame), widest):
        cells, labels = (
            table.cells[:, tile].astype(np.float64, "C"),
            draw.labels[:, tile].astype(np.int64, "C"),
        )
        latent = cells
        if any(primitive.sources > 1 for primitive in table.primitives):
            latent = random_answers.latent_cells(
                joint, cells, random_answers.hidden(joint, cells, labels, rng), rng
            )
        of_rows, of_values, of_cells = leave_out_cells(model, cells, latent, labels)
        for view, (mixture, statistics) in enumerate(joint.views):
            columns, size = np.flatnonzero(draw.views == view), len(mixture.log_weights)
            normals = np.flatnonzero(model.views == view)
            places = np.searchsorted(columns, table.primitive_columns[joint.numbers[normals]])
            parts = np.zeros((len(columns), size, cells.shape[1]))
            for factor, held in zip(mixture.factors, statistics, strict=True):
                scores = scores_left_out(table, draw, factor, held, joint.values, tile)
                parts[np.searchsorted(columns, table.primitive_columns[factor.primitive])] += scores.T
            whole = seating[view][labels[view]].T + of_rows[joint.span(view)] + parts.sum(axis=0)
            without = whole - parts
            without[places] -= of_values[normals, :size]
            parts[places] += of_cells[normals, :size]
            found[columns, tile] = log_sum(parts + without) - log_sum(without)
    return found
