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
from git_cairn.records.record import Forget
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.queries import docs as queries
from git_cairn.store.store import Store
from git_cairn.store.view import View

_EVENTS_BY_KIND = {"handoff": "handed off", "session": "worked"}
_SECONDS_IN_A_DAY = 86400


class Moment(NamedTuple):
    time: str
    event: str
    entry: Entry
    writer: str
    why: str | None = None

    def as_json(self) -> JsonObject:
        return {
            **self.entry.as_json(),
            "event": self.event,
            "time": when.format_shown(self.time),
            "writer": self.writer,
            "why": self.why,
        }


def list_moments(
    store: Store, view: View, limit: int, since: str | None = None, until: str | None = None
) -> list[Moment]:
    """Return the newest `limit` moments. `since` and `until` are as they were typed."""
    start = when.parse_span(since).start if since else None
    end = when.parse_until(until) if until else None

    moments = _list_memory_moments(store, view, limit, end)
    filters = Filters(tuple(_EVENTS_BY_KIND), since=start, until=end)
    for entry in islice(entries.iter_newest(store, view, filters), limit):
        moments.append(Moment(entry.updated, _EVENTS_BY_KIND[entry.kind], entry, entry.writer))
    if start:
        moments = [moment for moment in moments if moment.time >= start]
    return sorted(moments, key=lambda moment: moment.time, reverse=True)[:limit]


def count_by_day(store: Store, view: View, days: int) -> dict[date, int]:
    """Count the memories written or revised on each of the last local days, oldest first."""
    since = when.now(-_SECONDS_IN_A_DAY * (days + 1))
    counts = Counter(to_local_day(time) for time in queries.list_memory_times(store, view, since))
    last_days = [date.today() - timedelta(back) for back in reversed(range(days))]
    return {day: counts[day] for day in last_days}


def to_local_day(time: str) -> date:
    return datetime.fromisoformat(time).astimezone().date()


def _list_memory_moments(store: Store, view: View, limit: int, end: str | None) -> list[Moment]:
    if end:
        # Events come newest first, so those after the end are read too, and dropped.
        limit += queries.count_records_since(store, end)
    moments = []
    for event in history.list_events(store, view, limit=limit):
        record = event.row.record
        if event.entry.kind == "memory" and (end is None or record.time < end):
            why = record.why if isinstance(record, Forget) else None
            moments.append(Moment(record.time, event.name, event.entry, event.writer, why))
    return moments
