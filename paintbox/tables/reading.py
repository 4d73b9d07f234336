"""Whatever the user gives as a table, as a DataFrame."""

import os
import sys
import warnings
from collections.abc import Collection, Hashable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from paintbox.errors import DataError, DataWarning
from paintbox.families import Category, Family
from paintbox.families.base import Column
from paintbox.options import suggest
from paintbox.tables.files.cells import FEW, Context, TextColumn
from paintbox.tables.files.delimited import read_delimited
from paintbox.tables.files.foreign import from_arrow, is_workbook, read_parquet, read_workbook
from paintbox.tables.files.header import check_unique
from paintbox.tables.files.numbers import decimal_marks
from paintbox.tables.files.options import Note, ReadOptions
from paintbox.tables.limits import check_size

MOST_NOTES = 20  # in one warning
SENTINELS = (-99, -999, -9999, -99999)


def read_table(
    source: object,
    *,
    delimiter: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    missing: Collection[str | float] = (),
    dayfirst: bool | None = None,
    sheet: str | int | None = None,
    index: Hashable = None,
    text: Collection[Hashable] = (),
) -> pd.DataFrame:
    """Read a file or another library's table as a DataFrame, as `fit` does.

    What an option leaves open is worked out from the table. Where that is in doubt, a `DataError` or a
    `DataWarning` names the cell and the option that settles it. The source is never changed.

    Parameters
    ----------
    source : path, DataFrame or array
        A CSV or TSV file (compressed or not), a Parquet or xlsx file; a pandas, Polars or Arrow table;
        a 2-D NumPy array; a SciPy sparse matrix, whose absent cells are zeros; or a dict of columns.
    delimiter : str, optional
        The character between a text file's cells.
    decimal, thousands : str, optional
        The marks in numbers. Either one settles "1.234" and "1,234".
    encoding : str, optional
        A text file's encoding.
    header_row : int or False, optional
        The file's row that names the columns, counted from 1 as an editor does; False if there is none.
    missing : list, optional
        More spellings of a missing cell, such as ``["-999", "refused"]``.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February.
    sheet : str or int, optional
        A workbook's sheet, by name or counted from 1.
    index : label or False, optional
        The column that labels the rows. By default, a file's unnamed first column; False for none.
    text : list, optional
        Columns to keep as written, as categories.

    Examples
    --------
    >>> read_table({"paid": ["1.200", "950", "refused"]}, decimal=",", missing=["refused"]).paid.tolist()
    [1200.0, 950.0, nan]
    """
    options = ReadOptions(
        delimiter=delimiter,
        decimal=decimal,
        thousands=thousands,
        encoding=encoding,
        header_row=header_row,
        missing=missing,
        dayfirst=dayfirst,
        sheet=sheet,
        index=index,
        text=text,
    )
    return _announce(*read_noting(source, options))


def read_to_model(source: object, declared: Mapping[Hashable, Family], **options: Any) -> pd.DataFrame:
    """As `read_table`, but a column declared a category may mix numbers and words."""
    return _announce(*read_noting(source, ReadOptions(labels=label_columns(declared), **options)))


def label_columns(declared: Mapping[Hashable, Family]) -> list[Hashable]:
    """The columns whose declared family takes labels."""
    return [
        name for name, family in declared.items() if isinstance(family, Category) or hasattr(family, "levels")
    ]


