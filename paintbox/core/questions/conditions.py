"""What a query names: its column, its rows and its conditions."""

import numbers
from collections.abc import Hashable, Iterable, Mapping

import numpy as np
import pandas as pd

from paintbox.errors import DataError, DataWarning, warn
from paintbox.families.numbers import refuse
from paintbox.options import check_count, suggest
from paintbox.samplers.arrays import Floats
from paintbox.tables import EncodedTable
from paintbox.tables.encoded import ASKED, LABELS
from paintbox.tables.rules.declared import check_declared


def position_of(table: EncodedTable, column: Hashable) -> int:
    """A column's place among those modelled."""
    if not pd.api.types.is_hashable(column):
        raise TypeError(f"column must be the name of one column, not a {type(column).__name__}.")
    places = {name: place for place, name in enumerate(table.columns)}
    if column in table.set_aside:
        reason = table.set_aside[column]
        remedy = f"take it out of {ASKED[reason]}=" if reason in ASKED else "declare it in types="
        hint = " For new rows' classes, use fit.segments().assign(rows)." * (reason == LABELS)
        raise DataError(f"Column {column!r} was set aside ({reason}). To model it, {remedy}.{hint}")
    if column not in places:
        raise DataError(f"There is no column {column!r} in the table. {suggest(column, places)}")
    return places[column]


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


def check_level(level: object) -> float:
    """The probability that an interval holds."""
    if isinstance(level, bool) or not isinstance(level, numbers.Real):
        raise TypeError(f"level must be a number such as 0.9, not {level!r}.")
    if not 0 < float(level) < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.9; not {level!r}.")
    return float(level)


def evidence_cells(table: EncodedTable, frame: pd.DataFrame) -> Floats:
    """The cells to predict from. A value that its family cannot produce counts as missing, with a notice."""
    cells, log_jacobian = table.encode(frame)
    try:
        _refuse_impossible(table, frame, log_jacobian, "Such values were left out of the prediction.")
    except DataError as error:
        warn(str(error), DataWarning)
    note_breaches(table, frame)
    if len(frame.columns) and table._ruled.keys().isdisjoint(frame.columns):  # all that was asked about
        _note_unused(table, frame)
    return cells


def note_breaches(table: EncodedTable, frame: pd.DataFrame) -> None:
    """Give notice of a label never seen, and of a value that breaks `bounds=` or `precision=`."""
    table._warn_of_unseen(table._unseen(frame))
    try:
        _refuse_breaches(table, frame, "It was used as it is: correct it, or make it missing.")
    except DataError as error:
        warn(str(error), DataWarning)


def condition_cells(table: EncodedTable, frame: pd.DataFrame) -> tuple[Floats, Floats]:
    """The cells of conditions, which must be possible, and their log Jacobians."""
    cells, log_jacobian = table.encode(frame)
    remedy = "Nothing can follow from that: correct it, or leave it out of given=."
    _refuse_impossible(table, frame, log_jacobian, remedy)
    _refuse_breaches(table, frame, remedy)
    table._warn_of_unseen(table._unseen(frame))
    _note_unused(table, frame)
    return cells, log_jacobian


def _note_unused(table: EncodedTable, frame: pd.DataFrame) -> None:
    for name in (
        name for name in frame.columns if table.set_aside.get(name) in ASKED and name not in table._ruled
    ):
        if frame[name].notna().any():
            option = ASKED[table.set_aside[name]]
            warn(
                f"Column {name!r} is in {option}=, so the answers do not follow from its value. For that, take it out of {option}=.",
                DataWarning,
            )


def one_row(table: EncodedTable, given: object) -> pd.DataFrame:
    """Conditions that are the same for every row."""
    if given is None:
        return pd.DataFrame(index=range(1))
    if not isinstance(given, Mapping | pd.Series | pd.DataFrame):
        raise TypeError(f"given must map columns to values, as in {{'smoker': 'yes'}}; not {given!r}.")
    if isinstance(given, pd.DataFrame):
        single = len(given) == 1
    else:
        single = not any(pd.api.types.is_list_like(value) for _, value in given.items())
    if not single:
        raise DataError(
            "given= takes one value for each column. For several values, ask once for each. Only simulate also "
            "takes a range, as a tuple such as {'age': (65, 90)}: summarise the rows that it gives."
        )
    return table.as_frame(given if isinstance(given, pd.DataFrame) else dict(given.items()))


def split_given(table: EncodedTable, frame: pd.DataFrame, given: object) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The columns to score and the conditions, from `given`: names of the frame's columns, or values."""
    if isinstance(given, Mapping | pd.Series | pd.DataFrame):
        conditions = one_row(table, given)
    else:
        single = isinstance(given, str) or (
            isinstance(given, Hashable) and given in list(table.frame.columns)
        )
        names = list(given) if isinstance(given, Iterable) and not single else [given]
        known = list(frame.columns)
        for name in names:
            if name not in known:
                raise DataError(f"given= names {name!r}, which is not in the rows. {suggest(name, known)}")
        conditions = frame.loc[:, [name in names for name in known]]
    taken = set(conditions.columns)
    return frame.loc[:, [name not in taken for name in frame.columns]], conditions


def _refuse_breaches(table: EncodedTable, frame: pd.DataFrame, remedy: str) -> None:
    for name, limits in table._limits_of.items():
        if limits.declared and name in frame.columns:
            check_declared(limits, table._ruled[name], frame[name], remedy)


def _refuse_impossible(table: EncodedTable, frame: pd.DataFrame, log_jacobian: Floats, remedy: str) -> None:
    impossible = np.isneginf(log_jacobian)
    for position in np.flatnonzero(impossible.any(axis=1)).tolist():
        family = table.encodings[position].family.name
        reason = f"It has probability zero in this {family!r} column. {remedy}"
        refuse(frame[table.columns[position]], impossible[position], reason)
