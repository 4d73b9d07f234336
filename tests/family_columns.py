"""Columns for tests that run over every family, so that a new family needs no entry in them."""

import numpy as np
import pandas as pd

import paintbox as pb
from paintbox.families import resolve


def column_for(name, numbers):
    """The numbers, if the family takes them; otherwise values of its own that rise with them."""
    family, column = resolve(name), pd.Series(numbers)
    try:
        family.fit(column)
    except pb.DataError:
        encoding = family.unfitted()
        cells = ((column - column.mean()) / (column.std() or 1)).fillna(0)
        return encoding.decode(np.tile(cells, (len(encoding.primitives), 1))).where(column.notna())
    return column
