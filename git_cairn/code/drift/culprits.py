"""Finds the commit that made an anchor stale: the newest that had its code before, and not after.

Parsing every version of a file would take too long. So the code is looked for as text, and a version is parsed only
where that text ends, to learn whether the code went on in another layout.
"""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Iterator
from typing import NamedTuple

from git_cairn.code.anchors.files import read_blobs
from git_cairn.code.anchors.source import Source
from git_cairn.code.drift import comparison
from git_cairn.git.process import join_lines
from git_cairn.git.repository import Repository
from git_cairn.records.anchor import Lines, StoredAnchor

MAX_COMMITS = 5000
MAX_SECONDS = 3
_MAX_HELD_BYTES, _MAX_PARSED_BYTES = 32 << 20, 1 << 20
_MAX_ARGUMENTS = 200
_EDGE = b"\n\0\n"


class Spelling(NamedTuple):
    """Some code as text. Only its neighbours show that nothing has been added to it."""

    bare: bytes
    framed: bytes

    @classmethod
    def of(cls, source: Source, span: Lines | None) -> Spelling:
        if span is None or source.binary:
            return cls(_framed(source), _framed(source))
        rows = source.rows
        first = next(
            (n for n in range(min(span[0] - 1, len(rows)), 0, -1) if rows[n - 1].strip()), 0
        )
        last = next((n for n in range(span[1] + 1, len(rows) + 1) if rows[n - 1].strip()), 0)
        around = source.excerpt((first or 1, last or len(rows)))
        return cls(
            source.excerpt(span), (b"\n" if first else _EDGE) + around + (b"\n" if last else _EDGE)
        )


class Case(NamedTuple):
    anchor: StoredAnchor
    path: str
    """Where its code is now."""
    spelling: Spelling | None
    """As it was anchored."""
    base: str | None
    """A commit from before the change, if this clone has one."""
    own: str | None = None
    """Its memory's commit."""


class _Edit(NamedTuple):
    """What one commit did to one file. A blob is empty where there was no file."""

    age: int
    commit: str
    path: str
    olds: list[str]
    new: str


def _framed(source: Source) -> bytes:
    return _EDGE + source.text.removesuffix(b"\n") + _EDGE


class _History:
    """The commits that touched the files of some anchors, newest first, and the versions that they made."""

    def __init__(self, repo: Repository, steps: dict[str, list[_Edit]], deadline: float) -> None:
        self._steps, self._deadline = steps, deadline
        self._texts: dict[str, bytes] = {}
        self._parsed: dict[tuple[str, str], Source] = {}
        versions = {
            blob: edit.path
            for step in steps.values()
            for edit in step
            for blob in (edit.new, *edit.olds)
        }
        room = _MAX_HELD_BYTES
        for source in read_blobs(repo, [(path, blob) for blob, path in versions.items()]):
            if (room := room - len(source.text)) < 0:
                break
            self._texts[source.blob] = _framed(source)

    def culprit(self, case: Case) -> str | None:
        anchor, suspects = case.anchor, dict(self._steps)
        spellings = [case.spelling] if case.spelling else []
        while _spent() < self._deadline:
            commit = next(
                (name for name, step in suspects.items() if self._ends(spellings, step)), None
            )
            # Code that was anchored before it was committed may never have been committed as it was.
            if first := commit is None and case.own in suspects and case.own != anchor.commit:
                commit = case.own
            if commit is None:
                break
            step = suspects.pop(commit)
            if later := next(
                filter(None, (self._spelling(anchor, edit.path, edit.new) for edit in step)), None
            ):
                spellings.append(later)
            elif first or any(
                all(self._had(anchor, spellings, edit.path, old) for old in edit.olds)
                for edit in step
            ):
                return commit
        return None

    def _ends(self, spellings: list[Spelling], step: list[_Edit]) -> bool:
        """A merge counts only if all of its parents had the text."""
        return any(
            all(text in self._texts.get(old, b"") for old in edit.olds)
            and text not in self._texts.get(edit.new, b"")
            for spelling in spellings
            for text in spelling
            for edit in step
            if edit.new in self._texts or not edit.new
        )

    def _had(self, anchor: StoredAnchor, spellings: list[Spelling], path: str, blob: str) -> bool:
        text = self._texts.get(blob, b"")
        return any(spelling.framed in text for spelling in spellings) or bool(
            self._spelling(anchor, path, blob)
        )

    def _spelling(self, anchor: StoredAnchor, path: str, blob: str) -> Spelling | None:
        """None unless this version has the anchored code."""
        if blob not in self._texts:
            return None
        if (path, blob) not in self._parsed:
            if sum(len(source.text) for source in self._parsed.values()) > _MAX_PARSED_BYTES:
                self._parsed.clear()
            self._parsed[path, blob] = Source(
                path, self._texts[blob][len(_EDGE) : 1 - len(_EDGE)], blob
            )
        source = self._parsed[path, blob]
        found = comparison.at_home(anchor, source)
        if not found and (lead := comparison.best_lead(anchor, source, lambda: None)):
            found = lead.finding
        return Spelling.of(source, found.lines) if found and not found.stale else None


