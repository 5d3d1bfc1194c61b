"""Moving a memory to another repository.

It is written there before it is forgotten here, so a crash loses nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.errors import CairnError, Rejected
from git_cairn.memories import draft as drafts
from git_cairn.memories.draft import Draft
from git_cairn.memories.forget import forget
from git_cairn.memories.remember import load_written
from git_cairn.memories.revise import find_live_memory
from git_cairn.memories.versions import expect_versions
from git_cairn.records import changes
from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.entry import Entry, list_lineage
from git_cairn.records.format import JsonObject, derive_id
from git_cairn.records.revision import PERSONAL, SHARED, Revision
from git_cairn.repos import registry
from git_cairn.store import entries, placement, removal, scopes, validation
from git_cairn.store.queries import records
from git_cairn.store.store import Store


class Moved(NamedTuple):
    repo: str
    entry: Entry
    dropped_anchors: list[str]

    def as_json(self) -> JsonObject:
        return {**self.entry.as_json(), "repo": self.repo, "dropped_anchors": self.dropped_anchors}


def move(store: Store, typed_id: str, name: str, *, versions: Sequence[str] = ()) -> Moved:
    """Move a memory to the repository of that name.

    It keeps its ID, author, age and scope, and the anchors and relations that mean something there.
    """
    store.check_may_write()
    # This lock is let go before the other store's is taken, or two moves could block each other.
    with expect_versions(store, [typed_id], versions):
        entry = find_live_memory(store, typed_id)
    [repo] = registry.find_named([name])
    if entry.scope == PERSONAL:
        raise CairnError(f"{entry.id} is personal, so every repository sees it already")
    if entry.rivals:
        raise CairnError(
            f"{entry.id} has conflicting revisions;"
            f" settle them with `git cairn revise {entry.id}` first"
        )
    with registry.open_store(store, repo) as target:
        if target.repo.common_dir == store.repo.common_dir:
            raise CairnError(f"{entry.id} is in {repo.name} already; name another repository")
        moved = _write_copy(target, repo.name, entry)
    forget(store, [entry.id], why=f"moved to {repo.name}")
    return moved


def _write_copy(target: Store, name: str, entry: Entry) -> Moved:
    target.check_may_write()
    content = validation.normalize_content(entry.content)
    problems = validation.find_secrets(target, content)
    if problems:
        raise Rejected(problems)
    anchors, dropped = _sort_anchors(target, entry)
    known = entries.load_by_ids(target, target.view, [relation.id for relation in content.relates])
    relates = [relation for relation in content.relates if relation.id in known]
    content = content._replace(anchors=tuple(anchors), relates=tuple(relates))

    memory_id = _choose_id(target, entry)
    if entry.scope != SHARED:
        scopes.ensure(target, entry.scope)
    lineage = list_lineage(removal.list_visible_rows(target, memory_id))
    change = changes.make_revision("memory", memory_id, content, entry.created, lineage)
    change = change.with_writer_of(entry.revision).with_fields(copy_of=None)
    draft = Draft(everywhere=entry.row.commit is None)
    placement.write(target, [change], drafts.choose_place(target, draft, content))
    return Moved(name, load_written(target, draft, memory_id), dropped)


def _sort_anchors(target: Store, entry: Entry) -> tuple[list[StoredAnchor], list[str]]:
    """Return the anchors whose code the target has, and the places of the others."""
    from git_cairn.code.anchors.anchorer import Anchorer

    anchorer = Anchorer(target)
    kept = []
    dropped = []
    for stored, anchor in zip(entry.revision.anchors, entry.anchors, strict=True):
        try:
            anchorer.take(anchor.spec)
        except Rejected:
            dropped.append(anchor.spec)
        else:
            # As it was stored, so that it is stale if the code there is not what it described.
            kept.append(stored)
    return kept, dropped


def _choose_id(target: Store, entry: Entry) -> str:
    """Return the memory's ID, unless another memory has that there, as an imported `1` may."""
    for row in records.load_history(target, entry.id):
        if isinstance(row.record, Revision) and row.record.created != entry.created:
            return derive_id(entry.id, entry.created)
    return entry.id
