"""Saying that a memory is still true."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.code.anchors.anchorer import Anchorer
from git_cairn.code.drift.renewal import retake_anchors
from git_cairn.errors import CairnError, make_rejection
from git_cairn.memories import draft as drafts
from git_cairn.memories.draft import Draft
from git_cairn.memories.remember import Written, anchors_for
from git_cairn.memories.revise import find_live_memory, supersede
from git_cairn.memories.selection import with_drift
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.search.warmup import warm
from git_cairn.store import entries
from git_cairn.store.store import Store


def confirm(
    store: Store, typed_ids: Sequence[str], on: Sequence[str] | None = None
) -> list[Written]:
    """Anchors each to its code as it is now, or to `on`. If any cannot be confirmed, nothing is written."""
    store.check_may_write()
    found = list(
        {
            entry.id: entry for entry in (find_live_memory(store, typed) for typed in typed_ids)
        }.values()
    )
    anchorer, dropped, due = Anchorer(store), list[str](), {}
    for entry in found:
        if any(rival.body["text"] != entry.text for rival in entry.rivals):
            raise CairnError(
                f"{entry.id} has revisions that disagree; see `git cairn show {entry.id}`, then revise it"
            )
        anchors = _anchors(store, entry, on, anchorer, dropped)
        content = {
            key: value for key, value in {**entry.row.content, "anchors": anchors}.items() if value
        }
        # Whoever wrote the latest revision stands behind the memory: see cairn.inject.requireConfirm.
        vouches = "agent" in entry.body and not store.agent
        if vouches or entry.rivals or content != entry.row.content:
            due[entry.id] = content
    for entry in found:
        if entry.id in due:
            supersede(store, entry, due[entry.id])
    store.warnings.extend(dropped)
    warm(store)
    now = entries.load_by_ids(store, store.view, due)
    shown = with_drift(store, store.view, [now.get(entry.id, entry) for entry in found])
    return [Written(entry, added=entry.id in due) for entry in shown]


def _anchors(
    store: Store, entry: Entry, on: Sequence[str] | None, anchorer: Anchorer, warnings: list[str]
) -> list[JsonObject]:
    if on is not None:
        draft = Draft(on=on)
        return anchors_for(store, draft, drafts.apply_draft(store, draft, entry.row.content))
    if not (entry.anchors and store.in_repository):
        return list(entry.body.get("anchors", ()))
    anchors, gone = retake_anchors(store, entry, anchorer)
    if not anchors:
        raise make_rejection(
            "anchor",
            f"the code of {entry.id} is gone ({', '.join(gone[:3])}); say where it is true now with --on ANCHOR,"
            f" untie it with --on '', or run `git cairn forget {entry.id}`",
        )
    warnings += [f"{entry.id} is no longer anchored to {spec}, which is gone" for spec in gone]
    return [anchor.as_json() for anchor in anchors]
