"""Forgetting entries of any kind, in the same write as whatever replaces them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from git_cairn.records.entry import Entry, Row, lineage
from git_cairn.records.format import Body
from git_cairn.store import placing, rows
from git_cairn.store.store import Store

Item = tuple[str, Body, placing.Place]


def seen(store: Store, entry_id: str) -> list[Row]:
    """The records of an entry that the work tree sees."""
    return [row for row in rows.history(store.db, entry_id) if store.view.sees(row.commit, row.wait)]


def forgettings(store: Store, found: Iterable[Entry], place: placing.Place, why: str | None = None) -> Iterator[Item]:
    for entry in found:
        history = seen(store, entry.id)
        for scope in sorted({row.body["scope"] for row in history}):
            earlier = lineage([row for row in history if row.body["scope"] == scope])
            yield "forget", {"id": entry.id, "scope": scope, "supersedes": earlier, "why": why}, place


def hide(store: Store, found: Iterable[Entry]) -> None:
    """On every branch."""
    placing.write_each(store, list(forgettings(store, found, placing.EVERYWHERE)))
