"""Where the table lies among a file's rows: below its titles, above its footnotes, beside its row labels."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise

import pandas as pd

from paintbox.errors import DataError
from paintbox.tables.files.cells import ESCAPED, is_value, lacks_value
from paintbox.tables.files.numbers import is_number
from paintbox.tables.files.options import Note, ReadOptions

Row = tuple[int, list[str]]  # its number in the file, from 1, and its stripped cells
_FOOTNOTE = re.compile(
    r"#|\*|©|\(?\d+ (rows|records)|(sources?|notes?|generated|exported|printed|end of)\b", re.IGNORECASE
)
COMMENT = re.compile(r"[#%]+(\s|$)")
UNNAMED = ("", "Unnamed: 0")
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
ROW_LABELS = Note(
    None, "The unnamed first column was taken as the rows' labels. To model it, give index=False."
)


class HeaderError(DataError):
    """The row that was taken as the header cannot be one."""


def check_unique(names: "pd.Index[str]", error: type[DataError] = DataError) -> None:
    """Refuse repeated column names."""
    if names.has_duplicates:
        repeated = ", ".join(repr(name) for name in names[names.duplicated()].unique().tolist())
        raise error(f"More than one column is called {repeated}. Give each column its own name.")


def find_table(rows: Sequence[Row], options: ReadOptions, notes: list[Note]) -> tuple[list[str], int]:
    """Among the first rows that are not empty: the header's cells, and the position of the first row of data."""
    if options.header_row is False:
        start = next((at for at, (_, cells) in enumerate(rows) if not COMMENT.match(cells[0])), 0)
        if start:
            notes.append(Note(None, f"The comments above row {rows[start][0]} were left out."))
        return [""] * len(rows[start][1]), start
    position = _find_header(rows, options, notes)
    below = rows[position + 1 :]
    return rows[position][1], position + 1 + (bool(below) and _is_units(below, notes))


def _find_header(rows: Sequence[Row], options: ReadOptions, notes: list[Note]) -> int:
    if options.header_row is not None:
        for position, (number, _) in enumerate(rows):
            if number == options.header_row:
                return position
        raise DataError(
            f"Row {options.header_row} is empty or past the table's top. Give another header_row=."
        )
    width = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    used = max(_filled(cells) for _, cells in rows if len(cells) == width)
    position = next((at for at in range(min(len(rows) - 1, 100)) if not _is_title(rows, at, width, used)), 0)
    number, names = rows[position]
    if position:
        title = next(filter(None, rows[0][1]))[:40]
        told = f"Row {number} was taken as the header, and the text above it ({title!r}) left out."
        notes.append(Note(None, f"{told} To choose another, give header_row=."))
    below = [cells for _, cells in rows[position + 1 : position + 21] if len(cells) == len(names)]
    _check_names(rows[position], below, notes)
    return position


def _is_title(rows: Sequence[Row], at: int, width: int, used: int) -> bool:
    cells, below = rows[at][1], rows[at + 1][1]
    if 2 * _filled(cells) <= used and (cells[0] or used > 2):
        return True
    if len(cells) == width:
        return False
    names_below = len(below) == width and not any(map(is_value, below))
    return (
        cells[0].startswith("#")
        or bool(COMMENT.match(cells[0]))
        or _filled(below) < used - 1
        and len(below) != width
        or names_below
        and any(is_value(cell) for _, later in rows[at + 2 : at + 5] for cell in later)
    )


def _check_names(header: Row, body: list[list[str]], notes: list[Note]) -> None:
    """Refuse a header that has values wherever the rows below have."""
    number, names = header
    above = [
        name
        for name, *cells in zip(names, *body, strict=True)
        if not lacks_value(name) and any(map(is_value, cells))
    ]
    if not above or not all(map(is_value, above)):
        return
    whole = [int(name) for name in above if name.isdecimal()]
    if len(whole) == len(above) > 1 and {after - before for before, after in pairwise(whole)} == {1}:
        told = f"The numbers in row {number} were taken as names. If they are data, give header_row=False."
        notes.append(Note(None, told))
        return
    raise HeaderError(
        f"Row {number} looks like data, not names: it has {above[0]!r}. If there is no header, give "
        f"header_row=False. If these are the names, give header_row={number}."
    )


def _is_units(rows: Sequence[Row], notes: list[Note]) -> bool:
    """Whether the first row under a header has words or only dashes over columns of values, which is noted."""
    number, first = rows[0]
    below = [cells for _, cells in rows[1:21] if len(cells) == len(first)]
    above = []
    for cell, *cells in zip(first, *below, strict=True):
        filled = [one for one in cells if not lacks_value(one)]
        if filled and not lacks_value(cell) and all(map(is_value, filled)):
            if is_value(cell):
                return False
            above.append(cell)
    # Where dashes are the file's way to leave a cell empty, they come again below.
    if set(first) <= {"", "-"} and _filled(first) > 1 and len(below) > 1 and not any("-" in x for x in below):
        above = [cell for cell in first if cell]
    symbol = len(above) == 1 and (not above[0].isalpha() or len(first) > 1)
    stray = len(above) == 1 and not (symbol and sum(not lacks_value(cell) for cell in first) == 1)
    if not above or stray:
        return False
    notes.append(
        Note(None, f"Row {number} was left out, as units or more of the header: it has {above[0]!r}.")
    )
    return True


def is_footer(cells: Sequence[str], notes: list[Note]) -> bool:
    """Whether a last row is a footnote or the totals, which is then noted."""
    first = next(filter(None, cells), "")
    totals = _TOTAL.fullmatch(first) and all(
        is_number(cell) or lacks_value(cell) or cell == first for cell in cells
    )
    footnote = _FOOTNOTE.match(first) and not lacks_value(first) and _filled(cells) == 1
    if totals or footnote:
        notes.append(Note(None, f"The row {first[:40]!r} at the end was left out, as a footnote or total."))
    return bool(totals or footnote)


def name_columns(header: Sequence[str]) -> list[Hashable]:
    """The header's names. A column with none is called by its place, from 1."""
    names: list[Hashable] = [
        name[bool(ESCAPED.match(name)) :] or f"column {place}" for place, name in enumerate(header, 1)
    ]
    check_unique(pd.Index(names), HeaderError)
    return names


def settle_unnamed(
    frame: pd.DataFrame, header: Sequence[str], options: ReadOptions, notes: list[Note]
) -> pd.DataFrame:
    """Drop unnamed empty columns, and make an unnamed first column the index if it can label the rows."""
    if options.header_row is False:
        return frame
    unnamed = [name for name, written in zip(frame.columns, header, strict=True) if written in UNNAMED]
    if empty := [name for name in unnamed if frame[name].isna().all()]:
        frame = frame.drop(columns=empty)
    for name in (name for name in unnamed if name in frame and name != options.index):
        column = frame[name]
        labels = column.dtype.kind != "f" and column.is_unique and not column.hasnans
        if name == frame.columns[0] and options.index is None and labels and frame.shape[1] > 1:
            frame = frame.set_index(name).rename_axis(None)
            notes.append(ROW_LABELS)
        elif options.index is not False or name != frame.columns[0]:
            notes.append(
                Note(name, "it has no name in the header. If the header is another row, give header_row=.")
            )
    return frame


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))
