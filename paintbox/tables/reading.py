"""Whatever the user gives as a table, as a DataFrame."""

import os
import re
from collections.abc import Collection, Hashable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from paintbox.errors import DataError, DataWarning, warn
from paintbox.families import Family
from paintbox.families.base import Column
from paintbox.families.numbers import refuse
from paintbox.options import suggest
from paintbox.tables.files.cells import Context, TextColumn
from paintbox.tables.files.header import check_unique
from paintbox.tables.files.options import HABITS, Habits, Note, ReadOptions
from paintbox.tables.files.workbooks import is_workbook, read_workbook
from paintbox.tables.frames import holds_labels, parse_text, row_locator, with_column
from paintbox.tables.sources import as_one_table, loaded
from paintbox.tables.suspicions import codes_beyond, codes_for_no_value, rows_that_are_no_data
from paintbox.tables.typed_files import typed_reader

MOST_NOTES = 20  # in one warning


def read_table(
    source: object,
    *,
    delimiter: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    missing: Collection[str | float] | Mapping[Any, Any] = (),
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
        A CSV or TSV file (compressed or not), a Parquet, Feather, xlsx, SPSS, Stata or SAS file; a pandas, Polars or Arrow table;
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
    missing : list or dict, optional
        More spellings of a missing cell: for every column, as in ``["-999", "refused"]``; or by column, as in
        ``{"age": [999]}``.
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
    - A code such as 99 or -9, or a date such as 9999-12-31, that lies far from the rest is kept, with a notice.
    - 00123, 192.168.100.100, or 19 digits and more, is a code, and its column stays text.
    - Where nothing proves the mark, 1,234 is an error. So is 1.234 with semicolons or as text in a sheet.
    - $1,200.50, (5.5) and 12% are 1200.5, -5.5 and 12. Mixed units are an error.
    - A few words among more than ten distinct numbers or dates are an error, unless the column is declared a
      category. Any other mix that is mostly numbers is read as labels.
    - Mixed spellings of yes and no, such as Y, TRUE and 1, become the commonest of each. True and false alone are
      booleans. "male" and "Male" stay two labels.
    - 2024-02-13, 13.02.2024, 2/13/24 1:05 PM, 13-Feb-24 and May 1965 are dates, in UTC if any has a zone. 01/02/2024 is an
      error where no day is above 12. 1:30:00 and 9:30 are durations.

    The frame's ``attrs`` remember the order of its dates, its decimal mark and `missing`, so that a fit of it reads
    new rows in the same way.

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


def read_rows(source: object, like: pd.DataFrame, habits: Habits | None = None, **given: Any) -> pd.DataFrame:
    """Rows to query a fit of `like` with. Its labels stay labels, however much they look like numbers."""
    source, notes, options = loaded(source, given), list[Note](), options_like(like, habits or {}, given)
    if isinstance(source, str | os.PathLike):
        frame = with_index(read_file(existing(source), options, notes), options.index)
    else:
        frame, options.text = as_one_table(source), []
    return _announce(conformed(frame, like, options, notes), notes)


def options_like(like: pd.DataFrame, habits: Habits, given: Mapping[str, Any]) -> ReadOptions:
    """Under which a file's labels come as they are written."""
    options = ReadOptions(habits=habits, fitted=like, **given)
    options.labels = {name for name, column in like.items() if holds_labels(column)}
    options.text = [*options.text, *options.labels]
    return options


def conformed(
    frame: pd.DataFrame, like: pd.DataFrame, options: ReadOptions, notes: list[Note]
) -> pd.DataFrame:
    """With numbers and dates where the fitted table has them, and its spellings of a missing cell."""
    check_unique(frame.columns)
    _check_missing(options, frame, notes)
    context, kinds = Context(options, notes, row_locator(frame), asking=True), like.dtypes.to_dict()
    for place, (name, column) in enumerate(frame.items()):
        if name not in kinds:
            continue
        read = options.without_missing(column)
        if name in options.labels and name in options.text:
            # A spelling that the fitted table has as a label is one; the others are read as any file's are.
            codes, distinct = read.factorize()
            written = pd.Series(distinct.astype(object), name=name, dtype=object)
            tidied = TextColumn(written, Context(options, [], context.locate)).as_labels()
            kept = written.where(written.isin(like[name].dropna().unique()) | tidied.notna()).infer_objects()
            read = pd.Series(kept.array.take(codes, allow_fill=True), read.index, name=name)
        elif kinds[name].kind in "iufmM" and _needs_parsing(column):
            text = TextColumn(column.astype(object) if holds_labels(column) else column, context)
            values = text.as_values(in_file=False) if text.filled else text.as_labels().astype(float)
            read = read if values is None else values
        if zone := getattr(kinds[name], "tz", None):  # times written with no zone are in the fitted column's
            read = _in_zone(read, zone) if read.dtype.kind == "M" and read.dt.tz is None else read
        notes += codes_beyond(read, like)
        frame = with_column(frame, place, None if read is column else read)
    return frame


def _needs_parsing(column: Column) -> bool:
    """Text in any dtype, text among other objects, or times of day."""
    return holds_labels(column) or infer_dtype(column) in ("mixed", "mixed-integer", "time")


def _in_zone(column: Column, zone: Any) -> Column:
    plain = column.astype(getattr(column.dtype, "numpy_dtype", column.dtype))  # Arrow's cannot give NaT
    placed: Column = plain.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    remedy = f"In {zone} the clocks change then, so write it with its offset, as in 2024-11-03 01:30-04:00."
    refuse(column, (placed.isna() & column.notna()).to_numpy(), remedy)
    return placed


def read_noting(source: object, options: ReadOptions) -> tuple[pd.DataFrame, list[Note]]:
    """The table, and the choices made in reading it."""
    source, notes = loaded(source), list[Note]()
    if isinstance(source, str | os.PathLike):
        frame = read_file(existing(source), options, notes)
    else:
        options.refuse_unused("a table in memory", "delimiter", "encoding", "header_row", "sheet")
        frame = parse_text(as_one_table(source), options, notes)
    for name in options.text:
        _check_present(name, frame)
    _check_missing(options, frame, notes)
    frame = with_index(frame, options.index)
    notes += [*codes_for_no_value(frame), *rows_that_are_no_data(frame)]
    if learned := options.learned():
        frame, before = frame.copy(deep=False), frame.attrs.get(HABITS, {})
        lists = {
            name: [*before.get(name, ()), *own] for name, own in learned.items() if isinstance(own, list)
        }
        frame.attrs = {**frame.attrs, HABITS: before | learned | lists}
    return frame, notes


def read_file(path: Path, options: ReadOptions, notes: list[Note]) -> pd.DataFrame:
    """A file's first bytes give its format, since names often mislead."""
    from paintbox.tables.files.delimited import read_delimited  # which loads Arrow

    if read := typed_reader(path):
        options.refuse_unused("a file whose columns have types", "delimiter", "header_row", "sheet")
        return parse_text(read(path, options, notes), options, notes)
    if is_workbook(path):
        options.refuse_unused("a workbook", "delimiter", "encoding")
        return read_workbook(path, options, notes)
    options.refuse_unused("a text file", "sheet")
    return read_delimited(path, options, notes)


def with_index(frame: pd.DataFrame, name: Hashable) -> pd.DataFrame:
    if name is None or name is False:
        return frame
    _check_present(name, frame)
    return frame.set_index([name])


def _check_present(name: Hashable, frame: pd.DataFrame) -> None:
    if name not in frame.columns:
        raise DataError(f"The table has no column {name!r}. {suggest(name, frame.columns)}")


def _check_missing(options: ReadOptions, frame: pd.DataFrame, notes: list[Note]) -> None:
    for name in options.missing.keys() - {None, options.index}:
        _check_present(name, frame)
    for text in options.missing.get(None, ()):
        if "=" in text and not any(text.startswith(f"{name}=") for name in frame.columns):
            advice = suggest(text.partition("=")[0], frame.columns)
            notes.append(
                Note(None, f"In missing=, {text!r} names no column, and was taken as a spelling. {advice}")
            )
        elif re.fullmatch(r".+=-?\d+(,-?\d+)+", text) and options.decimal != ",":
            notes.append(
                Note(None, f"In missing=, {text!r} is one spelling. For several, list each by itself.")
            )


def warn_of(notes: list[Note]) -> None:
    """Give the notes as one warning."""
    if notes:
        more = [f"And {len(notes) - MOST_NOTES} more, which inspect lists."] * (len(notes) > MOST_NOTES)
        warn("\n".join([*map(str, notes[:MOST_NOTES]), *more]), DataWarning)


def _announce(frame: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    warn_of(notes)
    return frame


def existing(source: "str | os.PathLike[str]") -> Path:
    path = Path(source).expanduser()
    if path.is_dir():
        raise FileNotFoundError(
            f"{path} is a folder. Name one file, or give pandas.read_parquet's frame of it."
        )
    if not path.is_file():
        raise FileNotFoundError(f"There is no file at {str(path)!r}.")
    return path
