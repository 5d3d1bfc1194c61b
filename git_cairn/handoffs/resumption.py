"""Taking up a handoff."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.handoffs.differences import Difference, list_differences
from git_cairn.handoffs.handoff import Handoff
from git_cairn.records.format import JsonObject
from git_cairn.records.handoff import Resume
from git_cairn.records.record import Record
from git_cairn.store.ledger.locations import HANDOFFS, locate_scope
from git_cairn.store.store import Store


class Resumption(NamedTuple):
    handoff: Handoff
    changes: list[Difference]
    earlier: Record | None = None
    """The last time that somebody resumed it before this."""
    left_open: bool = False
    """Whether it was not marked resumed because this is another branch."""

    @property
    def warnings(self) -> list[Difference]:
        return [change for change in self.changes if change.warning]

    def has_change(self, kind: str) -> bool:
        return any(change.kind == kind for change in self.changes)

    def as_json(self) -> JsonObject:
        return {
            **self.handoff.as_json(),
            "changes": [change.as_json() for change in self.changes],
            "warnings": [change.summary for change in self.warnings],
        }


def resume(store: Store, handoff: Handoff, *, peek: bool = False) -> Resumption:
    """Return a handoff with what has changed since, and mark it resumed unless this is a peek.

    It stays open for an agent that may not write here, and on another branch than its own, where
    the work cannot go on.
    """
    resumption = Resumption(handoff, list_differences(store, handoff), handoff.last_resume)
    if peek or handoff.ending or handoff.completion or (store.agent and store.mode != "on"):
        return resumption
    if handoff.branch and resumption.has_change("branch"):
        return resumption._replace(left_open=handoff.status == "open")
    scope = handoff.entry.scope
    record = store.record("resume", about=handoff.id, scope=scope)
    store.add([record], locate_scope(scope), HANDOFFS)
    resumed = handoff._replace(resumes=(*handoff.resumes, Resume(record.fields)), expired=False)
    return resumption._replace(handoff=resumed)
