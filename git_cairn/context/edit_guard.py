"""Stopping an edit once, to show a rule or a pinned memory that the agent has not seen.

Hosts show the context from a pre-tool hook only when the edit has been made. A denial comes first.
"""

from collections.abc import Sequence

from git_cairn.context import anchored, inject
from git_cairn.context.budget import Injection
from git_cairn.context.conversation import Conversation
from git_cairn.context.memories import format_places, make_item
from git_cairn.context.touches import Touch
from git_cairn.records.entry import Entry
from git_cairn.store.store import Store

EXPLANATION = (
    "git cairn stopped this edit once, because the project has a rule or a pinned memory about"
    " this code that you have not been shown. Nothing was changed. If the edit agrees with it, make"
    " the same edit again, and it will go through. If not, change the edit or ask the user."
)


def check_edits(store: Store, state: Conversation, touches: Sequence[Touch]) -> Injection:
    """Return the reason to deny these edits, whose text is empty if they may go ahead."""
    edits = [touch for touch in touches if touch.is_edit]
    if not edits:
        return Injection()
    items = []
    for entry in anchored.load_at(store, edits)[0]:
        if entry.type != "rule" and not entry.revision.pinned:
            continue
        if any(_is_edited(entry, edit) for edit in edits):
            item = make_item(store, entry, f"an edit to {format_places(entry)} was stopped for it")
            if item.keys[0] not in state.told and _make_key(entry.id) not in state.told:
                items.append(item)
    injection = inject.compose(store, items, state.told)
    if not injection.text:
        return Injection()
    # The retry must pass even if some of these did not fit.
    keys = (*injection.keys, *(_make_key(item.id) for item in items if not item.withheld))
    return injection._replace(text=f"{EXPLANATION}\n\n{injection.text}", keys=keys)


def _make_key(entry_id: str) -> str:
    return f"guarded:{entry_id}"


def _is_edited(entry: Entry, edit: Touch) -> bool:
    return anchored.is_on_lines(entry, edit) or anchored.covers_file(entry, edit)
