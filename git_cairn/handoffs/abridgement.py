"""Cutting a handoff to a size. What matters most takes its room first; the order stays the same."""

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.handoffs.handoff import DECISIONS, FILES, GOAL, QUESTIONS, STATE, STEPS, TRIED

# The parts that are no section of the text.
TITLE = "title"
WARNINGS = "warnings"
CHANGES = "changes"
RESERVED_NAMES = (TITLE, WARNINGS, CHANGES)

_ESSENTIAL = (TITLE, GOAL, STEPS, WARNINGS)
_THEN_IN_ORDER = (STATE, TRIED, DECISIONS, CHANGES, QUESTIONS, FILES)
_MIN_BYTES_WORTH_SHOWING = 80
_MAX_SHARE = 0.6
"""Of the room that is left, what one part may take while others still wait."""


class Part(NamedTuple):
    name: str
    text: str

    @property
    def size(self) -> int:
        return len(self.text.encode())


def abridge(parts: Sequence[Part], closing: str, room: int) -> str:
    """Return the parts and the closing line in at most `room` bytes, or nothing if they cannot."""
    left = room - len(closing.encode())
    kept: dict[int, str] = {}

    # The essentials share the room evenly, the shortest first, so that a long goal cannot crowd
    # out the next steps. Each part takes one more byte, for its newline.
    essentials = [n for n, part in enumerate(parts) if part.text and part.name in _ESSENTIAL]
    essentials.sort(key=lambda n: parts[n].size)
    for done, n in enumerate(essentials):
        share = left // (len(essentials) - done) - 1
        kept[n] = _cut_text(parts[n].text, share)
        left -= len(kept[n].encode()) + 1

    others = [n for n in range(len(parts)) if n not in kept]
    others.sort(key=lambda n: _rank_part(parts[n]))
    for n in others:
        part = parts[n]
        share = int(left * _MAX_SHARE)
        if n == others[-1] or part.size < left * _MAX_SHARE:
            share = left - 1
        if part.text and share >= min(_MIN_BYTES_WORTH_SHOWING, part.size):
            kept[n] = _cut_text(part.text, share)
            left -= len(kept[n].encode()) + 1

    shown = [kept[n] for n in sorted(kept) if kept[n]]
    text = "\n".join([*shown, closing])
    return text if len(text.encode()) <= room else ""


def _rank_part(part: Part) -> int:
    if part.name in _THEN_IN_ORDER:
        return _THEN_IN_ORDER.index(part.name)
    return len(_THEN_IN_ORDER)


def _cut_text(text: str, room: int) -> str:
    data = text.encode()
    if len(data) <= room:
        return text
    ellipsis = " …"
    start = data[: max(room - len(ellipsis.encode()), 0)].decode(errors="ignore").rstrip("|\n ")
    return start + ellipsis if start else ""
