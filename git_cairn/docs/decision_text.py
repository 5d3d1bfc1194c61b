"""The decision and its reason, out of a record in the style of adr-tools or MADR. Pure."""

from __future__ import annotations

import re
from typing import NamedTuple

from git_cairn.markdown import front_matter
from git_cairn.text import one_line

MAX_PART_LENGTH = 280
MAX_CHARACTERS_READ = 50_000
DECISION, REASON, CONTEXT, PREAMBLE = "decision", "reason", "context", "preamble"

_ROLES = {
    DECISION: r"(?:the |our |final )?decisions?(?: outcome| made| taken)?|chosen \w+|outcome",
    REASON: r"rationale|reasons?|reasoning|justification|why\b.*",
    CONTEXT: r"context.*|(?:the )?problem.*|background|motivation|issue",
    PREAMBLE: r"status|date|deciders|authors?|metadata|tags|(?:table of )?contents",
}
_HEADING = (
    r"(?m)^(?:[#=]{1,6} +(.{1,200})|(\w.{0,200})\n(?:[-=~^]{3,})[ \t]*$"
    r"|\*\*([\w ]{1,40}?):?\*\*:?|(Decision|Context|Rationale|Reason|Why|Status):)"
)
_METADATA = (
    r"(?im)^[^\w\n]{0,8}(?:status|date|deciders?|decision[- ]makers|authors?|tags|consulted"
    r"|informed|technical story)[*_ ]{0,4}[:|].*$|<!--[^>]{0,2000}-->"
)
_SUCCESSOR = r"(?i)(?:super[sc]eded|replaced)[*_ -]{1,3}by\b\W{0,4}[^\n\d]{0,60}?(\d{1,8})"


class Decision(NamedTuple):
    decision: str
    reason: str

    @property
    def text(self) -> str:
        if not self.reason:
            return self.decision
        return f"{self.decision}\nWhy: {self.reason}"


def find_role(heading: str) -> str | None:
    """Return which part of a decision record a heading opens, if it is one of the usual."""
    words = heading.strip(" \t\r#*_:").lstrip("0123456789. ").lower()
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, words)), None)


def read_decision(text: str) -> Decision | None:
    """Return None for a text with no part that states a decision."""
    parts = _split_parts(text)
    decision = next((body for role, body in parts if role == DECISION), None)
    if decision is None:
        return None
    reasons = [body for wanted in (REASON, CONTEXT) for role, body in parts if role == wanted]
    return Decision(decision, next(iter(reasons), ""))


def read_opening(text: str) -> str:
    """Return the first prose of a record that has none of the usual headings."""
    return next((body for role, body in _split_parts(text) if role != PREAMBLE), "")


def find_named_successor(text: str) -> int | None:
    """Return the number of the record by which this one says it is superseded."""
    match = re.search(_SUCCESSOR, text[:MAX_CHARACTERS_READ])
    return int(match[1]) if match else None


def _split_parts(text: str) -> list[tuple[str | None, str]]:
    """Return the role and the first words of each part that has any."""
    _, rest = front_matter.split(text[:MAX_CHARACTERS_READ])
    headings = list(re.finditer(_HEADING, rest))
    ends = [heading.start() for heading in headings] + [len(rest)]
    parts: list[tuple[str | None, str]] = [(None, _shorten_part(rest[: ends[0]]))]
    waiting = None
    for heading, end in zip(headings, ends[1:], strict=True):
        # A heading with nothing under it passes its role on to the subheading that follows.
        role = find_role(heading[heading.lastindex or 0]) or waiting
        body = _shorten_part(rest[heading.end() : end])
        waiting = None if body or role == PREAMBLE else role
        parts.append((role, body))
    return [(role, body) for role, body in parts if body]


def _shorten_part(body: str) -> str:
    return one_line(re.sub(_METADATA, "", body), MAX_PART_LENGTH).strip("=-~ ")
