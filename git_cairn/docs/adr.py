"""Whether a decision record still stands, as adr-tools, MADR and their kin write it. Pure."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

_READ = 6000
_LEAD = r"(?im)^[^\w\n]{0,12}"
# A field or table row, or a heading with the lines under it.
_STATUS_FIELD = re.compile(
    _LEAD + r"(?:date\b.{1,30}[|·•,][ *]{0,4})?_{0,2}status[*_ \t]{0,40}[:|](.*\w.*)$"
)
_STATUS_HEADING = re.compile(
    _LEAD + r"(?:\d\.? )?status\W{0,80}\n(\w.*(?:\n(?![#=]).*){0,4}|[^#=\n].*)"
)
_ENDED = "(?:super[sc]eded|deprecated|obsolete|replaced|rejected)"
_RETIRED = re.compile(
    rf"(?im)^[\W\d_]{{0,40}}(?:accepted(?: on)?[\W\d]{{1,30}}(?:(?:now|then|later) )?)?{_ENDED}"
)
_RETIRED_TITLE = re.compile(
    rf"(?i)\s{{0,100}}[#=] .{{0,200}}[\[(]{_ENDED}(?: by [^\n\])]{{1,80}})?[\])]"
)
_UNDECIDED = re.compile(r"(?i)[\W_]*(?:proposed|draft|rejected)")
_REPLACED_BY = re.compile(
    _LEAD + r"(?:(?:note\W{1,6})?this (?:adr|decision|record|rfc) (?:is|was|has been) \W{0,2})?"
    r"super[sc]eded[*_ -]{1,3}by\b[^\n\d]{0,40}\d"
)
# Its number is in the words, or else in the file that a link leads to.
_REPLACES = re.compile(
    _LEAD
    + r"(?:(?:status\W{1,9})?accepted\W{1,9}|this (?:adr|decision|record|rfc) )?(?:super[sc]edes|replaces)"
    r"\W{1,9}(?:[^\[\]\n]{1,200}\]\((?:\./)?)??(?:adr\W{0,3})?(\d{1,8})\b"
)


class Status(NamedTuple):
    retired: bool
    replaces: list[int]
    """The numbers of the records that it says it supersedes."""


def status(text: str) -> Status:
    start = text[:_READ]
    found = min(
        filter(None, (_STATUS_FIELD.search(start), _STATUS_HEADING.search(start))),
        key=_start,
        default=None,
    )
    stated = found[1] if found else ""
    return Status(
        bool(_RETIRED.search(stated) or _REPLACED_BY.search(start) or _RETIRED_TITLE.match(start)),
        [] if _UNDECIDED.match(stated) else [int(number) for number in _REPLACES.findall(start)],
    )


def superseded(statuses: Mapping[str, Status]) -> set[str]:
    """Of these paths, those that say so themselves, and those that a record in the same folder says it of."""
    replaced = {
        (posixpath.dirname(path), number)
        for path, one in statuses.items()
        for number in one.replaces
        if number != _number(path)
    }
    return {
        path
        for path, one in statuses.items()
        if one.retired or (posixpath.dirname(path), _number(path)) in replaced
    }


def _start(match: re.Match[str]) -> int:
    return match.start()


def _number(path: str) -> int | None:
    found = re.match(r"(?i)(?:adr[-_]?)?(\d{1,8})(?!\d)", posixpath.basename(path))
    return int(found[1]) if found else None
