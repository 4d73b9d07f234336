"""CSV and its kin. Arrow splits the cells, and reads the columns that are plain."""

import csv
import io
import re
from collections import Counter
from collections.abc import Container, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.tables.files.cells import Context, read_cells
from paintbox.tables.files.decoding import read_utf8
from paintbox.tables.files.header import (
    COMMENT,
    UNNAMED,
    Row,
    find_table,
    is_footer,
    name_columns,
    settle_unnamed,
)
from paintbox.tables.files.numbers import PLAIN, decimal_marks
from paintbox.tables.files.options import Note, ReadOptions
from paintbox.tables.files.plain import hold_fractions, plain_values
from paintbox.tables.limits import check_size

TOP_ROWS = 200


@dataclass
class Body:
    """The rows under the header. They begin at the byte `start`, and `skipped` counts the file's lines above them."""

    data: bytes
    delimiter: str
    skipped: int = 0
    start: int = 0

    def rows(self) -> Iterator[Row]:
        """Each row that is not empty, with the line it starts on. Cells are not stripped."""
        csv.field_size_limit(max(csv.field_size_limit(), min(len(self.data), 2**31 - 1)))
        (file := io.BytesIO(self.data)).seek(self.start)
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        lines = (line.replace('\\"', '""') for line in text) if self.delimiter == " " else text  # R's escape
        reader, number = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True), self.skipped + 1
        for cells in reader:
            if any(map(str.strip, cells)):
                yield number, cells
            number = self.skipped + reader.line_num + 1

    def top(self, count: int) -> list[Row]:
        return [(number, list(map(str.strip, cells))) for number, cells in islice(self.rows(), count)]

    def starting_at(self, number: int) -> "Body":
        start = self.start
        for _ in range(number - self.skipped - 1):
            start = self.data.index(b"\n", start) + 1
        return Body(self.data, self.delimiter, number - 1, start)

    def locate(self, position: int) -> str:
        return f"row {next(islice(self.rows(), position, None))[0]} of the file"

    def has_blanks(self, filled: int) -> bool:
        """Whether a row of empty cells lies above the last of the `filled` rows."""
        if self.data.count(b"\n", self.start) == filled:
            return False
        mark = self.delimiter.encode()
        above = self.data[self.start :].rstrip(mark + b" \n")
        return bool(re.search(rb"(?m)^( *%b)+ *$" % re.escape(mark), above))

    def cells(self, width: int, notes: list[Note], reals: Container[int] = ()) -> Any:
        """An Arrow table of text. The columns at `reals` are floats instead, if all of them can be."""
        quoted, table = self.data.find(b'"', self.start) >= 0, None
        if self.delimiter != " " and not (quoted and b' "' in self.data):  # Arrow takes such a quote as text
            with suppress(pa.ArrowInvalid):
                table = _split(self, width, quoted, max(2**20, 2**12 * width), reals)
        if table is None and reals:
            return self.cells(width, notes)
        if table is None or (quoted and any(map(_spans_lines, table.columns))):
            return _split(tidied := _tidy(self, width, notes), width, True, len(tidied.data) + 1)
        empty = pa.array(np.ones(len(table), np.bool_))
        for at, own in enumerate(table.columns):
            empty = pc.and_(empty, own.is_null() if at in reals else pc.utf8_is_space(own).fill_null(True))
            if not pc.any(empty).as_py():
                return table
        return table.filter(pc.invert(empty))


