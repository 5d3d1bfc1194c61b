"""How much of a frame is kept."""

from __future__ import annotations

import re

from git_cairn.sessions.model import BRIEF, SPEECH

TOOL_LIMIT = 2_000
MESSAGE_LIMIT = 100_000
COMMAND_LIMIT = 2_000
# Readers keep this much more than the limit, so that redaction sees whole any secret that the last cut would halve.
MARGIN = 600
CUT = "\n[…]\n"

_PART_OF_A_WORD = re.compile(r"[\w+/=.-]{0,200}")


def clip(text: str, limit: int) -> str:
    """The start and the end, where errors are, cut between words."""
    if len(text) <= limit:
        return text
    half = max(0, limit - len(CUT)) // 2
    head, tail = text[:half], text[len(text) - half :]
    return _from_a_whole_word(head[::-1])[::-1].rstrip() + CUT + _from_a_whole_word(tail).lstrip()


def _from_a_whole_word(text: str) -> str:
    part = _PART_OF_A_WORD.match(text)
    return text[part.end() if part else 0 :]


def limit_of(role: str, tool: str) -> int:
    return TOOL_LIMIT if role == "tool" and tool not in (BRIEF, SPEECH) else MESSAGE_LIMIT
