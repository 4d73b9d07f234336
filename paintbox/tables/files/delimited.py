"""CSV and its kin. Arrow splits the cells, and reads the columns that are plain."""

import csv
import io
import re
from collections import Counter
from collections.abc import Container, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from paintbox.errors import DataError
from paintbox.tables.files.cells import Context, read_cells
from paintbox.tables.files.decoding import read_utf8
from paintbox.tables.files.header import COMMENT, Row, find_table, is_footer, name_columns, settle_unnamed
from paintbox.tables.files.numbers import PLAIN, decimal_marks
from paintbox.tables.files.options import Note, ReadOptions
from paintbox.tables.files.plain import plain_values
from paintbox.tables.limits import check_size

TOP_ROWS = 200


@dataclass
class Body:
    """The rows under the header. `skipped` counts the file's lines above them."""

    data: bytes
    delimiter: str
    skipped: int = 0

    def rows(self) -> Iterator[Row]:
        """Each row that is not empty, with the line it starts on. Cells are not stripped."""
        csv.field_size_limit(max(csv.field_size_limit(), min(len(self.data), 2**31 - 1)))
        lines = io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8", newline="")
        reader, number = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True), self.skipped + 1
        for cells in reader:
            if any(map(str.strip, cells)):
                yield number, cells
            number = self.skipped + reader.line_num + 1

    def top(self, count: int) -> list[Row]:
        return [(number, [cell.strip() for cell in cells]) for number, cells in islice(self.rows(), count)]

    def starting_at(self, number: int) -> "Body":
        start = 0
        for _ in range(number - self.skipped - 1):
            start = self.data.index(b"\n", start) + 1
        return Body(self.data[start:], self.delimiter, number - 1)

    def locate(self, position: int) -> str:
        return f"row {next(islice(self.rows(), position, None))[0]} of the file"

    def cells(self, width: int, notes: list[Note]) -> Any:
        """An Arrow table of text."""
        quoted, table = b'"' in self.data, None
        if self.delimiter != " " and not (quoted and b' "' in self.data):  # Arrow takes such a quote as text
            with suppress(pa.ArrowInvalid):
                table = _split(self, width, quoted)
        if table is None or (
            quoted and any(pc.any(pc.match_substring(one, "\n")).as_py() for one in table.columns)
        ):
            return _split(_tidy(self, width, notes), width, True)
        filled = pc.not_equal(pc.utf8_trim_whitespace(table[0]), "")
        for texts in table.columns[1:]:
            if pc.all(filled).as_py():
                return table
            filled = pc.or_(filled, pc.not_equal(pc.utf8_trim_whitespace(texts), ""))
        return table.filter(filled)


@dataclass
class Layout:
    """What the first rows settle for all of them."""

    header: list[str]
    marks: set[str]

    @classmethod
    def of(cls, header: list[str], body: Body) -> "Layout":
        sample = [cells for _, cells in body.top(TOP_ROWS)]
        return cls(_with_row_labels(header, sample, body), decimal_marks({*chain.from_iterable(sample)}))

    def frame(
        self, body: Body, options: ReadOptions, notes: list[Note], wanted: Container[Hashable] | None = None
    ) -> pd.DataFrame:
        """Named columns that are not `wanted` are left empty."""
        names, usual = name_columns(self.header), None if body.delimiter == ";" else "."
        table, columns = body.cells(len(names), notes), {}
        check_size(*table.shape)
        context = Context(options, notes, body.locate, self.marks, usual)
        proved = "".join(self.marks) if self.marks == {"."} or (self.marks == {","} and not usual) else None
        mark = options.decimal or proved
        for name, written, texts in zip(names, self.header, table.columns, strict=True):
            if wanted is not None and name not in wanted and written not in ("", "Unnamed: 0"):
                columns[name] = pd.Series(False, pd.RangeIndex(len(table)))
            elif name not in options.text and (plain := plain_values(texts, mark)) is not None:
                columns[name] = options.without_missing(pd.Series(plain, name=name, copy=False))
                options.found.setdefault("decimal", set()).update([proved] * bool(proved and not usual))
            else:
                cells = pd.Series(pd.arrays.ArrowExtensionArray(texts), name=name)
                columns[name] = read_cells(cells, context)
        return pd.DataFrame(columns, copy=False)


def read_delimited(path: Path, options: ReadOptions, notes: list[Note]) -> pd.DataFrame:
    """The table in a text file."""
    header, body = find_body(read_utf8(path, options.encoding, notes), path, options, notes)
    if len(header) > 1:
        drop_footer(body, notes)
    layout = Layout.of(header, body)
    check_size(0, len(layout.header))
    return settle_unnamed(layout.frame(body, options, notes), layout.header, options, notes)


