"""The time that a query names, as in "what did we decide in March" or "the outage on 3 June 2025"."""

from __future__ import annotations

import re
from datetime import date, timedelta
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import WrongUsage

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_DAYS_BACK = {
    "today": (0, 0),
    "yesterday": (1, 1),
    "this week": (7, 0),
    "last week": (14, 1),
    "last month": (61, 7),
}
_DAY = r"([0-3]?\d)(?:st|nd|rd|th)?"
_SPELLED = rf"\b(?:(in|during) |{_DAY} (?:of )?)?({'|'.join(_MONTHS)})\b(?: {_DAY}\b)?(?:,? ([12]\d\d\d)\b)?"
_ISO = r"\b([12]\d\d\d)-(\d\d)(?:-(\d\d))?\b"
_ONLY_A_TIME = (
    r"(?:what (?:did (?:we|i|you) (?:do|work on)|(?:was|were) (?:we|i) (?:doing|working on)|happened|was done) )?"
    r"(?:on |in the |over the )?"
    r"(today|yesterday|(?:last|past) (?:\d+ )?(?:hour|day|week|month)s?|\d+[hdw]|\d{4}-\d\d-\d\d)"
)
# People write things down a while after they happen, and time zones move a date by one.
_EARLY, _LATE = timedelta(days=1), timedelta(days=7)


class Period(NamedTuple):
    first: date
    last: date
    any_year: bool = False

    def holds(self, moment: float) -> bool:
        day = date(1970, 1, 1) + timedelta(seconds=moment)
        if self.any_year:
            return (day - self.first).days % 365.2425 <= (self.last - self.first).days
        return self.first <= day <= self.last


def parse_time_only_query(query: str) -> when.Span | None:
    """The time that a query names, if it says nothing else: "yesterday", "what did we do last week"."""
    said = " ".join(query.lower().split()).removesuffix("?")
    # Most queries end otherwise, and are spared compiling the pattern.
    likely = said.endswith(("day", "days", "hour", "hours", "week", "weeks", "month", "months"))
    found = (likely or any(map(str.isdigit, said[-2:]))) and re.fullmatch(_ONLY_A_TIME, said)
    try:
        return when.parse_span(found[1]) if found else None
    except WrongUsage:
        return None


def period_in(query: str, today: date) -> Period | None:
    """When an entry about the time that `query` names would have been written."""
    query = " ".join(query.lower().split())
    if "-" in query and (iso := re.search(_ISO, query)):
        return _around(iso[1], int(iso[2]), iso[3])
    if any(month in query for month in _MONTHS):
        for preposition, day_before, month, day_after, year in re.findall(_SPELLED, query):
            # Alone, "may" and "march" are as likely to be verbs.
            if preposition or day_before or day_after or year:
                return _around(year, _MONTHS.index(month) + 1, day_before or day_after)
    for phrase, (first, last) in _DAYS_BACK.items():
        if phrase in query:
            return Period(
                today - timedelta(days=first) - _EARLY, today - timedelta(days=last) + _EARLY
            )
    return None


def _around(year: str, month: int, day: str | None) -> Period | None:
    try:
        first = date(int(year or 2024), month, int(day or 1))
    except ValueError:
        return None
    return Period(
        first - _EARLY, first + timedelta(days=0 if day else 30) + _LATE, any_year=not year
    )