@dataclass
class Layout:
    """What the first rows settle for all of them."""

    header: list[str]
    marks: set[str]
    reals: set[int]  # the places of numbers with fractions, which cannot be codes

    @classmethod
    def of(cls, header: list[str], body: Body) -> "Layout":
        sample = [cells for _, cells in body.top(min(TOP_ROWS, 20 + 10**5 // len(header)))]
        reals = {at for at, texts in enumerate(zip(*sample[:20], strict=False)) if hold_fractions(texts)}
        return cls(
            _with_row_labels(header, sample, body), decimal_marks({*chain.from_iterable(sample)}), reals
        )

    def frame(
        self, body: Body, options: ReadOptions, notes: list[Note], wanted: Container[Hashable] | None = None
    ) -> pd.DataFrame:
        """Named columns that are not `wanted` are left empty."""
        names, usual = name_columns(self.header), None if body.delimiter == ";" else "."
        proved = "".join(self.marks) if self.marks == {"."} or (self.marks == {","} and not usual) else None
        decimal = options.decimal or proved
        reals = {
            at
            for at in self.reals
            if decimal == "." and at < len(names) and names[at] not in (*options.text, options.index)
        }
        table = body.cells(len(names), notes, reals)
        columns: dict[Hashable, Any] = dict.fromkeys(names, np.zeros(len(table), np.bool_))
        check_size(*table.shape)
        if options.fitted is not None and body.has_blanks(len(table)):
            told = "Rows with no values were passed over, and the others numbered without them."
            notes.append(Note(None, f"{told} To match the answers to the rows, give them an id and index=."))
        context = Context(options, notes, body.locate, self.marks, usual)
        places = zip(names, self.header, table.columns, strict=True)
        read = {
            name: own
            for name, written, own in places
            if wanted is None or name in wanted or written in UNNAMED
        }
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            each = pool.map if len(table) > 10_000 else map
            plains = list(each(partial(plain_values, decimal=decimal), read.values()))
        for (name, texts), plain in zip(read.items(), plains, strict=True):
            if plain is None or name in options.text:
                columns[name] = read_cells(
                    pd.Series(pd.arrays.ArrowExtensionArray(texts), name=name), context
                )
            else:
                listed = options.missing_in(name)
                columns[name] = options.without_missing(pd.Series(plain, name=name)) if listed else plain
                options.found.setdefault("decimal", set()).update([proved] * bool(proved and not usual))
            if name == options.index and _merges_labels(texts, pd.Series(columns[name])):
                columns[name] = texts.to_pandas()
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
        return Body(data, options.delimiter or declared[1].decode(), 1, declared.end())
    if options.delimiter:
        return Body(data, options.delimiter)
    if re.match(rb'\s*(\[\s*[\[{]|\{\s*"|<[?!]|<html|<table|%PDF)', data):
        raise DataError(f"{path} is JSON, markup or PDF. Save the table as CSV, Parquet or xlsx.")
    if by_r := re.match(rb'"[^"\n]*"(( "[^"\n]*")+\n|\n"[^"\n]*" [^,;\t|\n]+\n)', data):  # by write.table
        return Body(data if by_r[2] else b'"" ' + data, " ")  # one name alone would pass for a title
    scores = {}
    # A tie goes to the earlier, since commas are also found inside numbers and names.
    for delimiter in "\t;,|":
        widths = [len(cells) for _, cells in islice(Body(data, delimiter).rows(), 50)]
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
    while (start := body.data.rfind(b"\n", body.start, end)) >= 0:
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
    if longer and distinct and (body.data.startswith(b'"', body.start) or body.delimiter in " \t"):
        return ["", *header]
    while len(header) > 1 and not header[-1] and all(len(cells) < len(header) for cells in sample):
        header = header[:-1]
    return header


def _split(body: Body, width: int, quoted: bool, block: int, reals: Container[int] = ()) -> Any:
    """An empty cell is null. No row may be longer than a `block`."""
    kinds = {str(at): pa.float64() if at in reals else pa.string() for at in range(width)}
    return arrow_csv.read_csv(
        pa.BufferReader(pa.py_buffer(body.data or b"\n")[body.start :]),
        arrow_csv.ReadOptions(column_names=list(kinds), block_size=min(block, 2**28)),
        arrow_csv.ParseOptions(delimiter=body.delimiter, newlines_in_values=quoted),
        arrow_csv.ConvertOptions(
            check_utf8=False, column_types=kinds, null_values=[""], strings_can_be_null=True
        ),
    )


def _merges_labels(texts: Any, read: Column) -> bool:
    """As 1.1 and 1.10 would be."""
    return bool(read.dtype.kind == "f" and read.nunique(dropna=False) < len(texts.unique()))


def _spans_lines(texts: Any) -> bool:
    return texts.type == pa.string() and any(b"\n" in part.buffers()[2].to_pybytes() for part in texts.chunks)


def _tidy(body: Body, width: int, notes: list[Note]) -> Body:
    """The rows again, less empty ones and empty cells past the last column. Other ragged rows are refused."""
    text, lines = io.StringIO(), body.skipped + body.data.count(b"\n", body.start)
    writer = csv.writer(text, delimiter=body.delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for number, cells in body.rows():
        spanned = sum(cell.count("\n") for cell in cells)
        if number + spanned > lines:
            raise DataError(f"A quote in row {number} is never closed. Close it, or remove it.")
        edges = body.delimiter + "\n"  # which follow a lone quote, and come before the next
        if any("\n" in cell and cell[0] in edges and cell[-1] in edges for cell in cells) or any(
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
