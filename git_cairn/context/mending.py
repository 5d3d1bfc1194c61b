"""Tells an agent which memories its edit has made untrue, while it still knows what is true."""

from collections.abc import Sequence

from git_cairn.code.drift import stale
from git_cairn.context.budget import Item
from git_cairn.context.memories import format_heading, make_item
from git_cairn.records.entry import OUTDATED, Entry
from git_cairn.store.modes import ON
from git_cairn.store.store import Store

MAX_TOLD = 5


def find_for_edits(store: Store, paths: Sequence[str]) -> list[Item]:
    """Return the memories that uncommitted edits of these files have made outdated or doubtful.

    That includes one anchored elsewhere, which relies on a constant or a helper in them.
    """
    alarming = [entry for entry in stale.list_edited(store, paths) if entry.alarming]
    items = []
    for entry in alarming[:MAX_TOLD]:
        item = make_item(store, entry, f"an edit has made it {entry.verdict}")
        heading = f"{format_heading(entry)}. {_advise(store, entry)}"
        items.append(item._replace(heading=heading, update=heading))
    return items


def _advise(store: Store, entry: Entry) -> str:
    """Return the one call that settles the memory."""
    if store.mode != ON:
        return "This edit did that. Tell the user, since agents may not write memories here."
    revise = f'`git cairn revise {entry.id} "WHAT IS TRUE NOW, AND WHY"`'
    if entry.verdict != OUTDATED:
        confirm = f"`git cairn confirm {entry.id}`"
        return f"This edit changed what it is about. If it is still true, {confirm}; else {revise}."
    if all(anchor.state == "gone" for anchor in entry.anchors):
        return f"This edit took its code away. If that is meant, `git cairn forget {entry.id}`."
    return f"This edit made it untrue. If that is meant, {revise}; if not, undo the edit."
