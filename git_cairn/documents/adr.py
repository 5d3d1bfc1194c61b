"""Whether a decision record still stands, as adr-tools, MADR and their kin write it. Pure."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

_READ = 6000
_LEAD = r"(?im)^[^\w\n]{0,12}"
# A field or table row, or a heading with the lines under it.
_STATUS_FIELD = re.compile(_LEAD + r"_{0,2}status[*_ \t]{0,40}[:|](.*\w.*)$")
_STATUS_HEADING = re.compile(_LEAD + r"status\W{0,80}\n(\w.*(?:\n(?![#=]).*){0,4}|[^#=\n].*)")
_RETIRED = re.compile(r"(?im)^[\W_]{0,40}(?:accepted\W{1,9})?(?:super[sc]eded|deprecated|obsolete|replaced|rejected)")
_UNDECIDED = re.compile(r"(?i)[\W_]*(?:proposed|draft|rejected)")
_REPLACED_BY = re.compile(_LEAD + r"super[sc]eded[ _-]by\b[^\n\d]{0,40}\d")
_REPLACES = re.compile(_LEAD + r"(?:super[sc]edes|replaces)\W{1,9}(?:adr\W{0,3})?(\d{1,8})\b")


class Status(NamedTuple):
    retired: bool
    replaces: list[int]
    """The numbers of the records that it says it supersedes."""


def status(text: str) -> Status:
    start = text[:_READ]
    found = min(filter(None, (_STATUS_FIELD.search(start), _STATUS_HEADING.search(start))), key=_start, default=None)
    stated = found[1] if found else ""
    return Status(
        bool(_RETIRED.search(stated) or _REPLACED_BY.search(start)),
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
        path for path, one in statuses.items() if one.retired or (posixpath.dirname(path), _number(path)) in replaced
    }


def _start(match: re.Match[str]) -> int:
    return match.start()


def _number(path: str) -> int | None:
    found = re.match(r"(?i)(?:adr[-_]?)?(\d{1,8})(?!\d)", posixpath.basename(path))
    return int(found[1]) if found else None
