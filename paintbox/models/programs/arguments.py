"""From a user's data to the arguments of a program."""

import inspect
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError
from paintbox.options import suggest
from paintbox.tables.reading import read_table


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Those that the data fill."""
    parameters = list(inspect.signature(function).parameters.values())
    by_name = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    if not parameters or any(parameter.kind not in by_name for parameter in parameters[1:]):
        raise TypeError("A program takes m and then each of its data by name, as in def lines(m, x, y).")
    return parameters[1:]


def arguments_for(
    function: Callable[..., Any], data: object, settings: Mapping[str, Any] | None = None
) -> tuple[dict[str, Any], "pd.Index[Any] | None"]:
    """Copies that no run can change, and the labels of their rows if they have any.

    A table may have more columns than the program takes. A dict may not, since a misspelt option would be lost.
    `settings` stand in for what the data leave out.
    """
    data = read_table(data) if isinstance(data, str | os.PathLike) else data
    parameters = parameters_of(function)
    names = [parameter.name for parameter in parameters]
    if not isinstance(data, Mapping | pd.DataFrame):
        example = ", ".join(f"{name!r}: ..." for name in names)
        raise TypeError(
            f"A program's data are a dict or a DataFrame, such as {{{example}}}; not {type(data).__name__}."
        )
    for name in data if isinstance(data, Mapping) else ():
        if name not in names:
            raise DataError(f"The program has no argument {name!r}. {suggest(name, names)}")
    given = {**(settings or {}), **{name: data[name] for name in names if name in data}}
    for parameter in parameters:
        if parameter.name not in given and parameter.default is parameter.empty:
            raise DataError(
                f"The data have no {parameter.name!r}, which the program takes. Give it, or None for "
                "observations that are to be simulated."
            )
    return {name: as_argument(value) for name, value in given.items()}, _shared_index(given)


def as_argument(value: Any) -> Any:
    """Columns and lists of numbers become arrays, with NaN for whatever is missing. The rest is passed as it is."""
    if isinstance(value, pd.DataFrame):
        return value.copy()
    if isinstance(value, list):
        cells = np.array(value, dtype=object)
        value = cells if all(cell is None or pd.api.types.is_number(cell) for cell in cells.flat) else value
    if isinstance(value, pd.Series | pd.Index):
        value = np.asarray(value)
    if isinstance(value, np.ma.MaskedArray):
        value = np.where(np.ma.getmaskarray(value), np.nan, value.data.astype(object))
    if not isinstance(value, np.ndarray):
        return value
    array = np.array(value)
    if array.dtype == object:
        filled = np.where(pd.isna(array), np.nan, array)
        if all(map(pd.api.types.is_number, filled.flat)):
            array = np.array(filled.tolist())
    array.flags.writeable = False
    return array


def as_saved(value: Any) -> Any:
    """A file holds text as an index, of which `as_argument` makes an array again."""
    text = isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind in "OU"
    return pd.Index(value, dtype=object) if text else value


def _shared_index(given: Mapping[str, Any]) -> "pd.Index[Any] | None":
    labelled = {name: one.index for name, one in given.items() if isinstance(one, pd.Series | pd.DataFrame)}
    if not labelled:
        return None
    first, index = next(iter(labelled.items()))
    for name, other in labelled.items():
        if len(other) == len(index) and not other.equals(index) and set(other) == set(index):
            raise DataError(
                f"{first!r} and {name!r} have the same rows in different orders, and a program pairs them by "
                f"position. Sort them alike, as in {name}.loc[{first}.index]."
            )
    return index.copy()
