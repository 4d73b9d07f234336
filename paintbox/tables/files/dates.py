"""Dates and times as people write them."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
_TIME = rf"(?P<time>(?:T|,? +){_CLOCK}(?: ?[ap]m)?(?P<zone> ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?)?"
_YEAR_FIRST = re.compile(rf"\d{{4}}([-/.])\d\d?\1\d\d?{_TIME}", re.IGNORECASE)
# With dots and a short year, only the padded form is a date: 1.2.10 is a version.
YEAR_LAST = re.compile(
    rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_TIME}", re.IGNORECASE
)
_NAMED = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}\.?[- /]?{_MONTH}|{_MONTH}[- ]{_DAY}),?[- /]?(\d{{4}}|\d\d){_TIME}",
    re.IGNORECASE,
)
DURATION = re.compile(
    r"(?:-?\d{1,4} days? \+?)?\d{1,5}:[0-5]\d:[0-5]\d(?:\.\d+)?|(?:[01]?\d|2[0-3]):[0-5]\d|-?\d{1,4} days"
)


def match_date(text: str) -> re.Match[str] | None:
    """The parts of text that has the shape of a date."""
    return _YEAR_FIRST.fullmatch(text) or YEAR_LAST.fullmatch(text) or _NAMED.fullmatch(text)


def has_short_year(date: re.Match[str]) -> bool:
    return date.re is not _YEAR_FIRST and len(date[4 if date.re is YEAR_LAST else 1]) == 2


def to_dates(dates: Sequence[re.Match[str]], dayfirst: bool) -> "pd.Series[Any]":
    """The matched dates, NaT where there is no such day. They are in UTC if any names a zone."""
    utc = any(date["zone"] for date in dates)
    texts = pd.Series([_year_first(date, dayfirst) for date in dates], dtype=object)
    read = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=utc).dt.as_unit("us")
    # The lenient parser is slow, and would swap a 13th month for the day: it gets only dates that exist.
    numeric = pd.Series([date.re is not _NAMED for date in dates])
    days = texts[read.isna() & numeric].str.replace("[T ,].*", "", regex=True)
    impossible = days.index[pd.to_datetime(days, format="ISO8601", errors="coerce").isna()]
    rest = read.index[read.isna()].difference(impossible)
    if len(rest):
        read[rest] = pd.to_datetime(texts[rest], format="mixed", errors="coerce", utc=utc).dt.as_unit("us")
    return read


def to_durations(texts: Sequence[str]) -> "pd.Series[Any]":
    """Times of day and durations; "9:30" is hours and minutes."""
    return pd.Series(pd.to_timedelta([f"{text}:00" if text.count(":") == 1 else text for text in texts]))


def _year_first(date: re.Match[str], dayfirst: bool) -> str:
    if date.re is _NAMED:
        if not has_short_year(date):
            return date[0]
        return f"{date[0][: date.start(1)]} {_full_year(date[1])}{date[0][date.end(1) :]}"
    if date.re is _YEAR_FIRST:
        return date[0].replace(date[1], "-", 2)
    day, month = (date[1], date[3]) if dayfirst else (date[3], date[1])
    return f"{_full_year(date[4])}-{month:0>2}-{day:0>2}{date['time'] or ''}"


def _full_year(year: str) -> str:
    return year if len(year) == 4 else ("19" if year >= "69" else "20") + year