def read_rows(source: object, like: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Rows to query a fit of `like` with. Its labels stay labels, however much they look like numbers."""
    notes: list[Note] = []
    if isinstance(source, str | os.PathLike):
        frame = _read_like(_path(source), like, options, notes)
    else:
        frame = _as_frame(source)
    check_unique(frame.columns)
    context = Context(ReadOptions(**options), notes, _locator(frame))
    for place, (name, column) in enumerate(frame.items()):
        if _holds_text(column) and name in like and like[name].dtype.kind in "iufmM":
            values = TextColumn(column, context).as_values(in_file=False)
            frame = _with_column(frame, place, _in_zone(values, like[name]))
    return _announce(frame, notes)


def read_noting(source: object, options: ReadOptions) -> tuple[pd.DataFrame, list[Note]]:
    """The table, and the choices made in reading it."""
    notes: list[Note] = []
    if isinstance(source, str | os.PathLike):
        frame = _read_file(_path(source), options, notes)
    else:
        _refuse_unused(options, "a table in memory", "delimiter", "encoding", "header_row", "sheet")
        frame = _parse_text(_as_frame(source), options, notes)
    for name in options.text:
        _check_present(name, frame)
    return _with_index(frame, options.index), notes


def _with_index(frame: pd.DataFrame, name: Hashable) -> pd.DataFrame:
    if name is None or name is False:
        return frame
    _check_present(name, frame)
    return frame.set_index([name])


def _check_present(name: Hashable, frame: pd.DataFrame) -> None:
    if name not in frame.columns:
        raise DataError(f"The table has no column {name!r}. {suggest(name, frame.columns)}")


def warn_of(notes: list[Note]) -> None:
    """Give the notes as one warning."""
    if notes:
        more = [f"And {len(notes) - MOST_NOTES} more, which inspect lists."] * (len(notes) > MOST_NOTES)
        warnings.warn("\n".join([*map(str, notes[:MOST_NOTES]), *more]), DataWarning, stacklevel=4)


def _announce(frame: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    warn_of(notes)
    return frame


def _path(source: "str | os.PathLike[str]") -> Path:
    path = Path(source).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file at {str(path)!r}.")
    return path


def _read_file(path: Path, options: ReadOptions, notes: list[Note]) -> pd.DataFrame:
    """A file's first bytes give its format, since names often mislead."""
    with path.open("rb") as file:
        magic = file.read(5)
    if magic == b"PAR1\x15" or (magic.startswith(b"PAR1") and path.suffix.lower() == ".parquet"):
        _refuse_unused(options, "a Parquet file", "delimiter", "encoding", "header_row", "sheet")
        return _parse_text(read_parquet(path), options, notes)
    if magic.startswith(b"\xd0\xcf\x11\xe0"):
        raise DataError(f"{path} is an old or password-protected workbook. Save it as plain xlsx or CSV.")
    if magic.startswith(b"PK") and is_workbook(path):
        _refuse_unused(options, "a workbook", "delimiter", "encoding")
        frame = read_workbook(path, options, notes)
    else:
        _refuse_unused(options, "a text file", "sheet")
        frame = read_delimited(path, options, notes)
    _note_sentinels(frame, notes)
    return frame


def _read_like(path: Path, like: pd.DataFrame, given: dict[str, Any], notes: list[Note]) -> pd.DataFrame:
    labels = [name for name, column in like.items() if _holds_labels(column)]
    options = ReadOptions(**given)
    options.text = [*options.text, *labels]
    frame = _read_file(path, options, notes)
    for name in (name for name in labels if name in frame):
        # A spelling that the fitted table has as a label is one; the others are read as any file's are.
        written = frame[name].astype(object)
        context = Context(options, [], _locator(frame))
        tidied = TextColumn(written, context).as_labels().astype(object)
        frame[name] = written.where(written.isin(like[name].dropna().unique()), tidied).infer_objects()
    for name in (name for name in frame if name in like):
        frame[name] = _in_zone(frame[name], like[name])
    return _with_index(frame, options.index)


def _in_zone(times: Column | None, fitted: Column) -> Column | None:
    """Times written with no zone are in the fitted column's."""
    zone = getattr(fitted.dtype, "tz", None)
    if times is None or zone is None or times.dtype.kind != "M" or times.dt.tz is not None:
        return times
    return times.dt.tz_localize(zone)


def _refuse_unused(options: ReadOptions, kind: str, *names: str) -> None:
    for name in names:
        if getattr(options, name) is not None:
            raise ValueError(f"The option {name}= does not apply to {kind}. Leave it out.")


def _note_sentinels(frame: pd.DataFrame, notes: list[Note]) -> None:
    for name, column in frame.items():
        lowest = column.min() if column.dtype.kind in "if" else 0
        if lowest in SENTINELS and column[column > lowest].min() > lowest / 4:
            advice = "If it stands for no value, list it in missing=."
            notes.append(Note(name, f"{lowest:g} was read as a number. {advice}"))


def _as_frame(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        check_size(*source.shape)
        return source
    if isinstance(source, pd.Series):
        return source.to_frame()
    if type(source).__module__.startswith("polars"):
        source = source.collect() if hasattr(source, "collect") else source
        return from_arrow(source.to_frame() if hasattr(source, "to_frame") else source)
    if hasattr(source, "__arrow_c_stream__"):
        return from_arrow(source)
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(source):
        if source.ndim == 2:
            check_size(*source.shape)
        source = source.toarray()
    if not isinstance(source, np.ndarray | list | tuple | Mapping):
        raise TypeError(
            "A table must be a pandas, Polars or Arrow table, a 2-D array, a sparse matrix or a file's path, "
            f"not {type(source).__name__}."
        )
    if isinstance(source, np.ndarray) and source.dtype.names is None:
        if source.ndim != 2:
            raise DataError(
                f"An array must have two dimensions, rows and columns, not shape {source.shape}. "
                "For a single column, use array.reshape(-1, 1)."
            )
        check_size(*source.shape)
    uneven = "That is not a table with one cell per column in each row"
    if isinstance(source, list | tuple) and all(isinstance(row, list | tuple) for row in source):
        for place, row in enumerate(source):
            if len(row) != len(source[0]):
                raise DataError(
                    f"{uneven}: row {place} has length {len(row)}, and row 0 has {len(source[0])}."
                )
    try:
        return _as_frame(
            pd.DataFrame(dict(source) if isinstance(source, Mapping) else source).infer_objects()
        )
    except DataError:
        raise
    except ValueError as error:
        raise DataError(f"{uneven}: {error}") from error


def _parse_text(frame: pd.DataFrame, options: ReadOptions, notes: list[Note]) -> pd.DataFrame:
    """A typed table, in which text that is plainly numbers or dates has become them."""
    check_unique(frame.columns)
    texts = {name: column for name, column in frame.items() if _holds_text(column)}
    marks = decimal_marks(
        cell for column in texts.values() for cell in column.head(200) if isinstance(cell, str)
    )
    context = Context(options, notes, _locator(frame), marks)
    asked = options.decimal or options.thousands or options.dayfirst is not None
    listed = [*options.missing, *pd.to_numeric(pd.Series(list(options.missing)), errors="coerce").dropna()]
    for place, (name, column) in enumerate(frame.items()):
        read = column.mask(column.isin(listed)) if listed and column.dtype.kind in "iufO" else None
        if name in options.text:
            read = (column if read is None else read).astype("category")
        elif name in texts and name not in options.labels:
            text = TextColumn(column, context)
            values = text.as_values(in_file=False) if asked or len(text.filled) > FEW else None
            if values is not None:
                read, kind = values, {"M": "dates", "m": "durations"}.get(values.dtype.kind, "numbers")
                if not asked:
                    notes.append(
                        Note(
                            name,
                            f"its text was read as {kind}. To keep it, declare it a 'category' in types=.",
                        )
                    )
        frame = _with_column(frame, place, read)
    return frame


def _with_column(frame: pd.DataFrame, place: int, column: Column | None) -> pd.DataFrame:
    if column is None:
        return frame
    frame = frame.copy(deep=False)
    frame.isetitem(place, column.array)
    return frame


def _holds_text(column: Column) -> bool:
    """Whether some cells are strings and the others, as after a spreadsheet, at most numbers."""
    if column.dtype.kind not in "OU":
        return False
    held = infer_dtype(column)
    if held in ("mixed", "mixed-integer"):
        return all(isinstance(cell, str | int | float) for cell in column.dropna())
    return held == "string"


def _holds_labels(column: Column) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return infer_dtype(column.cat.categories) == "string"
    return _holds_text(column)


def _locator(frame: pd.DataFrame) -> Any:
    return lambda position: f"row {frame.index[[position]].tolist()[0]!r}"
