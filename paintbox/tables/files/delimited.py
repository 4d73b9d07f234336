"""CSV and its kin. The first rows show which columns are plain numbers, and pandas' C parser reads those."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.tables.files.cells import MISSING, Context, read_cells
from paintbox.tables.files.decoding import read_utf8
from paintbox.tables.files.header import COMMENT, Row, find_table, is_footer, name_columns, settle_unnamed
from paintbox.tables.files.numbers import CODE, PLAIN, decimal_marks, to_number
from paintbox.tables.files.options import Note, ReadOptions
from paintbox.tables.limits import check_size

TOP_ROWS = 200
_CHUNK = 2**18  # bytes that are scanned at once, within the cache
_BLANK = ["", *sorted(MISSING)]


@dataclass
class Body:
    """The rows under the header. `skipped` counts the file's lines above them."""

    data: bytes
    delimiter: str
    skipped: int = 0

    def rows(self) -> Iterator[Row]:
        """Each row that is not empty, with the line it starts on. Cells are not stripped."""
        lines = io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8", newline="")
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        number = self.skipped + 1
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield number, cells
                number = self.skipped + reader.line_num + 1
        except csv.Error as error:
            raise DataError(
                f"Row {number} has a cell that does not end ({error}). Close its quote."
            ) from error

    def top(self, count: int) -> list[Row]:
        return [(number, [cell.strip() for cell in cells]) for number, cells in islice(self.rows(), count)]

    def starting_at(self, number: int) -> "Body":
        start = 0
        for _ in range(number - self.skipped - 1):
            start = self.data.index(b"\n", start) + 1
        return Body(self.data[start:], self.delimiter, number - 1)

    def count(self, character: str) -> int:
        """Several times as fast as `bytes.count`."""
        data = np.frombuffer(self.data, np.uint8)
        parts = (data[start : start + _CHUNK] for start in range(0, len(data), _CHUNK))
        return sum(int(np.count_nonzero(part == ord(character))) for part in parts)

    def locate(self, position: int) -> str:
        return f"row {next(islice(self.rows(), position, None))[0]} of the file"

    def parse(self, width: int, **options: Any) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such columns are read again, as text
            frame: pd.DataFrame = pd.read_csv(
                io.BytesIO(self.data),
                sep=self.delimiter,
                header=None,
                names=range(width),
                keep_default_na=False,
                skipinitialspace=True,
                **options,
            )
        return frame


@dataclass
class Layout:
    """What the first rows settle for all of them."""

    header: list[str]
    names: list[Hashable]
    sample: list[list[str]]
    marks: set[str]
    decimal: str
    usual: str | None

    @classmethod
    def of(cls, header: list[str], body: Body, options: ReadOptions) -> "Layout":
        sample = [cells for _, cells in body.top(TOP_ROWS)]
        header = _with_row_labels(header, sample, body)
        check_size(body.count("\n"), len(header))
        names = name_columns(header)
        marks = decimal_marks({cell for cells in sample for cell in cells})
        decimal = options.decimal or ("," if marks == {","} and body.delimiter != "," else ".")
        return cls(header, names, sample, marks, decimal, None if body.delimiter == ";" else ".")

    def columns(self, body: Body, options: ReadOptions) -> Iterator[tuple[Column, bool]]:
        """Each column, and whether it is still text."""
        settled = bool(options.decimal) or self.marks == {self.decimal}
        frame, texts = _read_columns(body, self.sample, self.names, options, self.decimal, settled=settled)
        listed = [value for text in options.missing if (value := to_number(text, self.decimal)) is not None]
        for place, name in enumerate(self.names):
            column = pd.Series(frame[place], name=name, copy=False)
            yield (
                column.mask(column.isin(listed)) if listed and place not in texts else column,
                place in texts,
            )


def read_delimited(path: Path, options: ReadOptions, notes: list[Note]) -> pd.DataFrame:
    """The table in a text file."""
    whole = split(read_utf8(path, options.encoding, notes), path, options)
    header, body = find_body(whole, path, options, notes)
    if len(header) > 1:
        drop_footer(body, notes)
    layout = Layout.of(header, body, options)
    context = Context(options, notes, body.locate, layout.marks, layout.usual)
    columns = {
        column.name: read_cells(column, context) if is_text else column
        for column, is_text in layout.columns(body, options)
    }
    return settle_unnamed(pd.DataFrame(columns, copy=False), layout.header, options, notes)


def find_body(whole: Body, path: Path, options: ReadOptions, notes: list[Note]) -> tuple[list[str], Body]:
    """The header's cells, and the rows under it."""
    top = whole.top(TOP_ROWS + (options.header_row or 0))
    if not top:
        raise DataError(f"{path} is empty. It needs a header line and at least two rows.")
    header, start = find_table(top, options, notes)
    if start == len(top):
        raise DataError(f"{path} has a header and no rows. It needs at least two.")
    return header, whole.starting_at(top[start][0])


def split(data: bytes, path: Path, options: ReadOptions) -> Body:
    """The file with its delimiter: the one that gives most rows the same number of cells."""
    declared = re.match(rb'"?sep=([ -~\t])"?\n', data)  # Excel's way to name it
    if declared:
        return Body(data[declared.end() :], options.delimiter or declared[1].decode(), 1)
    if options.delimiter:
        return Body(data, options.delimiter)
    if re.match(rb'\s*(\[\s*[\[{]|\{\s*"|<[?!]|<html|<table|%PDF)', data):
        raise DataError(f"{path} is JSON, markup or PDF. Save the table as CSV, Parquet or xlsx.")
    scores = {}
    # A tie goes to the earlier, since commas are also found inside numbers and names.
    for delimiter in "\t;,|":
        try:
            widths = [len(cells) for _, cells in islice(Body(data, delimiter).rows(), 50)]
        except DataError:
            continue
        for width, rows in Counter(reversed(widths)).most_common(1):
            if width > 1:
                scores[delimiter] = rows / len(widths)
    return Body(data, max(scores, key=scores.__getitem__, default=_lone_delimiter(data)))


