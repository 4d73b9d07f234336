"""New rows' segments as tables, a piece at a time."""

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError
from paintbox.families.base import Column
from paintbox.families.numbers import refuse
from paintbox.options import suggest
from paintbox.samplers.arrays import Bools, Floats
from paintbox.segments.placing import Placer, modelled_columns, modelled_part
from paintbox.segments.seen import Seen
from paintbox.tables import EncodedTable, read_table
from paintbox.tables.files.options import Note
from paintbox.tables.pieces import read_pieces
from paintbox.tables.reading import warn_of
from paintbox.tables.sources import loaded

_PIECE_CELLS = 1 << 20
_NOT_CSV = (".bz2", ".gz", ".paintbox", ".parquet", ".xlsx", ".xz", ".zip")


@dataclass(frozen=True)
class Assigner:
    seen: Seen
    placer: Placer
    names: tuple[str, ...]

    @property
    def table(self) -> EncodedTable:
        return self.seen.table

    def pieces(self, rows: object, options: Mapping[str, Any]) -> Iterator[pd.DataFrame]:
        """The answers, in order. The notices follow the last piece."""
        rows = loaded(rows, options)
        if not self.seen.in_pieces:
            rows = read_table(rows, **options) if isinstance(rows, str | os.PathLike) else rows
            return iter([self._answers(*self.seen.read(rows), threads=True)])
        if isinstance(rows, str | os.PathLike):
            return self._each(
                read_pieces(
                    rows,
                    self.table.frame,
                    self.table.habits,
                    partial(modelled_columns, self.table),
                    **options,
                )
            )
        return self._each([modelled_part(self.table, self.table._any_frame(rows))])

    def partition(self, frame: pd.DataFrame) -> pd.DataFrame:
        """On a cluster's worker, which shares out the cores itself. `frame` has only modelled columns."""
        return pd.concat(list(self._each([self.table.as_frame(frame)], threads=False)))

    def _each(self, frames: Iterable[pd.DataFrame], *, threads: bool = True) -> Iterator[pd.DataFrame]:
        """One piece is placed while the last is written and the next is read."""
        impossible, waiting = _Impossible(self.table), list[Future[pd.DataFrame]]()
        with ThreadPoolExecutor(1, "paintbox") as pool:
            for frame in chain.from_iterable(map(self._cut, frames)):
                frame = self.table.as_frame(frame)
                cells = self.seen.cells(frame, impossible.cells(self.seen.direct(frame)))
                waiting.append(
                    pool.submit(self._answers, frame.index, cells, threads, self.seen.foreign(frame))
                )
                if len(waiting) > 1:
                    yield waiting.pop(0).result()
            yield waiting.pop().result()
        impossible.announce()

    def _cut(self, frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """Absent columns take room too, once encoded. There is always one piece."""
        step = max(1, _PIECE_CELLS // len(self.table.cells))
        return (frame.iloc[start : start + step] for start in range(0, max(1, len(frame)), step))

    def _answers(
        self, index: "pd.Index[Any]", cells: Floats, threads: bool, foreign: Bools | bool = False
    ) -> pd.DataFrame:
        probabilities, outliers = self.placer.place_cells(cells, threads=threads)
        segments = probabilities.argmax(axis=1)
        found = {"segment": segments, "probability": probabilities.max(axis=1), "outlier": outliers | foreign}
        if self.names:
            found["name"] = pd.Series(self.names).array.take(segments)
        return pd.DataFrame(found, index.copy())


class _Impossible:
    """Values that their families cannot produce, which count as missing. All the pieces share one notice."""

    def __init__(self, table: EncodedTable) -> None:
        self._table, self._counts = table, np.zeros(len(table.columns), np.int64)
        self._firsts: dict[int, Column] = {}
        self._unseen: defaultdict[Hashable, Counter[Hashable]] = defaultdict(Counter)

    def cells(self, frame: pd.DataFrame) -> Floats:
        cells, log_jacobian = self._table.encode(frame)
        for name, counts in self._table._unseen(frame).items():
            self._unseen[name].update(counts)
        impossible = np.isneginf(log_jacobian)
        self._counts += impossible.sum(axis=1)
        for at in np.flatnonzero(impossible.any(axis=1)).tolist():
            self._firsts.setdefault(at, frame[self._table.columns[at]].iloc[[impossible[at].argmax()]])
        return cells

    def announce(self) -> None:
        notes = []
        for at, first in sorted(self._firsts.items()):
            family = self._table.encodings[at].family.name
            reason = f"It has probability zero in this {family!r} column. Such values were taken as missing."
            try:
                refuse(first, np.broadcast_to(True, self._counts[at]), reason)
            except DataError as error:
                notes.append(Note(None, str(error)))
        warn_of(notes)
        self._table._warn_of_unseen(self._unseen)


def check_reading(rows: object, options: Mapping[str, Any]) -> None:
    known = read_table.__kwdefaults__ or {}
    for name in options:
        if name not in known:
            raise TypeError(f"assign has no option {name!r}. {suggest(name, ['out', *known])}")
        if not isinstance(rows, str | os.PathLike):
            raise TypeError(
                f"The option {name}= is for reading a file. For a table in memory, give it to pb.read_table."
            )


def check_out(out: "str | os.PathLike[str]", rows: object) -> Path:
    path = Path(out).expanduser()
    if path.suffix.lower() in _NOT_CSV:
        raise ValueError(
            f"The segments are written as plain CSV, which {path.name} is not. End its name in .csv."
        )
    source = Path(rows).expanduser() if isinstance(rows, str | os.PathLike) else None
    if source and source.exists() and path.exists() and path.samefile(source):
        raise FileExistsError(f"The segments would overwrite the rows in {source}. Choose another out=.")
    return path
