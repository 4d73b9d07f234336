"""A file of new rows in pieces, each read as `read_rows` reads the whole file, in bounded memory.

A first pass finds what the whole of each column settles: whether it is text, and its witnesses. The last gives the rows.
"""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from paintbox.families.base import Column
from paintbox.tables import reading
from paintbox.tables.files.cells import Context, TextColumn
from paintbox.tables.files.foreign import is_parquet, is_workbook
from paintbox.tables.files.header import ROW_LABELS
from paintbox.tables.files.in_pieces import ParquetFile, TextFile
from paintbox.tables.files.options import Note, ReadOptions
from paintbox.tables.files.witnesses import Witnesses
from paintbox.tables.frames import holds_labels, holds_text

_MOST_COMPARED = 2**22  # rows in which an unnamed first column must not repeat, to be their labels

Chooser: TypeAlias = Callable[["pd.Index[Any]"], "pd.Index[Any]"]


def read_pieces(
    source: "str | os.PathLike[str]", like: pd.DataFrame, choose: Chooser, **options: Any
) -> Iterator[pd.DataFrame]:
    """At least one piece, of the columns that `choose` takes from the file's. The notices follow the last.

    The other columns are not interpreted, so nothing in them is an error. A workbook is one piece, read whole.
    """
    path, given = reading._path(source), ReadOptions(**options)
    if _is_spreadsheet(path):
        frame = reading.read_rows(path, like, **options)
        yield frame[choose(frame.columns)]
        return
    pieces = _Pieces(path, like, choose, given)
    yield from pieces
    reading.warn_of(list(dict.fromkeys(pieces.notes)))


def _is_spreadsheet(path: Path) -> bool:
    with path.open("rb") as file:
        magic = file.read(4)
    return magic == b"\xd0\xcf\x11\xe0" or (magic.startswith(b"PK") and is_workbook(path))


class _Pieces:
    def __init__(self, path: Path, like: pd.DataFrame, choose: Chooser, given: ReadOptions) -> None:
        self.notes: list[Note] = []
        self._like, self._file = like, _open(path, given, self.notes)
        columns, self._index = self._file.columns, None if given.index is False else given.index
        for name in [*given.text, *[self._index] * (self._index is not None)]:
            reading._check_present(name, pd.DataFrame(columns=columns))
        self._chosen = choose(columns if self._index is None else columns.drop([self._index]))
        if unnamed := given.index is None and self._file.may_start_with_labels:
            self._index = columns[0]
        self._names = [name for name in columns if name in self._chosen or name == self._index]
        self._labels = {name for name in self._names if name in like and holds_labels(like[name])}
        self._labels -= {self._index} & {*given.text}  # a row's label is never tidied against the user's word
        self._verbatim = {*given.text} - self._labels
        self._options = replace(given, text=[*given.text, *self._labels])

        self._texts: set[Hashable] = set(self._labels)
        self._floats: set[Hashable] = set()
        while not self._survey(unnamed):
            pass
        settled = {
            name: witnesses.settle(partial(self._read, notes=self.notes))
            for name, witnesses in self._witnesses.items()
        }
        if unnamed:
            labels = settled.get(
                self._index, pd.Series([], dtype=float if self._index in self._floats else int)
            )
            if self._repeats or labels.dtype.kind == "f" or labels.hasnans:
                self._index = None
            else:
                self.notes.append(ROW_LABELS)
        self._unnamed = unnamed

    def __iter__(self) -> Iterator[pd.DataFrame]:
        lowest: dict[Hashable, list[float]] = {}  # two of each column, which show a code for no value
        for raw, _ in self._file.pieces(self._texts):
            frame = pd.DataFrame({name: self._column(raw[name]) for name in self._names}, copy=False)
            for name, column in frame.items():
                if column.dtype.kind in "if" and isinstance(self._file, TextFile):
                    values = np.append(column.to_numpy(), lowest.get(name, []))
                    least = np.fmin.reduce(values)
                    lowest[name] = [least, np.fmin.reduce(values[values > least], initial=np.nan)]
            if self._index is not None:
                frame = frame.set_index([self._index]).rename_axis([None if self._unnamed else self._index])
            yield frame.loc[:, frame.columns.isin(self._chosen)]
        lowest.pop(self._index, None)
        reading._note_sentinels(pd.DataFrame(lowest), self.notes)

    def _survey(self, unnamed: bool) -> bool:
        """Go through the file. False if a column was text in only some pieces, so that its witnesses are too few."""
        self._witnesses: dict[Hashable, Witnesses] = {}
        as_text, count, rows, hashes = Counter[Hashable](), 0, 0, []
        for frame, texts in self._file.pieces(self._texts):
            for name in (name for name in self._names if name not in self._verbatim):
                if name in texts:
                    self._witnesses.setdefault(name, Witnesses(name)).add(frame[name])
                    as_text[name] += 1
                if frame[name].dtype.kind == "f":
                    self._floats.add(name)
            if unnamed and rows < _MOST_COMPARED:
                hashes.append(pd.util.hash_array(frame.iloc[: _MOST_COMPARED - rows, 0].to_numpy()))
            count, rows = count + 1, rows + len(frame)
        self._repeats = unnamed and not np.diff(np.sort(np.concatenate(hashes))).all()
        self._texts |= as_text.keys()
        return all(times == count for times in as_text.values())

    def _column(self, raw: Column) -> Column:
        name, read = raw.name, partial(self._read, notes=[])
        if name in self._witnesses:
            column = self._witnesses[name].values(raw, read)
        elif name in self._verbatim:
            column = read(raw)
        else:
            column = raw.astype(float) if name in self._floats and raw.dtype.kind == "i" else raw
        zoned = reading._in_zone(column, self._like[name]) if name in self._like else None
        return column if zoned is None else zoned

    def _read(self, texts: Column, notes: list[Note]) -> Column:
        """What `read_rows` does to one column of text."""
        name, context = (
            texts.name,
            Context(self._options, notes, lambda at: self._file.locate(texts.index[at])),
        )
        if name in self._floats and pd.api.types.infer_dtype(texts) in ("integer", "mixed-integer-float"):
            texts = texts.astype(float)  # Parquet's whole numbers, with a gap in some other piece
        column = self._file.read_text(texts, context)
        if name in self._labels:
            written = column.astype(object)
            tidied = TextColumn(written, replace(context, notes=[])).as_labels().astype(object)
            return written.where(written.isin(self._like[name].dropna().unique()), tidied).infer_objects()
        if holds_text(column) and name in self._like and self._like[name].dtype.kind in "iufmM":
            values = TextColumn(column, context).as_values(in_file=False)
            return column if values is None else values
        return column


def _open(path: Path, options: ReadOptions, notes: list[Note]) -> TextFile | ParquetFile:
    if is_parquet(path):
        reading._refuse_unused(options, "a Parquet file", "delimiter", "encoding", "header_row", "sheet")
        return ParquetFile(path, options)
    reading._refuse_unused(options, "a text file", "sheet")
    return TextFile(path, options, notes)
