"""Everything that has something to say at a prompt or a tool call, the most needed first.

A new source is a module here that returns items, and a line in one of these two functions. It need
not mind the budget, or what the conversation has been told: `inject.compose` does.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from git_cairn.context import memories
from git_cairn.context.budget import Item
from git_cairn.context.conversation import Conversation
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from git_cairn.context.touches import Touch


def list_for_prompt(store: Store, state: Conversation, prompt: str) -> list[Item]:
    from git_cairn.context import precedent

    items = []
    if store.has("handoff"):
        from git_cairn.context import named_handoffs

        items += named_handoffs.find_for_prompt(store, prompt)
    items += memories.find_for_prompt(store, prompt)
    return items + precedent.find_for_prompt(store, state, prompt)


def list_for_touches(store: Store, state: Conversation, touches: Sequence[Touch]) -> list[Item]:
    """Return the items for the lines that a tool has just read or edited."""
    from git_cairn.context import precedent

    items = memories.find_for_files(store, [touch.path for touch in touches], state.told)
    return items + precedent.find_for_touches(store, state, touches)
