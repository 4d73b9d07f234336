"""How much memory a CrossCat fit takes."""

import math

from paintbox.inference.memory import Footprint
from paintbox.models.crosscat.affinity import ROWS
from paintbox.models.crosscat.sampler import CrossCatSampler
from paintbox.samplers.likelihoods.layout import HYPERPARAMETERS


def before_encoding(rows: int, columns: int, start: str, *, grouped: bool) -> Footprint:
    """Supposing the least: one primitive a column, and one unit if the model groups any columns."""
    return _footprint(rows, columns, 0, 1 if grouped else columns, start)


def after_encoding(sampler: CrossCatSampler) -> Footprint:
    table = sampler.table
    (sources, rows), primitives = table.cells.shape, len(table.primitives)
    footprint = _footprint(rows, primitives, sources - primitives, sampler.grouping.count, sampler.beginning)
    return footprint._replace(cells=0.0, traces=len(sampler.trace_names))


def _footprint(rows: int, primitives: int, latent: int, units: int, start: str) -> Footprint:
    cells = 4.0 * rows * (primitives + latent)
    scores = 4.0 * primitives**2 + (0 if units == primitives else 8.0 * primitives * units)
    indicators = 32.0 * primitives * min(rows, ROWS)  # a code, and up to six bins, for each sampled cell
    linkage = 12.0 * units**2  # three float64 copies of a triangle
    views = 1 + math.log(max(units, 1))  # as the default law expects
    hypers = 8.0 * HYPERPARAMETERS * primitives
    # The shuffled cells come after the linkage. Mean field has three float64 statistics a cell, and a copy.
    search = {"search": max(linkage, cells), "variational": linkage + 12 * cells}
    return Footprint(
        cells=cells,
        pairs=scores + indicators,
        search=search.get(start, 0.0),
        state=4.0 * rows * ((units if start == "apart" else views) + latent) + hypers,
        draw=rows * (views + 4.0 * latent) + hypers + 1_000,
    )
