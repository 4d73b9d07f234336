"""The options that settle how a table is read, and the notes that reading leaves."""

import codecs
import datetime
import importlib
from collections.abc import Collection, Container, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from paintbox.families.base import Column
from paintbox.options import check_count
from paintbox.samplers.arrays import Bools

# How a table was written: any of "dayfirst", "decimal", "missing", "missing_in" and its sources' "widths".
HABITS = "paintbox"  # their key in a frame's `attrs`
Habits: TypeAlias = dict[str, Any]


class Note(NamedTuple):
    """A choice that reading made and the user may want to undo. `column` is None for the whole table."""

    column: Hashable
    text: str

    def __str__(self) -> str:
        name = self.column.item() if isinstance(self.column, np.generic) else self.column
        return self.text if name is None else f"Column {name!r}: {self.text}"


@dataclass(kw_only=True)
class ReadOptions:
    """The options of `read_table`, checked. `labels` names columns that may mix numbers and words."""

    delimiter: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    missing: Any = ()
    dayfirst: bool | None = None
    sheet: str | int | None = None
    index: Hashable = None
    text: Collection[Hashable] = ()
    labels: Container[Hashable] = ()
    habits: Habits = field(default_factory=dict)  # the fitted table's, which settle what new rows leave open
    fitted: pd.DataFrame | None = None  # the table for which these are new rows
    found: dict[str, set[Any]] = field(default_factory=dict)  # the orders and marks that reading has met

    def __post_init__(self) -> None:
        named = isinstance(self.missing, pd.Series) and self.missing.index.dtype.kind == "O"
        by_column = self.missing if named or isinstance(self.missing, Mapping) else {None: self.missing}
        self.missing = {name: set(map(_spelling, _several(own))) for name, own in by_column.items()}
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

    def missing_in(self, name: Hashable) -> set[str]:
        """A column's own spellings of a missing cell. Among those for all, "age=99" is 99 in age."""
        found = {*self.missing.get(None, ()), *self.missing.get(name, ()), *self.habits.get("missing", ())}
        found |= {text for column, text in self.habits.get("missing_in", ()) if column == str(name)}
        return found | {text.removeprefix(f"{name}=") for text in found}

    def without_missing(self, column: Column) -> Column:
        """For a column that has its type already. It is the same object if nothing is listed."""
        if not (listed := self.missing_in(column.name)):
            return column
        codes, distinct = column.factorize()
        if not (hit := np.append(self._are_listed(pd.Series(distinct), listed), False)[codes]).any():
            return column
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.cat.remove_categories(column[hit].unique().tolist())
        return column.mask(hit)

    def _are_listed(self, values: Column, listed: set[str]) -> Bools:
        """A number matches however it is written, and a day matches each of its times."""
        numbers = pd.Series([*listed]).str.replace(",", "." if self.decimal == "," else ",")
        numbers = pd.to_numeric(numbers, errors="coerce").dropna()
        if values.dtype.kind in "iuf":
            plain = np.asarray(values.to_numpy(getattr(values.dtype, "numpy_dtype", None)))
            return np.isin(plain, numbers.to_numpy(plain.dtype if plain.dtype.kind == "f" else None))
        values, dated = values.astype(object), {text.removesuffix(" 00:00:00") for text in listed}
        days = [isinstance(one, datetime.date) and str(one)[:10] in dated for one in values]
        texts = values.map(lambda one: str(one).strip()).isin(listed)
        return np.asarray(
            texts | np.array(days, np.bool_) | (values.isin(numbers.tolist()) & (values.map(type) != bool))
        )

    def settle(self) -> None:
        """Hold later pieces of a file to what the earlier ones showed."""
        self.habits, self.dayfirst = self.habits | self._shown, self._shown.get("dayfirst", self.dayfirst)

    @property
    def _shown(self) -> Habits:
        return {name: next(iter(own)) for name, own in self.found.items() if len(own) == 1}

    def learned(self) -> Habits:
        """The habits that this reading has shown, in a form that JSON can hold."""
        own = [[str(name), text] for name in self.missing.keys() - {None} for text in self.missing[name]]
        given = {"dayfirst": self.dayfirst, "decimal": self.decimal, "missing_in": sorted(own)}
        given["missing"] = sorted(self.missing.get(None, ()))
        return self._shown | {name: value for name, value in given.items() if value not in (None, [])}

    def refuse_unused(self, kind: str, *names: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise ValueError(f"The option {name}= does not apply to {kind}. Leave it out.")


def require_extra(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"Reading {purpose} needs {module}. Install it with: pip install 'factorial-paintbox[{extra}]'"
        ) from error


def _spelling(value: Any) -> str:
    if not pd.api.types.is_scalar(value):
        raise TypeError(f"missing= lists single values, as in [-9] or {{'age': [98, 99]}}; not {value!r}.")
    return str(value).strip()


def _several(values: Any) -> list[Any]:
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
