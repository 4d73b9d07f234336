"""Tables that need another library: Polars, Arrow, Parquet and xlsx."""

import datetime
import importlib
import warnings
import zipfile
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.tables.files.cells import Context, read_cells
from paintbox.tables.files.header import (
    check_unique,
    find_table,
    is_footer,
    name_columns,
    settle_unnamed,
)
from paintbox.tables.files.numbers import decimal_marks
from paintbox.tables.files.options import Note, ReadOptions
from paintbox.tables.limits import check_size


def _require(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"Reading {purpose} needs {module.partition('.')[0]}. "
            f"Install it with: pip install 'factorial-paintbox[{extra}]'"
        ) from error


def from_arrow(source: Any) -> pd.DataFrame:
    """A Polars frame, an Arrow table, or anything else that offers an Arrow stream."""
    arrow = _require("pyarrow", "arrow", "a Polars or Arrow table")
    table = source if isinstance(source, arrow.Table) else arrow.table(source)
    check_size(*table.shape)
    check_unique(pd.Index(table.column_names))
    for place, field in enumerate(table.schema):
        if arrow.types.is_dictionary(field.type):  # Polars' index and value types are ones pandas lacks
            values = field.type.value_type
            plain = arrow.large_string() if str(values) == "string_view" else values
            parts = [
                arrow.DictionaryArray.from_arrays(
                    part.indices.cast("int32"), part.dictionary.cast(plain), ordered=field.type.ordered
                )
                for part in table.column(place).chunks
            ]
            if parts:
                table = table.set_column(place, field.name, arrow.chunked_array(parts))
    frame: pd.DataFrame = table.to_pandas(date_as_object=False)
    return frame


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        magic = file.read(5)
    return magic == b"PAR1\x15" or (magic.startswith(b"PAR1") and path.suffix.lower() == ".parquet")


def read_parquet(path: Path) -> pd.DataFrame:
    parquet = _require("pyarrow.parquet", "arrow", "Parquet")
    try:
        with parquet.ParquetFile(path) as file:
            check_size(file.metadata.num_rows, len(file.schema_arrow))
            return from_arrow(file.read())
    except DataError:
        raise
    except (ValueError, OSError) as error:
        raise DataError(f"{path} is not a whole Parquet file ({error}). Copy or save it again.") from error


def is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def read_workbook(path: Path, options: ReadOptions, notes: list[Note]) -> pd.DataFrame:
    """One sheet of an xlsx file. Formulas give the values that were saved with them."""
    rows = _sheet_rows(path, options, notes)
    if not rows:
        raise DataError(f"The sheet in {path} is empty. It needs a header and at least two rows.")
    width = max(len(cells) for _, cells in rows)
    check_size(len(rows), width)
    rows = [(number, [*cells, *[None] * (width - len(cells))]) for number, cells in rows]
    top = [(number, _texts(cells)) for number, cells in rows[: 200 + (options.header_row or 0)]]
    header, start = find_table(top, options, notes)
    if start == len(rows):
        raise DataError(f"The sheet in {path} has a header and no rows. It needs at least two.")
    body = rows[start:]
    while width > 1 and len(body) > 1 and is_footer(_texts(body[-1][1]), notes):
        body.pop()
    marks = decimal_marks(cell for _, cells in body[:200] for cell in cells if isinstance(cell, str))
    context = Context(options, notes, lambda at: f"row {body[at][0]} of the sheet", marks, usual=None)
    columns = {
        name: _read_column(name, [cells[place] for _, cells in body], context)
        for place, name in enumerate(name_columns(header))
    }
    return settle_unnamed(pd.DataFrame(columns), header, options, notes)


def _sheet_rows(path: Path, options: ReadOptions, notes: list[Note]) -> list[tuple[int, Any]]:
    openpyxl = _require("openpyxl", "excel", "xlsx")
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not read
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs write them wrong
            sheet = _choose_sheet(book.worksheets, options.sheet, notes)
            rows = enumerate(sheet.iter_rows(values_only=True), 1)
            return [(number, cells) for number, cells in rows if any(_texts(cells))]
        except (KeyError, SyntaxError, zipfile.BadZipFile) as error:
            raise DataError(f"{path} is not a whole xlsx file ({error}). Copy or save it again.") from error


def _choose_sheet(sheets: list[Any], choice: str | int | None, notes: list[Note]) -> Any:
    titles = [sheet.title for sheet in sheets]
    if choice is None:
        sheet = next(filter(_shows_table, sheets), sheets[0])
        if len(sheets) > 1:
            notes.append(
                Note(
                    None, f"Of the sheets {titles}, {sheet.title!r} was read. To choose another, give sheet=."
                )
            )
        return sheet
    if choice in titles:
        return sheets[titles.index(choice)]
    if str(choice).isdecimal() and 1 <= int(choice) <= len(sheets):
        return sheets[int(choice) - 1]
    raise DataError(f"There is no sheet {choice!r}. For sheet=, give one of {titles}, or its number from 1.")


def _shows_table(sheet: Any) -> bool:
    rows = sheet.iter_rows(max_row=100, values_only=True)
    return sheet.sheet_state == "visible" and sum(sum(map(bool, _texts(cells))) > 1 for cells in rows) > 2


def _read_column(name: Hashable, cells: list[Any], context: Context) -> Column:
    options = context.options
    if (
        not options.missing
        and name not in options.text
        and {type(cell) for cell in cells} <= {int, float, type(None)}
    ):
        return pd.to_numeric(pd.Series(cells, name=name))
    if any(isinstance(cell, float) for cell in cells):
        # Cells stored as numbers are beyond doubt, so they are written with the mark that the text has.
        proved = decimal_marks(cell for cell in cells if isinstance(cell, str))
        mark = options.decimal or ("," if proved == {","} else ".")
        cells = [repr(cell).replace(".", mark) if isinstance(cell, float) else cell for cell in cells]
        context = replace(context, options=replace(options, decimal=mark))
    return read_cells(pd.Series(_texts(cells), dtype=object, name=name), context)


def _texts(cells: Any) -> list[str]:
    return [
        ""
        if cell is None
        else str(pd.Timedelta(cell) if isinstance(cell, datetime.timedelta) else cell).strip()
        for cell in cells
    ]
