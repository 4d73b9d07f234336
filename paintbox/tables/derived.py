"""Columns of labels that only restate another column, as "adult" restates an age.

Clusters can describe such a tie only by splitting exactly along it, and chains then move between clusterings slowly.
"""

import itertools
from collections.abc import Hashable

import numpy as np

from paintbox.families.category import factorize
from paintbox.families.numbers import NumberEncoding
from paintbox.samplers.arrays import Floats
from paintbox.tables.encoded import EncodedTable

FEWEST_WITNESSES = 10  # rows outside the commonest label, for a match to be more than chance
_MOST_COLUMNS = 60  # compared, since the work grows as their square
_FIRST_LOOK = 200  # rows, which rule out nearly every pair


def derived_columns(table: EncodedTable) -> dict[Hashable, Hashable]:
    """Each column of labels that another fixes in every row, by ranges of numbers or by label, with that other."""
    names, encodings = table.columns[:_MOST_COLUMNS].tolist(), table.encodings[:_MOST_COLUMNS]
    first_rows = table.frame.iloc[:_FIRST_LOOK]

    def values(place: int, *, whole: bool) -> Floats:
        column, encoding = (table.frame if whole else first_rows)[names[place]], encodings[place]
        if isinstance(encoding, NumberEncoding):
            return encoding.to_numbers(column)
        codes = factorize(column)[0]
        return np.where(codes < 0, np.nan, codes)

    labelled = [place for place, encoding in enumerate(encodings) if not encoding.numeric]
    firsts = [values(place, whole=False) for place in range(len(names))] if labelled else []
    found: dict[Hashable, Hashable] = {}
    for place, source in itertools.product(labelled[::-1], range(len(names))):
        ranges = encodings[source].numeric
        if place == source or names[place] in found or names[source] in found:
            continue
        if _witnesses(firsts[place], firsts[source], ranges) is not None:
            witnesses = _witnesses(values(place, whole=True), values(source, whole=True), ranges)
            if (witnesses or 0) >= FEWEST_WITNESSES:
                found[names[place]] = names[source]
    return dict(reversed(found.items()))


def _witnesses(labels: Floats, source: Floats, ranges: bool) -> int | None:
    """How many rows bear out that the source fixes the labels, or None if some row refutes it."""
    seen = np.flatnonzero(~np.isnan(labels + source))
    order = seen[np.argsort(source[seen])]
    labels, tied = labels[order].astype(np.int64), np.diff(source[order]) == 0
    changes = np.diff(labels) != 0
    if (changes & tied).any() or (ranges and changes.sum() >= max(np.unique(labels).size, 1)):
        return None
    # The first row of a range, or of a label of the source, could not have disagreed.
    counts = np.bincount(labels[1:][~changes if ranges else tied])
    return int(counts.sum() - counts.max(initial=0))
