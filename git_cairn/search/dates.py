"""The time that a query names, as in "what did we decide in March" or "the outage on 3 June"."""

from __future__ import annotations

import re
from datetime import date, timedelta
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import WrongUsage

_MONTH_NAMES = (
    "january|february|march|april|may|june|july|august|september|october|november|december"
)
_MONTHS = _MONTH_NAMES.split("|")
# How many days ago each began and ended.
_DAYS_BACK = {
    "today": (0, 0),
    "yesterday": (1, 1),
    "this week": (7, 0),
    "last week": (14, 1),
    "last month": (61, 7),
}
_DAY = r"([0-3]?\d)(?:st|nd|rd|th)?"
_SPELLED_DATE = (
    rf"\b(?:(in|during) |{_DAY} (?:of )?)?({_MONTH_NAMES})\b(?: {_DAY}\b)?(?:,? ([12]\d\d\d)\b)?"
)
_ISO_DATE = r"\b([12]\d\d\d)-(\d\d)(?:-(\d\d))?\b"
_ONLY_A_TIME = (
    r"(?:what (?:did (?:we|i|you) (?:do|work on)|(?:was|were) (?:we|i) (?:doing|working on)"
    r"|happened|was done) )?"
    r"(?:on |in the |over the )?"
    r"(today|yesterday|(?:last|past) (?:\d+ )?(?:hour|day|week|month)s?|\d+[hdw]|\d{4}-\d\d-\d\d)"
)
_UNITS = ("day", "days", "hour", "hours", "week", "weeks", "month", "months")
# Time zones move a date by one, and people write things down a while after they happen.
_EARLY = timedelta(days=1)
_LATE = timedelta(days=7)
_LEAP_YEAR = 2024


class Period(NamedTuple):
    first: date
    last: date
    any_year: bool = False

    def contains(self, timestamp: float) -> bool:
        day = date(1970, 1, 1) + timedelta(seconds=timestamp)
        if self.any_year:
            return (day - self.first).days % 365.2425 <= (self.last - self.first).days
        return self.first <= day <= self.last


def parse_time_only_query(query: str) -> when.Span | None:
    """Return the time that a query names if it says nothing else: "what did we do last week"."""
    text = " ".join(query.lower().split()).removesuffix("?")
    # Most queries end otherwise, and are spared compiling the pattern.
    if not (text.endswith(_UNITS) or any(map(str.isdigit, text[-2:]))):
        return None
    match = re.fullmatch(_ONLY_A_TIME, text)
    if not match:
        return None
    try:
        return when.parse_span(match[1])
    except WrongUsage:
        return None


def find_period(query: str, today: date) -> Period | None:
    """Return when an entry about the time that a query names would have been written."""
    text = " ".join(query.lower().split())
    iso = re.search(_ISO_DATE, text) if "-" in text else None
    if iso:
        return _make_period(iso[1], int(iso[2]), iso[3])
    if any(month in text for month in _MONTHS):
        for preposition, day_before, month, day_after, year in re.findall(_SPELLED_DATE, text):
            # Alone, "may" and "march" are as likely to be verbs.
            if preposition or day_before or day_after or year:
                return _make_period(year, _MONTHS.index(month) + 1, day_before or day_after)
    for phrase, (first, last) in _DAYS_BACK.items():
        if phrase in text:
            return Period(today - timedelta(first) - _EARLY, today - timedelta(last) + _EARLY)
    return None


def _make_period(year: str, month: int, day: str | None) -> Period | None:
    try:
        first = date(int(year or _LEAP_YEAR), month, int(day or 1))
    except ValueError:
        return None
    last = first if day else first + timedelta(days=30)
    return Period(first - _EARLY, last + _LATE, any_year=not year)
