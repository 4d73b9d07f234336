"""An encoded table's primitives, as the arrays that kernels take."""

from collections.abc import Sequence

import numpy as np

from paintbox import priors
from paintbox.families.primitives import Primitive
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.samplers.likelihoods.layout import (
    HYPERPARAMETERS,
    LATENT,
    SOURCE,
    UPPER,
    Data,
)
from paintbox.tables import EncodedTable


def pack_data(table: EncodedTable, units: Ints) -> Data:
    """The table's own cells, not copied, with their layout. `units` has an entry per column."""
    layout, shares, latent = [], list[float](), 0
    for primitive, source, column in zip(
        table.primitives, table.primitive_sources, table.primitive_columns, strict=True
    ):
        interval = primitive.sources == 2
        row, unit = latent if interval else -1, units[column]
        layout.append((primitive.kind, source, row, primitive.width, len(shares), unit, source + interval))
        latent += interval
        shares += primitive._level_shares
    return Data(table.cells, np.array(layout, dtype=np.int64), np.array(shares, dtype=np.float64))


def pack_priors(primitives: Sequence[Primitive]) -> Floats:
    """Shape (primitives, HYPERPARAMETERS, 3); spare entries are fixed at zero."""
    packed = np.zeros((len(primitives), HYPERPARAMETERS, 3))
    for row, primitive in zip(packed, primitives, strict=True):
        row[: len(primitive.parameters)] = [priors.pack(parameter) for parameter in primitive.parameters]
    return packed


def first_hypers(primitives: Sequence[Primitive], rng: np.random.Generator) -> Floats:
    """Shape (primitives, HYPERPARAMETERS)."""
    hypers = np.zeros((len(primitives), HYPERPARAMETERS))
    for row, primitive in zip(hypers, primitives, strict=True):
        for which, (parameter, start) in enumerate(zip(primitive.parameters, primitive._starts, strict=True)):
            low, high = parameter.support if isinstance(parameter, priors.Prior) else (0.0, 0.0)
            row[which] = start if start is not None and low < start < high else moderate_draw(parameter, rng)
    return hypers


def first_law_parameters(law: GibbsLaw, views: int, rng: np.random.Generator) -> Floats:
    """Shape (views, 2)."""
    drawn = [[moderate_draw(p, rng) for p in law._parameters] for _ in range(1 if law.shared else views)]
    return np.array(np.broadcast_to(drawn, (views, 2)), dtype=float)


def moderate_draw(parameter: priors.Parameter, rng: np.random.Generator) -> float:
    """A draw kept off the ends of its range: a vague prior gives 1e-300, which slice steps never leave."""
    value = priors.draw(parameter, rng)
    if not isinstance(parameter, priors.Prior):
        return value
    low, high = parameter.support
    moderate = min(max(value, 0.1), 0.99 * high)
    return moderate if low < moderate < high else value


def first_latent(data: Data, rows: slice | Ints = slice(None)) -> Cells:
    """A value inside each interval, shape (latent primitives, rows)."""
    layout, cells = data.layout[data.layout[:, LATENT] >= 0], data.cells[:, rows]
    low, high = cells[layout[:, SOURCE]], cells[layout[:, UPPER]]
    low, high = (
        np.where(np.isinf(low), np.minimum(high, 1) - 1, low),
        np.where(np.isinf(high), np.maximum(low, -1) + 1, high),
    )
    return np.ascontiguousarray((low + high) / 2, dtype=np.float32)


def carried_hypers(hypers: Floats, old: EncodedTable, new: EncodedTable, rng: np.random.Generator) -> Floats:
    """The old values, wherever a column has the same kinds of primitives and the new priors allow them."""
    carried = first_hypers(new.primitives, rng)
    for column, (was, now) in enumerate(zip(old.encodings, new.encodings, strict=True)):
        if list(map(type, was.primitives)) != list(map(type, now.primitives)):
            continue
        source, target = (int(np.searchsorted(table.primitive_columns, column)) for table in (old, new))
        for offset, primitive in enumerate(now.primitives):
            for which, parameter in enumerate(primitive.parameters):
                value = hypers[source + offset, which]
                if (
                    isinstance(parameter, priors.Prior)
                    and parameter.support[0] < value < parameter.support[1]
                ):
                    carried[target + offset, which] = value
    return carried
