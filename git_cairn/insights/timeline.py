"""What happened to memories, handoffs and sessions, in order of time."""

from __future__ import annotations

from collections import Counter
from datetime import date, datetime, timedelta
from itertools import islice
from typing import NamedTuple

from git_cairn import when
from git_cairn.memories import history
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

_EVENTS = {"handoff": "handed off", "session": "worked"}


class Moment(NamedTuple):
    time: str
    event: str
    entry: Entry
    writer: str
    why: str | None = None

    def as_json(self) -> JsonObject:
        told = {
            "event": self.event,
            "time": when.format_shown(self.time),
            "writer": self.writer,
            "why": self.why,
        }
        return self.entry.as_json() | told


def list_moments(
    store: Store, view: View, limit: int, since: str | None = None, until: str | None = None
) -> list[Moment]:
    """The newest `limit`. `since` and `until` are as typed."""
    start, end = (
        when.parse_span(since).start if since else None,
        when.parse_until(until) if until else None,
    )
    (later,) = (
        store.db.execute("SELECT count(*) FROM records WHERE time >= ?", [end]).fetchone()
        if end
        else (0,)
    )
    found = [
        Moment(
            event.row.body["time"], event.name, event.entry, event.writer, event.row.body.get("why")
        )
        for event in history.list_events(store, view, limit=later + limit)
        if event.entry.kind == "memory"
    ]
    others = entries.iter_newest(store, view, Filters(tuple(_EVENTS), since=start, until=end))
    found += [
        Moment(entry.updated, _EVENTS[entry.kind], entry, entry.writer)
        for entry in islice(others, limit)
    ]
    within = (
        one for one in found if (not start or one.time >= start) and (not end or one.time < end)
    )
    return sorted(within, key=lambda one: one.time, reverse=True)[:limit]


def count_by_day(store: Store, view: View, days: int) -> dict[date, int]:
    """How many memories were written or revised on each of the last local days, oldest first."""
    query = "SELECT time, commit_id, wait FROM records WHERE kind = 'memory' AND time >= ?"
    found = store.db.execute(query, [when.now(-86400 * (days + 1))])
    counts = Counter(day_of(time) for time, commit, wait in found if view.sees(commit, wait))
    return {
        day: counts[day]
        for day in (date.today() - timedelta(back) for back in reversed(range(days)))
    }


def day_of(time: str) -> date:
    return datetime.fromisoformat(time).astimezone().date()
