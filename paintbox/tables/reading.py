"""Whatever the user gives as a table, as a DataFrame."""

import csv
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from paintbox.errors import DataError


def read_table(source: object) -> pd.DataFrame:
    """The table in a DataFrame, a 2-D array, a dict of columns, or a CSV or TSV file with a header line."""
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source).expanduser())
    if isinstance(source, pd.Series):
        return source.to_frame()
    if not isinstance(source, np.ndarray | list | tuple | Mapping):
        raise TypeError(
            f"A table must be a DataFrame, a 2-D array or the path of a CSV file, not {type(source).__name__}."
        )
    if isinstance(source, np.ndarray) and source.ndim != 2 and source.dtype.names is None:
        raise DataError(
            f"An array must have two dimensions, rows and columns, not shape {source.shape}. "
            "For a single column, use array.reshape(-1, 1)."
        )
    try:
        return pd.DataFrame(dict(source) if isinstance(source, Mapping) else source).infer_objects()
    except ValueError as error:
        raise DataError(
            f"That is not a table with the same number of rows in each column: {error}"
        ) from error


def check_unique(names: "pd.Index[str]") -> None:
    """Refuse repeated column names."""
    if names.has_duplicates:
        repeated = ", ".join(repr(name) for name in names[names.duplicated()].unique().tolist())
        raise DataError(f"More than one column is called {repeated}. Give each column its own name.")


def _read_file(path: Path) -> pd.DataFrame:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file at {str(path)!r}.")
    separator = "\t" if {".tsv", ".tab"} & {suffix.lower() for suffix in path.suffixes} else ","
    try:
        # Read as plain rows first: pandas would rename repeated names, and index by a row's extra cells.
        top = pd.read_csv(path, sep=separator, header=None, nrows=2, dtype=str, keep_default_na=False)
        frame = pd.read_csv(path, sep=separator, low_memory=False)
    except pd.errors.EmptyDataError as error:
        raise DataError(f"{path} is empty. It needs a header line and at least two rows.") from error
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from error
    except (pd.errors.ParserError, csv.Error) as error:
        raise DataError(f"{path} needs one cell per column on every line. {str(error).strip()}") from error
    check_unique(pd.Index([name for name in top.iloc[0] if name]))
    return frame
