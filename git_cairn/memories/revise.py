"""Writing a memory's next revision."""

from __future__ import annotations

from collections.abc import Iterable

from git_cairn.errors import CairnError
from git_cairn.memories.draft import Draft, apply_draft, choose_place
from git_cairn.memories.remember import Written, load_written, resolve_commit, take_anchors
from git_cairn.memories.selection import with_drift
from git_cairn.records import changes
from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.entry import Entry, list_lineage
from git_cairn.records.revision import PERSONAL, Content
from git_cairn.store import entries, placement, removal
from git_cairn.store.store import Store


def revise(store: Store, typed_id: str, draft: Draft) -> Written:
    """Change a memory, and keep whatever the draft does not give."""
    store.check_may_write()
    entry = find_live_memory(store, typed_id)
    content = apply_draft(store, draft, entry.content)
    content = content._replace(anchors=_choose_anchors(store, entry, draft, content))
    if content == entry.content and not (entry.rivals or draft.commit or draft.everywhere):
        return Written(with_drift(store, store.view, [entry])[0], added=False)
    supersede(store, entry, content, draft)
    guessed = bool(content.anchors) and draft.on is None and not entry.anchors
    return Written(load_written(store, draft, entry.id), guessed_anchors=guessed)


def find_live_memory(store: Store, typed_id: str) -> Entry:
    """Return the memory with this ID, which must be visible here and not forgotten."""
    entry = entries.find(store, typed_id)
    if entry.forgotten:
        raise CairnError(
            f"{entry.id} is forgotten; bring it back with `git cairn unforget {entry.id}`"
        )
    return entry


def find_live_memories(store: Store, typed_ids: Iterable[str]) -> list[Entry]:
    """Return the memories with these IDs, each once."""
    memories = [find_live_memory(store, typed_id) for typed_id in typed_ids]
    return list({entry.id: entry for entry in memories}.values())


def supersede(store: Store, entry: Entry, content: Content, draft: Draft | None = None) -> None:
    """Write checked content as the revision after all that the work tree sees of the entry."""
    earlier = removal.list_visible_rows(store, entry.id)
    revision = changes.next_revision(entry.revision, content, list_lineage(earlier))
    # Once revised, a scope's copy of a memory is a memory in its own right.
    planned = [revision.with_fields(copy_of=None)]
    if content.scope != entry.scope:
        # Those who read only the old scope will never see the revision.
        left_behind = [row for row in earlier if row.record.scope == entry.scope]
        planned += removal.forget_in_each_scope(left_behind, "moved to another scope")
    placement.write(store, planned, _place_revision(store, entry, content, draft or Draft()))


def _place_revision(store: Store, entry: Entry, content: Content, draft: Draft) -> placement.Place:
    if entry.row.commit is None and entry.scope != PERSONAL and not draft.commit:
        return placement.EVERYWHERE
    return choose_place(store, draft, content)


def _choose_anchors(
    store: Store, entry: Entry, draft: Draft, content: Content
) -> tuple[StoredAnchor, ...]:
    """Return the revision's anchors. New text is taken to describe the code as it is now."""
    if draft.on is not None or content.scope == PERSONAL:
        return take_anchors(store, draft, content)
    if content.text == entry.text:
        return content.anchors
    if content.anchors:
        from git_cairn.code.drift.renewal import renew_anchors

        renewed = renew_anchors(store, entry, resolve_commit(store, draft))
        if renewed:
            return tuple(renewed)
    return take_anchors(store, draft, content)
