"""Text and Parquet files, some rows at a time. What a column of text spells is left to the caller, who sees all."""

from collections import deque
from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.tables.files.cells import Context, read_cells
from paintbox.tables.files.decoding import find_encoding, utf8_parts
from paintbox.tables.files.delimited import TOP_ROWS, Body, Layout, drop_footer, find_body, split
from paintbox.tables.files.foreign import _require, from_arrow
from paintbox.tables.files.numbers import decimal_marks
from paintbox.tables.files.options import Note, ReadOptions
from paintbox.tables.frames import holds_text, parse_text

PIECE_BYTES = 2**22
_HEAD_BYTES = 2**18  # read at once, until there are rows enough to find the table
_PARQUET_CELL_BYTES = 8

Piece: TypeAlias = tuple[pd.DataFrame, set[Hashable]]  # some rows, and which of their columns are still text


class TextFile:
    """Its rows are labelled by their positions."""

    def __init__(self, path: Path, options: ReadOptions, notes: list[Note]) -> None:
        self._path, self._options, self._notes = path, options, notes
        self._encoding = options.encoding or find_encoding(path, notes)
        head, enough = b"", 3 * TOP_ROWS + (options.header_row or 0)
        for part in utf8_parts(path, self._encoding, _HEAD_BYTES):
            head += part
            if head.count(b"\n") > enough and len(split(head, path, options).top(enough)) == enough:
                break
        head = head.removesuffix(b"\x1a")
        header, body = find_body(split(head, path, options), path, options, notes)
        self._start, self._above = len(head) - len(body.data), replace(body, data=b"")
        self._has_footer = len(header) > 1
        if self._has_footer:
            drop_footer(body, [])
        self._layout = Layout.of(header, body, options)
        self._cuts: list[int] = []  # kept for later passes, since quotes make them slow to find
        self._lengths: list[int] = []
        self.columns = pd.Index(self._layout.names)
        unnamed = self._layout.header[0] in ("", "Unnamed: 0") and options.header_row is not False
        self.may_start_with_labels = unnamed and len(self.columns) > 1

    def pieces(self, texts: Collection[Hashable]) -> Iterator[Piece]:
        """The columns in `texts` stay text, even where they look plain."""
        options, self._lengths = replace(self._options, text=[*self._options.text, *texts]), []
        for body in self._bodies():
            # pandas must be warned of a ragged first row, or it takes the first column for an index.
            layout = replace(self._layout, sample=[*self._layout.sample, body.top(1)[0][1]])
            columns = list(layout.columns(body, options))
            frame = pd.DataFrame({column.name: column for column, _ in columns}, copy=False)
            start = sum(self._lengths)
            self._lengths.append(len(frame))
            frame.index = pd.RangeIndex(start, start + len(frame))
            yield frame, {column.name for column, is_text in columns if is_text}

    def read_text(self, column: Column, context: Context) -> Column:
        return read_cells(column, replace(context, marks=self._layout.marks, usual=self._layout.usual))

    def locate(self, row: Any) -> str:
        for body, length in zip(self._bodies(), self._lengths, strict=False):
            if row < length:
                return body.locate(row)
            row -= length
        raise DataError(f"{self._path} changed while it was read. Try again once it is whole.")

    def _bodies(self) -> Iterator[Body]:
        """Runs of whole rows. One is held back to take in the file's end, so that none is short."""
        held, rest, skip = self._above, self._above, self._start
        for number, part in enumerate(utf8_parts(self._path, self._encoding, PIECE_BYTES)):
            rest, skip = replace(rest, data=rest.data + part[skip:]), max(0, skip - len(part))
            if number == len(self._cuts):
                self._cuts.append(_last_row(rest) if 4 * len(part) >= PIECE_BYTES else 0)
            if cut := self._cuts[number]:
                if held.data:
                    yield held
                held = replace(rest, data=rest.data[:cut])
                rest = Body(rest.data[cut:], rest.delimiter, held.skipped + held.count("\n"))
        last = replace(held, data=(held.data + rest.data).removesuffix(b"\x1a"))
        if self._has_footer:
            drop_footer(last, self._notes)
        yield last


def _last_row(body: Body) -> int:
    """Where the last row starts that is surely no footnote. It may not have ended."""
    body = replace(body, data=body.data[: body.data.rfind(b"\n") + 1])
    drop_footer(body, [])
    if b'"' not in body.data:
        return body.data.rfind(b"\n", 0, -1) + 1
    last = deque(body.rows(), maxlen=1)  # a line may end inside quotes
    return len(body.data) - len(body.starting_at(last[0][0]).data) if last else 0


class ParquetFile:
    """Its rows have the labels that pandas saved, or else their positions."""

    may_start_with_labels = False

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path, self._options = path, options
        head = next(self._frames(TOP_ROWS))
        self.columns = head.columns
        self._marks = decimal_marks(
            cell
            for _, column in head.items()
            if holds_text(column)
            for cell in column
            if isinstance(cell, str)
        )

    def pieces(self, texts: Collection[Hashable]) -> Iterator[Piece]:
        for frame in self._frames(max(1, PIECE_BYTES // _PARQUET_CELL_BYTES // len(self.columns))):
            own = {name for name, column in frame.items() if holds_text(column)} | {
                *texts,
                *self._options.text,
            }
            for name, column in parse_text(frame.loc[:, ~frame.columns.isin(own)], self._options, []).items():
                frame[name] = column
            yield frame, own

    def read_text(self, column: Column, context: Context) -> Column:
        # A column for each decimal mark that the file's first rows prove stands in for those rows.
        proofs = {object(): f"0{mark}5" for mark in self._marks if not self._options.decimal}
        notes: list[Note] = []
        read = parse_text(pd.DataFrame({column.name: column, **proofs}), context.options, notes)
        context.notes.extend(note for note in notes if note.column == column.name)
        return read.iloc[:, 0]

    def locate(self, row: Any) -> str:
        return f"row {row!r}"

    def _frames(self, rows: int) -> Iterator[pd.DataFrame]:
        parquet = _require("pyarrow.parquet", "arrow", "Parquet")
        try:
            with parquet.ParquetFile(self._path, buffer_size=2**16, pre_buffer=False) as file:
                if not file.metadata.num_rows:
                    yield from_arrow(file.read())
                start, index = 0, _range_index(file)
                for batch in file.iter_batches(rows):
                    frame = from_arrow(batch)
                    yield frame if index is None else frame.set_axis(index[start : start + len(frame)])
                    start += len(frame)
        except DataError:
            raise
        except (ValueError, OSError) as error:
            raise DataError(
                f"{self._path} is not a whole Parquet file ({error}). Copy or save it again."
            ) from error


def _range_index(file: Any) -> pd.RangeIndex | None:
    """The rows' labels, unless a column holds them. Of a range pandas saves only the ends."""
    for saved in (file.schema_arrow.pandas_metadata or {}).get("index_columns", []):
        if isinstance(saved, str):
            if saved in file.schema_arrow.names:
                return None
        elif len(numbers := range(saved["start"], saved["stop"], saved["step"])) == file.metadata.num_rows:
            return pd.RangeIndex(numbers.start, numbers.stop, numbers.step, name=saved["name"])
    return pd.RangeIndex(file.metadata.num_rows)
