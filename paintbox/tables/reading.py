"""Whatever the user gives as a table, as a DataFrame."""

import os
from collections.abc import Collection, Hashable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from paintbox.errors import DataError, DataWarning, warn
from paintbox.families import Family
from paintbox.families.base import Column
from paintbox.options import suggest
from paintbox.tables.files.cells import Context, TextColumn
from paintbox.tables.files.delimited import read_delimited
from paintbox.tables.files.foreign import is_parquet, is_workbook, read_parquet, read_workbook
from paintbox.tables.files.header import check_unique
from paintbox.tables.files.options import Note, ReadOptions
from paintbox.tables.frames import holds_labels, holds_text, parse_text, row_locator, with_column
from paintbox.tables.sources import as_one_table, loaded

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
        a 2-D NumPy array; a SciPy sparse matrix, whose absent cells are zeros; a dict of columns; or a list of
        tables of the same rows, which are put side by side.
    delimiter : str, optional
        The character between a text file's cells. By default a tab, ";", "," or "|", whichever splits the first
        rows most evenly; or that of Excel's ``sep=`` line; or spaces between numbers.
    decimal, thousands : str, optional
        The marks in numbers. Either one settles "1.234" and "1,234". By default the decimal mark is the one that
        the column's numbers prove, or else the other columns'. Thousands may then be set off by the other mark, a
        space or an apostrophe.
    encoding : str, optional
        A text file's encoding. By default its byte-order mark's, or UTF-8; failing that Windows-1252, with a notice.
    header_row : int or False, optional
        The file's row that names the columns, counted from 1 as an editor does; False if there is none.
        By default, the first row below any titles.
    missing : list, optional
        More spellings of a missing cell, such as ``["-999", "refused"]``, for every column.
    dayfirst : bool, optional
        Whether 01/02/2024 is in February. By default, the order shown by a day above 12 in the column.
    sheet : str or int, optional
        A workbook's sheet, by name or counted from 1. By default, the first visible one with a table.
    index : label or False, optional
        The column that labels the rows. By default, a file's unnamed first column; False for none.
    text : list, optional
        Columns to keep as written, as categories.

    Notes
    -----
    The cells of a CSV file or a sheet are read as follows.

    - NA, N/A, NaN, NULL, #N/A, #DIV/0! and the like are missing, but NA among two-letter codes is a label.
    - "-", "?" and "." are missing, but among labels "-" stays if there is also "+".
    - None, missing and unknown are missing among numbers, dates or yes and no, and are otherwise labels.
    - -99, -999 or -9999 far below the rest stays a number, with a notice.
    - 00123, or 19 digits and more, is a code, and its column stays text.
    - Where nothing proves the mark, 1,234 is an error. So is 1.234 with semicolons or as text in a sheet.
    - $1,200.50, (5.5) and 12% are 1200.5, -5.5 and 12. Mixed units are an error.
    - A few words among more than ten distinct numbers or dates are an error, unless the column is declared a
      category. Any other mix that is mostly numbers is read as labels.
    - Mixed spellings of yes and no, such as Y, TRUE and 1, become the commonest of each. True and false alone are
      booleans. "male" and "Male" stay two labels.
    - 2024-02-13, 13.02.2024, 2/13/24 1:05 PM and 13 Feb 2024 are dates, in UTC if any has a zone. 01/02/2024 is an
      error where no day is above 12. 1:30:00 and 9:30 are durations.

    Examples
    --------
    >>> read_table({"paid": ["1.200", "950", "refused"]}, decimal=",", missing=["refused"]).paid.tolist()
    [1200.0, 950.0, nan]
    """
    return read_to_model(declared={}, **locals())


def read_to_model(source: object, declared: Mapping[Hashable, Family], **options: Any) -> pd.DataFrame:
    """As `read_table`, but a column declared a category may mix numbers and words."""
    return _announce(*read_noting(source, ReadOptions(labels=label_columns(declared), **options)))


def label_columns(declared: Mapping[Hashable, Family]) -> list[Hashable]:
    """The columns whose declared family takes labels."""
    return [name for name, family in declared.items() if hasattr(family, "levels")]


def read_rows(source: object, like: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Rows to query a fit of `like` with. Its labels stay labels, however much they look like numbers."""
    source, notes = loaded(source, options), list[Note]()
    if isinstance(source, str | os.PathLike):
        frame = _read_like(_path(source), like, options, notes)
    else:
        frame = as_one_table(source)
    check_unique(frame.columns)
    context = Context(ReadOptions(**options), notes, row_locator(frame))
    for place, (name, column) in enumerate(frame.items()):
        if holds_text(column) and name in like and like[name].dtype.kind in "iufmM":
            values = TextColumn(column, context).as_values(in_file=False)
            frame = with_column(frame, place, _in_zone(values, like[name]))
    return _announce(frame, notes)


def read_noting(source: object, options: ReadOptions) -> tuple[pd.DataFrame, list[Note]]:
    """The table, and the choices made in reading it."""
    source, notes = loaded(source), list[Note]()
    if isinstance(source, str | os.PathLike):
        frame = _read_file(_path(source), options, notes)
    else:
        _refuse_unused(options, "a table in memory", "delimiter", "encoding", "header_row", "sheet")
        frame = parse_text(as_one_table(source), options, notes)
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
        warn("\n".join([*map(str, notes[:MOST_NOTES]), *more]), DataWarning)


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
        magic = file.read(4)
    if is_parquet(path):
        _refuse_unused(options, "a Parquet file", "delimiter", "encoding", "header_row", "sheet")
        return parse_text(read_parquet(path), options, notes)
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
    labels = [name for name, column in like.items() if holds_labels(column)]
    options = ReadOptions(**given)
    options.text = [*options.text, *labels]
    frame = _read_file(path, options, notes)
    for name in (name for name in labels if name in frame):
        # A spelling that the fitted table has as a label is one; the others are read as any file's are.
        written = frame[name].astype(object)
        context = Context(options, [], row_locator(frame))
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
