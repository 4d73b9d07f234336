"""A file of new rows in pieces, in bounded memory. What one piece settles, such as the order of a date, holds after it."""

import os
import re
from collections import deque
from collections.abc import Callable, Container, Hashable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from paintbox.tables import reading
from paintbox.tables.files import decoding, delimited
from paintbox.tables.files.delimited import Body, Layout, drop_footer
from paintbox.tables.files.header import settle_unnamed
from paintbox.tables.files.options import Habits, Note, ReadOptions
from paintbox.tables.files.workbooks import is_workbook
from paintbox.tables.typed_files import is_parquet, parquet_pieces, typed_reader

PIECE_BYTES = 2**22

Chooser: TypeAlias = Callable[["pd.Index[Any]"], "pd.Index[Any]"]


def read_pieces(
    source: "str | os.PathLike[str]", like: pd.DataFrame, habits: Habits, choose: Chooser, **given: Any
) -> Iterator[pd.DataFrame]:
    """At least one piece, of the columns that `choose` takes from the file's. The notices follow the last.

    A text file's other columns are not interpreted, so nothing in them is an error. Only text and Parquet are cut.
    """
    path, notes = reading.existing(source), list[Note]()
    options, chosen = reading.options_like(like, habits, given), None
    for raw in _raw_pieces(path, options, like, notes):
        frame = reading.with_index(raw, options.index)
        chosen = choose(frame.columns) if chosen is None else chosen
        yield reading.conformed(frame[chosen], like, options, notes)
        options.settle()
    kinds = {(note.column, re.sub(r"'.*'|\d+", "", note.text)): note for note in reversed(notes)}
    reading.warn_of(list(kinds.values())[::-1])


def _raw_pieces(
    path: Path, options: ReadOptions, like: pd.DataFrame, notes: list[Note]
) -> Iterator[pd.DataFrame]:
    if is_parquet(path):
        options.refuse_unused("a Parquet file", "delimiter", "encoding", "header_row", "sheet")
        return parquet_pieces(path, PIECE_BYTES // 8)
    if typed_reader(path) or is_workbook(path):
        return iter([reading.read_file(path, options, notes)])
    options.refuse_unused("a text file", "sheet")
    return _text_pieces(path, options, {*like.columns, options.index}, notes)


def _text_pieces(
    path: Path, options: ReadOptions, wanted: Container[Hashable], notes: list[Note]
) -> Iterator[pd.DataFrame]:
    """The first piece settles whether an unnamed column labels the rows."""
    parts, head = _text_parts(path, options.encoding, notes), b""
    while head.count(b"\n") < 2 * delimited.TOP_ROWS + (options.header_row or 0) and (
        part := next(parts, b"")
    ):
        head += part
    header, body = delimited.find_body(head, path, options, notes)
    body.data, body.start = body.data[body.start :], 0
    layout, start, first = Layout.of(header, body), 0, None
    while body.data:
        rest = b""
        if part := next(parts, b""):  # the last rows may be cut short, or be the start of a footer
            cut = _last_row(body)
            body.data, rest = body.data[:cut], body.data[cut:] + part
        elif len(header) > 1:
            drop_footer(body, notes)
        if body.data and len(frame := layout.frame(body, options, notes, wanted)):
            frame.index, start = pd.RangeIndex(start, start + len(frame)), start + len(frame)
            first = settle_unnamed(frame, layout.header, options, notes) if first is None else first
            labelled = not isinstance(first.index, pd.RangeIndex) or frame.columns[0] not in first
            yield (frame.set_index(frame.columns[0]).rename_axis(None) if labelled else frame)[first.columns]
        body = Body(rest, body.delimiter, body.skipped + body.data.count(b"\n"))


def _text_parts(path: Path, encoding: str | None, notes: list[Note]) -> Iterator[bytes]:
    """The whole lines of the first part give the encoding."""
    with decoding.unpacked(path) as file:
        top = file.read(PIECE_BYTES)
    wide = b"\0" in top
    top = top[: (top.rfind(b"\n") + 1 or len(top)) // 4 * 4] if wide else top.rpartition(b"\n")[0]
    with decoding.unpacked(path) as file:
        yield from decoding.utf8_parts(file, path, encoding or decoding.encoding_of(top, notes), PIECE_BYTES)


def _last_row(body: Body) -> int:
    """Where the last row starts that is surely no footnote. It may not have ended."""
    body = replace(body)
    drop_footer(body, [])
    if b'"' not in body.data:
        return body.data.rfind(b"\n", 0, -1) + 1
    last = deque(body.rows(), maxlen=1)  # a line may end inside quotes
    return body.starting_at(last[0][0]).start if last else 0
