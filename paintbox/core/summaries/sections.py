"""The parts of a summary that several models have."""

import numpy as np

from paintbox.core.summaries.layout import ClusterLine, Section
from paintbox.core.summaries.marks import marks
from paintbox.core.summaries.wording import counted, listed, name, percent, plain
from paintbox.inference.chains import Chains, DrawT
from paintbox.inference.diagnostics import Diagnostics
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable


def verdict(chains: Chains[DrawT], diagnostics: Diagnostics) -> Section:
    """The opening: whether to trust the rest."""
    count, draws = next(iter(chains.traces.values())).shape
    run = f"{counted(count, 'chain')} of {counted(draws, 'draw')}"
    rest = plain(diagnostics.advice.partition(". ")[2])
    if diagnostics.converged and diagnostics.settled:
        return Section(f"Converged: {run} agree.")
    if diagnostics.settled:
        return Section(f"Settled: {run} agree on the findings, though they have not converged.", (rest,))
    lead = "Converged, but not settled," if diagnostics.converged else "Not converged"
    return Section(f"{lead} after {run}: treat what follows as provisional.", (rest,))


def in_brief(diagnostics: Diagnostics) -> str:
    if diagnostics.converged:
        return "converged" if diagnostics.settled else "converged, but not settled"
    return "settled" if diagnostics.settled else "not converged"


def size_of(table: EncodedTable) -> str:
    return f"{counted(len(table.frame), 'row')} x {counted(len(table.columns), 'column')}"


def set_aside(table: EncodedTable) -> list[Section]:
    """The columns that were not modelled, with the reasons; or no section."""
    reasons = [f"{name(column)} ({reason})" for column, reason in table.set_aside.items()]
    return [Section("Set aside", (listed(reasons, "; "),))] if reasons else []


def relations(table: EncodedTable) -> list[Section]:
    """The exact relations that answers obey; or no section."""
    found = [plain(str(relation)) for relation in table._relations]
    return [Section("True of every row, and kept in answers", (listed(found, "; "),))] if found else []


def more(count: int, shown: int, noun: str, members: str) -> list[Section]:
    """Where to see the views or features beyond those shown; or no section."""
    return [Section(f"{counted(count - shown, f'more {noun}')}: see {members}")] if count > shown else []


def view_section(
    table: EncodedTable, view: int, columns: Ints, about: str, labels: Ints, certainty: Floats, room: int
) -> Section:
    """A view's heading, the text `about` its columns, and a line for each of its `room` largest clusters."""
    lines, rest = group_lines(table, columns, labels, certainty, room, "cluster")
    heading = f"View {view}: {counted(len(columns), 'column')}, {counted(int(labels.max()) + 1, 'cluster')}"
    return Section(heading, (about,), lines, rest)


def group_lines(
    table: EncodedTable, columns: Ints, labels: Ints, certainty: Floats, room: int, noun: str
) -> tuple[tuple[ClusterLine, ...], str]:
    """A line for each of the `room` largest groups, and a few words on the rest."""
    if room == 0:
        return (), ""
    sizes = np.bincount(labels)
    sure = np.bincount(labels, certainty) / sizes
    lines = tuple(
        ClusterLine(
            (str(k), f"{sizes[k]:,}", percent(sizes[k] / len(labels)), percent(sure[k])),
            marked or ("no single column",),
        )
        for k, marked in enumerate(marks(table, columns, labels, min(room, len(sizes))))
    )
    rest = int(sizes[room:].sum())
    footer = f"and {counted(len(sizes) - room, f'more {noun}')}, of {counted(rest, 'row')}"
    return lines, f"{footer} ({percent(rest / len(labels))})" if rest else ""
