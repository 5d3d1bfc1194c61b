"""A fork's file begins with a copy of the conversation that it left. Those frames are stored once, with the first."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.sessions.model import Frame


def inherited(frames: Sequence[Frame], parents: Sequence[Frame]) -> int:
    """How many of the leading frames the parent has. None count if that is all of them, which makes it a mere copy."""
    known: dict[str, set[str]] = {}
    for frame in parents:
        known.setdefault(frame.key, set()).add(frame.text)
    for at, frame in enumerate(frames):
        if not (frame.key and frame.key in known):
            return at
        # The parent's text has been redacted, and a tool's has been cut as well.
        texts = known[frame.key]
        if frame.role != "tool" and frame.text not in texts and not any("[REDACTED:" in text for text in texts):
            return at
    return 0
