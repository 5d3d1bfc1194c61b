"""All that is known of one entry: its revisions, its relations and its sessions."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.memories.history import Event, Relation, list_relations, make_events
from git_cairn.memories.selection import with_drift
from git_cairn.memories.versions import compute_version
from git_cairn.records.entry import Entry, fold
from git_cairn.records.format import JsonObject
from git_cairn.sessions import trail
from git_cairn.sessions.session import Session
from git_cairn.store import entries
from git_cairn.store.queries.records import load_history
from git_cairn.store.store import Store
from git_cairn.store.view import View

SHOWN_KINDS = ("memory", "handoff", "session", "doc")


class Story(NamedTuple):
    entry: Entry
    visible: bool
    revisions: list[Event]
    """Oldest first."""
    relations: list[Relation]
    sessions: list[Session]
    """The conversation that wrote it, then those that made its commit."""
    version: str
    """Of the entry and its code together."""

    @property
    def rivals(self) -> list[Entry]:
        folded = [fold([row]) for row in self.entry.rivals]
        return [entry for entry in folded if entry]

    def as_json(self) -> JsonObject:
        return {
            **self.entry.as_json(),
            "version": self.version,
            "visible": self.visible,
            "conflicts": [rival.as_json() for rival in self.rivals],
            "revisions": [event.as_json() for event in self.revisions],
            "relations": [relation.as_json() for relation in self.relations],
            "sessions": [session.as_json() for session in self.sessions],
        }


def load_story(store: Store, typed_id: str, at: View | None = None) -> Story:
    """Return the story of an entry of any branch, as `at` or else the work tree sees it."""
    entry = entries.find(store, typed_id, SHOWN_KINDS, anywhere=True)
    visible = entries.load_by_id(store, store.view, entry.id) is not None
    view = store.view if visible else store.view_everything()
    entry_there = entries.load_by_id(store, at, entry.id) if at else None
    if at and entry_there:
        view = at
        entry = entry_there
    seen = [row for row in load_history(store, entry.id) if view.sees(row.commit, row.wait)]
    sessions = trail.find_by_memory(store, entry) if entry.kind != "session" else []
    events = make_events(store, view, seen)
    relations = list_relations(store, view, entry)
    [checked] = with_drift(store, view, [entry])
    return Story(
        checked, visible, events, relations, sessions, compute_version(store, view, checked)
    )
