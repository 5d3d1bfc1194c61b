"""Scopes: `shared`, `personal`, and any that are private to this clone."""

from __future__ import annotations

import re
from collections.abc import Iterable

from git_cairn import when
from git_cairn.errors import CairnError, NeedsRepository, make_rejection
from git_cairn.records.entry import Entry, list_lineage
from git_cairn.records.format import JsonObject, new_id
from git_cairn.records.revision import PERSONAL, SHARED
from git_cairn.store import entries, placement, rows
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

PRIVATE = "private"
"""Where private handoffs and unpublished sessions are, with no need of `scope add`."""


def list_names(store: Store) -> list[str]:
    if not store.in_repository:
        return [PERSONAL]
    return [
        SHARED,
        PERSONAL,
        *sorted(entry.scope for entry in entries.iter_newest(store, View(), Filters(["scope"]))),
    ]


def normalize_name(typed: str) -> str:
    name = typed.strip().lower()
    return SHARED if name == "main" else name


def resolve(store: Store, typed: str | None) -> str:
    """The scope of that name, which must exist; by default, the one that writes go to."""
    if typed is None:
        return SHARED if store.in_repository else PERSONAL
    name = normalize_name(typed)
    if name != PERSONAL and not store.in_repository:
        raise NeedsRepository("outside a repository there is only the personal scope")
    if name not in (SHARED, PERSONAL) and name not in list_names(store):
        raise CairnError(
            f"there is no scope {typed!r}; use {', '.join(list_names(store))}, or run `git cairn scope add`"
        )
    return name


def declare_scope(store: Store, name: str) -> tuple[str, JsonObject]:
    """The record that makes a private scope."""
    if not re.fullmatch(r"[a-z0-9_][a-z0-9_.-]{0,63}", name):
        raise make_rejection(
            "scope", "a scope's name is up to 64 letters, digits, dots, hyphens and underscores"
        )
    earlier = list_lineage(rows.load_history(store.db, f"scope:{name}"))
    return "scope", {
        "id": f"scope:{name}",
        "scope": name,
        "text": "",
        "created": when.now(),
        "supersedes": earlier,
    }


def ensure(store: Store, name: str) -> str:
    if store.repo and name not in list_names(store):
        placement.write(store, [declare_scope(store, name)], placement.EVERYWHERE)
    return name


def add(store: Store, typed: str, seeds: Iterable[Entry] = ()) -> str:
    """A new private scope, with copies of some memories to start from."""
    name = normalize_name(typed)
    if store.repo and name in list_names(store):
        raise CairnError(
            f"the scope {name} exists; write to it with `git cairn remember --scope {name}`"
        )
    copies = [
        (
            "memory",
            {
                **seed.row.content,
                "id": new_id(),
                "scope": name,
                "copy_of": seed.id,
                "supersedes": [],
            },
        )
        for seed in seeds
    ]
    placement.write(store, [declare_scope(store, name), *copies], placement.EVERYWHERE)
    return name


def count_memories(store: Store) -> dict[str, int]:
    """How many memories the work tree sees in each scope."""
    found = dict.fromkeys(list_names(store), 0)
    for entry in entries.iter_newest(store, store.view, Filters(scopes=list(found))):
        found[entry.scope] += 1
    return found


def remove(store: Store, typed: str) -> int:
    """Forgets the scope and everything in it, on every branch. Returns how many entries that was."""
    name = resolve(store, typed)
    if name in (SHARED, PERSONAL):
        raise CairnError(
            f"the {name} scope cannot be removed; `git cairn forget` hides single memories"
        )
    held = rows.group_by_id(rows.select(store.db, "r.scope = ? AND r.id IS NOT NULL", [name]))
    living = entries.load_by_ids(store, store.view_everything(), held)
    ids = [entry.id for entry in living.values() if entry.scope == name and not entry.forgotten]
    forgets = [
        ("forget", {"id": one, "scope": name, "supersedes": list_lineage(held[one])}) for one in ids
    ]
    placement.write(store, forgets, placement.EVERYWHERE)
    return len(ids) - 1
