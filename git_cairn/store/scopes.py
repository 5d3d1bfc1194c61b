"""Scopes: `shared`, `personal`, and any that are private to this clone."""

from __future__ import annotations

import re
from collections.abc import Iterable

from git_cairn import when
from git_cairn.errors import CairnError, NeedsRepository, make_rejection
from git_cairn.records import changes
from git_cairn.records.changes import Change
from git_cairn.records.entry import Entry, group_by_id, list_lineage
from git_cairn.records.format import new_id
from git_cairn.records.revision import PERSONAL, SHARED, Content
from git_cairn.store import entries, placement
from git_cairn.store.entries import Filters
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.store.view import View

PRIVATE = "private"
"""Where private handoffs and unpublished sessions are, with no need of `scope add`."""


def list_names(store: Store) -> list[str]:
    """Return the scopes that can be written to, the default one first."""
    if not store.in_repository:
        return [PERSONAL]
    declared = entries.iter_newest(store, View(), Filters(["scope"]))
    return [SHARED, PERSONAL, *sorted(entry.scope for entry in declared)]


def normalize_name(typed: str) -> str:
    name = typed.strip().lower()
    if name == "main":
        return SHARED
    return name


def resolve(store: Store, typed: str | None) -> str:
    """Return the scope of that name, which must exist, or by default the one that writes go to."""
    if typed is None:
        return SHARED if store.in_repository else PERSONAL
    name = normalize_name(typed)
    if name != PERSONAL and not store.in_repository:
        raise NeedsRepository("outside a repository there is only the personal scope")
    if name not in (SHARED, PERSONAL) and name not in list_names(store):
        choices = ", ".join(list_names(store))
        raise CairnError(
            f"there is no scope {typed!r}; use {choices}, or run `git cairn scope add`"
        )
    return name


def declare_scope(store: Store, name: str) -> Change:
    """Return the change that makes a private scope."""
    if not re.fullmatch(r"[a-z0-9_][a-z0-9_.-]{0,63}", name):
        raise make_rejection(
            "scope", "a scope's name is up to 64 letters, digits, dots, hyphens and underscores"
        )
    entry_id = f"scope:{name}"
    earlier = list_lineage(records.load_history(store, entry_id))
    return changes.make_revision("scope", entry_id, Content(scope=name), when.now(), earlier)


def ensure(store: Store, name: str) -> str:
    """Make a private scope unless it exists, and return its name."""
    store.check_in_repository()
    if name not in list_names(store):
        placement.write(store, [declare_scope(store, name)], placement.EVERYWHERE)
    return name


def add(store: Store, typed: str, seeds: Iterable[Entry] = ()) -> str:
    """Make a private scope, with copies of some memories to start from, and return its name."""
    store.check_in_repository()
    name = normalize_name(typed)
    if name in list_names(store):
        raise CairnError(
            f"the scope {name} exists; write to it with `git cairn remember --scope {name}`"
        )
    planned = [declare_scope(store, name)]
    for seed in seeds:
        content = seed.content._replace(scope=name)
        copy = changes.make_revision("memory", new_id(), content, seed.created, [])
        planned.append(copy.with_fields(copy_of=seed.id))
    placement.write(store, planned, placement.EVERYWHERE)
    return name


def count_memories(store: Store) -> dict[str, int]:
    """Return how many memories the work tree sees in each scope."""
    counts = dict.fromkeys(list_names(store), 0)
    for entry in entries.iter_newest(store, store.view, Filters(scopes=list(counts))):
        counts[entry.scope] += 1
    return counts


def remove(store: Store, typed: str) -> int:
    """Forget a scope and everything in it, on every branch. Returns how many entries it held."""
    name = resolve(store, typed)
    if name in (SHARED, PERSONAL):
        raise CairnError(
            f"the {name} scope cannot be removed; `git cairn forget` hides single memories"
        )
    rows_by_id = group_by_id(records.load_in_scope(store, name))
    forgets = [
        changes.forget(entry.id, name, list_lineage(rows_by_id[entry.id]))
        for entry in entries.load_by_ids(store, store.view_everything(), rows_by_id).values()
        if entry.scope == name and not entry.forgotten
    ]
    placement.write(store, forgets, placement.EVERYWHERE)
    # One of those entries declared the scope itself.
    return len(forgets) - 1
