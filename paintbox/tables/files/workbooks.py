"""A sheet of an xlsx file."""

import datetime
import re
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
from paintbox.tables.files.header import find_table, is_footer, name_columns, settle_unnamed
from paintbox.tables.files.numbers import decimal_marks
from paintbox.tables.files.options import Note, ReadOptions, require_extra
from paintbox.tables.limits import check_size, check_unpacked


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(4) == b"\xd0\xcf\x11\xe0":
            raise DataError(f"{path} is an old or password-protected workbook. Save it as plain xlsx or CSV.")
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def read_workbook(path: Path, options: ReadOptions, notes: list[Note]) -> pd.DataFrame:
    """One sheet of an xlsx file. Formulas give the values that were saved with them."""
    rows, merged, formulas = _sheet_rows(path, options, notes)
    if not rows:
        raise DataError(f"The sheet in {path} is empty. It needs a header and at least two rows.")
    width = max(len(cells) for _, cells in rows)
    check_size(len(rows), width)
    rows = [(number, [*cells, *[None] * (width - len(cells))]) for number, cells in rows]
    top = [(number, _texts(cells)) for number, cells in rows[: 200 + (options.header_row or 0)]]
    header, start = find_table(top, options, notes)
    if start == len(rows):
        _check_calculated(formulas, {cell.row: () for cell in formulas}, path)
        raise DataError(f"The sheet in {path} has a header and no rows. It needs at least two.")
    body = rows[start:]
    while width > 1 and len(body) > 1 and is_footer(_texts(body[-1][1]), notes):
        body.pop()
    # A row of nothing but such formulas looks empty.
    _check_calculated(formulas, {number: () for number in range(body[0][0], body[-1][0])} | dict(body), path)
    _fill_merged(dict(body), merged)
    marks = decimal_marks(cell for _, cells in body[:200] for cell in cells if isinstance(cell, str))
    context = Context(options, notes, lambda at: f"row {body[at][0]} of the sheet", marks, usual=None)
    columns = {
        name: _read_column(name, [cells[place] for _, cells in body], context)
        for place, name in enumerate(name_columns(header))
    }
    return settle_unnamed(pd.DataFrame(columns), header, options, notes)


def _sheet_rows(
    path: Path, options: ReadOptions, notes: list[Note]
) -> tuple[list[tuple[int, Any]], list[Any], list[Any]]:
    """The rows that are not empty, the ranges of merged cells, and formulas that await calculation."""
    openpyxl = require_extra("openpyxl", "excel", "xlsx")
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not read
        try:
            archive = zipfile.ZipFile(file)
            check_unpacked(path, sum(member.file_size for member in archive.infolist()))
            # Only the slow way of opening shows merged cells.
            quick = not any(
                b"mergeCell" in archive.read(name) for name in archive.namelist() if "worksheets/" in name
            )
            book = openpyxl.load_workbook(file, read_only=quick, data_only=True)
            for sheet in book.worksheets if quick else ():
                sheet.reset_dimensions()  # some programs write them wrong
            sheet = _choose_sheet(book.worksheets, options.sheet, notes)
            rows = [
                (number, cells)
                for number, cells in enumerate(sheet.iter_rows(values_only=True), 1)
                if any(_texts(cells))
            ]
            formulas = []
            if re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")):
                (written := openpyxl.load_workbook(file, read_only=True)[sheet.title]).reset_dimensions()
                formulas = [cell for cells in written.iter_rows() for cell in cells if cell.data_type == "f"]
            return rows, [] if quick else list(sheet.merged_cells.ranges), formulas
        except (KeyError, SyntaxError, zipfile.BadZipFile) as error:
            raise DataError(f"{path} is not a whole xlsx file ({error}). Copy or save it again.") from error


def _check_calculated(formulas: list[Any], rows: dict[int, Any], path: Path) -> None:
    """A program that writes formulas saves 0 or nothing as their values, and asks for them to be worked out on opening."""
    inside = [cell for cell in formulas if cell.row in rows]
    valued = {cell.column for cell in inside if any(rows[cell.row][cell.column - 1 : cell.column])}
    for cell in (cell for cell in inside if cell.column not in valued):
        raise DataError(
            f"The formulas in {path}, such as that of {cell.coordinate}, were never calculated, so they have no "
            "values. Open it in a spreadsheet and save it again."
        )


def _fill_merged(rows: dict[int, list[Any]], merged: list[Any]) -> None:
    for one in (one for one in merged if one.min_row in rows):
        for number, column in one.cells:
            if number in rows and column <= len(rows[number]):
                rows[number][column - 1] = rows[one.min_row][one.min_col - 1]


def _choose_sheet(sheets: list[Any], choice: str | int | None, notes: list[Note]) -> Any:
    titles = [sheet.title for sheet in sheets]
    if choice is None:
        sheet = next(filter(_shows_table, sheets), sheets[0])
        if len(sheets) > 1:
            told = f"Of the sheets {titles}, {sheet.title!r} was read. To choose another, give sheet=."
            notes.append(Note(None, told))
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
    if name not in options.text and {type(cell) for cell in cells} <= {int, float, type(None)}:
        return options.without_missing(pd.to_numeric(pd.Series(cells, name=name)))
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
