"""The columns of `adjust_for=` as regressors."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paintbox.errors import DataError, DataWarning, warn
from paintbox.families import Family
from paintbox.families.base import Column
from paintbox.families.numbers import holds_numbers, is_time, to_numbers
from paintbox.samplers.arrays import Floats

_CODES, _ROWS_A_CODE = 50, 10  # so few distinct numbers, each so common, may be the codes of labels
_MOST_LEVELS = 1_000


@dataclass(frozen=True, eq=False)
class Term:
    """A label's indicators, or a number in standard units; and last whether it is missing. All are centred."""

    column: Hashable
    levels: "pd.Index[Any]"  # none for a number
    means: Floats
    scale: float = 1.0

    def matrix(self, frame: pd.DataFrame) -> Floats:
        """An absent column, or a label never seen, has the table's average effect."""
        if self.column not in frame.columns:
            return np.zeros((len(frame), len(self.means)))
        column = frame[self.column]
        if len(self.levels):
            codes = self.levels.get_indexer(pd.Index(column, dtype=object))
            found = np.column_stack([codes[:, None] == np.arange(len(self.levels)), column.isna()])
            return np.asarray((found - self.means) * (found @ self.means > 0)[:, None])
        gaps = (column.isna().to_numpy() - self.means[1]) * (self.means[1] > 0)
        return np.column_stack([np.nan_to_num((to_numbers(column) - self.means[0]) / self.scale), gaps])


def matrix_of(terms: Iterable[Term], frame: pd.DataFrame) -> Floats:
    return np.hstack([np.zeros((len(frame), 0)), *(term.matrix(frame) for term in terms)])


def terms_of(
    frame: pd.DataFrame, names: Iterable[Hashable], types: Mapping[Hashable, Family]
) -> tuple[Term, ...]:
    terms = tuple(_term(frame[name], types.get(name)) for name in names)
    if 2 * sum(max(1, len(term.levels) - 1) for term in terms) > len(frame):
        raise DataError(
            f"The columns of adjust_for= have too many levels for {len(frame):,} rows, and would explain nearly "
            "everything. Adjust for fewer, or group their levels."
        )
    return terms


def _term(column: Column, declared: Family | None) -> Term:
    name, gaps, seen = column.name, column.isna(), column.dropna()
    shares = seen.astype(object).value_counts(sort=False) / len(column)
    if len(shares) < 2:
        raise DataError(f"Column {name!r} does not vary, so it explains nothing. Take it out of adjust_for=.")
    if gaps.any():
        warn(
            f"Column {name!r} in adjust_for= is missing in {gaps.sum():,} rows, such as row "
            f"{column.index[gaps].tolist()[0]!r}. They are adjusted for as a group of their own.",
            DataWarning,
        )
    coded = len(shares) <= min(_CODES, len(seen) / _ROWS_A_CODE)
    if (holds_numbers(column) or is_time(column)) and not (
        hasattr(declared, "levels") if declared else coded
    ):
        values = to_numbers(seen)
        return Term(name, pd.Index([]), np.array([values.mean(), gaps.mean()]), float(values.std()))
    if len(shares) > min(len(seen) / 2, _MOST_LEVELS):
        raise DataError(
            f"Column {name!r} in adjust_for= has {len(shares):,} levels in {len(seen):,} rows, and would leave "
            "nothing to cluster. Group its levels; or, if it is an identifier, put it in ignore=."
        )
    return Term(name, pd.Index(shares.index, dtype=object), np.append(shares, gaps.mean()))
