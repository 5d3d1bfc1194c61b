"""The state of anchors, for whatever is about to be shown. An answer that is known costs no parser."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from git_cairn.code.anchors import tables
from git_cairn.code.anchors.anchor import Finding, is_inside
from git_cairn.code.anchors.files import Files, version
from git_cairn.code.anchors.tables import Result
from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.entry import Anchor, Entry
from git_cairn.records.revision import PERSONAL
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from git_cairn.code.anchors.anchor import Finding
    from git_cairn.code.anchors.files import Files
    from git_cairn.records.anchor import StoredAnchor
    from git_cairn.store.store import Store
    from git_cairn.store.view import View


def check(store: Store, view: View, entries: Iterable[Entry]) -> list[Entry]:
    """Each entry with its anchors as they are in this view."""
    entries = list(entries)
    if not (
        store.in_repository
        and (view.is_work_tree or view.commit)
        and any(entry.anchors for entry in entries)
    ):
        return entries
    return check_in(store, files_of(store, view), entries)


def files_of(store: Store, view: View) -> Files:
    from git_cairn.code.anchors.files import Files, WorkTree

    return WorkTree(store.repo) if view.is_work_tree else Files(store.repo, view.commit)


def check_in(store: Store, files: Files, entries: Sequence[Entry]) -> list[Entry]:
    from git_cairn.code.anchors import tables

    anchors = [anchors_of(entry) for entry in entries]
    found = findings(
        store, files, [anchor for own in anchors for anchor in own], commits_of(entries, anchors)
    )
    checked, places = [], set()
    for entry, own in zip(entries, anchors, strict=True):
        shown = tuple(_shown(anchor, found) for anchor in own)
        places |= {
            (now.path, entry.id)
            for now, was in zip(shown, own, strict=True)
            if now.path != was.path
        }
        checked.append(entry._replace(anchors=shown) if own else entry)
    tables.add_places(store.db, places)
    return checked


def anchors_of(entry: Entry) -> list[StoredAnchor]:
    """A personal memory is read in every repository, so its anchors mean nothing in any one."""
    from git_cairn.records.anchor import StoredAnchor

    stored = entry.body.get("anchors", ()) if entry.scope != PERSONAL else ()
    return [StoredAnchor.read(anchor) for anchor in stored]


def commits_of(
    entries: Sequence[Entry], anchors: Sequence[Sequence[StoredAnchor]]
) -> dict[str, str]:
    """By an anchor's key, its memory's commit: a clone may have that one, and lack the anchor's own."""
    return {
        one.key: entry.commit
        for entry, own in zip(entries, anchors, strict=True)
        if entry.commit
        for one in own
    }


def _shown(anchor: StoredAnchor, found: dict[str, Finding]) -> Anchor:
    finding = found.get(anchor.key)
    return finding.shown if finding else Anchor(anchor.path, anchor.symbol, anchor.lines)


def findings(
    store: Store, files: Files, anchors: Iterable[StoredAnchor], commits: Mapping[str, str]
) -> dict[str, Finding]:
    """By each anchor's key. One is left out if a partial clone lacks its file."""
    found, unknown = known(store, files, anchors)
    if unknown:
        from git_cairn.code.drift.inspection import Inspection

        results = Inspection(store, files, commits).run(unknown)
        tables.save(
            store.db,
            ((one.key, version(files, one, one.path), result) for one, result in results.items()),
        )
        found |= {anchor.key: result.finding for anchor, result in results.items()}
    return found


def known(
    store: Store, files: Files, anchors: Iterable[StoredAnchor]
) -> tuple[dict[str, Finding], dict[StoredAnchor, Result | None]]:
    """The findings that need no file read, and the other anchors, each with any result that has lapsed."""
    tables.create(store.db)
    distinct = {anchor.key: anchor for anchor in anchors}
    found = {
        key: Finding.in_place(anchor, "gone")
        for key, anchor in distinct.items()
        if not is_inside(anchor.path)
    }
    files.prefetch({anchor.path for key, anchor in distinct.items() if key not in found})
    results: dict[StoredAnchor, Result | None] = {}
    for key, anchor in distinct.items():
        if key not in found:
            here = version(files, anchor, anchor.path)
            # An anchor with no hashes, as another program might write one, can say only that its path is there.
            if here and (
                here == (anchor.text if anchor.directory else anchor.blob) or not anchor.fingerprint
            ):
                found[key] = Finding.in_place(anchor, "fresh")
            else:
                results[anchor] = tables.result(store.db, key, here)
    files.prefetch({result.finding.path for result in results.values() if result and result.there})
    found |= {
        one.key: result.finding
        for one, result in results.items()
        if result and _holds(files, one, result)
    }
    return found, {anchor: result for anchor, result in results.items() if anchor.key not in found}


def _holds(files: Files, anchor: StoredAnchor, result: Result) -> bool:
    if result.stamp:
        return result.stamp == files.stamp
    return not result.there or result.there == version(files, anchor, result.finding.path)
