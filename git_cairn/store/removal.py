"""Forgetting entries of any kind, in the same write as whatever replaces them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from git_cairn.records.entry import Entry, Row, list_lineage
from git_cairn.records.format import JsonObject
from git_cairn.store import entries, placement, rows
from git_cairn.store.store import Store
from git_cairn.store.view import View

Item = tuple[str, JsonObject, placement.Place]
MERGED_INTO = "merged into "
"""With an ID, the reason for forgetting a memory whose place that one has taken."""


def list_visible_rows(store: Store, entry_id: str) -> list[Row]:
    """The records of an entry that the work tree sees."""
    return [
        row
        for row in rows.load_history(store.db, entry_id)
        if store.view.sees(row.commit, row.wait)
    ]


def plan_forgetting(
    store: Store, found: Iterable[Entry], place: placement.Place, why: str | None = None
) -> Iterator[Item]:
    for entry in found:
        history = list_visible_rows(store, entry.id)
        for scope in sorted({row.body["scope"] for row in history}):
            earlier = list_lineage([row for row in history if row.body["scope"] == scope])
            yield (
                "forget",
                {"id": entry.id, "scope": scope, "supersedes": earlier, "why": why},
                place,
            )


def hide(store: Store, found: Iterable[Entry]) -> None:
    """On every branch."""
    placement.write_each(store, list(plan_forgetting(store, found, placement.EVERYWHERE)))


def find_successor(store: Store, view: View, entry: Entry | None) -> Entry | None:
    """The entry itself or, if it was merged, what it has become; None if it is just forgotten."""
    passed = set[str]()
    while entry and entry.forgotten and entry.id not in passed:
        passed.add(entry.id)
        history = (
            row for row in rows.load_history(store.db, entry.id) if view.sees(row.commit, row.wait)
        )
        why = "".join([row.body.get("why", "") for row in history if row.kind == "forget"][-1:])
        entry = (
            entries.load_by_id(store, view, why.removeprefix(MERGED_INTO))
            if why.startswith(MERGED_INTO)
            else None
        )
    return None if entry and entry.forgotten else entry
