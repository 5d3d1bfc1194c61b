"""Choosing the memories with which a new scope starts."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.memories import selection
from git_cairn.recall.query import DEFAULT_LIMIT, Query
from git_cairn.recall.search import recall
from git_cairn.records.entry import Entry
from git_cairn.records.revision import SHARED
from git_cairn.store.store import Store


def choose_seeds(
    store: Store, scope: str | None, query: str | None, tags: Sequence[str], limit: int | None
) -> list[Entry]:
    """Return the memories to copy into the scope: none, unless something is asked for."""
    if not (scope or query or tags or limit):
        return []
    filters = selection.build_filters(store, scopes=[scope or SHARED], tags=tags)
    if query:
        return recall(store, store.view, Query(query, limit or DEFAULT_LIMIT, filters))
    return selection.list_memories(store, store.view, filters, limit=limit)
