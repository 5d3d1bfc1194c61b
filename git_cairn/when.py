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
    """UTC with a fixed width, so that stored times sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").removesuffix("+00:00") + "Z"


def now(offset: float = 0) -> str:
    return format_stored(datetime.now(UTC) + timedelta(seconds=offset))


def format_shown(time: str) -> str:
    return time[:19] + "Z"


def format_age(time: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    for unit, length in reversed(_SECONDS.items()):
        if seconds >= length * (2 if unit in ("w", "mo") else 1):
            return f"{int(seconds // length)}{unit} ago"
    return "just now"


def parse_span(typed: str) -> Span:
    """A WHEN. A day is the user's local one; a length of time reaches back from now; a time is a point."""
    words = " ".join(typed.lower().split())
    if words in ("today", "yesterday"):
        return _day(date.today() - timedelta(days=words == "yesterday"))
    if (length := _length(words)) is not None:
        return Span(now(-length), now())
    try:
        parsed = parse_moment(typed)
        if parsed.tzinfo is None and not re.search(r":|\dt\d", words):
            return _day(parsed.date())
        return Span(format_stored(parsed), format_stored(parsed))
    except (ValueError, OverflowError) as error:
        raise WrongUsage(
            f"{error}; give today, yesterday, last week, 3d, 2w, 2026-03-01 or an ISO time"
        ) from None


def parse_until(typed: str) -> str:
    """A WHEN as a bound that is not included: `3d` is three days ago, and a day or a second lasts until its end."""
    start, end = parse_span(typed)
    if _length(" ".join(typed.lower().split())) is not None:
        return start
    return end.replace(".000000Z", ".999999Z") if start == end else end


def parse_future(typed: str) -> str:
    """A WHEN that looks forward: `3d` is three days from now, and a day lasts until its end."""
    words = " ".join(typed.lower().split())
    if words == "tomorrow":
        return _day(date.today() + timedelta(days=1)).end
    if re.search(r"^(last|past) | ago$", words):
        return parse_span(typed).start
    length = _length(words.removeprefix("next "))
    return parse_span(typed).end if length is None else now(length)


def parse_moment(typed: str) -> datetime:
    """A date or time in any spelling that has one meaning. Raises ValueError, naming the cause."""
    try:
        return datetime.fromisoformat(typed.strip())
    except ValueError:
        return _spelled_out(typed.strip())


def _spelled_out(typed: str) -> datetime:
    import warnings

    from dateutil import parser

    # Two readings that differ in their defaults agree only if the text leaves nothing to guess.
    year_first = re.match(r"\d{4}", typed) is not None
    try:
        with warnings.catch_warnings(action="error"):
            one = parser.parse(typed, default=datetime(2000, 1, 1))
            other = parser.parse(typed, default=datetime(2004, 3, 2), dayfirst=not year_first)
    except (ValueError, ArithmeticError, Warning):
        raise ValueError(f"cannot read {typed[:40]!r} as a time") from None
    if one != other:
        raise ValueError(f"{typed[:40]!r} could mean more than one date")
    return one


def _length(words: str) -> int | None:
    match = re.fullmatch(_LENGTH, words)
    if not match or not (match[1] or len(match[2]) > 2):
        return None
    unit = next(unit for unit in _SECONDS if match[2].startswith(unit))
    return min(int(match[1] or 1) * _SECONDS[unit], 1000 * _SECONDS["y"])


def _day(day: date) -> Span:
    # People write 9999-12-31 for "never", and neither end of the calendar can be put in another time zone.
    day = min(max(day, date(1, 1, 3)), date(9999, 12, 28))
    start = datetime(day.year, day.month, day.day)
    return Span(format_stored(start), format_stored(start + timedelta(days=1)))