def _lone_delimiter(data: bytes) -> str:
    """For a file with none of the usual delimiters: spaces if they part numbers, or else one column."""
    lines = data[: 2**16].decode(errors="ignore").splitlines()
    rows = [line.split() for line in lines if line.strip() and not COMMENT.match(line)][:20]
    even = len({len(cells) for cells in rows}) == 1 and len(rows[0]) > 1
    return " " if even and any(map(PLAIN["."].fullmatch, rows[-1])) else ","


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
    """R's write.table starts each row with a quoted label, and the header with nothing for it."""
    longer = all(len(cells) == len(header) + 1 for cells in sample) and any(cells[-1] for cells in sample)
    labelled = body.data.startswith(b'"') and len({cells[0] for cells in sample}) == len(sample)
    if longer and labelled:
        return ["", *header]
    while len(header) > 1 and not header[-1] and all(len(cells) < len(header) for cells in sample):
        header = header[:-1]
    return header


def _read_columns(
    body: Body,
    sample: list[list[str]],
    names: list[Hashable],
    options: ReadOptions,
    decimal: str,
    *,
    settled: bool,
) -> tuple[pd.DataFrame, set[int]]:
    """Every column, by its place, and the places of those that are still text."""
    width = len(names)
    if any(len(cells) != width for cells in sample):
        body = _tidy(body, width)
    texts = {
        place
        for place, name in enumerate(names)
        if name in options.text
        or not _plain({cells[place] for cells in sample if place < len(cells)}, decimal, settled)
    }
    kinds = dict.fromkeys(texts, object)  # "category" is quicker, but may turn 1.10 into 1.1
    blanks = {place: [] if place in texts else _BLANK for place in range(width)}
    try:
        frame = body.parse(width, dtype=kinds, na_values=blanks, decimal=decimal)
    except pd.errors.ParserError as error:
        tidied = _tidy(body, width)
        if "Expected" not in str(error):  # pandas' word for a long row, whose last cells were only empty
            *_, (number, _) = body.rows()
            raise DataError(f"A quote in row {number} is never closed. Close it, or remove it.") from error
        body = tidied
        frame = body.parse(width, dtype=kinds, na_values=blanks, decimal=decimal)
    if not _is_regular(body, frame):
        body = _tidy(body, width)
        frame = body.parse(width, dtype=kinds, na_values=blanks, decimal=decimal)

    # What the first rows could not show: a word, a code or a doubtful decimal point further down.
    padded = _has_leading_zeros(body)
    again = []
    for place in sorted(set(range(width)) - texts):
        values = frame[place].to_numpy()
        kind = values.dtype.kind
        if kind not in "if" or (kind == "f" and not settled) or (padded and not (values % 1 > 0).any()):
            again.append(place)
    if again:
        frame[again] = body.parse(width, usecols=again, dtype=object, na_values=[""])
    return frame, texts | set(again)


def _plain(cells: Iterable[str], decimal: str, settled: bool) -> bool:
    return all(
        cell in _BLANK
        or (PLAIN[decimal].fullmatch(cell) and not CODE.fullmatch(cell) and (settled or decimal not in cell))
        for cell in cells
    )


def _is_regular(body: Body, frame: pd.DataFrame) -> bool:
    """Whether no row is empty, short or long. pandas pads a short row without a word."""
    rows, width = frame.shape
    last = frame[width - 1]
    unfilled = last.hasnans or (
        last.dtype.kind == "O" and not all(str(cell).strip() for cell in last.unique())
    )
    counted = body.count(body.delimiter) == rows * (width - 1)
    if counted and not unfilled:
        return True
    if counted and b'"' not in body.data:
        separators = re.escape(body.delimiter.encode())
        return not re.search(rb"\n[ \t]*%s[ \t%s]*(\n|$)" % (separators, separators), body.data)
    return Counter(len(cells) for _, cells in body.rows()) == {width: rows}


def _tidy(body: Body, width: int) -> Body:
    """The rows again, less empty ones and empty cells past the last column. Other ragged rows are refused."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=body.delimiter, lineterminator="\n")
    for number, cells in body.rows():
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise DataError(
                f"Row {number} of the file has {len(cells)} cell{'s' * (len(cells) > 1)}, split at {body.delimiter!r}, and the header has "
                f"{width}. Give one cell per column, with quotes around a cell that holds {body.delimiter!r}; "
                "or give delimiter= or header_row=."
            )
        writer.writerow(cells[:width])
    return Body(text.getvalue().encode(), body.delimiter)


def _has_leading_zeros(body: Body) -> bool:
    """Whether some cell may start as 007 does. A regular expression would take as long as the parsing."""
    data = np.frombuffer(body.data, np.uint8)
    before = np.frombuffer(f'{body.delimiter}\n" '.encode(), np.uint8)
    for start in range(0, len(data), _CHUNK):
        part = data[start : start + _CHUNK + 2]
        digit = part - np.uint8(ord("0")) < 10
        suspects = (part[1:-1] == ord("0")) & digit[2:] & ~digit[:-2]
        if np.isin(part[:-2][suspects], before).any():
            return True
    return False
