"""An outcome in each segment, corrected for uncertain membership."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from paintbox.errors import DataError, DataWarning, warn
from paintbox.families.base import Column
from paintbox.families.numbers import is_time
from paintbox.options import suggest
from paintbox.samplers.arrays import Floats
from paintbox.segments import statistics
from paintbox.segments.profiles import levels_of
from paintbox.segments.statistics import Interval
from paintbox.tables import EncodedTable

MOST_LEVELS = 50


def by_row(table: EncodedTable, given: object, what: str) -> Column:
    """A value for each of the table's rows: from a column's name, a Series on its index, or an array."""
    index = table.frame.index
    if isinstance(given, Hashable):
        if given not in table.frame.columns:
            raise DataError(
                f"The table has no column {given!r} for the {what}. {suggest(given, table.frame.columns)}"
            )
        return table.frame[given]
    if not isinstance(given, pd.Series):
        if np.ndim(given) != 1 or len(column := pd.Series(given)) != len(index):
            raise DataError(
                f"The {what} must be a column's name, a Series, or one value for each of the {len(index):,} rows."
            )
        return column.set_axis(index)
    if given.index.equals(index):
        return given
    remedy = "Give it the fitted table's index, or pass .to_numpy() if its rows are in the same order."
    if not (given.index.is_unique and index.is_unique):
        raise DataError(f"The {what} has another index than the table, and labels repeat. {remedy}")
    if len(absent := index[~index.isin(given.index)]):
        raise DataError(
            f"The {what} lacks {len(absent):,} of the table's {len(index):,} rows, such as {absent.tolist()[0]!r}."
            f" {remedy} Rows with no value can be NaN."
        )
    return given.reindex(index)


def survey_weights(table: EncodedTable, given: object) -> Floats:
    if given is None:
        return np.ones(len(table.frame))
    column = by_row(table, given, "weights")
    if column.dtype.kind not in "biuf":
        raise DataError(f"The weights must be numbers, not {column.dtype}. Convert them with pd.to_numeric.")
    weights = column.to_numpy(float, na_value=np.nan)
    if len(wrong := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise DataError(
            f"The weight of row {column.index.tolist()[wrong[0]]!r} is {weights[wrong[0]]:g}. Weights must be zero or"
            " more, with none missing: give 0 to a row that should not count."
        )
    if not weights.any():
        raise DataError("Every weight is zero. Give some rows a positive weight, or leave weights= out.")
    _notice_if_modelled(table, column, given, "The weights", "they also shaped the segments")
    return np.asarray(weights / weights.max())


def compare(
    table: EncodedTable, outcome: object, probabilities: Floats, weights: Floats, level: float
) -> pd.DataFrame:
    column = by_row(table, outcome, "outcome").infer_objects()
    _notice_if_modelled(table, column, outcome, "The outcome", "the segments differ in it by construction")
    seen = column.notna().to_numpy() & (weights > 0)
    if not seen.any():
        raise DataError("The outcome has no value in any row that counts. Give one that has.")
    if is_time(column):
        raise DataError("The outcome holds times. Turn them into numbers, such as days since the first.")
    column, regression = column[seen], _Regression(probabilities[seen], weights[seen], level)
    segments = pd.RangeIndex(probabilities.shape[1], name="segment")
    if column.dtype.kind in "biuf":
        values = column.to_numpy(float)
        if np.isinf(values).any():
            raise DataError(
                f"The outcome is infinite in row {column.index[np.isinf(values)].tolist()[0]!r}. Correct it, or make it NaN."
            )
        found = regression.share(values) if np.isin(values, (0, 1)).all() else regression.mean(values)
        return pd.DataFrame(dict(zip(["mean", "lower", "upper"], found, strict=True)), segments)
    codes, levels = levels_of(column)
    if len(levels) > MOST_LEVELS:
        raise DataError(
            f"The outcome has {len(levels):,} levels, and the most is {MOST_LEVELS}. Group them, or make them numbers."
        )
    shares = np.array([regression.share(codes == code) for code in range(len(levels))]).transpose(2, 0, 1)
    shares[:, :, 0] /= shares[:, :, 0].sum(axis=1, keepdims=True)  # a correction may have run past 0 or 1
    shares[:, :, 1] = np.minimum(shares[:, :, 1], shares[:, :, 0])
    index = pd.MultiIndex.from_product(
        [segments, pd.Index(levels, tupleize_cols=False)], names=["segment", "level"]
    )
    return pd.DataFrame(shares.reshape(-1, 3), index, ["share", "lower", "upper"])


def _notice_if_modelled(table: EncodedTable, column: Column, given: object, what: str, result: str) -> None:
    name = column.name
    if name in table.columns and (isinstance(given, Hashable) or column.equals(table.frame[name])):
        warn(
            f"{what} {name!r} took part in the fit, so {result}. Fit again with ignore=[{name!r}].",
            DataWarning,
        )


class _Regression:
    """Of an outcome on the rows' probabilities, by weighted least squares with sandwich errors.

    A segment whose rows with an outcome add up to less than one gets NaN.
    """

    def __init__(self, probabilities: Floats, weights: Floats, level: float) -> None:
        self._probabilities, self._level, members = probabilities, level, probabilities * weights[:, None]
        self._pulls = members @ np.linalg.pinv(probabilities.T @ members, hermitian=True)
        self._pulls[:, probabilities.sum(axis=0) < 1] = np.nan
        with np.errstate(all="ignore"):
            self._sizes = 1 / (self._pulls**2).sum(axis=0)

    def mean(self, values: Floats) -> Interval:
        means, errors = self._solve(values)
        reach = statistics.reach(self._level, self._sizes) * errors
        return Interval(means, means - reach, means + reach)

    def share(self, hits: Floats) -> Interval:
        """Wilson's interval, for as many rows as would give the estimate's error; at most the effective number."""
        shares, errors = self._solve(hits.astype(np.float64))
        shares = np.clip(shares, 0, 1)
        with np.errstate(all="ignore"):
            sizes = np.fmin(
                self._sizes, np.where(shares * (1 - shares) > 1e-9, shares * (1 - shares) / errors**2, np.inf)
            )
        return statistics.wilson(shares, sizes, self._level)

    def _solve(self, values: Floats) -> tuple[Floats, Floats]:
        means = values @ self._pulls
        residuals = values - self._probabilities @ np.nan_to_num(means, nan=values.mean())
        with np.errstate(all="ignore"):
            small = np.where(self._sizes > 1.001, self._sizes / (self._sizes - 1), np.nan)
        return means, np.sqrt(small * (residuals**2 @ self._pulls**2))
