"""A conversation and its frames, as a reader finds them, whichever agent held it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.records.session import Frame

# Frames of role `tool` that are not a tool call have one of these in place of a tool's name.
BRIEF = "(brief)"
SLASH = "(slash command)"
SUMMARY = "(compaction summary)"
NOTICE = "(notice)"
PLAN = "(plan)"
SPEECH = "(speech)"
ESCAPE = "(user shell)"

# How much of a conversation a form keeps. Of an agent's several forms, the fullest is imported.
SKETCH, PARTIAL, FULL = range(3)


class Conversation(NamedTuple):
    agent: str
    name: str
    """The agent's own id for it."""
    frames: list[Frame]
    cwd: str | None = None
    branch: str | None = None
    title: str | None = None
    started: str | None = None
    parent: str | None = None
    subagent: bool = False
    forked_from: str | None = None
    origins: Sequence[str] = ()
    """Keys of the frames at which a fork's copy of it could begin."""
    fidelity: int = FULL
    skipped: int = 0
    last_branch: str | None = None
    updated: str | None = None
    """When it last changed, where it shares its file with others."""
    commit: str | None = None
    """HEAD when it began, where the agent records that."""

    @property
    def id(self) -> str:
        return f"{self.agent}:{self.name}"

    def as_subagent(self, parent: str | None) -> Conversation:
        """Return it as a subagent's, whose prompts no person typed."""
        frames = []
        for frame in self.frames:
            if frame.role == "user":
                frame = frame._replace(role="tool", tool=BRIEF)
            frames.append(frame)
        return self._replace(frames=frames, parent=parent, subagent=True)
