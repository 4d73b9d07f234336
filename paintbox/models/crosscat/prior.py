"""Draw a table and its structure from CrossCat's prior."""

from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from paintbox.families.base import Encoding
from paintbox.families.primitives import Primitive
from paintbox.models.crosscat.grouping import Grouping
from paintbox.partitions.labels import canonical
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.urn import NO_BLOCKS
from paintbox.samplers.arrays import Floats, Ints
from paintbox.samplers.partitions.laws import log_eppf
from paintbox.tables.simulation import Simulation

_CANDIDATES = 2_000


def simulate(
    row_law: GibbsLaw,
    column_law: GibbsLaw,
    encodings: Mapping[Hashable, Encoding],
    grouping: Grouping,
    cells: Callable[[Sequence[Primitive], Ints, np.random.Generator], Floats],
    rows: int,
    rng: np.random.Generator,
) -> Simulation:
    views = _draw_views(column_law, grouping, rng)
    parameters = row_law._draw_parameters(int(views.max()) + 1, rng)
    clusters = np.column_stack([row_law._seat(own, NO_BLOCKS, rows, rng) for own in parameters])
    primitives = [primitive for encoding in encodings.values() for primitive in encoding.primitives]
    owners = np.repeat(np.arange(len(views)), [len(encoding.primitives) for encoding in encodings.values()])
    values = cells(primitives, clusters.T[views[owners]], rng)
    table = pd.DataFrame(
        {name: one.decode(values[owners == place]) for place, (name, one) in enumerate(encodings.items())}
    )
    names = pd.RangeIndex(clusters.shape[1], name="view")
    return Simulation(
        table, pd.Series(views, table.columns, name="view"), pd.DataFrame(clusters, columns=names)
    )


def _draw_views(law: GibbsLaw, grouping: Grouping, rng: np.random.Generator) -> Ints:
    """The columns' views given the user's demands: seat the constrained columns first, and then the rest."""
    sizes = np.bincount(grouping.units)
    bound = np.union1d(np.flatnonzero(sizes > 1), grouping.apart).astype(np.int64)
    if len(grouping.apart) < len(bound) * (len(bound) - 1) // 2:
        raise ValueError(
            "simulate takes views=, but not together= or apart= that leave groups free to merge."
        )
    grouping.nearest_allowed(np.zeros(len(sizes), np.int64), law._most_blocks(int(sizes.sum())))  # or raise
    parameters = law._draw_parameters(1, rng)[0]
    if len(bound) and law._learned():  # the fixed views are evidence about the parameters
        candidates = np.array([law._draw_parameters(1, rng)[0] for _ in range(_CANDIDATES)])
        packed = law._pack(int(sizes[bound].sum()))
        scores = np.array([log_eppf(packed, candidate, sizes[bound]) for candidate in candidates])
        parameters = candidates[np.argmax(scores + rng.gumbel(size=_CANDIDATES))]
    views = np.zeros(len(sizes), np.int64)
    views[bound] = np.arange(len(bound))
    free = np.setdiff1d(np.arange(len(sizes)), bound)
    views[free] = law._seat(parameters, sizes[bound], len(free), rng)
    return canonical(views[grouping.units])
