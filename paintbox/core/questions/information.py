"""Mutual information between groups of columns, under one draw's distribution of a new row."""

import math
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import special

from paintbox.core.questions.conditions import column_positions, condition_cells, one_row
from paintbox.core.questions.forecast import known_levels
from paintbox.families.base import Encoding
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable

MOST_COMBINATIONS = 4_096  # of levels, summed over exactly
FIRST, SECOND, AVERAGED, UNUSED = range(4)  # a column's part in the question


def question(table: EncodedTable, a: object, b: object, given: object) -> tuple[Ints, Floats]:
    """Each column's part, and the cells of the given values as one row."""
    groups = [(FIRST, column_positions(table, a, "a")), (SECOND, column_positions(table, b, "b"))]
    known = np.full((len(table.cells), 1), np.nan)
    nothing = given is None or (isinstance(given, Mapping | list) and not given)
    if not nothing and isinstance(given, Mapping | pd.Series | pd.DataFrame):
        groups.append((UNUSED, column_positions(table, list(given.keys()), "given")))
        known = condition_cells(table, one_row(table, given))[0]
    elif not nothing:
        groups.append((AVERAGED, column_positions(table, given, "given")))
    parts, named = np.full(len(table.columns), UNUSED), set[int]()
    for part, positions in groups:
        if repeated := named.intersection(positions):
            name = table.columns.tolist()[min(repeated)]
            raise ValueError(f"Column {name!r} is in more than one of a, b and given. Keep it in one.")
        parts[positions] = part
        named.update(positions)
    return parts, known


def mean(found: Iterable[tuple[float, float]]) -> float:
    """Of the states' values, each weighted by the density that its state gives to the values in `given`."""
    values, log_evidence = np.array(list(found)).T
    return max(0.0, float(special.softmax(log_evidence) @ values))


def every_combination(table: EncodedTable, parts: Ints) -> Floats | None:
    """The cells of the question's columns at each combination of their levels, if those are few."""
    levels = [_levels(table.encodings[column]) for column in np.flatnonzero(parts != UNUSED)]
    counts = [cells.shape[1] for cells in levels]
    if not 0 < math.prod(counts) <= MOST_COMBINATIONS:
        return None
    codes = np.indices(counts).reshape(len(counts), -1)
    return np.vstack([cells[:, own] for cells, own in zip(levels, codes, strict=True)])


def in_state(
    table: EncodedTable,
    log_density: Callable[[Floats], Floats],
    new_values: Callable[[list[int]], Floats],
    parts: Ints,
    known: Floats,
    combinations: Floats | None,
) -> tuple[float, float]:
    """E log [p(a, b, c) p(c) / (p(a, c) p(b, c))] given the known cells, and their log density."""
    columns = np.flatnonzero(parts != UNUSED)
    roles = parts[table.primitive_columns].repeat(np.diff(table.primitive_sources, append=len(known)))
    asked = combinations
    if asked is None:
        drawn = new_values(columns.tolist())
        owners = table.primitive_columns[parts[table.primitive_columns] != UNUSED]
        asked = np.vstack([b for c in columns for b in as_seen(table.encodings[c], drawn[owners == c])])
    cells, evidence = known.repeat(asked.shape[1], axis=1), float(log_density(known)[0])
    cells[roles != UNUSED] = asked

    def without(*left_out: int) -> Floats:
        return log_density(np.where(np.isin(roles, left_out)[:, None], np.nan, cells))

    abc = without()
    alone = without(FIRST, SECOND) if AVERAGED in parts else evidence
    pointwise = abc + alone - without(FIRST) - without(SECOND)
    weights = None if combinations is None else np.exp(abc - abc.max())
    return float(np.average(pointwise, weights=weights)), evidence


def as_seen(encoding: Encoding, values: Floats) -> list[Floats]:
    """The cells of each of a column's primitives, for values drawn from them: (primitives, rows)."""
    sources = [primitive.sources for primitive in encoding.primitives]
    if sum(sources) == 1:
        return [values]
    # Only the encoding knows which interval holds a latent value, and which primitives a value leaves out.
    # Other values stay as drawn, since decoding rounds them to the column's dtype.
    blocks = np.split(encoding.encode(encoding.decode(values))[0], np.cumsum(sources)[:-1])
    return [
        block if len(block) > 1 else np.where(np.isnan(block), np.nan, drawn)
        for block, drawn in zip(blocks, values, strict=True)
    ]


def _levels(encoding: Encoding) -> Floats:
    """The cells of every level, an unseen one included; of none for a column of numbers."""
    first = encoding.primitives[0]
    if encoding.numeric:
        return np.zeros((1, 0))
    if first._has_levels:
        return np.arange(len(first._level_shares), dtype=np.float64)[None]
    return known_levels(encoding)[1]
