"""Taking up a handoff."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.handoffs.changes import Change, since
from git_cairn.handoffs.handoff import Handoff
from git_cairn.records.entry import Row
from git_cairn.records.format import JsonObject
from git_cairn.records.kinds import parse_record
from git_cairn.records.revision import PERSONAL
from git_cairn.store.ledger.locations import HANDOFFS, Shelf
from git_cairn.store.store import Store


class Resumption(NamedTuple):
    handoff: Handoff
    changes: list[Change]
    earlier: Row | None = None
    """The last time that somebody resumed it before this."""

    @property
    def warnings(self) -> list[Change]:
        return [change for change in self.changes if change.warning]

    def as_json(self) -> JsonObject:
        return {
            **self.handoff.as_json(),
            "changes": [
                {**change._asdict(), "details": list(change.details)} for change in self.changes
            ],
            "warnings": [change.summary for change in self.warnings],
        }


def resume(store: Store, handoff: Handoff, *, peek: bool = False) -> Resumption:
    """An agent that may not write here still gets the handoff, which then stays open."""
    found = Resumption(
        handoff, since(store, handoff), handoff.resumes[-1] if handoff.resumes else None
    )
    if peek or handoff.ending or (store.agent and store.mode != "on"):
        return found
    scope = handoff.entry.scope
    shelf: Shelf = "personal" if scope == PERSONAL else "private" if handoff.private else "shared"
    record = store.record("resume", about=handoff.id, scope=scope)
    store.add([record], shelf, HANDOFFS)
    resumes = (*handoff.resumes, Row(0, record.name, None, None, parse_record(record.body)))
    return found._replace(handoff=handoff._replace(resumes=resumes, expired=False))
