"""A session and its frames, whichever agent held the conversation."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.records.format import Body

# Frames of role `tool` that are not a tool call have one of these in place of a tool's name.
BRIEF = "(brief)"
SLASH = "(slash command)"
SUMMARY = "(compaction summary)"
NOTICE = "(notice)"
PLAN = "(plan)"
SPEECH = "(speech)"
ESCAPE = "(user shell)"


class Frame(NamedTuple):
    """A prompt, an answer, or a tool call with its result. Frames are numbered from 1."""

    role: str
    time: str | None
    text: str
    tool: str = ""
    command: str = ""
    failed: bool = False
    files: tuple[str, ...] = ()
    """What the call edits, unless it failed."""
    undone: bool = False
    """The person rewound the conversation to before it."""
    key: str = ""
    """The agent's own id for the message or turn, which a fork's copy shares."""

    def as_json(self) -> Body:
        """The fields that are set."""
        return {field: value for field, value in zip(self._fields, self, strict=True) if value}


def frame_from(body: Body) -> Frame:
    return Frame(
        body["role"],
        body.get("time"),
        body.get("text", ""),
        body.get("tool", ""),
        body.get("command", ""),
        body.get("failed", False),
        tuple(body.get("files", ())),
        body.get("undone", False),
        body.get("key", ""),
    )
