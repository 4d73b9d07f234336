"""What a CrossCat fit's summary says, and what it leaves out to stay short."""

from dataclasses import replace

import numpy as np

from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.sections import group_lines, size_of, view_section
from paintbox.core.summaries.wording import counted, listed, name, percent
from paintbox.inference.chains import Chains
from paintbox.models.crosscat.agreement import SHARE, shared_groups, shared_rows
from paintbox.models.crosscat.estimate import PointEstimate
from paintbox.models.crosscat.findings import SEGMENTS_LIMIT
from paintbox.models.crosscat.segmenting import Segmenter
from paintbox.models.crosscat.state import Draw
from paintbox.samplers.arrays import Floats, Ints
from paintbox.segments.merging import FEWEST
from paintbox.segments.result import Segments
from paintbox.tables import EncodedTable
from paintbox.tables.derived import derived_columns

_VIEWS = 6
_CLUSTERS = 4  # of a view
_GROUPS = 5
_SURE = 0.9

_SEGMENT = "A segment is a group of rows with a gap between it and the others."
_CARRIED = (
    "The model needs no clusters to describe these, but a gap in their values gives the segments above."
)
_SHAPES = "No gap parts such clusters: they only describe the shape of their column."
_VIEW = (
    "A view is a set of columns that cluster the rows in one way. Clusters are the model's own pieces, and a"
    " segment may take several. Sure: how often the draws put a group's rows in it. A range holds the middle"
    " 80% of the group's values; high, mid and low compare it with the other rows."
)
_SEGMENTS = 12
_FACTORS = 5
_LOADING = 0.3  # the least that is named, beside a factor's two largest
_LOADED = 8  # columns named for a factor


def findings(
    table: EncodedTable,
    estimate: PointEstimate,
    segmenter: Segmenter,
    loadings: Floats | None,
    differing: Chains[Draw] | None,
) -> list[Section]:
    """The segments, the factors of a model that has them, the views, and what `differing` chains still share."""
    counts = estimate.clusters.max(axis=0) + 1
    clustered = np.flatnonzero(counts > 1)
    groupings = segmenter.groupings
    lone = [view for view in clustered.tolist() if _only_shapes_a_column(view, estimate, segmenter)]
    clustered = np.setdiff1d(clustered, lone).astype(np.int64)
    shown = clustered[:_VIEWS].tolist()

    key = (f"{_SEGMENT} {_VIEW}" if groupings else _VIEW,) if shown or groupings else ()
    sections = [Section(f"{size_of(table)}: {segmenter.headline}", key)]
    for segments in groupings:
        columns = estimate.columns(segments.view)
        first = segments is groupings[0]
        about = _on_choice(segments, segmenter) if first and segmenter.chosen else ()
        sections.append(_segments_section(table, segments, columns, first=first, about=about))
    if not groupings:
        sections.append(_no_groups(table, estimate, segmenter, loadings))
    if loadings is not None:
        sections += _factors_section(table, loadings, clustered=bool(shown or lone))
    described = {one.view for one in groupings if one._chosen.count == segmenter.count(one.view)}
    sections += [_view(table, estimate, view, segmenter.count(view), view in described) for view in shown]
    if len(rest := clustered[_VIEWS:]):
        columns = np.flatnonzero(np.isin(estimate.views, rest))
        heading = f"{counted(len(rest), 'more view')}, of {counted(len(columns), 'column')}"
        sections.append(Section(heading, (_columns(table, estimate, columns),)))
    if lone:
        columns = np.flatnonzero(np.isin(estimate.views, lone))
        heading = f"{counted(len(lone), 'column')} clustered alone {_in_views(lone)}"
        sections.append(Section(heading, (listed(_names(table, columns)), _SHAPES)))
    if len(loose := np.flatnonzero(counts[estimate.views] == 1)):
        where = _in_views(np.flatnonzero(counts == 1).tolist())
        heading = f"{counted(len(loose), 'column')} with no clusters {where}"
        if loadings is None:  # only without factors do views say which columns are independent
            heading = (
                f"{counted(len(loose), 'independent column')}: no clusters, and no tie to others {where}"
            )
        carried = [_CARRIED for view in described if counts[view] == 1]
        sections.append(Section(heading, (listed(_names(table, loose)), *carried)))
    if differing is not None:
        sections += _shared(table, differing, estimate, shown) + _obstacles(table)
    return sections


