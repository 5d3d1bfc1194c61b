"""Text that was captured with no word on whether it is a memory or a doc."""

from __future__ import annotations

import re
from collections.abc import Sequence

from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import Written, remember
from git_cairn.records.revision import TAGGED_TYPES, TYPES
from git_cairn.store.store import Store

MAX_MEMORY_LENGTH = 2000


def suits_a_memory(text: str, type: str | None = None) -> bool:
    """Return whether the text is a memory. A type settles it, since docs have other types."""
    if type:
        return type.strip().lower() in TYPES + TAGGED_TYPES
    return len(text) <= MAX_MEMORY_LENGTH and not re.search(r"^\ufeff?#{1,6} ", text, re.MULTILINE)


def save_as_memory(
    store: Store,
    text: str,
    *,
    title: str | None = None,
    type: str | None = None,
    tags: Sequence[str] = (),
    scope: str | None = None,
    source: str | None = None,
    redact: bool = False,
) -> Written:
    """Remember the text, after its title if it has one."""
    if title and title.strip() and text.strip():
        text = f"{title.strip()}\n\n{text}"
    # Names in outside text are not taken for names in our code, so no anchor is guessed.
    draft = Draft(text, type, tags, on=(), scope=scope, source=source, redact=redact)
    return remember(store, draft)
