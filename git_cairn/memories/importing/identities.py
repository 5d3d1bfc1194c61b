"""Whether a line of an import is news, and under which ID it goes."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.index.intake import digest, is_purged
from git_cairn.memories.importing.incoming import Incoming
from git_cairn.memories.remember import gist
from git_cairn.records.entry import lineage
from git_cairn.records.format import Body, derived_id, new_id
from git_cairn.store import rows
from git_cairn.store.store import Store
from git_cairn.store.view import View


class Identity(NamedTuple):
    id: str
    supersedes: list[str]


class Identities:
    """Every revision counts as known, so a second run neither undoes a `revise` nor brings back what was forgotten."""

    def __init__(self, store: Store, view: View) -> None:
        self._db, self._view = store.db, view
        self._gists: set[tuple[object, ...]] = set()
        self._elsewhere: set[tuple[str | None, tuple[object, ...]]] = set()
        """What the view does not see, with its commit: a line may name one of another branch."""
        self._given: dict[str, tuple[object, ...]] = {}
        self._digests: set[int] = set()

    def of(self, line: Incoming, content: Body) -> Identity | None:
        """None if it is there already."""
        said = gist(content)
        if line.id is None:
            self._learn(digest(content["text"]))
            known = said in self._gists or (line.commit, said) in self._elsewhere
            self._gists.add(said)
            return None if known else Identity(new_id(), [])
        # Two sources may both count from 1, so an ID that another memory has is replaced.
        for candidate in (line.id, derived_id(line.id, repr(said))):
            earlier = rows.history(self._db, candidate)
            if self._given.get(candidate) == said or any(gist(row.body) == said for row in earlier):
                return None
            is_edit = any(self._is_same_memory(row.body, line, content) for row in earlier)
            if candidate not in self._given and (is_edit or not earlier):
                if is_purged(self._db, candidate):
                    return None
                self._given[candidate] = said
                return Identity(candidate, lineage(earlier))
        return None

    def _learn(self, text_digest: int) -> None:
        if text_digest not in self._digests:
            self._digests.add(text_digest)
            for row in rows.select(self._db, "r.digest = ?", [text_digest]):
                if self._view.sees(row.commit, row.wait):
                    self._gists.add(gist(row.body))
                else:
                    self._elsewhere.add((row.commit, gist(row.body)))

    @staticmethod
    def _is_same_memory(body: Body, line: Incoming, content: Body) -> bool:
        born_together = body["kind"] == "memory" and body["created"][:19] == (line.created or "")[:19]
        return born_together and all(body.get(field) == content.get(field) for field in ("source", "scope"))
