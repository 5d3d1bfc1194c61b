"""The state of anchors, for whatever is about to be shown. An answer that is known costs no parser."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from git_cairn.records.entry import PERSONAL, Anchor, Entry

if TYPE_CHECKING:
    from git_cairn.drift.files import Files
    from git_cairn.drift.stored import Finding, StoredAnchor
    from git_cairn.store.store import Store
    from git_cairn.store.view import View


def check(store: Store, view: View, entries: Iterable[Entry]) -> list[Entry]:
    """Each entry with its anchors as they are in this view."""
    entries = list(entries)
    if not (store.in_repository and (view.is_work_tree or view.commit) and any(entry.anchors for entry in entries)):
        return entries
    return check_in(store, files_of(store, view), entries)


def files_of(store: Store, view: View) -> Files:
    from git_cairn.drift.files import Files, WorkTree

    return WorkTree(store.repo) if view.is_work_tree else Files(store.repo, view.commit)


def check_in(store: Store, files: Files, entries: Sequence[Entry]) -> list[Entry]:
    from git_cairn.drift import tables
    from git_cairn.drift.findings import findings

    anchors = [anchors_of(entry) for entry in entries]
    found = findings(store, files, [anchor for own in anchors for anchor in own], commits_of(entries, anchors))
    checked, places = [], set()
    for entry, own in zip(entries, anchors, strict=True):
        shown = tuple(_shown(anchor, found) for anchor in own)
        places |= {(now.path, entry.id) for now, was in zip(shown, own, strict=True) if now.path != was.path}
        checked.append(entry._replace(anchors=shown) if own else entry)
    tables.add_places(store.db, places)
    return checked


def anchors_of(entry: Entry) -> list[StoredAnchor]:
    """A personal memory is read in every repository, so its anchors mean nothing in any one."""
    from git_cairn.drift.stored import StoredAnchor

    stored = entry.body.get("anchors", ()) if entry.scope != PERSONAL else ()
    return [StoredAnchor.read(anchor) for anchor in stored]


def commits_of(entries: Sequence[Entry], anchors: Sequence[Sequence[StoredAnchor]]) -> dict[str, str]:
    """By an anchor's key, its memory's commit: a clone may have that one, and lack the anchor's own."""
    return {one.key: entry.commit for entry, own in zip(entries, anchors, strict=True) if entry.commit for one in own}


def _shown(anchor: StoredAnchor, found: dict[str, Finding]) -> Anchor:
    finding = found.get(anchor.key)
    return finding.shown if finding else Anchor(anchor.path, anchor.symbol, anchor.lines)
