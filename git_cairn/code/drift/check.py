"""The state of anchors: whether their code has changed. A known answer costs no parser."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from git_cairn.code.anchors import tables
from git_cairn.code.anchors.files import Files, WorkTree
from git_cairn.code.anchors.finding import Finding
from git_cairn.code.anchors.paths import is_trackable
from git_cairn.code.anchors.tables import Result
from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.entry import Anchor, Entry
from git_cairn.records.revision import PERSONAL
from git_cairn.store.store import Store
from git_cairn.store.view import View


def has_code(store: Store, view: View) -> bool:
    """Whether there are any files to check anchors against."""
    return store.in_repository and bool(view.is_work_tree or view.commit)


def open_files(store: Store, view: View) -> Files:
    return WorkTree(store.repo) if view.is_work_tree else Files(store.repo, view.commit)


def check_against(store: Store, files: Files, entries: Sequence[Entry]) -> list[Entry]:
    """Return each entry with its anchors as they are in these files."""
    all_anchors = [anchor for entry in entries for anchor in list_anchors(entry)]
    findings = find_states(store, files, all_anchors, map_memory_commits(entries))
    checked = []
    new_places = set()
    for entry in entries:
        current = []
        for stored in list_anchors(entry):
            if stored.key in findings:
                anchor = findings[stored.key].as_anchor()
            else:
                anchor = Anchor(stored.path, stored.symbol, stored.lines)
            current.append(anchor)
            if anchor.path != stored.path:
                new_places.add((anchor.path, entry.id))
        checked.append(entry._replace(anchors=tuple(current) or entry.anchors))
    tables.add_places(store, new_places)
    return checked


def list_anchors(entry: Entry) -> Sequence[StoredAnchor]:
    """Return the anchors that can be checked.

    A personal memory is read in every repository, so its anchors mean nothing in any one.
    """
    return () if entry.scope == PERSONAL else entry.revision.anchors


def map_memory_commits(entries: Iterable[Entry]) -> dict[str, str]:
    """Return, by each anchor's key, the commit of its memory.

    A clone may have that commit, and lack the one at which the anchor was taken.
    """
    return {
        anchor.key: entry.commit
        for entry in entries
        if entry.commit
        for anchor in list_anchors(entry)
    }


def find_states(
    store: Store, files: Files, anchors: Iterable[StoredAnchor], memory_commits: Mapping[str, str]
) -> dict[str, Finding]:
    """Return a finding by each anchor's key. It has none if a partial clone lacks its file."""
    findings, unknown = _find_known_states(store, files, anchors)
    if not unknown:
        return findings
    from git_cairn.code.drift.inspection import Inspection

    results = Inspection(store, files, memory_commits).run(unknown)
    rows = []
    for anchor, result in results.items():
        findings[anchor.key] = result.finding
        rows.append((anchor.key, files.get_version(anchor, anchor.path), result))
    tables.save_results(store, rows)
    return findings


def _find_known_states(
    store: Store, files: Files, anchors: Iterable[StoredAnchor]
) -> tuple[dict[str, Finding], dict[StoredAnchor, Result | None]]:
    """Return the findings that need no parser, and the other anchors with any lapsed result."""
    tables.create_tables(store)
    distinct = {anchor.key: anchor for anchor in anchors}
    paths = {anchor.path for anchor in distinct.values()}
    trackable_paths = set(filter(is_trackable, paths))
    files.prefetch(trackable_paths)

    findings = {}
    saved: dict[StoredAnchor, Result | None] = {}
    for key, anchor in distinct.items():
        if anchor.path not in trackable_paths:
            findings[key] = Finding.in_place(anchor, "gone")
            continue
        version = files.get_version(anchor, anchor.path)
        if _is_untouched(anchor, version):
            findings[key] = Finding.in_place(anchor, "fresh")
        else:
            saved[anchor] = tables.load_result(store, key, version)

    results = filter(None, saved.values())
    files.prefetch({result.finding.path for result in results if result.destination})
    unknown = {}
    for anchor, result in saved.items():
        if result and _is_still_valid(result, anchor, files):
            findings[anchor.key] = result.finding
        else:
            unknown[anchor] = result
    return findings, unknown


def _is_untouched(anchor: StoredAnchor, version: str) -> bool:
    """Whether the file or directory that has this version is byte for byte as it was anchored."""
    if not version:
        return False
    # An anchor with no hashes, as another program might write, can say only that its path is there.
    if not anchor.fingerprint:
        return True
    anchored_version = anchor.text if anchor.directory else anchor.blob
    return version == anchored_version


def _is_still_valid(result: Result, anchor: StoredAnchor, files: Files) -> bool:
    if result.stamp:
        return result.stamp == files.stamp
    if result.destination:
        return result.destination == files.get_version(anchor, result.finding.path)
    return True
