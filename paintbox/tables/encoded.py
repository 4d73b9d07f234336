"""A table with a family for each column, and its cells as kernels take them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError, DataWarning, warn
from paintbox.families import Category, Family, Real, resolve
from paintbox.families.base import Column, Encoding
from paintbox.families.category import factorize
from paintbox.families.numbers import holds_numbers
from paintbox.families.primitives import Primitive
from paintbox.families.registry import checked_encode, checked_fit
from paintbox.options import suggest
from paintbox.samplers.arrays import Cells, Floats, Ints
from paintbox.tables import labels, suspicions
from paintbox.tables.files.header import check_unique
from paintbox.tables.files.options import HABITS, Habits
from paintbox.tables.frames import as_frame, with_column
from paintbox.tables.guess import Guess, guess, holds_pixels
from paintbox.tables.limits import check_levels, check_size
from paintbox.tables.numbering import numbers_of
from paintbox.tables.reading import read_rows, warn_of
from paintbox.tables.rules.limits import Limits
from paintbox.tables.rules.relations import Relation
from paintbox.tables.sources import WIDTHS, check_sources, gather, is_list_of_tables, with_absent_sources

MOST_NAMED = 20  # columns named in one message
IGNORED, ADJUSTED, LABELS = "ignored", "adjusted for", "the known labels"
ASKED = {
    IGNORED: "ignore",
    ADJUSTED: "adjust_for",
    LABELS: "labels",
}  # the option behind each reason to set aside
_SAY_NOTHING = "Those say nothing of the other columns."

Adapter = Callable[[Hashable, Encoding, Column], Encoding]


@dataclass(frozen=True, eq=False, repr=False)
class EncodedTable:
    """A table, and how its columns map to primitives.

    Attributes
    ----------
    frame : DataFrame
        The whole table, with the columns that were set aside.
    columns : Index
        The modelled columns.
    encodings : tuple of Encoding
        One per modelled column.
    set_aside : dict
        Why each other column is not modelled.
    cells : ndarray
        float32, (sources, rows), NaN where missing.
    rules : tuple
        What a fit holds its answers to, such as bounds. `encode_table` gives none.
    habits : dict
        How the table was written, such as the order of its dates. New rows are read by them.
    """

    frame: pd.DataFrame
    columns: "pd.Index[Any]"
    encodings: tuple[Encoding, ...]
    set_aside: dict[Hashable, str]
    cells: Cells
    rules: tuple[Limits | Relation, ...] = ()
    habits: Habits = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<EncodedTable: {len(self.frame)} rows x {len(self.columns)} modelled columns>"

    @cached_property
    def primitives(self) -> tuple[Primitive, ...]:
        """Every column's primitives, column by column."""
        return tuple(primitive for encoding in self.encodings for primitive in encoding.primitives)

    @cached_property
    def primitive_columns(self) -> Ints:
        """Each primitive's position in `columns`."""
        sizes = [len(encoding.primitives) for encoding in self.encodings]
        return np.repeat(np.arange(len(sizes), dtype=np.int64), sizes)

    @cached_property
    def primitive_sources(self) -> Ints:
        """Each primitive's first row in `cells`."""
        sources = np.array([primitive.sources for primitive in self.primitives], dtype=np.int64)
        return np.asarray(sources.cumsum() - sources)

    @cached_property
    def _encoding_of(self) -> dict[Hashable, Encoding]:
        return dict(zip(self.columns, self.encodings, strict=True))

    @cached_property
    def _ruled(self) -> dict[Hashable, Encoding]:
        """The modelled columns' encodings, and those of the others that a rule names."""
        named = {name for rule in self.rules for name in rule.columns} - self._encoding_of.keys()
        aside = {name: self.frame[name] for name in self.set_aside if name in named}
        return self._encoding_of | {
            name: (guess(own).family or (Real() if holds_numbers(own) else Category())).fit(own)
            for name, own in aside.items()
        }

    def _ruled_numbers(self, name: Hashable, column: Column) -> Floats:
        """A column that is not modelled may hold anything, and what cannot be read binds nothing."""
        try:
            return numbers_of(self._ruled[name], column)
        except DataError:
            if name in self._encoding_of:
                raise
        if len(column) == 1:
            return np.full(1, np.nan)
        codes, distinct = factorize(column)
        found = (self._ruled_numbers(name, pd.Series([one])).item() for one in distinct)
        return np.array([*found, np.nan])[codes]

    @cached_property
    def _limits_of(self) -> dict[Hashable, Limits]:
        return {one.column: one for one in self.rules if isinstance(one, Limits)}

    @cached_property
    def _relations(self) -> list[Relation]:
        return [one for one in self.rules if not isinstance(one, Limits)]

    def as_frame(self, rows: object) -> pd.DataFrame:
        """Query rows as a DataFrame whose columns all belong to the table.

        A Series, a dict of single values and a 1-D array are each one row.
        """
        frame = self._any_frame(rows)
        check_known(frame.columns, self.frame.columns, "The rows have")
        return frame

    def _any_frame(self, rows: object) -> pd.DataFrame:
        rows = with_absent_sources(rows, self.habits.get(WIDTHS, ()))
        if isinstance(rows, pd.Series):
            rows = rows.to_frame().T
        elif isinstance(rows, Mapping) and not any(pd.api.types.is_list_like(x) for x in rows.values()):
            rows = pd.DataFrame({name: [value] for name, value in rows.items()}, index=[0])
        elif is_list_of_tables(rows):
            check_sources(found := gather(rows), self.frame.columns, self.habits.get(WIDTHS, ()))
            rows = found.dense()
        elif isinstance(rows, np.ndarray | list | tuple) and not (len(rows) and isinstance(rows[0], Mapping)):
            rows = self._name_columns(rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object))
        frame = read_rows(rows, self.frame, self.habits)
        for name, levels in labels.levels_by_column(self._ruled, frame).items():
            place = frame.columns.get_indexer(pd.Index([name], tupleize_cols=False)).item()
            frame = with_column(frame, place, labels.matched(frame[name], levels))
        return frame

    def _unseen(self, frame: pd.DataFrame) -> dict[Hashable, Counter[Hashable]]:
        """The labels of query rows that are no levels, by column."""
        levels = labels.levels_by_column(self._encoding_of, frame)
        return {name: found for name, own in levels.items() if (found := labels.unseen(frame[name], own))}

    def _warn_of_unseen(self, unseen: Mapping[Hashable, Counter[Hashable]], fate: str = _SAY_NOTHING) -> None:
        levels = labels.levels_by_column(self._encoding_of, pd.DataFrame(columns=list(unseen)))
        warn_of([labels.note_of(name, counts, levels[name], fate) for name, counts in unseen.items()])

    def encode(self, rows: object) -> tuple[Floats, Floats]:
        """The cells of query rows, (sources, rows), and their log Jacobians, (columns, rows).

        An absent column is missing. A value that its family cannot produce is NaN, with a Jacobian of -inf.
        """
        frame = self.as_frame(rows)
        given = dict(frame.items())
        cells = np.full((len(self.cells), len(frame)), np.nan)
        log_jacobian = np.zeros((len(self.columns), len(frame)))
        for position, (name, block) in enumerate(zip(self.columns, _blocks(self.encodings), strict=True)):
            if name in given:
                cells[block], log_jacobian[position] = checked_encode(self.encodings[position], given[name])
        return cells, log_jacobian

    def _name_columns(self, array: "np.ndarray[Any, Any]") -> pd.DataFrame:
        if array.dtype.names:
            return as_frame(array)
        frame = as_frame(np.atleast_2d(array))
        for names in (self.frame.columns, self.columns):
            if frame.shape[1] == len(names):
                return frame.set_axis(names, axis=1)
        raise DataError(
            f"The rows have {frame.shape[1]} columns, but the table has {self.frame.shape[1]}. "
            "Give them all, with NaN where missing, or name them in a DataFrame."
        )


