"""The options that settle how a table is read, and the notes that reading leaves."""

import codecs
from collections.abc import Collection, Container, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from paintbox.options import check_count


class Note(NamedTuple):
    """A choice that reading made and the user may want to undo. `column` is None for the whole table."""

    column: Hashable
    text: str

    def __str__(self) -> str:
        return self.text if self.column is None else f"Column {self.column!r}: {self.text}"


@dataclass(kw_only=True)
class ReadOptions:
    """The options of `read_table`, checked. `labels` names columns that may mix numbers and words."""

    delimiter: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    missing: Collection[Any] = ()
    dayfirst: bool | None = None
    sheet: str | int | None = None
    index: Hashable = None
    text: Collection[Hashable] = ()
    labels: Container[Hashable] = ()

    def __post_init__(self) -> None:
        self.missing = {str(spelling).strip() for spelling in _several(self.missing)}
        self.text = _several(self.text)
        if self.delimiter is not None:
            self.delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(self.delimiter, self.delimiter)
            if len(str(self.delimiter).encode()) != 1 or self.delimiter in '"\r\n':
                raise ValueError(f"delimiter must be one ASCII character, or 'tab'; not {self.delimiter!r}.")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.thousands not in (None, ".", ",", " ", "'"):
            raise ValueError(f"thousands must be '.', ',', a space or an apostrophe; not {self.thousands!r}.")
        if self.decimal and self.decimal == self.thousands:
            raise ValueError(f"decimal and thousands must differ, but both are {self.decimal!r}.")
        self.decimal = self.decimal or {".": ",", ",": "."}.get(self.thousands or "")
        if self.dayfirst not in (None, True, False):
            raise TypeError(f"dayfirst must be True or False, not {self.dayfirst!r}.")
        if self.header_row is not None and self.header_row is not False:
            if self.header_row == 0:
                raise ValueError("The header's row counts from 1. For no header, give header_row=False.")
            check_count("header_row", self.header_row)
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise ValueError(
                    f"encoding must be a name such as 'utf-8' or 'cp1252', not {self.encoding!r}."
                ) from None


def _several(values: Any) -> list[Any]:
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
