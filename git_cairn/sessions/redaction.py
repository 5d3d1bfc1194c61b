"""Making what was read fit to store: no secret, no terminal escape in a tool's output, and nothing over its limit."""

from __future__ import annotations

from git_cairn.ledger import scanner
from git_cairn.records.secrets import Rules
from git_cairn.sessions import clipping
from git_cairn.sessions.model import Frame
from git_cairn.sessions.readers.recorder import storable
from git_cairn.text import plain

MOST_FILES = 200
_PATH_LIMIT = 500
_NAME_LIMIT = 100


def frame(rules: Rules, read: Frame) -> Frame:
    # Colours would hide a secret from the patterns, and an error message from a search.
    text = plain(read.text) if read.role == "tool" else read.text
    return Frame(
        read.role,
        read.time,
        clipping.clip(scanner.redact(rules, text), clipping.limit_of(read.role, read.tool)),
        read.tool[:_NAME_LIMIT],
        read.command and clipping.clip(scanner.redact(rules, plain(read.command)), clipping.COMMAND_LIMIT),
        read.failed,
        tuple(line(rules, path, _PATH_LIMIT) for path in read.files[:MOST_FILES]),
        read.undone,
        storable(read.key[:_NAME_LIMIT]),
    )


def line(rules: Rules, text: str, limit: int) -> str:
    """A title, a path or the like."""
    return scanner.redact(rules, storable(text[: limit + clipping.MARGIN]))[:limit]
