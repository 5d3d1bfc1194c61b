"""From what a user asks for to a view and filters, and from those to a list."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice

from git_cairn import when
from git_cairn.errors import WrongUsage
from git_cairn.records.entry import Entry
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View


def choose_view(store: Store, at: str | None = None, all_branches: bool = False) -> View:
    if at and all_branches:
        raise WrongUsage("give --at or --all-branches, not both")
    return store.view_at(at) if at else store.view_everything() if all_branches else store.view


def build_filters(
    store: Store,
    *,
    kinds: Sequence[str] = ("memory",),
    types: Sequence[str] = (),
    tags: Sequence[str] = (),
    paths: Sequence[str] = (),
    scopes: Sequence[str] = (),
    author: str | None = None,
    agent: str | None = None,
    session: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Filters:
    """Paths, scopes and times are as they were typed."""
    if scopes:
        from git_cairn.store.scopes import PRIVATE, normalize_name, resolve

        scopes = [
            PRIVATE if normalize_name(scope) == PRIVATE else resolve(store, scope)
            for scope in scopes
        ]
    paths, moved = [store.repo.path_from_root(path) for path in paths], frozenset[str]()
    if paths:
        from git_cairn.code.drift.stale import list_at_paths

        moved = frozenset(entry.id for entry in list_at_paths(store, store.view, paths))
    return Filters(
        *(
            kinds,
            types,
            [tag.removeprefix("#") for tag in tags],
            paths,
            scopes,
            author,
            agent,
            session,
        ),
        moved=moved,
        since=when.parse_span(since).start if since else None,
        until=when.parse_until(until) if until else None,
    )


def with_drift(store: Store, view: View, found: Iterable[Entry]) -> list[Entry]:
    """With the state of their anchors. Whatever is shown goes through this."""
    shown = list(found)
    if not (store.in_repository and any(entry.anchors for entry in shown)):
        return shown
    from git_cairn.code.drift.check import check

    return check(store, view, shown)


def list_memories(
    store: Store,
    view: View,
    wanted: Filters,
    *,
    stale: bool = False,
    unanchored: bool = False,
    limit: int | None = None,
) -> list[Entry]:
    """Newest first."""
    return filter_by_drift(
        store, view, entries.iter_newest(store, view, wanted), stale, unanchored, limit
    )


def filter_by_drift(
    store: Store,
    view: View,
    found: Iterable[Entry],
    stale: bool,
    unanchored: bool,
    limit: int | None,
) -> list[Entry]:
    if unanchored:
        found = (entry for entry in found if not entry.anchors)
    if stale:
        return [
            entry
            for entry in with_drift(store, view, (one for one in found if one.anchors))
            if entry.stale
        ][:limit]
    return with_drift(store, view, islice(found, limit))
