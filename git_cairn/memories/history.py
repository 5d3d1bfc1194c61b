"""What was remembered, revised and forgotten, and how memories relate to each other."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn import when
from git_cairn.git.repository import split_range
from git_cairn.records.entry import Entry, Row, fold, time_order
from git_cairn.records.format import JsonObject
from git_cairn.store import entries, rows
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store
from git_cairn.store.view import View

# Entries of other kinds are forgotten with the same records.
_OF_MEMORIES = (
    "r.kind IN ('memory', 'forget', 'unforget')"
    " AND (r.kind = 'memory' OR EXISTS (SELECT 1 FROM records o WHERE o.id = r.id AND +o.kind = 'memory'))"
)


class Event(NamedTuple):
    row: Row
    entry: Entry
    """The memory as this event left it."""

    @property
    def name(self) -> str:
        if self.row.kind in ("forget", "unforget"):
            return "forgotten" if self.row.kind == "forget" else "restored"
        return "revised" if self.row.body["supersedes"] else "remembered"

    @property
    def writer(self) -> str:
        return Entry(self.row).writer

    def as_json(self) -> JsonObject:
        body = self.row.body
        return {
            **self.entry.as_json(),
            "event": self.name,
            "record": self.row.name,
            "time": when.format_shown(body["time"]),
            "why": body.get("why"),
            **{field: body.get(field) for field in ("author", "agent", "session", "branch")},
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
        return {
            "relation": self.relation,
            "direction": direction,
            "id": self.id,
            "text": self.entry and self.entry.text,
        }


def list_events(
    store: Store, new: View, old: View | None = None, limit: int | None = None
) -> list[Event]:
    """What `new` sees and `old` does not, newest first."""
    places = store.db.execute(
        f"SELECT seq, commit_id, wait FROM records r WHERE {_OF_MEMORIES} ORDER BY time DESC"
    )
    seqs = [
        seq
        for seq, commit, wait in places
        if new.sees(commit, wait) and not (old and old.sees(commit, wait))
    ]
    found = sorted(
        rows.select(store.db, f"r.seq {IN_JSON_ARRAY}", [to_json_array(seqs[:limit])]),
        key=time_order,
        reverse=True,
    )
    return make_events(store, new, found)


def list_events_in_range(store: Store, typed: str | None, limit: int | None = None) -> list[Event]:
    if typed is None:
        return list_events(store, store.view, limit=limit)
    old, new = store.repo.range(typed)
    # A range that is left open reaches the work tree, and what waits there.
    upper = store.view if not split_range(typed)[1] or typed.endswith("..") else store.view_at(new)
    return list_events(store, upper, store.view_at(old), limit)


def make_events(store: Store, view: View, found: list[Row]) -> list[Event]:
    subjects = entries.load_by_ids(
        store, view, {row.body["id"] for row in found if row.kind in ("forget", "unforget")}
    )
    events = []
    for row in found:
        entry = subjects.get(row.body["id"]) if row.kind in ("forget", "unforget") else fold([row])
        if entry:
            commit = view.home_of(store.db, row.commit) if row.commit else None
            events.append(Event(row, entry._replace(forgotten=row.kind == "forget", commit=commit)))
    return events


def list_relations(store: Store, view: View, entry: Entry) -> list[Relation]:
    query = "SELECT id FROM edges JOIN records USING (seq) WHERE role = 'relates' AND key = ?"
    stated = entry.body.get("relates", ())
    ids = [
        *(one["id"] for one in stated),
        *(other for (other,) in store.db.execute(query, [entry.id])),
    ]
    others = entries.load_by_ids(store, view, ids)
    outgoing = [Relation(one["relation"], True, one["id"], others.get(one["id"])) for one in stated]
    return outgoing + [
        Relation(one["relation"], False, other.id, other)
        for other in others.values()
        for one in other.body.get("relates", ())
        if one["id"] == entry.id and not other.forgotten
    ]
