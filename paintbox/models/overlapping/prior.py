"""Draw a table and its overlapping views from the prior."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from paintbox.core.questions.filling import by_view
from paintbox.families import Family
from paintbox.models.overlapping.encoding import PRESENCE, layout_of
from paintbox.models.overlapping.experts import PRIOR, draw_cells, draw_experts
from paintbox.partitions.allocations.buffet import IndianBuffet
from paintbox.partitions.laws.gibbs import GibbsLaw
from paintbox.partitions.laws.urn import NO_BLOCKS
from paintbox.samplers.overlapping.state import LEVELS


@dataclass(frozen=True, eq=False)
class SimulatedViews:
    """A `table`, whether each column is in each view (`memberships`), and each row's `clusters`."""

    table: pd.DataFrame
    memberships: pd.DataFrame
    clusters: pd.DataFrame


def simulate(
    law: GibbsLaw,
    buffet: IndianBuffet,
    families: Mapping[Hashable, Family],
    rows: int,
    rng: np.random.Generator,
) -> SimulatedViews:
    members = buffet._sample(len(families), 1, rng)[0]
    clusters = np.empty((rows, members.shape[1]), np.int64)
    parameters = law._draw_parameters(1 + members.shape[1], rng)[1:]  # as in a state, the background is first
    for labels, own in zip(clusters.T, parameters, strict=True):
        labels[:] = law._seat(own, NO_BLOCKS, rows, rng)
    columns = {}
    for (name, family), held in zip(families.items(), members, strict=True):
        encoding = PRESENCE if family.name == "count" else family.unfitted()
        layout = layout_of([encoding])
        totals = draw_experts(layout, 1, PRIOR, rng).repeat(rows, axis=0)  # the background
        for labels in clusters.T[held]:
            totals += draw_experts(layout, labels.max() + 1, PRIOR, rng)[labels]
        columns[name] = encoding.decode(draw_cells(totals, layout[0, LEVELS], rng)[None])
    table = pd.DataFrame(columns)
    return SimulatedViews(table, by_view(members, table.columns), by_view(clusters, table.index))
