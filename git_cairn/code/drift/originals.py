"""The code as it was when an anchor was taken, as far as this clone can tell."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache

from git_cairn.code.anchors import tables
from git_cairn.code.anchors.files import Files, read_blobs
from git_cairn.code.anchors.source import Source
from git_cairn.code.drift import comparison
from git_cairn.git import history
from git_cairn.records.anchor import Lines, StoredAnchor
from git_cairn.store.store import Store


class Past:
    def __init__(self, store: Store, commits: Mapping[str, str]) -> None:
        self._store, self._commits = store, commits
        self._present: dict[str, bool] = {}
        self._at = lru_cache(16)(self._file_at)
        self._version = lru_cache(4)(self._file_of)

    def bases(self, anchors: Collection[StoredAnchor]) -> dict[StoredAnchor, str | None]:
        """For each, a commit of this clone from about that time."""
        choices = {
            one: [c for c in (one.commit, self._commits.get(one.key)) if c] for one in anchors
        }
        if (
            asked := {commit for commits in choices.values() for commit in commits}
            - self._present.keys()
        ):
            present = history.filter_present(self._store.repo.git, asked)
            self._present |= {commit: commit in present for commit in asked}
        return {
            one: next(filter(self._present.get, commits), None) for one, commits in choices.items()
        }

    def file(self, anchor: StoredAnchor, path: str) -> Source | None:
        """Any file, as it was then. It is empty if it did not exist."""
        if path == anchor.path and (own := self._version(path, anchor.blob)):
            return own
        base = self.bases([anchor])[anchor]
        return self._at(base, path) if base else None

    def original(self, anchor: StoredAnchor) -> Source | None:
        """The very file from which the anchor was taken."""
        return self._version(anchor.path, anchor.blob)

    def excerpts(
        self, anchors: Collection[StoredAnchor]
    ) -> Iterator[tuple[StoredAnchor, Source, Lines | None]]:
        """For those that can be found: a file that has the anchored code, and its lines there."""
        pending: dict[tuple[str, str], list[StoredAnchor]] = {}
        for anchor in anchors:
            pending.setdefault((anchor.path, anchor.blob), []).append(anchor)
        for source in read_blobs(self._store.repo, list(pending)):
            yield from (
                (anchor, source, anchor.lines) for anchor in pending.pop((source.path, source.blob))
            )
        for anchor in (anchor for group in pending.values() for anchor in group):
            if own := self.original(anchor):
                yield anchor, own, anchor.lines
                continue
            for commit in filter(
                None, (self._commits.get(anchor.key), self.bases([anchor])[anchor])
            ):
                stand_in = self._at(commit, anchor.path)
                found = stand_in and stand_in.blob and comparison.at_home(anchor, stand_in)
                if stand_in and found and not found.stale:
                    yield anchor, stand_in, found.lines
                    break

    def _file_of(self, path: str, blob: str) -> Source | None:
        content = tables.kept(self._store.db, blob)
        return (
            next(read_blobs(self._store.repo, [(path, blob)]), None)
            if content is None
            else Source(path, content, blob)
        )

    def _file_at(self, commit: str, path: str) -> Source | None:
        if not history.filter_present(self._store.repo.git, [commit]):
            return None
        files = Files(self._store.repo, commit)
        return files.source(path) if files.blob(path) else Source(path, b"")
