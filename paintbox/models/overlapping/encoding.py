"""The columns that a product of experts can take: normal ones, categories, and counts as presence."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from paintbox import families
from paintbox.core.summaries.wording import listed, name
from paintbox.errors import DataError, DataWarning, warn
from paintbox.families import Category, Family
from paintbox.families.base import Column, Encoding
from paintbox.families.category import CategoryEncoding
from paintbox.families.numbers import holds_numbers, refuse, to_numbers
from paintbox.samplers.arrays import Floats, Ints
from paintbox.tables import EncodedTable, encode_table
from paintbox.tables.guess import guess, holds_pixels

TAKEN = ("real", "positive", "date", "category", "count")
_FEWEST_ZEROS = 0.1  # of a column of counts, for presence to say more than their size


@dataclass(frozen=True, kw_only=True)
class PresenceEncoding(CategoryEncoding):
    """Cells are 1 where a count is above zero, and 0 where it is zero."""

    _reads_labels: ClassVar[bool] = False  # a count of 7 is no unseen level

    def encode(self, column: Column) -> tuple[Floats, Floats]:
        counts = to_numbers(column)
        return np.where(counts < 0, np.nan, np.sign(counts))[None], np.where(counts < 0, -np.inf, 0.0)


PRESENCE = PresenceEncoding(family=Category(levels=2), dtype="int64", levels=(0, 1))


def check_families(declared: Mapping[Hashable, Family]) -> None:
    for column, family in declared.items():
        if family.name not in TAKEN:
            raise DataError(
                f"OverlappingViews cannot take column {column!r} as {family.name!r}. Declare it one of "
                f"{', '.join(map(repr, TAKEN))} (a count is modelled as presence), or use pb.CrossCat."
            )
        plain = Category(levels=family.levels) if isinstance(family, Category) else type(family)()
        if family != plain:
            raise DataError(
                f"OverlappingViews has its own priors, so it cannot use those given for column {column!r}. "
                f"Declare it just {family.name!r}, or use pb.CrossCat."
            )


def encode(frame: pd.DataFrame, declared: Mapping[Hashable, Family]) -> EncodedTable:
    """As `encode_table`, with each guess replaced by the nearest family that the model takes."""
    chosen, pixels = dict(declared), holds_pixels(frame)
    for label, column in frame.items():
        if label not in declared and (family := guess(column, pixels=pixels).family) is not None:
            chosen[label] = _nearest(family, column, pixels)
    counts = dict.fromkeys(c for c in frame.columns if c in chosen and chosen[c].name == "count")
    if guessed := [name(label) for label in counts if label not in declared]:
        message = (
            f"These counts are modelled as presence, 0 or 1: {listed(guessed)}. "
            "To model their sizes, declare them 'real' in types=."
        )
        warn(message, DataWarning)
    parts = {i: _presence(c) if label in counts else c for i, (label, c) in enumerate(frame.items())}
    shown = pd.concat(parts, axis=1).set_axis(frame.columns, axis=1) if counts else frame
    table = encode_table(shown, chosen | dict.fromkeys(counts, Category(levels=2)))
    pairs = zip(table.columns, table.encodings, strict=True)
    encodings = tuple(PRESENCE if label in counts else found for label, found in pairs)
    for label, encoding in zip(table.columns, encodings, strict=True):
        if isinstance(encoding, CategoryEncoding) and len(encoding.levels) == 1:
            raise DataError(f"Column {label!r} has one level. Drop it, or name more in Category(levels=...).")
    return replace(table, frame=frame.copy(), encodings=encodings) if counts else table


def layout_of(encodings: Iterable[Encoding]) -> Ints:
    """Each column's first slot, number of slots and number of levels."""
    levels = np.array([len(getattr(encoding, "levels", ())) for encoding in encodings], dtype=np.int64)
    widths = np.where(levels == 0, 2, np.where(levels == 2, 1, levels))
    return np.column_stack([widths.cumsum() - widths, widths, levels])


def unseen_shares(table: EncodedTable) -> Floats:
    """The probability that each column keeps for a level not yet seen. It is the same in every cluster."""
    return np.array([(getattr(encoding, "shares", ()) or (0.0,))[-1] for encoding in table.encodings])


def _nearest(family: Family, column: Column, pixels: bool) -> Family:
    if family.name in ("real", "positive", "date", "category"):
        return family
    if not holds_numbers(column):
        return Category()
    values = to_numbers(column)
    values = values[~np.isnan(values)]
    counted = not pixels and (values >= 0).all() and (values == np.floor(values)).all()
    zeros = np.mean(values == 0)
    enough = zeros >= (_FEWEST_ZEROS if family.name in ("count", "overdispersed") else 0.5)
    return families.Count() if counted and enough else families.Real()


def _presence(column: Column) -> Column:
    counts = to_numbers(column)
    refuse(column, counts < 0, "A count cannot be negative: declare the column 'real' in types=.")
    return pd.Series(np.sign(counts), column.index, name=column.name)
