"""Dates and durations."""

from dataclasses import dataclass, replace

import numpy as np

from paintbox.errors import DataError
from paintbox.families.base import Column, Encoding
from paintbox.families.numbers import from_numbers, is_time, number_dtype, to_numbers
from paintbox.families.real import Real, RealEncoding
from paintbox.samplers.arrays import Floats

UNITS = ("D", "h", "min", "s")


@dataclass(frozen=True, kw_only=True)
class Date(Real):
    """Dates, times and durations.

    This is `Real` on seconds, and takes the same parameters; densities are per second. Answers are as precise
    as the column: whole days, hours, minutes or seconds on the local clock, if all its values are.

    Examples
    --------
    >>> Date().name
    'date'
    """

    name = "date"

    def fit(self, column: Column) -> Encoding:
        if not is_time(column):
            raise DataError(
                f"Column {column.name!r} holds no dates or durations. Convert it with pandas.to_datetime, "
                "or declare it 'real' in types=."
            )
        values, dtype = to_numbers(column), number_dtype(column)
        times = from_numbers(values[~np.isnan(values)], dtype)
        unit = next((unit for unit in UNITS if _round(times, unit).equals(times)), None)
        return replace(DateEncoding.standardising(self, values, dtype), unit=unit)

    def unfitted(self) -> Encoding:
        return DateEncoding(family=self, dtype="datetime64[s]", scale=365 * 86_400.0, unit="D")


@dataclass(frozen=True, kw_only=True)
class DateEncoding(RealEncoding):
    """Cells are standardised seconds. Answers are rounded to `unit`, a pandas frequency."""

    unit: str | None = None

    def from_numbers(self, values: Floats) -> Column:
        times = from_numbers(values, self.dtype)
        return _round(times, self.unit) if self.unit else times


def _round(times: Column, unit: str) -> Column:
    zone = getattr(times.dtype, "tz", None)
    if zone is None:
        return times.dt.round(unit)
    # Shifting the instant, not the clock, keeps apart the two 02:30s of the night when clocks go back.
    clock = times.dt.tz_localize(None)
    if unit != "D":
        return times + (clock.dt.round(unit) - clock)
    first = np.ones(len(times), dtype=np.bool_)
    return clock.dt.round(unit).dt.tz_localize(zone, ambiguous=first, nonexistent="shift_forward")
