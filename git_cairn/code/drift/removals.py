"""Finds the commit that removed a symbol or a file.

That is not always the first to change it. Code is often edited or moved before it goes, and may be
edited on one branch while another removes it.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from functools import cache, lru_cache

from git_cairn.code.anchors import builder
from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.source import Source
from git_cairn.code.anchors.text_fallback import find_defined_names
from git_cairn.code.drift import check, comparison
from git_cairn.code.drift.file_history import FileEdit, list_edits, read_versions
from git_cairn.records.anchor import StoredAnchor
from git_cairn.store.store import Store

MAX_SECONDS = 3
_MAX_MOVES = 3
_MAX_LINE = 1000


def find_removals(
    store: Store, tip: str, bases: Mapping[StoredAnchor, str | None]
) -> dict[StoredAnchor, str]:
    """Return the commit for each anchor, all of which are gone at the tip, as far as time allows.

    `bases` has for each a commit from before, if this clone has one.
    """
    deadline = time.monotonic() + MAX_SECONDS
    removals = {}
    # Each anchor, by one that stands for its code at the last place where that was seen.
    sought = {anchor: anchor for anchor in bases}
    for _ in range(1 + _MAX_MOVES):
        departures = _find_departures(store, tip, sought, set(bases.values()), deadline)
        moved = {}
        for commit, anchors in departures.items():
            arrivals = _follow_moves(store, commit, anchors) if time.monotonic() < deadline else {}
            for anchor in anchors:
                removals[sought[anchor]] = commit
                if anchor in arrivals:
                    moved[arrivals[anchor]] = sought[anchor]
        sought = moved
    return removals


def _find_departures(
    store: Store,
    tip: str,
    anchors: Mapping[StoredAnchor, object],
    bases: set[str | None],
    deadline: float,
) -> dict[str, list[StoredAnchor]]:
    """Return the anchors by the newest commit at which each left its path or its name."""
    anchors_by_path: dict[str, list[StoredAnchor]] = {}
    for anchor in anchors:
        anchors_by_path.setdefault(anchor.path, []).append(anchor)
    edits_by_path: dict[str, list[FileEdit]] = {}
    for edit in list_edits(store.repo.git, tip, anchors_by_path, bases):
        edits_by_path.setdefault(edit.path, []).append(edit)

    departures: dict[str, list[StoredAnchor]] = {}
    for path, edits in edits_by_path.items():
        if time.monotonic() > deadline:
            break
        versions = _Versions(store, path, edits)
        for anchor in anchors_by_path[path]:
            for edit in edits:
                if time.monotonic() < deadline and versions.is_departure(anchor, edit):
                    departures.setdefault(edit.commit, []).append(anchor)
                    break
    return departures


def _follow_moves(
    store: Store, commit: str, anchors: list[StoredAnchor]
) -> dict[StoredAnchor, StoredAnchor]:
    """Return a new anchor for each whose code this commit only moved or renamed."""
    files = Files(store.repo, commit)
    findings = check.find_states(store, files, anchors, {})
    arrivals = {}
    for anchor in anchors:
        finding = findings.get(anchor.key)
        source = files.read_source(finding.path) if finding and finding.state != "gone" else None
        if finding and source and finding.symbol:
            arrival = builder.build_symbol_anchor(source, finding.symbol)
            arrivals[anchor] = arrival._replace(commit=commit)
        elif source:
            arrivals[anchor] = builder.build_file_anchor(source)._replace(commit=commit)
    return arrivals


class _Versions:
    """The versions of one file. One is parsed only where the head of a definition differs."""

    def __init__(self, store: Store, path: str, edits: list[FileEdit]) -> None:
        self._texts = read_versions(store.repo, path, edits)
        self._parse = lru_cache(8)(lambda blob: Source(path, self._texts[blob], blob))
        self._list_heads = cache(self._find_heads)

    def is_departure(self, anchor: StoredAnchor, edit: FileEdit) -> bool:
        """Whether every parent of the commit had the code in place, and the commit has not."""
        if anchor.symbol is None:
            return not edit.new_blob and all(edit.old_blobs)
        if not all(blob in self._texts for blob in (edit.new_blob, *edit.old_blobs)):
            return False
        names = anchor.symbol.split(".")
        new_heads = [self._list_heads(edit.new_blob, name) for name in names]
        for blob in edit.old_blobs:
            if [self._list_heads(blob, name) for name in names] == new_heads:
                return False
        if self._has_code(anchor, edit.new_blob):
            return False
        return all(self._has_code(anchor, blob) for blob in edit.old_blobs)

    def _find_heads(self, blob: str, name: str) -> list[bytes]:
        """Return the lines that seem to define a name or, if none does, all that have it."""
        rows = [row for row in self._texts[blob].split(b"\n") if name.encode() in row]
        return [row for row in rows if name in find_defined_names(row[:_MAX_LINE])] or rows

    def _has_code(self, anchor: StoredAnchor, blob: str) -> bool:
        return bool(blob) and comparison.find_in_place(anchor, self._parse(blob)) is not None