class Search:
    def __init__(self, repo: Repository, tip: str) -> None:
        self._repo, self._tip = repo, tip

    def run(self, cases: Collection[Case]) -> dict[StoredAnchor, str]:
        """Each must be stale at the tip. Those whose commit cannot be told, or not in time, are left out."""
        groups: dict[frozenset[str], list[Case]] = {}
        for case in cases:
            groups.setdefault(frozenset((case.anchor.path, case.path)), []).append(case)
        edits: dict[str, list[_Edit]] = {}
        for edit in self._edits(set().union(*groups), {case.base for case in cases}):
            edits.setdefault(edit.path, []).append(edit)
        found: dict[StoredAnchor, str] = {}
        deadline = _spent() + MAX_SECONDS
        for paths, group in groups.items():
            steps: dict[str, list[_Edit]] = {}
            for edit in sorted(edit for path in paths for edit in edits.get(path, ())):
                steps.setdefault(edit.commit, []).append(edit)
            if len(steps) == 1:
                found |= {case.anchor: commit for case in group for commit in steps if case.base}
            elif steps and _spent() < deadline:
                history = _History(self._repo, steps, deadline)
                found |= {
                    case.anchor: commit for case in group if (commit := history.culprit(case))
                }
        return found

    def _edits(self, paths: set[str], bases: set[str | None]) -> Iterator[_Edit]:
        git, named = self._repo.git, sorted(filter(str.isprintable, paths))
        known = [] if None in bases or len(bases) > _MAX_ARGUMENTS else sorted(filter(None, bases))
        floor = (git.maybe("merge-base", "--octopus", *known) or "") if known else ""
        asked = [self._tip, *(f"^{commit}" for commit in floor.split()), "--", *named]
        walk = ("--literal-pathspecs", "rev-list", "--date-order", f"-n{MAX_COMMITS}", "--stdin")
        commits = git.maybe(*walk, input=join_lines(asked)) if named else None
        if not commits:
            return
        options = (
            "--stdin",
            "-r",
            "-z",
            "-c",
            "--raw",
            "--root",
            "--no-renames",
            "--no-abbrev",
            "--",
        )
        limited = named if len(named) <= _MAX_ARGUMENTS else []
        listing = (
            git.maybe("--literal-pathspecs", "diff-tree", *options, *limited, input=commits + "\n")
            or ""
        )
        fields, commit = enumerate(listing.split("\0")), ""
        for age, field in fields:
            if not field.startswith(":"):
                commit = field.strip()
            elif (path := next(fields)[1]) in paths:
                *olds, new = (
                    word if word.strip("0") else "" for word in field.split(" ") if len(word) >= 40
                )
                yield _Edit(age, commit, path, olds, new)


def _spent() -> float:
    """CPU time, with that of the processes that try out badly broken files."""
    times = os.times()
    return time.thread_time() + times.children_user + times.children_system
