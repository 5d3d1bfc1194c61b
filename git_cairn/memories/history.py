"""What was remembered, revised and forgotten, and all that is known of one memory."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn import when
from git_cairn.git.repository import split_range
from git_cairn.index.database import AMONG, listed
from git_cairn.memories.selecting import checked
from git_cairn.records.entry import Entry, Row, fold, newest_last
from git_cairn.records.format import Body
from git_cairn.sessions import ties
from git_cairn.sessions.session import Session
from git_cairn.store import entries, rows
from git_cairn.store.store import Store
from git_cairn.store.view import View

SHOWN_KINDS = ("memory", "handoff", "session", "doc")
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

    def as_json(self) -> Body:
        body = self.row.body
        return {
            **self.entry.as_json(),
            "event": self.name,
            "record": self.row.name,
            "time": when.shown(body["time"]),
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

    def as_json(self) -> Body:
        direction = "out" if self.outgoing else "in"
        return {
            "relation": self.relation,
            "direction": direction,
            "id": self.id,
            "text": self.entry and self.entry.text,
        }


class Story(NamedTuple):
    entry: Entry
    visible: bool
    revisions: list[Event]
    """Oldest first."""
    relations: list[Relation]
    sessions: list[Session]
    """The conversation that wrote it, then those that made its commit."""

    @property
    def rivals(self) -> list[Entry]:
        return [entry for row in self.entry.rivals if (entry := fold([row]))]

    def as_json(self) -> Body:
        return {
            **self.entry.as_json(),
            "visible": self.visible,
            "conflicts": [rival.as_json() for rival in self.rivals],
            "revisions": [event.as_json() for event in self.revisions],
            "relations": [relation.as_json() for relation in self.relations],
            "sessions": [session.as_json() for session in self.sessions],
        }


def story(store: Store, typed_id: str) -> Story:
    """Of a memory of any branch; one that the work tree sees is told as it sees it."""
    entry = entries.find(store, typed_id, SHOWN_KINDS, anywhere=True)
    visible = entries.one(store, store.view, entry.id) is not None
    view = store.view if visible else store.view_everything()
    seen = [row for row in rows.history(store.db, entry.id) if view.sees(row.commit, row.wait)]
    sessions = ties.of_memory(store, entry) if entry.kind != "session" else []
    events, relations = _events(store, view, seen), _relations(store, view, entry)
    return Story(checked(store, view, [entry])[0], visible, events, relations, sessions)


def log(store: Store, new: View, old: View | None = None, limit: int | None = None) -> list[Event]:
    """What `new` sees and `old` does not, newest first."""
    places = store.db.execute(f"SELECT seq, commit_id, wait FROM records r WHERE {_OF_MEMORIES} ORDER BY time DESC")
    seqs = [seq for seq, commit, wait in places if new.sees(commit, wait) and not (old and old.sees(commit, wait))]
    found = sorted(rows.select(store.db, f"r.seq {AMONG}", [listed(seqs[:limit])]), key=newest_last, reverse=True)
    return _events(store, new, found)


def log_of_range(store: Store, typed: str | None, limit: int | None = None) -> list[Event]:
    if typed is None:
        return log(store, store.view, limit=limit)
    old, new = store.repo.range(typed)
    # A range that is left open reaches the work tree, and what waits there.
    upper = store.view if not split_range(typed)[1] or typed.endswith("..") else store.view_at(new)
    return log(store, upper, store.view_at(old), limit)


def _events(store: Store, view: View, found: list[Row]) -> list[Event]:
    subjects = entries.by_ids(store, view, {row.body["id"] for row in found if row.kind in ("forget", "unforget")})
    events = []
    for row in found:
        entry = subjects.get(row.body["id"]) if row.kind in ("forget", "unforget") else fold([row])
        if entry:
            commit = view.home_of(store.db, row.commit) if row.commit else None
            events.append(Event(row, entry._replace(forgotten=row.kind == "forget", commit=commit)))
    return events


def _relations(store: Store, view: View, entry: Entry) -> list[Relation]:
    query = "SELECT id FROM edges JOIN records USING (seq) WHERE role = 'relates' AND key = ?"
    stated = entry.body.get("relates", ())
    ids = [*(one["id"] for one in stated), *(other for (other,) in store.db.execute(query, [entry.id]))]
    others = entries.by_ids(store, view, ids)
    outgoing = [Relation(one["relation"], True, one["id"], others.get(one["id"])) for one in stated]
    return outgoing + [
        Relation(one["relation"], False, other.id, other)
        for other in others.values()
        for one in other.body.get("relates", ())
        if one["id"] == entry.id and not other.forgotten
    ]
