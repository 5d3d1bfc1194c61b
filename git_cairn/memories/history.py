"""What was remembered, revised and forgotten, and how memories relate to each other."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn import when
from git_cairn.git.repository import split_range
from git_cairn.records.entry import Entry, Row, fold, time_order
from git_cairn.records.format import JsonObject
from git_cairn.records.record import Forget
from git_cairn.records.revision import Confirmation, Revision
from git_cairn.store import entries, removal
from git_cairn.store.queries import memories as queries
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.store.view import View

_NAMES_BY_KIND = {"forget": "forgotten", "unforget": "restored"}


class Event(NamedTuple):
    row: Row
    entry: Entry
    """The memory as this event left it."""

    @property
    def name(self) -> str:
        if self.row.kind in _NAMES_BY_KIND:
            return _NAMES_BY_KIND[self.row.kind]
        return "revised" if self.row.record.supersedes else "remembered"

    @property
    def writer(self) -> str:
        return (self.confirmation or self.row.record).writer

    @property
    def confirmation(self) -> Confirmation | None:
        record = self.row.record
        return record.confirmation if isinstance(record, Revision) else None

    @property
    def label(self) -> str:
        """Its name for a person, who needs to tell a confirmation from other revisions."""
        return "confirmed" if self.confirmation else self.name

    @property
    def why(self) -> str | None:
        record = self.row.record
        return record.why if isinstance(record, Forget) else None

    def as_json(self) -> JsonObject:
        record = self.row.record
        writer = self.confirmation or record
        return {
            **self.entry.as_json(),
            "event": self.name,
            "record": self.row.name,
            "time": when.format_shown(record.time),
            "why": self.why,
            "author": writer.author,
            "agent": writer.agent,
            "session": writer.session,
            "branch": record.branch,
            "commit": self.entry.commit,
            "waiting": self.row.wait is not None,
        }


class Relation(NamedTuple):
    relation: str
    outgoing: bool
    id: str
    entry: Entry | None

    def as_json(self) -> JsonObject:
        direction = "out" if self.outgoing else "in"
        text = self.entry.text if self.entry else None
        return {"relation": self.relation, "direction": direction, "id": self.id, "text": text}


def list_events(
    store: Store, new: View, old: View | None = None, limit: int | None = None
) -> list[Event]:
    """Return what `new` sees and `old` does not, newest first."""
    seqs = queries.list_event_seqs(store, new, old)
    rows = records.load_by_seqs(store, seqs[:limit])
    return make_events(store, new, sorted(rows, key=time_order, reverse=True))


def list_events_in_range(store: Store, typed: str | None, limit: int | None = None) -> list[Event]:
    """Return the events of a range of commits as it was typed, or all that the work tree sees."""
    if typed is None:
        return list_events(store, store.view, limit=limit)
    old, new = store.repo.range(typed)
    _, dots, _ = split_range(typed)
    # A range that is left open reaches the work tree, and what waits there.
    is_open = not dots or typed.endswith("..")
    upper = store.view if is_open else store.view_at(new)
    return list_events(store, upper, store.view_at(old), limit)


def make_events(store: Store, view: View, rows: list[Row]) -> list[Event]:
    """Return an event for each of these records whose memory the view sees."""
    subject_ids = {row.record.id for row in rows if row.kind in _NAMES_BY_KIND}
    subjects = entries.load_by_ids(store, view, subject_ids)
    events = []
    for row in rows:
        entry = subjects.get(row.record.id) if row.kind in _NAMES_BY_KIND else fold([row])
        if entry:
            commit = view.home_of(store.db, row.commit) if row.commit else None
            events.append(Event(row, entry._replace(forgotten=row.kind == "forget", commit=commit)))
    return events


def list_relations(store: Store, view: View, entry: Entry) -> list[Relation]:
    """Return the relations that an entry states, and then those that others state to it.

    A relation to a memory that was merged away is one to the memory that took its place.
    """
    stated = entry.revision.relates
    targets = entries.load_by_ids(store, view, [relation.id for relation in stated])
    relations = []
    for relation in stated:
        target = targets.get(relation.id)
        target = removal.find_successor(store, view, target) or target
        if target is None:
            relations.append(Relation(relation.relation, True, relation.id, None))
        elif target.id != entry.id:
            relations.append(Relation(relation.relation, True, target.id, target))

    own_ids = [entry.id, *removal.list_merged_into(store, view, entry.id)]
    ids = [other for own in own_ids for other in queries.list_ids_relating_to(store, own)]
    for other in entries.load_by_ids(store, view, ids).values():
        if other.forgotten or other.id == entry.id:
            continue
        names = [relation.relation for relation in other.revision.relates if relation.id in own_ids]
        relations += [Relation(name, False, other.id, other) for name in dict.fromkeys(names)]
    return relations
