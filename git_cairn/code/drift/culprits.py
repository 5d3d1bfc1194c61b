"""Finds the commit that made an anchor stale: the newest that had its code before, and not after.

Parsing every version of a file would take too long. So the code is looked for as text. A version is
parsed only where that text ends, to learn whether the code went on in another layout.
"""

from __future__ import annotations

import os
import time
from collections.abc import Collection
from typing import NamedTuple

from git_cairn.code.anchors.files import read_blobs
from git_cairn.code.anchors.source import Source
from git_cairn.code.drift import comparison
from git_cairn.code.drift.file_history import MAX_HELD_BYTES, FileEdit, list_edits
from git_cairn.code.drift.leads import find_best_lead
from git_cairn.git.repository import Repository
from git_cairn.records.anchor import Lines, StoredAnchor

MAX_SECONDS = 3
_MAX_PARSED_BYTES = 1 << 20
_EDGE = b"\n\0\n"
"""Put at both ends of a file's text, so that a search can ask for them."""

EditsByCommit = dict[str, list[FileEdit]]


class Spelling(NamedTuple):
    """Some code as text."""

    bare: bytes
    framed: bytes
    """With the nearest line on each side. Only those show that nothing has been added to it."""

    @classmethod
    def from_source(cls, source: Source, lines: Lines | None) -> Spelling:
        if lines is None or source.is_binary:
            return cls(_frame_file(source), _frame_file(source))
        rows = source.rows
        above = _find_filled_line(rows, range(min(lines[0] - 1, len(rows)), 0, -1))
        below = _find_filled_line(rows, range(lines[1] + 1, len(rows) + 1))
        opening = b"\n" if above else _EDGE
        closing = b"\n" if below else _EDGE
        with_neighbours = source.read_lines((above or 1, below or len(rows)))
        return cls(source.read_lines(lines), opening + with_neighbours + closing)


class Case(NamedTuple):
    """A stale anchor whose commit is to be found."""

    anchor: StoredAnchor
    path: str
    """Where its code is now."""
    spelling: Spelling | None
    """Its code as it was anchored."""
    base: str | None
    """A commit from before the change, if this clone has one."""
    memory_commit: str | None = None


def find_culprits(repo: Repository, tip: str, cases: Collection[Case]) -> dict[StoredAnchor, str]:
    """Return the commit for each anchor, all of which must be stale at the tip.

    Those whose commit cannot be told, or not in time, are left out.
    """
    cases_by_paths: dict[frozenset[str], list[Case]] = {}
    for case in cases:
        cases_by_paths.setdefault(frozenset((case.anchor.path, case.path)), []).append(case)
    edits_by_path: dict[str, list[FileEdit]] = {}
    all_paths = set().union(*cases_by_paths)
    for edit in list_edits(repo.git, tip, all_paths, {case.base for case in cases}):
        edits_by_path.setdefault(edit.path, []).append(edit)

    culprits: dict[StoredAnchor, str] = {}
    deadline = _measure_cpu_time() + MAX_SECONDS
    for paths, group in cases_by_paths.items():
        commits: EditsByCommit = {}
        for edit in sorted(edit for path in paths for edit in edits_by_path.get(path, ())):
            commits.setdefault(edit.commit, []).append(edit)
        if len(commits) == 1:
            (only_commit,) = commits
            culprits |= {case.anchor: only_commit for case in group if case.base}
        elif commits and _measure_cpu_time() < deadline:
            history = _History(repo, commits, deadline)
            for case in group:
                commit = history.find_culprit(case)
                if commit:
                    culprits[case.anchor] = commit
    return culprits


