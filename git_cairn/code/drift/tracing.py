"""Finds the commit that a verdict's reason is about.

That may be later than the first commit to change the anchored code, or in another file.
"""

from __future__ import annotations

import time
from collections.abc import Sequence

from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.finding import Evidence
from git_cairn.code.anchors.tables import Ruling
from git_cairn.code.drift import check
from git_cairn.code.drift.file_history import FileEdit, list_edits, read_versions
from git_cairn.code.drift.originals import Originals
from git_cairn.records.entry import Entry
from git_cairn.store.store import Store

MAX_SECONDS = 3


def find_commits(
    store: Store, files: Files, tip: str, rulings: Sequence[tuple[Entry, Ruling]]
) -> dict[str, str]:
    """Return a commit by the name of each revision, but for changes that have none yet."""
    evidence = {entry.row.name: ruling.evidence for entry, ruling in rulings if ruling.evidence}
    with_evidence = [entry for entry, ruling in rulings if ruling.evidence]
    others = [entry for entry, ruling in rulings if not ruling.evidence and entry.stale]
    commits = {}
    if evidence:
        anchors = [anchor for entry in with_evidence for anchor in check.list_anchors(entry)]
        bases = Originals(store, check.map_memory_commits(with_evidence)).find_bases(anchors)
        commits = _trace_evidence(files, tip, evidence, set(bases.values()))
    if others:
        from git_cairn.code.drift.explanation import explain_entries

        for entry, changes in explain_entries(store, files, others):
            gone_first = sorted(changes, key=lambda change: change.anchor.state != "gone")
            if gone_first and gone_first[0].commit:
                commits[entry.row.name] = gone_first[0].commit.id
    return commits


def _trace_evidence(
    files: Files, tip: str, evidence: dict[str, Evidence], bases: set[str | None]
) -> dict[str, str]:
    names_by_path: dict[str, list[str]] = {}
    for name, clue in evidence.items():
        names_by_path.setdefault(clue.path, []).append(name)
    edits_by_path: dict[str, list[FileEdit]] = {}
    for edit in list_edits(files.git, tip, names_by_path, bases):
        edits_by_path.setdefault(edit.path, []).append(edit)

    commits: dict[str, str] = {}
    dirty = set(files.baseline.dirty)
    deadline = time.monotonic() + MAX_SECONDS
    for path, edits in edits_by_path.items():
        if len(edits) == 1 and path not in dirty and None not in bases:
            commits |= dict.fromkeys(names_by_path[path], edits[0].commit)
        elif time.monotonic() < deadline:
            history = _FileHistory(files, path, edits)
            for name in names_by_path[path]:
                commit = history.find_commit(evidence[name])
                if commit:
                    commits[name] = commit
    return commits


class _FileHistory:
    """The versions of one file, as text. What is not committed yet counts as the newest edit."""

    def __init__(self, files: Files, path: str, edits: list[FileEdit]) -> None:
        self._texts = read_versions(files.repo, path, edits)
        self._edits = list(edits)
        if path in files.baseline.dirty:
            current = files.read_source(path)
            if current:
                self._texts[current.blob] = current.text
            current_blob = files.get_blob(path)
            self._edits.insert(0, FileEdit(-1, "", path, [edits[0].new_blob], current_blob))

    def find_commit(self, evidence: Evidence) -> str | None:
        """Return the newest commit that did this to the phrase, and best to its statement too."""
        edits = [edit for edit in self._edits if self._moves(edit, evidence.phrase, evidence.added)]
        sure = [edit for edit in edits if self._moves(edit, evidence.statement, evidence.added)]
        likeliest = sure or edits
        return likeliest[0].commit if likeliest else None

    def _moves(self, edit: FileEdit, text: str, added: bool) -> bool:
        """Whether the edit added this text, or else removed it, from every parent's version."""
        blobs = [edit.new_blob, *edit.old_blobs]
        if not all(blob in self._texts for blob in blobs):
            return False
        new_count, *old_counts = (self._texts[blob].count(text.encode()) for blob in blobs)
        return new_count > max(old_counts) if added else new_count < min(old_counts)
