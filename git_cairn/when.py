"""Times: as stored, as shown, and as people type them."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from git_cairn.errors import WrongUsage

_SECONDS = {"min": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "mo": 30 * 86400, "y": 365 * 86400}
_LENGTH = (
    r"(?:last |past |in )?(\d{1,5})? ?"
    r"(min(?:ute)?s?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?|mo(?:nths?)?|y(?:ears?)?)(?: ago)?"
)


class Span(NamedTuple):
    """From `start` up to but not including `end`, as stored times."""

    start: str
    end: str


def format_stored(moment: datetime) -> str:
    """Return the time in UTC with a fixed width, so that stored times sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").removesuffix("+00:00") + "Z"


def now(offset: float = 0) -> str:
    return format_stored(datetime.now(UTC) + timedelta(seconds=offset))


def format_shown(time: str) -> str:
    return time[:19] + "Z"


def format_age(time: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    for unit, length in reversed(_SECONDS.items()):
        min_count = 2 if unit in ("w", "mo") else 1
        if seconds >= length * min_count:
            return f"{int(seconds // length)}{unit} ago"
    return "just now"


def parse_span(typed: str) -> Span:
    """Parse a WHEN.

    A day is the user's local one, a length of time reaches back from now, and a time is a point.
    """
    words = _normalize_words(typed)
    if words == "today":
        return _span_day(date.today())
    if words == "yesterday":
        return _span_day(date.today() - timedelta(days=1))
    length = _parse_length(words)
    if length is not None:
        return Span(now(-length), now())
    try:
        parsed = parse_moment(typed)
        if parsed.tzinfo is None and not re.search(r":|\dt\d", words):
            return _span_day(parsed.date())
        return Span(format_stored(parsed), format_stored(parsed))
    except (ValueError, OverflowError) as error:
        raise WrongUsage(
            f"{error}; give today, yesterday, last week, 3d, 2w, 2026-03-01 or an ISO time"
        ) from None


def parse_until(typed: str) -> str:
    """Parse a WHEN as a bound that is not included.

    `3d` is three days ago, and a day or a second lasts until its end.
    """
    start, end = parse_span(typed)
    if _parse_length(_normalize_words(typed)) is not None:
        return start
    if start == end:
        return end.replace(".000000Z", ".999999Z")
    return end


def parse_future(typed: str) -> str:
    """Parse a WHEN that looks forward: `3d` is three days from now, and a day lasts to its end."""
    words = _normalize_words(typed)
    if words == "tomorrow":
        return _span_day(date.today() + timedelta(days=1)).end
    if re.search(r"^(last|past) | ago$", words):
        return parse_span(typed).start
    length = _parse_length(words.removeprefix("next "))
    if length is None:
        return parse_span(typed).end
    return now(length)


def parse_moment(typed: str) -> datetime:
    """Parse a date or time in any spelling that has one meaning. Raises ValueError."""
    try:
        return datetime.fromisoformat(typed.strip())
    except ValueError:
        return _parse_spelled_out(typed.strip())


def _parse_spelled_out(typed: str) -> datetime:
    import warnings

    from dateutil import parser

    # Two readings that differ in their defaults agree only if the text leaves nothing to guess.
    year_first = re.match(r"\d{4}", typed) is not None
    try:
        with warnings.catch_warnings(action="error"):
            first = parser.parse(typed, default=datetime(2000, 1, 1))
            second = parser.parse(typed, default=datetime(2004, 3, 2), dayfirst=not year_first)
    except (ValueError, ArithmeticError, Warning):
        raise ValueError(f"cannot read {typed[:40]!r} as a time") from None
    if first != second:
        raise ValueError(f"{typed[:40]!r} could mean more than one date")
    return first


def _normalize_words(typed: str) -> str:
    return " ".join(typed.lower().split())


def _parse_length(words: str) -> int | None:
    """Return the seconds in a length of time such as `3d` or `last week`."""
    match = re.fullmatch(_LENGTH, words)
    if not match:
        return None
    count, typed_unit = match.groups()
    # An abbreviation needs its number.
    if not count and len(typed_unit) <= 2:
        return None
    unit = next(unit for unit in _SECONDS if typed_unit.startswith(unit))
    return min(int(count or 1) * _SECONDS[unit], 1000 * _SECONDS["y"])


def _span_day(day: date) -> Span:
    # People write 9999-12-31 for "never", and the calendar's ends cannot change time zone.
    day = min(max(day, date(1, 1, 3)), date(9999, 12, 28))
    start = datetime(day.year, day.month, day.day)
    return Span(format_stored(start), format_stored(start + timedelta(days=1)))
