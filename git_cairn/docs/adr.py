"""Whether a decision record still stands, as adr-tools, MADR and their kin write it. Pure."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

_MAX_CHARACTERS_READ = 6000
_LEAD = r"(?im)^[^\w\n]{0,12}"
# A field or table row, or a heading with the lines under it.
_STATUS_FIELD = re.compile(
    _LEAD + r"(?:date\b.{1,30}[|·•,][ *]{0,4})?_{0,2}status[*_ \t]{0,40}[:|](.*\w.*)$"
)
_STATUS_HEADING = re.compile(
    _LEAD + r"(?:\d\.? )?status\W{0,80}\n(\w.*(?:\n(?![#=]).*){0,4}|[^#=\n].*)"
)
_ENDED = "(?:super[sc]eded|deprecated|obsolete|replaced|rejected)"
_WORDS_OF_A_DATE = re.compile(
    r"(?i)\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b(?=\W{1,2}\d)"
    r"|(?<=\d)(?:st|nd|rd|th)\b(?: of\b)?"
)
_RETIRED = re.compile(
    rf"(?im)^[\W\d_]{{0,40}}(?:accepted(?: on)?[\W\d]{{1,30}}(?:(?:now|then|later) )?)?{_ENDED}"
)
_RETIRED_TITLE = re.compile(
    rf"(?i)\s{{0,100}}[#=] .{{0,200}}[\[(]{_ENDED}(?: by [^\n\])]{{1,80}})?[\])]"
)
_UNDECIDED = re.compile(r"(?i)[\W\d_]*(?:proposed|draft|rejected)")
_REPLACED_BY = re.compile(
    _LEAD + r"(?:(?:note\W{1,6})?this (?:adr|decision|record|rfc) (?:is|was|has been) \W{0,2})?"
    r"super[sc]eded[*_ -]{1,3}by\b[^\n\d]{0,40}\d"
)
# Its number is in the words, or else in the file that a link leads to.
_REPLACES = re.compile(
    _LEAD + r"(?:(?:status\W{1,9})?accepted\W{1,9}|this (?:adr|decision|record|rfc) )?"
    r"(?:super[sc]edes|replaces)"
    r"\W{1,9}(?:[^\[\]\n]{1,200}\]\((?:\./)?)??(?:adr\W{0,3})?(\d{1,8})\b"
)


class Status(NamedTuple):
    retired: bool
    replaces: list[int]
    """The numbers of the records that it says it supersedes."""


def read_status(text: str) -> Status:
    """Return what the opening of a decision record says of itself and of earlier records."""
    opening = text[:_MAX_CHARACTERS_READ]
    # The patterns pass over a date that has only digits and punctuation.
    stated = _WORDS_OF_A_DATE.sub("", _find_stated_status(opening))
    retired = bool(
        _RETIRED.search(stated) or _REPLACED_BY.search(opening) or _RETIRED_TITLE.match(opening)
    )
    if _UNDECIDED.match(stated):
        return Status(retired, [])
    return Status(retired, [int(number) for number in _REPLACES.findall(opening)])


def find_superseded(statuses: Mapping[str, Status]) -> set[str]:
    """Return the paths that say they are superseded, or of which a record beside them says so."""
    replaced = set()
    for path, status in statuses.items():
        for number in status.replaces:
            if number != parse_number(path):
                replaced.add((posixpath.dirname(path), number))
    return {
        path
        for path, status in statuses.items()
        if status.retired or (posixpath.dirname(path), parse_number(path)) in replaced
    }


def _find_stated_status(opening: str) -> str:
    """Return the words of the first status field or section."""
    candidates = [_STATUS_FIELD.search(opening), _STATUS_HEADING.search(opening)]
    matches = [match for match in candidates if match]
    if not matches:
        return ""
    return min(matches, key=lambda match: match.start())[1]


def parse_number(path: str) -> int | None:
    match = re.match(r"(?i)(?:adr[-_]?)?(\d{1,8})(?!\d)", posixpath.basename(path))
    return int(match[1]) if match else None
