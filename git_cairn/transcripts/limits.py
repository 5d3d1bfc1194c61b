"""How much of a frame is kept."""

from __future__ import annotations

import re

from git_cairn.transcripts.frames import BRIEF, SPEECH

TOOL_LIMIT = 2_000
MESSAGE_LIMIT = 100_000
COMMAND_LIMIT = 2_000
CUT = "\n[…]\n"
# A reader's cut comes before redaction and may halve a secret, so this much on either side of it is never stored.
MARGIN = 320
_ROUGH_CUT = "\n[… cut before redaction …]\n"

_PART_OF_A_WORD = re.compile(r"[\w+/=.-]{0,200}")
_PART_OF_A_TOKEN = re.compile(r"[A-Za-z0-9_+/=.~-]*")
_GENERATED = 12


def clip(text: str, limit: int) -> str:
    """The start and the end, where errors are, cut between words."""
    if len(text) <= limit:
        return text
    half = max(0, limit - len(CUT)) // 2
    head, tail = text[:half], text[len(text) - half :]
    return _from_a_whole_word(head[::-1])[::-1].rstrip() + CUT + _from_a_whole_word(tail).lstrip()


def roughly(text: str, limit: int) -> str:
    """For a reader, which cannot hold all that it meets. Once the text is redacted, `finish` it."""
    half = limit // 2 + MARGIN
    return (
        text if len(text) <= 2 * half + len(_ROUGH_CUT) else text[:half] + _ROUGH_CUT + text[-half:]
    )


def finish(text: str, limit: int) -> str:
    """Within the limit, and without what lay next to a rough cut."""
    head, *pieces = text.split(_ROUGH_CUT)
    for tail in pieces:
        head = _past_the_margin(head[::-1])[::-1].rstrip() + CUT + _past_the_margin(tail).lstrip()
    return clip(head, limit)


def _past_the_margin(text: str) -> str:
    """A token has no greatest length, and a piece of one cannot be recognised. Its many characters give it away."""
    token = _PART_OF_A_TOKEN.match(text, MARGIN)
    return (
        text[token.end() :]
        if token and len(set(token[0])) >= _GENERATED
        else _from_a_whole_word(text[MARGIN:])
    )


def _from_a_whole_word(text: str) -> str:
    part = _PART_OF_A_WORD.match(text)
    return text[part.end() if part else 0 :]


def limit_of(role: str, tool: str) -> int:
    return TOOL_LIMIT if role == "tool" and tool not in (BRIEF, SPEECH) else MESSAGE_LIMIT
