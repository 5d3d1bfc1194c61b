"""The code as it was when an anchor was taken, as far as this clone can tell."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from git_cairn.code.anchors import directories, tables
from git_cairn.code.anchors.files import Files, read_blobs
from git_cairn.code.anchors.source import Source
from git_cairn.code.drift import comparison
from git_cairn.git import history
from git_cairn.git.process import GitError
from git_cairn.records.anchor import Lines, StoredAnchor
from git_cairn.store.store import Store


class Original(NamedTuple):
    """A file that has the code of an anchor as it was taken, and its lines there."""

    anchor: StoredAnchor
    source: Source
    lines: Lines | None


class Originals:
    """`memory_commits` has, by each anchor's key, the commit of its memory."""

    def __init__(self, store: Store, memory_commits: Mapping[str, str]) -> None:
        self._store = store
        self._memory_commits = memory_commits
        self._is_present: dict[str, bool] = {}
        self._read_at_commit = lru_cache(16)(self._load_at_commit)
        self.read_blob = lru_cache(16)(self._load_blob)
        """Return a version of a file, from git or the index, or None if neither has it."""

    def find_bases(self, anchors: Collection[StoredAnchor]) -> dict[StoredAnchor, str | None]:
        """Return, for each anchor, a commit of this clone from about the time it was taken."""
        choices = {anchor: self._list_commits(anchor) for anchor in anchors}
        commits = {commit for commits in choices.values() for commit in commits}
        unknown = commits - self._is_present.keys()
        if unknown:
            present = history.filter_present(self._store.repo.git, unknown)
            self._is_present |= {commit: commit in present for commit in unknown}
        return {
            anchor: next(filter(self._is_present.get, commits), None)
            for anchor, commits in choices.items()
        }

    def read_file(self, anchor: StoredAnchor, path: str) -> Source | None:
        """Return any file as it was when the anchor was taken. It is empty if it did not exist."""
        if path == anchor.path:
            own_file = self.read_blob(path, anchor.blob)
            if own_file:
                return own_file
        base = self.find_bases([anchor])[anchor]
        return self._read_at_commit(base, path) if base else None

    def read_anchored(self, anchors: Collection[StoredAnchor]) -> Iterator[Original]:
        """Yield the original of each anchor for which one can be found."""
        pending: dict[tuple[str, str], list[StoredAnchor]] = {}
        for anchor in anchors:
            pending.setdefault((anchor.path, anchor.blob), []).append(anchor)
        for source in read_blobs(self._store.repo, list(pending)):
            for anchor in pending.pop((source.path, source.blob)):
                yield Original(anchor, source, anchor.lines)
        for unread in pending.values():
            yield from filter(None, map(self._find_without_blob, unread))

    def open_directory(self, anchor: StoredAnchor) -> Files | None:
        """Return the files of a commit that has a directory just as it was anchored."""
        repo = self._store.repo
        memory_commits = filter(None, [self._memory_commits.get(anchor.key)])
        base = self.find_bases([anchor])[anchor]
        for commit in filter(None, (*history.filter_present(repo.git, memory_commits), base)):
            files = Files(repo, commit)
            if directories.is_unchanged(self._store, files, anchor, anchor.path):
                return files
        return None

    def _find_without_blob(self, anchor: StoredAnchor) -> Original | None:
        """Use the copy that the index kept, or another version of the file with the same code."""
        kept = self.read_blob(anchor.path, anchor.blob)
        if kept:
            return Original(anchor, kept, anchor.lines)
        commits = (self._memory_commits.get(anchor.key), self.find_bases([anchor])[anchor])
        for commit in filter(None, commits):
            stand_in = self._read_at_commit(commit, anchor.path)
            if stand_in is None or not stand_in.blob:
                continue
            finding = comparison.find_in_place(anchor, stand_in)
            if finding and not finding.stale:
                return Original(anchor, stand_in, finding.lines)
        return None

    def _list_commits(self, anchor: StoredAnchor) -> list[str]:
        return list(filter(None, (anchor.commit, self._memory_commits.get(anchor.key))))

    def _load_blob(self, path: str, blob: str) -> Source | None:
        content = tables.load_kept_file(self._store, blob)
        if content is not None:
            return Source(path, content, blob)
        return next(read_blobs(self._store.repo, [(path, blob)]), None)

    def _load_at_commit(self, commit: str, path: str) -> Source | None:
        if not history.filter_present(self._store.repo.git, [commit]):
            return None
        files = Files(self._store.repo, commit)
        try:
            blob = files.get_blob(path)
        except GitError:  # a treeless clone has the commit without its files
            return None
        return files.read_source(path) if blob else Source(path, b"")