class _History:
    """The commits that touched the files of some anchors, newest first, and their versions."""

    def __init__(self, repo: Repository, commits: EditsByCommit, deadline: float) -> None:
        self._commits = commits
        self._deadline = deadline
        self._texts: dict[str, bytes] = {}
        self._parsed: dict[tuple[str, str], Source] = {}
        path_of_blob = {
            blob: edit.path
            for edits in commits.values()
            for edit in edits
            for blob in (edit.new_blob, *edit.old_blobs)
        }
        held_bytes = 0
        for source in read_blobs(repo, [(path, blob) for blob, path in path_of_blob.items()]):
            held_bytes += len(source.text)
            if held_bytes > MAX_HELD_BYTES:
                break
            self._texts[source.blob] = _frame_file(source)

    def find_culprit(self, case: Case) -> str | None:
        anchor = case.anchor
        suspects = dict(self._commits)
        spellings = [case.spelling] if case.spelling else []
        while _measure_cpu_time() < self._deadline:
            commit = self._find_end_of_text(spellings, suspects)
            # Code that was anchored before it was committed may never have been committed so.
            is_first_commit = commit is None and case.memory_commit != anchor.commit
            if is_first_commit:
                commit = case.memory_commit
            if commit is None or commit not in suspects:
                break
            edits = suspects.pop(commit)
            later_spellings = (self._find_spelling(anchor, e.path, e.new_blob) for e in edits)
            later_spelling = next(filter(None, later_spellings), None)
            if later_spelling:
                spellings.append(later_spelling)
            elif is_first_commit or any(self._had_code(anchor, spellings, edit) for edit in edits):
                return commit
        return None

    def _find_end_of_text(self, spellings: list[Spelling], suspects: EditsByCommit) -> str | None:
        """Return the newest commit that took one of these texts out of a file."""
        texts = [text for spelling in spellings for text in spelling]
        for commit, edits in suspects.items():
            if any(self._removes_text(edit, text) for edit in edits for text in texts):
                return commit
        return None

    def _removes_text(self, edit: FileEdit, text: bytes) -> bool:
        """A merge counts only if all of its parents had the text."""
        if edit.new_blob and edit.new_blob not in self._texts:
            return False
        if text in self._texts.get(edit.new_blob, b""):
            return False
        return all(text in self._texts.get(blob, b"") for blob in edit.old_blobs)

    def _had_code(self, anchor: StoredAnchor, spellings: list[Spelling], edit: FileEdit) -> bool:
        """Whether the file had the anchored code in every parent of the commit."""
        for blob in edit.old_blobs:
            text = self._texts.get(blob, b"")
            is_spelled = any(spelling.framed in text for spelling in spellings)
            if not (is_spelled or self._find_spelling(anchor, edit.path, blob)):
                return False
        return True

    def _find_spelling(self, anchor: StoredAnchor, path: str, blob: str) -> Spelling | None:
        """Return how this version spells the anchored code, or None if it does not have it."""
        if blob not in self._texts:
            return None
        source = self._load_source(path, blob)
        finding = comparison.find_in_place(anchor, source)
        if finding is None:
            lead = find_best_lead(anchor, source, lambda: None)
            finding = lead.finding if lead else None
        if finding is None or finding.stale:
            return None
        return Spelling.from_source(source, finding.lines)

    def _load_source(self, path: str, blob: str) -> Source:
        if (path, blob) not in self._parsed:
            if sum(len(source.text) for source in self._parsed.values()) > _MAX_PARSED_BYTES:
                self._parsed.clear()
            text = self._texts[blob].removeprefix(_EDGE).removesuffix(_EDGE) + b"\n"
            self._parsed[path, blob] = Source(path, text, blob)
        return self._parsed[path, blob]


def _frame_file(source: Source) -> bytes:
    return _EDGE + source.text.removesuffix(b"\n") + _EDGE


def _find_filled_line(rows: list[bytes], numbers: range) -> int | None:
    return next((number for number in numbers if rows[number - 1].strip()), None)


def _measure_cpu_time() -> float:
    """Return this thread's CPU time, with that of the processes that try out badly broken files."""
    times = os.times()
    return time.thread_time() + times.children_user + times.children_system
