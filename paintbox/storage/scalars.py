"""Single values that JSON lacks, such as a table's labels and cells may be."""

import datetime as dt
import decimal
import fractions
import pathlib
import re
import uuid
import zoneinfo
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Unsavable(Exception):
    """Something, described by the message, has no place in the format."""


class Scalar(NamedTuple):
    cls: type
    parts: Callable[[Any], list[Any]]  # simpler values
    build: Callable[..., Any]  # from those parts


def zone_parts(zone: dt.tzinfo | None) -> str | float | None:
    """A time zone's IANA name, or its fixed offset in seconds, whichever library it is from."""
    if zone is None:
        return None
    file = str(getattr(zone, "_filename", ""))  # dateutil's
    name = getattr(zone, "key", None) or getattr(zone, "zone", None) or file.partition("zoneinfo/")[2]
    if name:
        return str(name)
    offset = zone.utcoffset(None)
    if offset is None:
        raise Unsavable(f"the time zone {zone!r}, which has neither a name nor a fixed offset")
    return offset.total_seconds()


def build_zone(zone: str | float | None) -> dt.tzinfo | None:
    if zone is None:
        return None
    return zoneinfo.ZoneInfo(zone) if isinstance(zone, str) else dt.timezone(dt.timedelta(seconds=zone))


def _clock_parts(value: dt.datetime | dt.time) -> list[Any]:
    return [value.replace(tzinfo=None).isoformat(), zone_parts(value.tzinfo), value.fold]


def _clock_builder(cls: Any) -> Callable[..., Any]:
    return lambda text, zone, fold: cls.fromisoformat(text).replace(tzinfo=build_zone(zone), fold=fold)


def period_type(frequency: str) -> Any:
    """The dtype for a frequency, under its name before pandas 2.2 or after."""
    renamed = {
        "A": "Y",
        "H": "h",
        "T": "min",
        "S": "s",
        "L": "ms",
        "U": "us",
        "N": "ns",
        "ME": "M",
        "QE": "Q",
        "YE": "Y",
    }
    return pd.PeriodDtype(re.sub("[A-Z]+", lambda unit: renamed.get(unit[0], unit[0]), frequency, count=1))


def _timestamp(instant: np.datetime64, zone: str | float | None) -> pd.Timestamp:
    stamp = pd.Timestamp(instant)
    return stamp if zone is None else stamp.tz_localize("UTC").tz_convert(build_zone(zone))


def _numpy_parts(value: Any) -> list[Any]:
    if value.dtype.kind in "mM":
        return [value.dtype.name, int(value.astype(np.int64))]
    if isinstance(value.item(), np.generic):
        raise Unsavable(f"a {value.dtype.name}, whose precision depends on the machine")
    return [value.dtype.kind if value.dtype.kind in "SU" else value.dtype.name, value.item()]


def _numpy(dtype: str, value: Any) -> Any:
    if np.dtype(dtype).kind in "mM":
        return np.int64(value).view(dtype)
    return np.dtype(dtype).type(value)


SCALARS = {
    "float": Scalar(float, lambda x: [repr(x)], float),  # nan, inf and -inf
    "complex": Scalar(complex, lambda x: [x.real, x.imag], complex),
    "bytes": Scalar(bytes, lambda x: [x.hex()], bytes.fromhex),
    "decimal": Scalar(decimal.Decimal, lambda x: [str(x)], decimal.Decimal),
    "fraction": Scalar(fractions.Fraction, lambda x: [x.numerator, x.denominator], fractions.Fraction),
    "uuid": Scalar(uuid.UUID, lambda x: [str(x)], uuid.UUID),
    "path": Scalar(type(pathlib.Path()), lambda x: [x.as_posix()], pathlib.Path),
    "date": Scalar(dt.date, lambda x: [x.isoformat()], dt.date.fromisoformat),
    "time": Scalar(dt.time, _clock_parts, _clock_builder(dt.time)),
    "datetime": Scalar(dt.datetime, _clock_parts, _clock_builder(dt.datetime)),
    "timedelta": Scalar(dt.timedelta, lambda x: [x.days, x.seconds, x.microseconds], dt.timedelta),
    "numpy": Scalar(np.generic, _numpy_parts, _numpy),
    "na": Scalar(type(pd.NA), lambda x: [], lambda: pd.NA),
    "nat": Scalar(type(pd.NaT), lambda x: [], lambda: pd.NaT),
    "timestamp": Scalar(pd.Timestamp, lambda x: [x.to_datetime64(), zone_parts(x.tzinfo)], _timestamp),
    "duration": Scalar(pd.Timedelta, lambda x: [x.to_timedelta64()], pd.Timedelta),
    "period": Scalar(
        pd.Period,
        lambda x: [x.ordinal, x.freqstr],
        lambda n, f: pd.Period(ordinal=n, freq=period_type(f).freq),
    ),
    "interval": Scalar(pd.Interval, lambda x: [x.left, x.right, x.closed], pd.Interval),
}