def find_body(data: bytes, path: Path, options: ReadOptions, notes: list[Note]) -> tuple[list[str], Body]:
    """The header's cells, and the rows under it."""
    whole = _with_delimiter(data, path, options)
    top = whole.top(TOP_ROWS + (options.header_row or 0))
    if not top:
        raise DataError(f"{path} is empty. It needs a header line and at least two rows.")
    header, start = find_table(top, options, notes)
    if start == len(top):
        raise DataError(f"{path} has a header and no rows. It needs at least two.")
    return header, whole.starting_at(top[start][0])


def _with_delimiter(data: bytes, path: Path, options: ReadOptions) -> Body:
    """The file with its delimiter: the one that gives most rows the same number of cells."""
    declared = re.match(rb'"?sep=([ -~\t])"?\n', data)  # Excel's way to name it
    if declared:
        return Body(data[declared.end() :], options.delimiter or declared[1].decode(), 1)
    if options.delimiter:
        return Body(data, options.delimiter)
    if re.match(rb'\s*(\[\s*[\[{]|\{\s*"|<[?!]|<html|<table|%PDF)', data):
        raise DataError(f"{path} is JSON, markup or PDF. Save the table as CSV, Parquet or xlsx.")
    if re.match(rb'"[^"\n]*"( "[^"\n]*")+\n', data):  # as R's write.table has it
        return Body(data, " ")
    scores, top = {}, data[: data.find(b"\n", 2**22) + 1 or None]
    # A tie goes to the earlier, since commas are also found inside numbers and names.
    for delimiter in "\t;,|":
        widths = [len(cells) for _, cells in islice(Body(top, delimiter).rows(), 50)]
        for width, rows in Counter(reversed(widths)).most_common(1):
            if width > 1:
                scores[delimiter] = rows / len(widths)
    return Body(data, max(scores, key=scores.__getitem__, default=_lone_delimiter(data)))


def _lone_delimiter(data: bytes) -> str:
    """For a file with none of the usual delimiters: spaces if they part numbers, or else one column."""
    lines = data[: 2**16].decode(errors="ignore").splitlines()
    rows = [line.split() for line in lines if line.strip() and not COMMENT.match(line)][:20]
    widths = list(map(len, rows))
    even = len(set(widths[1:])) == 1 and widths[1] - widths[0] in (0, widths[0] > 1)
    return " " if even and len(rows[1]) > 1 and any(map(PLAIN["."].fullmatch, rows[-1])) else ","


def drop_footer(body: Body, notes: list[Note]) -> None:
    end = len(body.data)
    while (start := body.data.rfind(b"\n", 0, end)) >= 0:
        last = Body(body.data[start:end], body.delimiter).top(1)
        if last and (body.data.count(b'"', start, end) % 2 or not is_footer(last[0][1], notes)):
            break
        end = start
    if end < len(body.data) - 1:
        body.data = body.data[: end + 1]


def _with_row_labels(header: list[str], sample: list[list[str]], body: Body) -> list[str]:
    """R's write.table starts each row with a label, and the header with nothing for it."""
    longer = all(len(cells) == len(header) + 1 for cells in sample) and any(cells[-1] for cells in sample)
    distinct = len({cells[0] for cells in sample}) == len(sample)
    if longer and distinct and (body.data.startswith(b'"') or body.delimiter in " \t"):
        return ["", *header]
    while len(header) > 1 and not header[-1] and all(len(cells) < len(header) for cells in sample):
        header = header[:-1]
    return header


def _split(body: Body, width: int, quoted: bool) -> Any:
    names, longest = list(map(str, range(width))), min(len(body.data) + 1, 2**31 - 1)
    return arrow_csv.read_csv(
        pa.BufferReader(body.data or b"\n"),
        arrow_csv.ReadOptions(column_names=names, block_size=min(longest, 2**28)),
        arrow_csv.ParseOptions(delimiter=body.delimiter, newlines_in_values=quoted),
        arrow_csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.string()), null_values=[]
        ),
    )


def _tidy(body: Body, width: int, notes: list[Note]) -> Body:
    """The rows again, less empty ones and empty cells past the last column. Other ragged rows are refused."""
    text, lines = io.StringIO(), body.skipped + body.data.count(b"\n")
    writer = csv.writer(text, delimiter=body.delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for number, cells in body.rows():
        spanned = sum(cell.count("\n") for cell in cells)
        if number + spanned > lines:
            raise DataError(f"A quote in row {number} is never closed. Close it, or remove it.")
        if spanned and any(
            0 < cell.count(body.delimiter) == cell.count("\n") * (width - 1) for cell in cells
        ):
            advice = "If those are rows of their own, the quotes are ditto marks: write their values out."
            told = f"Rows {number} to {number + spanned} were read as one, since quotes enclose them."
            notes.append(Note(None, f"{told} {advice}"))
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise DataError(
                f"Row {number} of the file has {len(cells)} cell{'s' * (len(cells) > 1)}, split at {body.delimiter!r}, and the header has "
                f"{width}. Give one cell per column, with quotes around a cell that holds {body.delimiter!r}; "
                "or give delimiter= or header_row=."
            )
        writer.writerow(cells[:width])
    return Body(text.getvalue().encode(), body.delimiter)
