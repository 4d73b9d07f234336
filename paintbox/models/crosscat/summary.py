"""What a CrossCat fit's summary says, and what it leaves out to stay short."""

import numpy as np

from paintbox.inference.chains import Chains
from paintbox.inference.diagnostics import Diagnostics
from paintbox.models.crosscat import agreement
from paintbox.models.crosscat.draw import Draw
from paintbox.models.crosscat.estimate import PointEstimate
from paintbox.models.summaries.layout import Section, Summary
from paintbox.models.summaries.sections import set_aside, size_of, view_section
from paintbox.models.summaries.verdict import verdict
from paintbox.models.summaries.wording import counted, listed, name, percent
from paintbox.samplers.arrays import Ints
from paintbox.tables import EncodedTable
from paintbox.tables.derived import derived_columns

_VIEWS = 6
_CLUSTERS = 24  # in all the views shown
_CLUSTERS_IN_VIEW = 10
_GROUPS = 5
_SURE = 0.9

_KEY = (
    "A view is a group of columns that cluster the rows in one way. Sure: how often the draws put a cluster's"
    " rows in it. A range holds the middle 80% of the cluster's values; high, mid and low compare it with the"
    " other rows."
)


def summarise(
    table: EncodedTable, chains: Chains[Draw], estimate: PointEstimate, diagnostics: Diagnostics
) -> Summary:
    """Describe the point estimate, after saying how far to trust it."""
    counts = estimate.clusters.max(axis=0) + 1
    clustered = np.flatnonzero(counts > 1)
    shown = clustered[:_VIEWS].tolist()
    doubted = not diagnostics.converged and len(chains.kept) > 1
    room = max(
        limit
        for limit in range(1, _CLUSTERS_IN_VIEW + 1)
        if np.minimum(counts[shown], limit).sum() <= _CLUSTERS
    )

    found = f"{counted(len(clustered), 'view')} with clusters" if shown else "no clusters found"
    sections = [Section(f"{size_of(table)}: {found}", (_KEY,) if shown else ())]
    if doubted:
        sections += _shared(table, chains, estimate, shown) + _obstacles(table)
    sections += [_view(table, estimate, view, room) for view in shown]
    if len(rest := clustered[_VIEWS:]):
        columns = np.flatnonzero(np.isin(estimate.views, rest))
        heading = f"{counted(len(rest), 'more view')}, of {counted(len(columns), 'column')}"
        sections.append(Section(heading, (_columns(table, estimate, columns),)))
    if len(loose := np.flatnonzero(counts[estimate.views] == 1)):
        views = [str(view) for view in np.flatnonzero(counts == 1)]
        where = f"view{'s' if len(views) > 1 else ''} {listed(views)}"
        heading = f"{counted(len(loose), 'independent column')}: no clusters, and no tie to others ({where})"
        sections.append(Section(heading, (listed(_names(table, loose)),)))
    return Summary(verdict(chains, diagnostics), (*sections, *set_aside(table)))


def _shared(
    table: EncodedTable, chains: Chains[Draw], estimate: PointEstimate, views: list[int]
) -> list[Section]:
    if len(table.columns) == 1 and not views:
        return []
    groups = agreement.shared_groups(chains.kept)
    lines = [f"These share a view: {listed(_names(table, group))}." for group in groups[:_GROUPS]]
    if len(groups) > _GROUPS:
        lines.append(f"The same goes for {counted(len(groups) - _GROUPS, 'more group')} of columns.")
    if not groups and len(table.columns) > 1:
        lines.append("No two columns share a view in every chain.")
    shares = []
    for view in views:
        columns = np.flatnonzero(estimate.views == view)
        rows = agreement.shared_rows(chains.kept, columns, estimate.clusters[:, view])
        shares.append(f"{percent(float(rows.mean()))} in view {view}")
    if shares:
        lines.append(f"Rows that are clustered as below: {', '.join(shares)}.")
    heading = f"What all chains share, each in at least {agreement.SHARE:.0%} of its draws"
    return [Section(heading, tuple(lines))]


def _obstacles(table: EncodedTable) -> list[Section]:
    pairs = [f"{name(column)} (by {name(source)})" for column, source in derived_columns(table).items()]
    advice = (
        f"In every row, another column fixes: {listed(pairs)}. Clusters must split exactly along such a tie,"
        " which slows the chains. If a column was worked out from another, fit again without it."
    )
    return [Section("What may keep the chains apart", (advice,))] if pairs else []


def _view(table: EncodedTable, estimate: PointEstimate, view: int, room: int) -> Section:
    columns, labels = np.flatnonzero(estimate.views == view), estimate.clusters[:, view]
    about = _columns(table, estimate, columns)
    return view_section(table, view, columns, about, labels, estimate.row_certainty[:, view], room)


def _columns(table: EncodedTable, estimate: PointEstimate, columns: Ints) -> str:
    """The columns, surest first, with the doubtful ones apart."""
    sure = estimate.column_certainty
    columns = columns[np.argsort(-np.minimum(sure[columns], _SURE), kind="stable")]
    firm, weak = columns[sure[columns] >= _SURE], columns[sure[columns] < _SURE]
    doubts = [
        f"{text} ({percent(share)})" for text, share in zip(_names(table, weak), sure[weak], strict=True)
    ]
    parts = {f"Columns, at least {_SURE:.0%} sure": _names(table, firm), "Less sure": doubts}
    if not len(firm):
        parts = {"Columns, and how sure": doubts}
    return " ".join(f"{lead}: {listed(items)}." for lead, items in parts.items() if items)


def _names(table: EncodedTable, columns: Ints) -> list[str]:
    return [name(column) for column in table.columns[columns]]
