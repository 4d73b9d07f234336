"""The columns, rows and views that a question names, as positions."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from paintbox.core.questions.conditions import position_of
from paintbox.errors import DataError
from paintbox.options import check_count
from paintbox.tables import EncodedTable


def column_positions(table: EncodedTable, names: object, option: str) -> list[int]:
    """The positions among the modelled columns of one name, or of a group of them."""
    known = pd.api.types.is_hashable(names) and names in set(table.frame.columns)
    group = list(names) if isinstance(names, Iterable) and not (known or isinstance(names, str)) else [names]
    if not group:
        raise ValueError(f"{option} is empty. Give a column's name, or a list of names.")
    return sorted({position_of(table, name) for name in group})


def row_position(table: EncodedTable, label: Hashable) -> int:
    """The position of the one row that has this label."""
    index = table.frame.index
    if label not in index:
        raise DataError(
            f"There is no row {label!r}. Give a label of the table's index, such as {index[:1].tolist()[0]!r}, "
            "or a new row as a dict."
        )
    found = np.atleast_1d(np.arange(len(index))[index.get_loc(label)])
    if len(found) > 1:
        raise DataError(f"{len(found)} rows are labelled {label!r}. Fit a table whose index has no repeats.")
    return int(found[0])


def check_view(view: object, views: int) -> int:
    """The number of one of the point estimate's views."""
    if isinstance(view, str):
        raise TypeError(f"view must be a view's number. For a column's view, give fit.views[{view!r}].")
    number = check_count("view", view, minimum=0)
    if number >= views:
        raise ValueError(f"There is no view {number}: fit.views numbers them from 0 to {views - 1}.")
    return number
