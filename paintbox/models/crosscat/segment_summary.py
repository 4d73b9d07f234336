"""The findings that come first: a table's segments, and the columns that move together."""

import numpy as np

from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.sections import group_lines
from paintbox.core.summaries.wording import counted, listed, name, percent
from paintbox.samplers.arrays import Floats, Ints
from paintbox.segments.result import Segments
from paintbox.tables import EncodedTable

_SEGMENTS = 12
_FACTORS = 5
_LOADING = 0.3  # the least that is named, beside a factor's two largest
_LOADED = 8  # columns named for a factor


def segments_section(table: EncodedTable, segments: Segments, columns: Ints, *, first: bool) -> Section:
    """Each segment's size, and its marks among the view's `columns`. The `first` also counts the outliers."""
    labels = np.asarray(segments.labels, dtype=np.int64)
    sure = segments.probabilities.to_numpy()[np.arange(len(labels)), labels]
    lines, rest = group_lines(table, columns, labels, sure, _SEGMENTS if first else _SEGMENTS // 2, "segment")
    found = f"{labels.max() + 1} segments, in view {segments.view}"
    heading = found if first else f"Another way to group the rows: {found}"
    strays = outliers(segments) if first else ()
    return Section(heading, strays, lines, rest, noun="segment", topic="segments")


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


def no_groups(columns: int, *, related: bool) -> str:
    if columns == 1:
        return "No groups: there is no gap in this column's values"
    return f"No groups: these columns {'vary together continuously' if related else 'seem unrelated'}"


def loaded(factor: Floats) -> Ints:
    """The columns that a factor moves, most first."""
    order = np.argsort(-np.abs(factor), kind="stable")
    return order[: max(2, np.count_nonzero(np.abs(factor) >= _LOADING))]


def factors_section(table: EncodedTable, loadings: Floats, *, clustered: bool) -> list[Section]:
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
