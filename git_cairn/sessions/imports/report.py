"""What an import did."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.records.format import JsonObject
from git_cairn.sessions.session import Session

ADDED = "added"
UPDATED = "updated"
UNCHANGED = "unchanged"
PURGED = "purged"


class Imported(NamedTuple):
    session: Session
    change: str
    """`added`, `updated` or `unchanged`."""

    def as_json(self) -> JsonObject:
        return {**self.session.as_json(), "change": self.change}


class Failure(NamedTuple):
    source: str
    cause: str


class Report(NamedTuple):
    imported: Sequence[Imported] = ()
    failures: Sequence[Failure] = ()
    skipped: int = 0
    """Lines, rows and meetings that could not be read."""
    purged: Sequence[str] = ()
    """Conversations that were met, and stay erased."""

    @property
    def changed(self) -> list[Session]:
        return [item.session for item in self.imported if item.change != UNCHANGED]