def encode_table(frame: pd.DataFrame, types: Mapping[Hashable, str | Family] | None = None) -> EncodedTable:
    """Give each column a family, the declared one or a guess, and encode it.

    Columns that say nothing about clusters are set aside with one `DataWarning`, unless declared.

    >>> table = encode_table(pd.DataFrame({"height": [1.62, 1.8, 1.75], "smoker": ["no", "yes", "no"]}))
    >>> [encoding.family.name for encoding in table.encodings]
    ['real', 'category']
    """
    return encode_adapted(frame, types, lambda name, encoding, column: encoding)


def encode_adapted(
    frame: pd.DataFrame,
    types: Mapping[Hashable, str | Family] | None,
    adapt: Adapter,
    aside: Mapping[Hashable, str] | None = None,
) -> EncodedTable:
    """`encode_table` for a model that takes some columns under encodings of its own."""
    check_shape(frame)
    declared = declared_families(types)
    check_known(declared, frame.columns, "types= names")
    aside = aside or {}
    for name, reason in aside.items():
        check_known([name], frame.columns, f"{ASKED[reason]}= names")
    frame = frame.copy(deep=not copies_on_write())
    habits, frame.attrs = (
        frame.attrs.get(HABITS, {}),
        {key: own for key, own in frame.attrs.items() if key != HABITS},
    )

    kept: dict[int, Encoding] = {}
    set_aside: dict[Hashable, str] = {}
    pixels = holds_pixels(frame.loc[:, ~frame.columns.isin(list(aside))] if aside else frame)
    for position, (name, column) in enumerate(frame.items()):
        family, reason = (
            (None, aside[name]) if name in aside else choose_family(column, declared.get(name), pixels)
        )
        if family is None:
            set_aside[name] = reason
        else:
            kept[position] = adapt(name, fit_column(family, column), column)
    if not kept:
        raise DataError(
            f"No column is left to model: {_describe(set_aside)}. Add columns that vary, or declare these in types=."
        )
    if unasked := {name: reason for name, reason in set_aside.items() if name not in aside}:
        message = (
            f"Set aside, and not modelled: {_describe(unasked)}. To model a column, declare it in types=."
        )
        warn(message, DataWarning)

    guessed = (place for place, own in kept.items() if own.numeric and frame.columns[place] not in declared)
    doubts = [suspicions.codes_as_quantities(frame.iloc[:, place]) for place in guessed]
    warn_of([note for note in (*doubts, suspicions.repeated_rows(frame.iloc[:, list(kept)])) if note])

    blocks = _blocks(kept.values())
    cells = np.empty((blocks[-1].stop, len(frame)), dtype=np.float32)
    for (position, encoding), block in zip(kept.items(), blocks, strict=True):
        cells[block] = checked_encode(encoding, frame.iloc[:, position])[0]
    return EncodedTable(frame, frame.columns[list(kept)], tuple(kept.values()), set_aside, cells, (), habits)


