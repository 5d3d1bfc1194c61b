"""What happened to memories, handoffs and sessions, in order of time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import islice
from typing import NamedTuple

from git_cairn import when
from git_cairn.memories import history
from git_cairn.records.entry import Entry, time_order
from git_cairn.records.format import JsonObject
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.queries import docs as queries
from git_cairn.store.queries import memories as memory_queries
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.store.view import View

_EVENTS_BY_KIND = {"handoff": "handed off", "session": "worked"}
_SECONDS_IN_A_DAY = 86400
_EVENTS_AT_ONCE = 200


class TimelineEvent(NamedTuple):
    time: str
    event: str
    entry: Entry
    writer: str
    why: str | None = None
    since: str | None = None
    """`revised` or `forgotten`, if that has since become of the memory as this moment left it."""
    is_confirmation: bool = False

    @property
    def label(self) -> str:
        return "confirmed" if self.is_confirmation else self.event

    def as_json(self) -> JsonObject:
        return {
            **self.entry.as_json(),
            "event": self.event,
            "time": when.format_shown(self.time),
            "writer": self.writer,
            "why": self.why,
            "since": self.since,
        }


def list_moments(
    store: Store,
    view: View,
    limit: int,
    since: str | None = None,
    until: str | None = None,
    types: Sequence[str] = (),
) -> list[TimelineEvent]:
    """Return the newest `limit` moments. `since` and `until` are as they were typed.

    Among the `types`, `handoff` and `session` stand for those kinds.
    """
    start = when.parse_span(since).start if since else None
    end = when.parse_until(until) if until else None

    events = list(islice(_iter_events(store, view, start, end, types), limit))
    current = entries.load_by_ids(store, view, {event.entry.id for event in events})
    moments = [_make_moment(event, current.get(event.entry.id)) for event in events]
    filters = Filters(tuple(_EVENTS_BY_KIND), types, since=start, until=end)
    for entry in islice(entries.iter_newest(store, view, filters), limit):
        moments.append(
            TimelineEvent(entry.updated, _EVENTS_BY_KIND[entry.kind], entry, entry.writer)
        )
    return sorted(moments, key=lambda moment: moment.time, reverse=True)[:limit]


def count_by_day(store: Store, view: View, days: int) -> dict[date, int]:
    """Count the memories written or revised on each of the last local days, oldest first."""
    since = when.now(-_SECONDS_IN_A_DAY * (days + 1))
    counts = Counter(to_local_day(time) for time in queries.list_memory_times(store, view, since))
    last_days = [date.today() - timedelta(back) for back in reversed(range(days))]
    return {day: counts[day] for day in last_days}


def to_local_day(time: str) -> date:
    return datetime.fromisoformat(time).astimezone().date()


def _iter_events(
    store: Store, view: View, start: str | None, end: str | None, types: Sequence[str]
) -> Iterator[history.Event]:
    """Yield what happened to memories of these types between two times, newest first."""
    seqs = memory_queries.list_event_seqs(store, view, None)
    for first in range(0, len(seqs), _EVENTS_AT_ONCE):
        rows = records.load_by_seqs(store, seqs[first : first + _EVENTS_AT_ONCE])
        rows.sort(key=time_order, reverse=True)
        for event in history.make_events(store, view, rows):
            time = event.row.record.time
            if start and time < start:
                return
            is_wanted = not types or event.entry.type in types
            if is_wanted and (end is None or time < end):
                yield event


def _make_moment(event: history.Event, now: Entry | None) -> TimelineEvent:
    since = None
    if now and not event.entry.forgotten:
        if now.forgotten:
            since = "forgotten"
        elif now.text != event.entry.text:
            since = "revised"
    moment = TimelineEvent(
        event.row.record.time, event.name, event.entry, event.writer, event.why, since
    )
    return moment._replace(is_confirmation=event.confirmation is not None)
