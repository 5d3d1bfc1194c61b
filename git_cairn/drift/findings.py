"""Findings for anchors, from the index where it has them. They are kept by anchor and blob."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from git_cairn.drift import tables
from git_cairn.drift.files import Files, hash_of
from git_cairn.drift.stored import Finding, StoredAnchor, is_inside
from git_cairn.drift.tables import Result
from git_cairn.store.store import Store


def findings(
    store: Store, files: Files, anchors: Iterable[StoredAnchor], commits: Mapping[str, str]
) -> dict[str, Finding]:
    """By each anchor's key. One is left out if a partial clone lacks its file."""
    found, unknown = known(store, files, anchors)
    if unknown:
        from git_cairn.drift.inspection import Inspection

        results = Inspection(store, files, commits).run(unknown)
        tables.save(store.db, ((one.key, version(files, one, one.path), result) for one, result in results.items()))
        found |= {anchor.key: result.finding for anchor, result in results.items()}
    return found


def known(
    store: Store, files: Files, anchors: Iterable[StoredAnchor]
) -> tuple[dict[str, Finding], dict[StoredAnchor, Result | None]]:
    """The findings that need no file read, and the other anchors, each with any result that has lapsed."""
    tables.create(store.db)
    distinct = {anchor.key: anchor for anchor in anchors}
    found = {key: anchor.found("gone") for key, anchor in distinct.items() if not is_inside(anchor.path)}
    files.prefetch({anchor.path for key, anchor in distinct.items() if key not in found})
    results: dict[StoredAnchor, Result | None] = {}
    for key, anchor in distinct.items():
        if key not in found:
            here = version(files, anchor, anchor.path)
            # An anchor with no hashes, as another program might write one, can say only that its path is there.
            if here and (here == (anchor.text if anchor.directory else anchor.blob) or not anchor.fingerprint):
                found[key] = anchor.found("fresh")
            else:
                results[anchor] = tables.result(store.db, key, here)
    files.prefetch({result.finding.path for result in results.values() if result and result.there})
    found |= {one.key: result.finding for one, result in results.items() if result and _holds(files, one, result)}
    return found, {anchor: result for anchor, result in results.items() if anchor.key not in found}


def version(files: Files, anchor: StoredAnchor, path: str) -> str:
    """Empty if there is nothing at that path."""
    if not anchor.directory:
        return files.blob(path)
    inside = relative(files.under(path), path)
    return hash_of(part for pair in inside.items() for part in pair) if inside else ""


def relative(blobs: dict[str, str], directory: str) -> dict[str, str]:
    return {path[0 if directory == "." else len(directory) + 1 :]: blobs[path] for path in sorted(blobs)}


def _holds(files: Files, anchor: StoredAnchor, result: Result) -> bool:
    if result.stamp:
        return result.stamp == files.stamp
    return not result.there or result.there == version(files, anchor, result.finding.path)
