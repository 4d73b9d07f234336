"""Mutual information under one draw. Factors link the views, so it is not a sum over them."""

import math

import numpy as np

from paintbox.core.questions.forecast import known_levels
from paintbox.families.base import Encoding
from paintbox.families.primitives import CategoricalPrimitive
from paintbox.models.crosscat.information import AVERAGED, FIRST, MOST_COMBINATIONS, SECOND, UNUSED, as_seen
from paintbox.models.multiview import random_answers
from paintbox.models.multiview.joint import Joint
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable


def every_combination(table: EncodedTable, parts: Ints) -> Floats | None:
    """The cells of the question's columns at each combination of their levels, if those are few."""
    levels = [_levels(table.encodings[column]) for column in np.flatnonzero(parts != UNUSED)]
    counts = [cells.shape[1] for cells in levels]
    if not 0 < math.prod(counts) <= MOST_COMBINATIONS:
        return None
    codes = np.indices(counts).reshape(len(counts), -1)
    return np.vstack([cells[:, own] for cells, own in zip(levels, codes, strict=True)])


def in_state(
    joint: Joint,
    parts: Ints,
    known: Floats,
    combinations: Floats | None,
    samples: int,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """E log [p(a, b, c) p(c) / (p(a, c) p(b, c))] given the known cells, and their log density."""
    table, columns = joint.table, np.flatnonzero(parts != UNUSED)
    roles = parts[table.primitive_columns].repeat(np.diff(table.primitive_sources, append=len(known)))
    asked = combinations
    if asked is None:
        drawn = random_answers.new_rows(joint, samples, known, columns.tolist(), rng)
        owners = table.primitive_columns[parts[table.primitive_columns] != UNUSED]
        asked = np.vstack([b for c in columns for b in as_seen(table.encodings[c], drawn[owners == c])])
    cells, evidence = known.repeat(asked.shape[1], axis=1), float(joint.log_density(known)[0])
    cells[roles != UNUSED] = asked

    def without(*left_out: int) -> Floats:
        return joint.log_density(np.where(np.isin(roles, left_out)[:, None], np.nan, cells))

    abc = without()
    alone = without(FIRST, SECOND) if AVERAGED in parts else evidence
    pointwise = abc + alone - without(FIRST) - without(SECOND)
    weights = None if combinations is None else np.exp(abc - abc.max())
    return float(np.average(pointwise, weights=weights)), evidence


def _levels(encoding: Encoding) -> Floats:
    """The cells of every level, an unseen one included; of none for a column of numbers."""
    first = encoding.primitives[0]
    if encoding.numeric:
        return np.zeros((1, 0))
    if isinstance(first, CategoricalPrimitive):
        return np.arange(len(first.shares), dtype=np.float64)[None]
    return known_levels(encoding)[1]
