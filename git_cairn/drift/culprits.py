"""Finds the commit that made an anchor stale: the newest that had its code before, and not after."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from git_cairn.drift import comparing
from git_cairn.drift.files import read_blobs
from git_cairn.drift.source import Source
from git_cairn.drift.stored import StoredAnchor
from git_cairn.git.process import lines
from git_cairn.git.repository import Repository

MAX_COMMITS = 5000
# Old versions of files that one run may read, each counted as at least the second figure.
MAX_READ_BYTES, _LEAST_BYTES = 6 << 20, 20_000
_MAX_ARGUMENTS = 200


class Case(NamedTuple):
    anchor: StoredAnchor
    path: str
    """Where its code is now."""
    base: str | None
    """A commit from before the change, if this clone has one."""
    own: str | None
    """Its memory's commit."""


class _Edit(NamedTuple):
    """What one commit did to one file. A blob is empty where there was no file."""

    age: int
    commit: str
    path: str
    olds: list[str]
    new: str


class _Spent(Exception):
    """The search has read all that it may."""


class Search:
    def __init__(self, repo: Repository, tip: str) -> None:
        self._repo, self._tip = repo, tip
        self._allowance = MAX_READ_BYTES
        self._source = lru_cache(4)(self._read)

    def run(self, cases: Collection[Case]) -> dict[Case, str]:
        """Each must be stale at the tip. Those whose commit cannot be told are left out."""
        groups: dict[tuple[str, ...], list[Case]] = {}
        for case in cases:
            groups.setdefault(tuple({case.anchor.path: 0, case.path: 0}), []).append(case)
        edits: dict[str, list[_Edit]] = {}
        for edit in self._edits({path for paths in groups for path in paths}, {case.base for case in cases}):
            edits.setdefault(edit.path, []).append(edit)
        found: dict[Case, str] = {}
        for paths, group in groups.items():
            steps: dict[str, list[_Edit]] = {}
            for edit in sorted(edit for path in paths for edit in edits.get(path, ())):
                steps.setdefault(edit.commit, []).append(edit)
            found |= self._walk(group, steps)
        return found

    def _walk(self, cases: list[Case], steps: dict[str, list[_Edit]]) -> dict[Case, str]:
        """Commit by commit, so that each version of a file is parsed once for all of its anchors."""
        found: dict[Case, str] = {}
        stale = {edit.new for step in list(steps.values())[:1] for edit in step}
        for commit, step in steps.items():
            pending = []
            for case in cases:
                # Code that was anchored before it was committed may never have been committed as it was.
                certain = (len(steps) == 1 and case.base) or commit == case.own != case.anchor.commit
                try:
                    if certain or self._broke(case.anchor, step, stale):
                        found[case] = commit
                    else:
                        pending.append(case)
                except _Spent:
                    continue
            cases = pending
        return found

    def _broke(self, anchor: StoredAnchor, step: list[_Edit], stale: set[str]) -> bool:
        """A merge is to blame only if none of its parents is."""
        had = any(all(self._holds(anchor, edit.path, old) for old in edit.olds) for edit in step)
        return had and not any(edit.new not in stale and self._holds(anchor, edit.path, edit.new) for edit in step)

    def _holds(self, anchor: StoredAnchor, path: str, blob: str) -> bool:
        if not blob or blob == anchor.blob:
            return bool(blob)
        if (source := self._source(path, blob)) is None:
            return False
        if found := comparing.at_home(anchor, source):
            return not found.stale
        lead = comparing.best_lead(anchor, source, lambda: None)
        return lead is not None and lead.exact

    def _read(self, path: str, blob: str) -> Source | None:
        if self._allowance <= 0:
            raise _Spent
        source = next(read_blobs(self._repo, [(path, blob)]), None)
        self._allowance -= max(_LEAST_BYTES, len(source.text) if source else 0)
        return source

    def _edits(self, paths: set[str], bases: set[str | None]) -> Iterator[_Edit]:
        git, named = self._repo.git, sorted(filter(str.isprintable, paths))
        known = [] if None in bases or len(bases) > _MAX_ARGUMENTS else sorted(filter(None, bases))
        floor = (git.maybe("merge-base", "--octopus", *known) or "") if known else ""
        asked = [self._tip, *(f"^{commit}" for commit in floor.split()), "--", *named]
        walk = ("--literal-pathspecs", "rev-list", "--date-order", f"-n{MAX_COMMITS}", "--stdin")
        commits = git.maybe(*walk, input=lines(asked)) if named else None
        if not commits:
            return
        options = ("--stdin", "-r", "-z", "-c", "--raw", "--root", "--no-renames", "--no-abbrev", "--")
        limited = named if len(named) <= _MAX_ARGUMENTS else []
        listing = git.maybe("--literal-pathspecs", "diff-tree", *options, *limited, input=commits + "\n") or ""
        fields, commit = enumerate(listing.split("\0")), ""
        for age, field in fields:
            if not field.startswith(":"):
                commit = field.strip()
            elif (path := next(fields)[1]) in paths:
                *olds, new = (word if word.strip("0") else "" for word in field.split(" ") if len(word) >= 40)
                yield _Edit(age, commit, path, olds, new)
