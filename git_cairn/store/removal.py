"""Forgetting entries of any kind, in the same write as whatever replaces them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from git_cairn.records import changes
from git_cairn.records.changes import Change
from git_cairn.records.entry import Entry, Row, list_lineage
from git_cairn.records.record import Forget
from git_cairn.store import entries, placement
from git_cairn.store.placement import Place, PlacedChange
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.store.view import View

MERGED_INTO = "merged into "
"""With an ID, the reason for forgetting a memory whose place that one has taken."""


def list_visible_rows(store: Store, entry_id: str) -> list[Row]:
    """Return the records of an entry that the work tree sees, oldest first."""
    return store.view.filter_rows(records.load_history(store, entry_id))


def forget_in_each_scope(rows: Sequence[Row], why: str | None = None) -> list[Change]:
    """Return the changes that hide these records of one entry.

    An entry that changed scope has revisions in several stores, and each one's readers must hear.
    """
    forgets = []
    for scope in sorted({row.record.scope for row in rows}):
        in_scope = [row for row in rows if row.record.scope == scope]
        forgets.append(changes.forget(rows[0].record.id, scope, list_lineage(in_scope), why))
    return forgets


def plan_forgetting(
    store: Store, unwanted: Iterable[Entry], place: Place, why: str | None = None
) -> list[PlacedChange]:
    """Return the changes that hide all that the work tree sees of these entries."""
    return [
        PlacedChange(change, place)
        for entry in unwanted
        for change in forget_in_each_scope(list_visible_rows(store, entry.id), why)
    ]


def hide(store: Store, unwanted: Iterable[Entry]) -> None:
    """Forget these entries on every branch."""
    placement.write_each(store, plan_forgetting(store, unwanted, placement.EVERYWHERE))


def find_successor(store: Store, view: View, entry: Entry | None) -> Entry | None:
    """Return the entry itself or, if it was merged, what it has become.

    Returns None if it was simply forgotten.
    """
    visited = set()
    while entry and entry.forgotten:
        if entry.id in visited:
            return None
        visited.add(entry.id)
        why = _find_last_reason(store, view, entry.id)
        if not why.startswith(MERGED_INTO):
            return None
        entry = entries.load_by_id(store, view, why.removeprefix(MERGED_INTO))
    return entry


def list_merged_into(store: Store, view: View, entry_id: str) -> list[str]:
    """Return the memories whose place this one has taken, directly or through others."""
    merged = [entry_id]
    for target in merged:
        why = MERGED_INTO + target
        candidates = entries.load_by_ids(store, view, records.list_ids_forgotten_for(store, why))
        for entry in candidates.values():
            is_new = entry.forgotten and entry.id not in merged
            if is_new and _find_last_reason(store, view, entry.id) == why:
                merged.append(entry.id)
    return merged[1:]


def _find_last_reason(store: Store, view: View, entry_id: str) -> str:
    for row in reversed(view.filter_rows(records.load_history(store, entry_id))):
        if isinstance(row.record, Forget):
            return row.record.why or ""
    return ""
