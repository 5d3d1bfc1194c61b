"""Writing a memory's next revision."""

from __future__ import annotations

from git_cairn.errors import CairnError
from git_cairn.memories import draft as drafts
from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import Written, anchors_for, load_written
from git_cairn.memories.selection import with_drift
from git_cairn.records.entry import Entry, list_lineage
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import PERSONAL
from git_cairn.store import entries, placement, rows
from git_cairn.store.store import Store


def revise(store: Store, typed_id: str, draft: Draft) -> Written:
    """Keeps whatever the draft does not give. New text is taken to describe the code as it is now."""
    store.check_may_write()
    entry = find_live_memory(store, typed_id)
    content = drafts.apply_draft(store, draft, entry.row.content)
    anchors = entry.body.get("anchors", [])
    reworded = content["text"] != entry.text
    if draft.on is not None or content["scope"] == PERSONAL or (reworded and not anchors):
        anchors = anchors_for(store, draft, content)
    elif reworded:
        from git_cairn.code.drift.renewal import renew_anchors

        commit = store.repo.resolve(draft.commit) if draft.commit else None
        renewed = [anchor.as_json() for anchor in renew_anchors(store, entry, commit)]
        anchors = renewed or anchors_for(store, draft, content)
    content = {key: value for key, value in {**content, "anchors": anchors}.items() if value}
    if content == entry.row.content and not (entry.rivals or draft.commit or draft.everywhere):
        return Written(with_drift(store, store.view, [entry])[0], added=False)
    supersede(store, entry, content, draft)
    guessed = bool(anchors) and draft.on is None and "anchors" not in entry.body
    return Written(load_written(store, draft, entry.id), guessed_anchors=guessed)


def find_live_memory(store: Store, typed_id: str) -> Entry:
    entry = entries.find(store, typed_id)
    if entry.forgotten:
        raise CairnError(
            f"{entry.id} is forgotten; bring it back with `git cairn unforget {entry.id}`"
        )
    return entry


def supersede(store: Store, entry: Entry, content: JsonObject, draft: Draft | None = None) -> None:
    """Write `content`, which has been checked, as the revision after all that the work tree sees of the entry."""
    draft = draft or Draft()
    seen = [
        row
        for row in rows.load_history(store.db, entry.id)
        if store.view.sees(row.commit, row.wait)
    ]
    stays_everywhere = entry.row.commit is None and entry.scope != PERSONAL and not draft.commit
    place = placement.EVERYWHERE if stays_everywhere else drafts.choose_place(store, draft, content)
    fields = {key: value for key, value in content.items() if key != "copy_of"}
    items = [(entry.kind, {**fields, "supersedes": list_lineage(seen)})]
    if content["scope"] != entry.scope:
        # Those who read only the old scope will never see the revision.
        left = list_lineage([row for row in seen if row.body["scope"] == entry.scope])
        items.append(
            (
                "forget",
                {
                    "id": entry.id,
                    "scope": entry.scope,
                    "supersedes": left,
                    "why": "moved to another scope",
                },
            )
        )
    placement.write(store, items, place)