def _only_shapes_a_column(view: int, estimate: PointEstimate, segmenter: Segmenter) -> bool:
    if len(estimate.views) == 1 or np.count_nonzero(estimate.views == view) > 1 or view >= _VIEWS:
        return False
    return segmenter.count(view) == 1 and all(one.view != view for one in segmenter.groupings)


def _in_views(views: list[int]) -> str:
    return f"(view{'s' if len(views) > 1 else ''} {listed([str(view) for view in views])})"


def on_segments(segmenter: Segmenter) -> str:
    """Whether the chains' disagreement reaches the finding that leads the summary."""
    scores = [chain.leading for chain in segmenter.agreements]
    alike, index = (
        sum(1 - score <= SEGMENTS_LIMIT for score in scores),
        f"lowest adjusted Rand index {min(scores):.2f}",
    )
    if not segmenter.groupings:
        if alike == len(scores):
            return "Yet each chain on its own also finds no groups."
        return f"The doubt reaches the main finding: {len(scores) - alike} of the {len(scores)} chains find groups."
    if alike == len(scores):
        return f"Yet each chain on its own finds the same segments ({index}), so the doubt is about finer points."
    return f"The doubt reaches the segments: {alike} of the {len(scores)} chains find them on their own ({index})."


def _no_groups(
    table: EncodedTable, estimate: PointEstimate, segmenter: Segmenter, loadings: Floats | None
) -> Section:
    tied = (np.bincount(estimate.views) > 1) & estimate.clusters.any(axis=0)
    related = bool(tied.any()) or (loadings is not None and loadings.shape[1] > 0)
    finding = "No gap parts the rows, so any segments would be slices of one group."
    heading = f"No groups: these columns {'vary together continuously' if related else 'seem unrelated'}"
    if len(table.columns) == 1:
        heading = "No groups: there is no gap in this column's values"
    if segmenter.undecided:
        heading = "Undecided: some chains find groups, and others do not"
        finding = "Together they show no gap. fit.segments(k) gives k segments, which another seed may cut elsewhere."
    return Section(heading, (finding, *outliers(segmenter.segments())), topic="none")


def _shared(
    table: EncodedTable, chains: Chains[Draw], estimate: PointEstimate, views: list[int]
) -> list[Section]:
    if not views and (len(table.columns) == 1 or not estimate.views.any()):
        return []
    shared = shared_groups(chains.kept)
    lines = [f"These share a view: {listed(_names(table, group))}." for group in shared[:_GROUPS]]
    if len(shared) > _GROUPS:
        lines.append(f"The same goes for {counted(len(shared) - _GROUPS, 'more group')} of columns.")
    if not shared and len(table.columns) > 1:
        lines.append("No two columns share a view in every chain.")
    shares = []
    for view in views:
        columns = np.flatnonzero(estimate.views == view)
        rows = shared_rows(chains.kept, columns, estimate.clusters[:, view])
        shares.append(f"{percent(float(rows.mean()))} in view {view}")
    if shares:
        lines.append(f"Rows that are clustered as above: {', '.join(shares)}.")
    heading = f"What all chains share, each in at least {SHARE:.0%} of its draws"
    return [Section(heading, tuple(lines))]


def _obstacles(table: EncodedTable) -> list[Section]:
    pairs = [f"{name(column)} (by {name(source)})" for column, source in derived_columns(table).items()]
    advice = (
        f"In every row, another column fixes: {listed(pairs)}. Clusters must split exactly along such a tie,"
        " which slows the chains. If a column was worked out from another, fit again without it."
    )
    return [Section("What may keep the chains apart", (advice,))] if pairs else []