def fit_column(family: Family, column: Column) -> Encoding:
    """The column's encoding, unless it has too many levels."""
    encoding = checked_fit(family, column)
    if not encoding.numeric:
        check_levels(column.name, len(getattr(encoding, "levels", ())))
    return encoding


def choose_family(column: Column, declared: Family | None, pixels: bool) -> Guess:
    """The declared family if it can model the column, or else a guess."""
    if declared is None:
        return guess(column, pixels=pixels)
    return Guess(declared, "declared") if declared.can_model(column) else Guess(None, "every cell is missing")


def _blocks(encodings: Iterable[Encoding]) -> list[slice]:
    """The rows of cells that each column takes."""
    sizes = (sum(primitive.sources for primitive in encoding.primitives) for encoding in encodings)
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def check_shape(frame: pd.DataFrame) -> None:
    """Refuse a table that is too small or too large, or that repeats a name."""
    rows, columns = frame.shape
    check_size(rows, columns)
    if frame.empty:
        raise DataError(
            f"The table is empty: {rows} rows x {columns} columns. It needs two rows and a column."
        )
    if rows == 1:
        raise DataError("The table has only one row. Clustering needs at least two rows.")
    check_unique(frame.columns)


def check_known(names: Iterable[Hashable], known: Iterable[Hashable], subject: str) -> None:
    """Refuse a name that is not a column's. `subject` begins the message."""
    labels = dict.fromkeys(known)
    for name in names:
        if name not in labels:
            raise DataError(f"{subject} a column {name!r} that is not in the table. {suggest(name, labels)}")


def declared_families(types: object) -> dict[Hashable, Family]:
    """The `types=` option, with names of families resolved."""
    if types is None:
        return {}
    if not isinstance(types, Mapping | pd.Series):
        raise TypeError(f"types must map columns to families, as in {{'age': 'real'}}; not {types!r}.")
    families = {}
    for name, family in types.items():
        try:
            families[name] = resolve(family)
        except (TypeError, ValueError) as error:
            raise type(error)(f"In types=, for column {name!r}: {error}") from None
    return families


def copies_on_write() -> bool:
    """Whether a shallow copy is safe from later changes to the original."""
    return int(pd.__version__.partition(".")[0]) >= 3 or pd.get_option("mode.copy_on_write") is True


def _describe(set_aside: dict[Hashable, str]) -> str:
    named = [f"{name!r} ({reason})" for name, reason in list(set_aside.items())[:MOST_NAMED]]
    return ", ".join(named) + (
        f" and {len(set_aside) - MOST_NAMED} more" if len(set_aside) > MOST_NAMED else ""
    )
