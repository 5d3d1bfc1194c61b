"""Making what was read fit to store: no secret, no terminal escape in a tool's output, and nothing over its limit."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from git_cairn.ledger import scanner
from git_cairn.records.secrets import Rules
from git_cairn.sessions import clipping, screening
from git_cairn.sessions.model import Frame
from git_cairn.sessions.readers.recorder import kept, storable
from git_cairn.text import plain

MOST_FILES = 200
_PATH_LIMIT = 500
_NAME_LIMIT = 100
# Dropping these would glue a secret to the word before it. In UTF-16, where every other byte is a NUL, that is wanted.
_BREAK = r"\r(?!\n)|(?<=[^\0]{2})\0(?=[^\0]{2})"


def frames(rules: Rules, read: Sequence[Frame]) -> list[Frame]:
    def redact(texts: list[str]) -> dict[str, str]:
        return {texts[at]: scanner.redact(rules, texts[at]) for at in screening.suspects(rules, texts)}

    return _frames(read, redact)


def frames_by_the_table(rules: Rules, read: Sequence[Frame]) -> list[Frame]:
    """For a hook, which cannot wait for Kingfisher."""
    return _frames(read, lambda texts: {text: rules.redact(text) for text in texts})


def line(rules: Rules, text: str, limit: int) -> str:
    """A title, a path or the like."""
    screening.starting().join()
    return clipping.finish(scanner.redact(rules, _legible(kept(text, limit))), limit)


def _frames(read: Sequence[Frame], redact: Callable[[list[str]], dict[str, str]]) -> list[Frame]:
    written = (text for frame in read for text in (frame.text, frame.tool, frame.command, *frame.files[:MOST_FILES]))
    legible = {text: _legible(text) for text in dict.fromkeys(written)}
    redacted = redact(list(legible.values()))
    safe = {text: redacted.get(shown, shown) for text, shown in legible.items()}
    # What was said keeps its odd characters, unless they hide a secret or are part of one.
    odd = [f.text for f in read if f.role != "tool" and f.text != legible[f.text] == safe[f.text]]
    said = {text: text for text in odd} | (redact(odd) if odd else {})
    return [
        Frame(
            frame.role,
            frame.time,
            clipping.finish(
                safe[frame.text] if frame.role == "tool" else said.get(frame.text, safe[frame.text]),
                clipping.limit_of(frame.role, frame.tool),
            ),
            safe[frame.tool][:_NAME_LIMIT],
            clipping.finish(safe[frame.command], clipping.COMMAND_LIMIT),
            frame.failed,
            frame.files and tuple(safe[path][:_PATH_LIMIT] for path in frame.files[:MOST_FILES]),
            frame.undone,
            storable(frame.key[:_NAME_LIMIT]),
        )
        for frame in read
    ]


def _legible(text: str) -> str:
    """Colours would hide a secret from the patterns, and an error message from a search."""
    return plain(re.sub(_BREAK, "\n", text) if "\r" in text or "\0" in text else text)
