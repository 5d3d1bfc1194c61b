"""Passing what is drawn from a conversation through the gate for what may leave the clone."""

from __future__ import annotations

import re
from collections.abc import Sequence

from git_cairn.records.session import Frame
from git_cairn.store import privacy
from git_cairn.store.store import Store

# As a command's flag, or as a tool's argument.
_ASKS_FOR_PRIVACY = re.compile(
    r"""(?:--scope +|\bscope=)["']?(?!shared\b|main\b)\w|--private\b|\bprivate=true""",
    re.IGNORECASE,
)


def withhold_from_texts(
    store: Store, session_id: str, frames: Sequence[Frame], texts: Sequence[str]
) -> list[str]:
    """Return texts that were drawn from these frames, without what is private in them."""
    return privacy.withhold_private_text(store, texts, session_id, _list_private_calls(frames))


def withhold_from_frames(store: Store, session_id: str, frames: Sequence[Frame]) -> list[Frame]:
    """Return a conversation's frames without what is private in them."""
    texts = list({text for frame in frames for text in (frame.text, frame.command)})
    safe = dict(zip(texts, withhold_from_texts(store, session_id, frames, texts), strict=True))
    return [frame._replace(text=safe[frame.text], command=safe[frame.command]) for frame in frames]


def _list_private_calls(frames: Sequence[Frame]) -> list[str]:
    """Return the calls to cairn that name a scope which does not leave.

    The store does not have their text if they failed, or if what they wrote was purged since.
    """
    calls = []
    for frame in frames:
        call = frame.command or frame.text
        is_to_cairn = "cairn" in frame.command or "cairn" in frame.tool
        if is_to_cairn and _ASKS_FOR_PRIVACY.search(call):
            calls.append(call)
    return calls
