"""Between a column of any numeric or time dtype and plain floats."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from paintbox.errors import DataError
from paintbox.families.base import Column, OrderedEncoding
from paintbox.options import as_number
from paintbox.samplers.arrays import Bools, Floats

TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
DATE_OBJECTS = ("date", "datetime", "datetime64")
DURATION_OBJECTS = ("timedelta", "timedelta64")
NUMBER_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal")
# Years 1 to 9999, in seconds from 1970: what Python's own dates can show.
FIRST_SECOND, LAST_SECOND = -62_135_510_400.0, 253_402_128_000.0


@dataclass(frozen=True, kw_only=True)
class NumberEncoding(OrderedEncoding):
    """An encoding of a column of numbers or times, which then has quantiles and intervals.

    It gives `to_numbers`, from a column to floats with NaN where missing, and `from_numbers`, back to its `dtype`.
    A subclass gives `primitives`, `encode`, `decode` and `cdf`. If single values have a probability, it sets
    `has_atoms`; if some numbers are impossible, `snap` gives the nearest that are not.

    Examples
    --------
    >>> import pandas as pd, paintbox as pb
    >>> encoding = pb.families.Real().fit(pd.Series([1, 5]))
    >>> isinstance(encoding, NumberEncoding), encoding.from_numbers(np.array([2.2])).tolist()
    (True, [2])
    """

    def to_numbers(self, column: Column) -> Floats:
        values, dated = to_numbers(column, self.dtype), self.dtype.startswith(("datetime", "timestamp"))
        if dated and holds_numbers(
            column
        ):  # only seconds from 1970 are so large, unlike 20240213 or a serial
            remedy = "The fitted column holds dates: write it as 2024-02-13."
            refuse(column, (np.abs(values) < 1e8) | (np.abs(values) > 1e11), remedy)
        elif column.dtype.kind == "M" and not dated:
            refuse(
                column, ~np.isnan(values), "The fitted column holds no dates: give a number, or leave it out."
            )
        return values

    def from_numbers(self, values: Floats) -> Column:
        return from_numbers(values, self.dtype)


def check_number(option: str, value: object, *, positive: bool = False) -> float:
    """An option that is a plain finite number, and cannot be learned."""
    number = as_number(option, value)
    if not math.isfinite(number) or (positive and number <= 0):
        raise ValueError(f"{option} must be finite{' and above zero' if positive else ''}, not {value!r}.")
    return number


def refuse(column: Column, bad: Bools, remedy: str) -> None:
    """Raise an error that names the first bad cell, if there is one."""
    if bad.any():
        first = int(bad.argmax())
        value, row = column.iloc[[first]].tolist()[0], column.index[[first]].tolist()[0]
        others = f" (and {bad.sum() - 1} more like it)" if bad.sum() > 1 else ""
        raise DataError(f"Column {column.name!r} has {value!r} in row {row!r}{others}. {remedy}")


def is_time(column: Column) -> bool:
    """Whether the column holds dates or durations."""
    return column.dtype.kind in "mM" or types.infer_dtype(column) in DATE_OBJECTS + DURATION_OBJECTS


def holds_numbers(column: Column) -> bool:
    """Whether the column holds numbers, in a numeric dtype or as Python objects."""
    return column.dtype.kind in "iuf" or types.infer_dtype(column) in NUMBER_OBJECTS


def to_numbers(column: Column, dtype: str = "float64") -> Floats:
    """Finite floats, NaN where missing; times are in seconds. Text is read as `dtype`, the fitted column's."""
    read = _read(column, dtype)
    if read.dtype.kind in "mM":
        if read.dtype.kind == "M" and read.dt.tz is not None:
            read = read.dt.tz_convert(None)
        times = read.to_numpy()
        ticks = TICKS_PER_SECOND[np.datetime_data(times.dtype)[0]]
        values: Floats = np.where(np.isnat(times), np.nan, times.view(np.int64) / ticks)
    else:
        values = read.to_numpy(dtype=np.float64, na_value=np.nan)
    if read is not column:
        remedy = f"That cannot be read as {dtype}: correct it, or declare the column a 'category' in types=."
        refuse(column, np.isnan(values) & column.notna().to_numpy(), remedy)
    refuse(column, np.isinf(values), "Replace it with a finite number, or with NaN if it is missing.")
    return values


def _read(column: Column, dtype: str) -> Column:
    if column.dtype.kind == "c":
        raise DataError(
            f"Column {column.name!r} is complex. Give its real and imaginary parts as two columns."
        )
    if column.dtype.kind in "biufmM":
        return column
    objects = column.astype(object)
    held = types.infer_dtype(objects)
    if held in DATE_OBJECTS or dtype.startswith("datetime"):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # on text that is then refused
            dates = pd.to_datetime(objects, errors="coerce", utc=held != "string")
        zone = getattr(types.pandas_dtype(dtype), "tz", None)
        return dates.dt.tz_localize(zone) if dates.dt.tz is None else dates
    if held in DURATION_OBJECTS or dtype.startswith("timedelta"):
        return pd.to_timedelta(objects, errors="coerce")
    return pd.to_numeric(objects, errors="coerce")


def number_dtype(column: Column) -> str:
    """The dtype to decode to: the column's own, if it can hold the numbers between those seen."""
    read = _read(column, "float64")
    return str(read.dtype) if read.dtype.kind in "iufmM" else "float64"


def from_numbers(values: Floats, dtype: str, *, positive: bool = False) -> Column:
    """The nearest values that the dtype can hold, which are always finite."""
    target: Any = types.pandas_dtype(dtype)
    if target.kind in "mM":
        return _from_seconds(values, target)
    plain = np.dtype(getattr(target, "numpy_dtype", getattr(target, "subtype", target)))
    if plain.kind == "f":
        limits = np.finfo(plain)
        values = np.clip(values, float(limits.tiny if positive else limits.min), float(limits.max))
    else:
        whole = np.iinfo(plain)
        # The largest 64-bit integer rounds up, and out of range, as a float.
        values = np.clip(np.rint(values), 1 if positive else whole.min, np.nextafter(whole.max + 1.0, 0))
    return pd.Series(values.astype(plain), dtype=target)


def _from_seconds(seconds: Floats, target: Any) -> Column:
    zone = getattr(target, "tz", None)
    plain = np.dtype(f"M8[{target.unit}]" if zone else getattr(target, "numpy_dtype", target))
    ticks = np.clip(seconds, FIRST_SECOND, LAST_SECOND) * TICKS_PER_SECOND[np.datetime_data(plain)[0]]
    times: Column = pd.Series(np.clip(np.rint(ticks), -9.2e18, 9.2e18).astype(np.int64).view(plain))
    return (times.dt.tz_localize("UTC") if zone else times).astype(target)
