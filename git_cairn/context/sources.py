"""Everything that has something to say at a prompt or a tool call, the most needed first.

A new source is a module here that returns items, and a line in one of these two functions. It need
not mind the budget, or what the conversation has been told: `inject.compose` does.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from git_cairn.context.budget import Item
from git_cairn.context.conversation import Conversation
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from git_cairn.context.touches import Touch


def list_for_prompt(store: Store, state: Conversation, prompt: str) -> list[Item]:
    from git_cairn.context import precedent, prompts

    prompt, given = prompts.split_off_context(prompt)
    items = []
    if store.has("handoff"):
        from git_cairn.context import named_handoffs

        items += named_handoffs.find_for_prompt(store, prompt)
    items += prompts.find_memories(store, state, prompt)
    if store.has("doc") or store.has("folder"):
        from git_cairn.context import doc_sections

        items += doc_sections.find_for_prompt(store, prompt)
    items += precedent.find_for_prompt(store, state, prompt)
    return [_withhold_if_given(item, given) for item in items]


def list_for_touches(store: Store, state: Conversation, touches: Sequence[Touch]) -> list[Item]:
    """Return the items for the lines that a tool has just read or edited."""
    from git_cairn.context import anchored, precedent

    for touch in touches:
        lines = touch.lines[0] if touch.lines else None
        state.note_touch(touch.path, lines)
    items = []
    edited_paths = [touch.path for touch in touches if touch.is_edit]
    if edited_paths:
        from git_cairn.context import mending

        items += mending.find_for_edits(store, edited_paths)
    items += anchored.find_for_touches(store, touches, state.told)
    return items + precedent.find_for_touches(store, state, touches)


def _withhold_if_given(item: Item, given: str) -> Item:
    if f"[{item.id}]" in given:
        return item._replace(withheld="the prompt holds it")
    return item
