"""Moving a memory to another repository. It is written there before it is forgotten here, so a crash loses nothing."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.errors import CairnError, Rejected
from git_cairn.memories import draft as drafts
from git_cairn.memories.draft import Draft
from git_cairn.memories.forget import forget
from git_cairn.memories.remember import load_written
from git_cairn.memories.revise import find_live_memory
from git_cairn.records import changes
from git_cairn.records.entry import Entry, list_lineage
from git_cairn.records.format import JsonObject, derive_id
from git_cairn.records.revision import PERSONAL, SHARED
from git_cairn.repos import registry
from git_cairn.store import entries, placement, removal, rows, scopes, validation
from git_cairn.store.store import Store


class Moved(NamedTuple):
    repo: str
    entry: Entry
    dropped_anchors: list[str]

    def as_json(self) -> JsonObject:
        return {**self.entry.as_json(), "repo": self.repo, "dropped_anchors": self.dropped_anchors}


def move(store: Store, typed_id: str, name: str) -> Moved:
    """It keeps its ID, author, age and scope, and those anchors and relations that mean something there."""
    store.check_may_write()
    entry, [repo] = find_live_memory(store, typed_id), registry.find_named([name])
    if entry.scope == PERSONAL:
        raise CairnError(f"{entry.id} is personal, so every repository sees it already")
    if entry.rivals:
        raise CairnError(
            f"{entry.id} has conflicting revisions; settle them with `git cairn revise {entry.id}` first"
        )
    with registry.open_store(store, repo) as target:
        if target.repo.common_dir == store.repo.common_dir:
            raise CairnError(f"{entry.id} is in {repo.name} already; name another repository")
        moved = _write(target, repo.name, entry)
    forget(store, [entry.id], why=f"moved to {repo.name}")
    return moved


def _write(target: Store, name: str, entry: Entry) -> Moved:
    from git_cairn.code.anchors.anchorer import Anchorer

    target.check_may_write()
    content, entry_id = entry.content, entry.id
    if problems := validation.find_secrets(target, content):
        raise Rejected(problems)
    anchorer, anchors, dropped = Anchorer(target), [], []
    for stored, anchor in zip(content.anchors, entry.anchors, strict=True):
        try:
            anchorer.take(anchor.spec)
            # As it was stored, so that it is stale if the code there is not the code that it described.
            anchors.append(stored)
        except Rejected:
            dropped.append(anchor.spec)
    known = entries.load_by_ids(target, target.view, (one.id for one in content.relates))
    relates = tuple(one for one in content.relates if one.id in known)
    content = content._replace(anchors=tuple(anchors), relates=relates)
    # An imported ID, such as 1, may be another memory's there.
    if any(
        row.body.get("created", entry.created) != entry.created
        for row in rows.load_history(target.db, entry.id)
    ):
        entry_id = derive_id(entry.id, entry.created)
    if entry.scope != SHARED:
        scopes.ensure(target, entry.scope)
    earlier = list_lineage(removal.list_visible_rows(target, entry_id))
    content = validation.normalize_content(content)
    change = changes.make_revision("memory", entry_id, content, entry.created, earlier)
    change = change.with_writer_of(entry.revision).with_fields(copy_of=None)
    draft = Draft(everywhere=entry.row.commit is None)
    placement.write(target, [change], drafts.choose_place(target, draft, content))
    return Moved(name, load_written(target, draft, entry_id), dropped)
