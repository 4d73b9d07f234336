"""The few texts that decide how a long column is read.

One cell can settle a whole column: 13/01/2024 shows that the day is first, and 1,5 that a comma is the decimal mark.
A piece of the column that is read together with its witnesses is therefore read as the whole would be.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from paintbox.families.base import Column
from paintbox.tables.files import dates, numbers
from paintbox.tables.files.cells import lacks_value

MOST_TEXTS = 2_000  # beyond these, only a text of a new kind is kept
_MOST_CELLS = 10_000  # in which the texts keep their proportions
_RANKED = 100  # more than there are spellings of yes and no

Reader: TypeAlias = Callable[[Column], Column]  # from texts, under the labels of rows that have them


class Witnesses:
    def __init__(self, name: Hashable) -> None:
        self._name = name
        self._counts: dict[Any, int] = {}
        self._rows: list[Hashable] = []  # where each text first comes
        self._kinds: set[Hashable] = set()

    def add(self, piece: Column) -> None:
        codes, texts, rows = _distinct(piece)
        for text, count, row in zip(texts, np.bincount(codes + 1)[1:].tolist(), rows, strict=True):
            if text in self._counts:
                self._counts[text] += count
            elif (kind := _kind(str(text).strip())) not in self._kinds or len(self._counts) < MOST_TEXTS:
                self._kinds.add(kind)
                self._counts[text] = count
                self._rows.append(row)

    def settle(self, read: Reader) -> Column:
        """Read the witnesses, once all are in. It gives the whole column's notes, and most of its errors."""
        self._places = {text: place for place, text in enumerate(self._counts)}
        self._values = self._read(read, [], [])
        return self._values

    def values(self, piece: Column, read: Reader) -> Column:
        codes, texts, rows = _distinct(piece)
        places = np.array([*(self._places.get(text, -1) for text in texts), -1])
        new, values = np.flatnonzero(places[:-1] < 0).tolist(), self._values
        if new:
            places[new] = len(self._places) + np.arange(len(new))
            values = self._read(read, [texts[at] for at in new], [rows[at] for at in new])
        return pd.Series(values.array.take(places[codes], allow_fill=True), piece.index, name=self._name)

    def _read(self, read: Reader, texts: list[Any], rows: list[Hashable]) -> Column:
        """A value for each witness, and then for each of these texts."""
        counts = np.array(list(self._counts.values()), dtype=np.int64)
        if counts.sum() > _MOST_CELLS:  # the commoner of two stays so, since its spelling is the one kept
            ranks = np.unique(counts, return_inverse=True)[1] if len(counts) <= _RANKED else 0
            counts = counts * _MOST_CELLS // counts.sum() + 1 + ranks
        counts = np.append(counts, np.ones(len(texts), np.int64))
        index = pd.Index([*self._rows, *rows], dtype=object, tupleize_cols=False)
        column = pd.Series([*self._counts, *texts], index, dtype=object, name=self._name)
        return read(column.repeat(counts.tolist())).take(counts.cumsum() - counts)


def _distinct(piece: Column) -> tuple[Any, list[Any], list[Hashable]]:
    """Each cell's code, -1 if it has no text; the texts in the order that they come; and the first row of each."""
    codes, texts = piece.factorize()
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    return codes, texts.tolist(), piece.index[firsts].tolist()


def _kind(text: str) -> Hashable:
    """All that `TextColumn` asks of one text in order to read the others."""
    if lacks_value(text) or text == "+":
        return text
    digits, unit = numbers.split_digits(text)
    point, comma = (numbers.to_number(digits, mark) if digits else None for mark in ".,")
    if point is not None or comma is not None:
        marks = point is None, comma is None, point == comma, "." in text, "," in text
        return *marks, unit, bool(point or comma), bool(numbers.CODE.fullmatch(text))
    if date := dates.match_date(text):
        first, second = (int(date[1]), int(date[3])) if date.re is dates.YEAR_LAST else (0, 0)
        return first > 12, second > 12, first == second, bool(date["zone"]), dates.has_short_year(date)
    return bool(dates.DURATION.fullmatch(text)), text.count(":") == 1
