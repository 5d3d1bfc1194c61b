"""Making what was read fit to store: no secret, no terminal escape in a tool's output, and nothing over its limit."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.ledger import scanner
from git_cairn.records.secrets import Rules
from git_cairn.sessions import clipping, screening
from git_cairn.sessions.model import Frame
from git_cairn.sessions.readers.recorder import storable
from git_cairn.text import plain

MOST_FILES = 200
_PATH_LIMIT = 500
_NAME_LIMIT = 100


def frames(rules: Rules, read: Sequence[Frame]) -> list[Frame]:
    # Colours would hide a secret from the patterns, and an error message from a search.
    texts = [plain(frame.text) if frame.role == "tool" else frame.text for frame in read]
    others = list(dict.fromkeys(text for frame in read for text in (frame.command, *frame.files[:MOST_FILES])))
    texts += map(plain, others)
    for at in screening.suspects(rules, texts):
        texts[at] = scanner.redact(rules, texts[at])
    safe = dict(zip(others, texts[len(read) :], strict=True))
    return [
        Frame(
            frame.role,
            frame.time,
            clipping.clip(text, clipping.limit_of(frame.role, frame.tool)),
            frame.tool[:_NAME_LIMIT],
            clipping.clip(safe[frame.command], clipping.COMMAND_LIMIT),
            frame.failed,
            frame.files and tuple(safe[path][:_PATH_LIMIT] for path in frame.files[:MOST_FILES]),
            frame.undone,
            storable(frame.key[:_NAME_LIMIT]),
        )
        for frame, text in zip(read, texts, strict=False)
    ]


def line(rules: Rules, text: str, limit: int) -> str:
    """A title, a path or the like."""
    screening.starting().join()
    return scanner.redact(rules, storable(text[: limit + clipping.MARGIN]))[:limit]
