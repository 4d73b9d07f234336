"""What the summary of a fit of overlapping views says."""

import numpy as np

from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.sections import more, size_of, view_section
from paintbox.core.summaries.wording import counted, listed, name, percent
from paintbox.models.overlapping.estimate import PointEstimate
from paintbox.samplers.arrays import Bools
from paintbox.tables import EncodedTable

_VIEWS = 6
_CLUSTERS = 6  # in each view
_SURE = 0.9
_KEY = (
    "A view clusters the rows in one way, and a column may follow several views or none. A column is listed if"
    " half the draws put it in the view. Sure: how often the draws put a cluster's rows in it."
)


def findings(table: EncodedTable, estimate: PointEstimate) -> list[Section]:
    held, views = (estimate.memberships >= 0.5).sum(axis=1), estimate.clusters.shape[1]
    found = f"{counted(views, 'view')} with clusters" if views else "no clusters found"
    sections = [Section(f"{size_of(table)}: {found}", (_KEY,) if views else ())]
    sections += [_view(table, estimate, view) for view in range(min(views, _VIEWS))]
    sections += more(views, _VIEWS, "view", ".memberships and .clusters")
    return sections + _columns(table, held > 1, "in several views") + _columns(table, held == 0, "in no view")


def _columns(table: EncodedTable, chosen: Bools, where: str) -> list[Section]:
    names = [name(column) for column in table.columns[chosen]]
    return [Section(f"{counted(len(names), 'column')} {where}", (listed(names),))] if names else []


def _view(table: EncodedTable, estimate: PointEstimate, view: int) -> Section:
    chances, labels = estimate.memberships[:, view], estimate.clusters[:, view]
    columns = np.flatnonzero(chances >= 0.5)
    names = [
        name(table.columns[at]) + ("" if chances[at] >= _SURE else f" ({percent(chances[at])})")
        for at in columns.tolist()
    ]
    about = f"Columns: {listed(names)}."
    return view_section(table, view, columns, about, labels, estimate.row_certainty[:, view], _CLUSTERS)