def _view(table: EncodedTable, estimate: PointEstimate, view: int, segments: int, described: bool) -> Section:
    """Clusters that were `described` already, as segments, are not listed again."""
    columns, labels = np.flatnonzero(estimate.views == view), estimate.clusters[:, view]
    about, sizes = _columns(table, estimate, columns), np.bincount(labels)
    if same := described and segments == np.count_nonzero(sizes >= FEWEST):
        strays = int(sizes[sizes < FEWEST].sum())
        apart = f", apart from {counted(strays, 'stray row')}" if strays else ""
        about += f" Its clusters are the segments above{apart}."
    elif segments == 1:
        about += " No gap parts its clusters: they describe the shape of one group."
    else:
        about += f" Its clusters make {segments} segments."
    room = 0 if same else _CLUSTERS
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


def _segments_section(
    table: EncodedTable, segments: Segments, columns: Ints, *, first: bool, about: tuple[str, ...] = ()
) -> Section:
    """Each segment's size, and its marks among the view's `columns`. The `first` also counts the outliers."""
    labels = np.asarray(segments.labels, dtype=np.int64)
    sure = segments.probabilities.to_numpy()[np.arange(len(labels)), labels]
    lines, rest = group_lines(table, columns, labels, sure, _SEGMENTS if first else _SEGMENTS // 2, "segment")
    found = f"{labels.max() + 1} segments, in view {segments.view}"
    heading = found if first else f"Another way to group the rows: {found}"
    strays = outliers(segments) if first else ()
    if segments._chosen.names:
        lines = tuple(
            replace(line, marks=(f'"{name(title)}"', *line.marks))
            for line, title in zip(lines, segments.names, strict=False)
        )
    return Section(heading, (*about, *strays), lines, rest, noun="segment", topic="segments")


def _on_choice(segments: Segments, segmenter: Segmenter) -> tuple[str, ...]:
    natural, stability = segmenter.count(segments.view), segments.stability
    sliced = f"The gaps give {natural}, so some of these are slices of one group." * (
        segments._chosen.count > natural
    )
    stable = (
        ""
        if np.isnan(stability)
        else f"Each chain alone gives them at an adjusted Rand index of {stability:.2f}, on average."
    )
    return (" ".join(filter(None, ["These were chosen.", sliced, stable])),)


def outliers(segments: Segments) -> tuple[str, ...]:
    """A sentence on them, if there are any."""
    strays = segments.outliers
    if not strays.any():
        return ()
    where = (
        "far from every segment, and counted in the nearest" if segments.labels.any() else "far from the rest"
    )
    return (
        f"{counted(int(strays.sum()), 'outlier')} ({percent(float(strays.mean()))} of the rows): {where}.",
    )


def loaded(factor: Floats) -> Ints:
    """The columns that a factor moves, most first."""
    order = np.argsort(-np.abs(factor), kind="stable")
    return order[: max(2, np.count_nonzero(np.abs(factor) >= _LOADING))]


def _factors_section(table: EncodedTable, loadings: Floats, *, clustered: bool) -> list[Section]:
    """A line for each of the largest factors; or no section."""
    lines = []
    for number, factor in enumerate(loadings.T[:_FACTORS]):
        columns = loaded(factor)
        named = [f"{name(table.columns[column])} ({factor[column]:+.2f})" for column in columns[:_LOADED]]
        more = [f"and {len(columns) - _LOADED:,} more"] * (len(columns) > _LOADED)
        lines.append(f"Factor {number}: {listed(named + more)}.")
    key = (
        f"A factor's columns rise and fall together{' within a cluster' * clustered}; those of opposite signs move"
        " against each other. Each number is the column's correlation with the factor."
    )
    rest = f"and {counted(loadings.shape[1] - _FACTORS, 'smaller factor')}" * (loadings.shape[1] > _FACTORS)
    heading = f"Columns that move together: {counted(loadings.shape[1], 'factor')}"
    return [Section(heading, (key, *lines), footer=rest, topic="factors")] if lines else []
