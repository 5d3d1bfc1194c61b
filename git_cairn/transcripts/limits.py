"""How much of a frame is kept."""

from __future__ import annotations

import re

from git_cairn.transcripts.frames import BRIEF, SPEECH

MAX_TOOL_LENGTH = 2_000
MAX_MESSAGE_LENGTH = 100_000
MAX_COMMAND_LENGTH = 2_000
CUT = "\n[…]\n"
# A reader's cut comes before redaction and may halve a secret, so this much on either side of it
# is never stored.
MARGIN = 320
_ROUGH_CUT = "\n[… cut before redaction …]\n"

_PART_OF_A_WORD = re.compile(r"[\w+/=.-]{0,200}")
_PART_OF_A_TOKEN = re.compile(r"[A-Za-z0-9_+/=.~-]*")
_MIN_TOKEN_ALPHABET = 12


def get_max_length(role: str, tool: str) -> int:
    if role == "tool" and tool not in (BRIEF, SPEECH):
        return MAX_TOOL_LENGTH
    return MAX_MESSAGE_LENGTH


def clip(text: str, limit: int) -> str:
    """Return the start of a text and its end, where errors are, cut between words."""
    if len(text) <= limit:
        return text
    half = max(0, limit - len(CUT)) // 2
    reversed_head = text[:half][::-1]
    head = _drop_partial_word(reversed_head)[::-1]
    tail = _drop_partial_word(text[len(text) - half :])
    return head.rstrip() + CUT + tail.lstrip()


def cut_roughly(text: str, limit: int) -> str:
    """Cut a text for a reader, which cannot hold all that it meets.

    Once the text is redacted, pass it to `finish_cut`.
    """
    half = limit // 2 + MARGIN
    if len(text) <= 2 * half + len(_ROUGH_CUT):
        return text
    return text[:half] + _ROUGH_CUT + text[-half:]


def finish_cut(text: str, limit: int) -> str:
    """Return the text within the limit, and without what lay next to a rough cut."""
    kept, *pieces = text.split(_ROUGH_CUT)
    for piece in pieces:
        head = _drop_margin(kept[::-1])[::-1]
        kept = head.rstrip() + CUT + _drop_margin(piece).lstrip()
    return clip(kept, limit)


def _drop_margin(text: str) -> str:
    """Drop the margin at the start of a text, and the rest of a token that reaches past it.

    A token has no greatest length, and no pattern knows a piece of one. Its many different
    characters give it away.
    """
    token = _PART_OF_A_TOKEN.match(text, MARGIN)
    if token and len(set(token[0])) >= _MIN_TOKEN_ALPHABET:
        return text[token.end() :]
    return _drop_partial_word(text[MARGIN:])


def _drop_partial_word(text: str) -> str:
    return _PART_OF_A_WORD.sub("", text, count=1)
