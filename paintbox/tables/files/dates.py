"""Dates and times as people write them. dateutil reads them; we only keep from it what is no date, or is ambiguous."""

import datetime
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dateutil import parser

DURATION = re.compile(
    r"(?:-?\d{1,4} days? \+?)?\d{1,5}:[0-5]\d:[0-5]\d(?:\.\d+)?|(?:[01]?\d|2[0-3]):[0-5]\d|-?\d{1,4} days"
)
_CLOCK = re.compile(
    r"(?i)(?:T|(?<=[a-z]\d{4}):|,? +(?:at )?)(\d\d?(?::\d\d){1,2}(?:[.,]\d+)?(?: ?[ap]m)?( ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?)"
)
# With dots and a short year, only the padded form is a date: 1.2.10 is a version.
_NUMBERS = re.compile(r"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)")
_WORDS = parser.parserinfo()
_FIRST_DAY = datetime.datetime(2000, 1, 1)
_LAST_SHORT_YEAR = 2068


class Day(NamedTuple):
    text: str
    short_year: bool
    order: tuple[int, int] | None  # its first two numbers, if either could be the month


class Written(NamedTuple):
    day: Day
    clock: str
    zoned: bool


def match_date(text: str) -> Written | None:
    """The parts of text that names a year, a month and, unless the month is a word, a day."""
    clock = _CLOCK.search(text) if ":" in text else None
    day = _day(text[: clock.start()] + text[clock.end() :] if clock else text)
    return day and Written(day, clock[1] if clock else "", bool(clock and clock[2]))


@lru_cache(2**16)
def _day(text: str) -> Day | None:
    short = not re.search(r"\d{4}", text)
    if found := _NUMBERS.fullmatch(text):
        if len(found[1]) == 4:
            return Day(text, False, None) if len(found[4]) < 4 else None
        return Day(text, short, (int(found[1]), int(found[3]))) if len(found[4]) > 1 else None
    words, widths = re.findall(r"[^\d\s,./'-]+", text), sorted(map(len, re.findall(r"\d+", text)))
    others = [word for word in words if not (_WORDS.weekday(word) is not None or _WORDS.jump(word))]
    named = len(others) == 1 and _WORDS.month(others[0]) and widths in ([4], [1, 2], [2, 2], [1, 4], [2, 4])
    return Day(text, short, None) if named else None


def to_dates(dates: Sequence[Written], dayfirst: bool) -> "pd.Series[Any]":
    """NaT where there is no such day or time. They are in UTC if any names a zone."""
    days = {day: _midnight(day, dayfirst) for day in {one.day for one in dates}}
    clocks = {clock: _since_midnight(clock) for clock in {one.clock for one in dates}}
    ticks = np.array([days[one.day] for one in dates]) + np.array([clocks[one.clock] for one in dates])
    read: pd.Series[Any] = pd.Series(ticks.astype("M8[us]"))
    return read.dt.tz_localize("UTC") if any(one.zoned for one in dates) else read


def to_durations(texts: Sequence[str]) -> "pd.Series[Any]":
    """Times of day and durations; "9:30" is hours and minutes."""
    return pd.Series(pd.to_timedelta([f"{text}:00" if text.count(":") == 1 else text for text in texts]))


def _midnight(day: Day, dayfirst: bool) -> np.datetime64:
    try:
        read = parser.parse(day.text, default=_FIRST_DAY, dayfirst=dayfirst and day.order is not None)
        if day.short_year:  # dateutil's own century moves with today's date
            read = read.replace(year=_LAST_SHORT_YEAR - (_LAST_SHORT_YEAR - read.year) % 100)
    except (ValueError, OverflowError):
        return np.datetime64("NaT", "us")
    # It would take a 13th month for the day, or a 32nd day for the year.
    as_told = day.order in (None, (read.day, read.month) if dayfirst else (read.month, read.day))
    return np.datetime64(read if as_told else "NaT", "us")


def _since_midnight(clock: str) -> np.timedelta64:
    try:
        read = parser.parse(clock, default=_FIRST_DAY) if clock else _FIRST_DAY
        return np.timedelta64(
            read.replace(tzinfo=None) - _FIRST_DAY - (read.utcoffset() or datetime.timedelta()), "us"
        )
    except (ValueError, OverflowError):
        return np.timedelta64("NaT", "us")
