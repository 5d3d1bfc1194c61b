"""From what a user asks for to a view and filters, and from those to a list."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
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
    if at:
        return store.view_at(at)
    if all_branches:
        return store.view_everything()
    return store.view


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
    """Return the filters for paths, scopes and times as they were typed."""
    filters = Filters(
        kinds=kinds,
        types=types,
        tags=[tag.removeprefix("#") for tag in tags],
        scopes=[_resolve_scope(store, scope) for scope in scopes],
        author=author,
        agent=agent,
        session=session,
    )
    if paths:
        from git_cairn.code.drift.stale import list_at_paths
        from git_cairn.memories.coverage import list_applying_to

        from_root = [store.repo.path_from_root(path) for path in paths]
        anchored = list_at_paths(store, store.view, from_root)
        applying = list_applying_to(store, store.view, from_root)
        moved = frozenset(entry.id for entry in anchored + applying)
        filters = filters._replace(paths=from_root, moved=moved)
    if since:
        filters = filters._replace(since=when.parse_span(since).start)
    if until:
        filters = filters._replace(until=when.parse_until(until))
    return filters


def _resolve_scope(store: Store, typed: str) -> str:
    from git_cairn.store import scopes

    if scopes.normalize_name(typed) == scopes.PRIVATE:
        return scopes.PRIVATE
    return scopes.resolve(store, typed)


def with_drift(store: Store, view: View, candidates: Iterable[Entry]) -> list[Entry]:
    """Return the entries with the state of their anchors. All that is shown goes through this."""
    shown = list(candidates)
    if not (store.in_repository and any(entry.anchors for entry in shown)):
        return shown
    from git_cairn.code.drift.verdicts import check_entries

    return check_entries(store, view, shown)


def list_memories(
    store: Store,
    view: View,
    wanted: Filters,
    *,
    stale: bool = False,
    unanchored: bool = False,
    limit: int | None = None,
    verdicts: Collection[str] = (),
) -> list[Entry]:
    """Return the memories that pass the filters, newest first."""
    candidates = entries.iter_newest(store, view, wanted)
    return filter_by_drift(store, view, candidates, stale, unanchored, limit, verdicts)


def filter_by_drift(
    store: Store,
    view: View,
    candidates: Iterable[Entry],
    stale: bool,
    unanchored: bool,
    limit: int | None,
    verdicts: Collection[str] = (),
) -> list[Entry]:
    if unanchored:
        candidates = (entry for entry in candidates if not (entry.anchors or entry.applies_to))
    if not (stale or verdicts):
        return with_drift(store, view, islice(candidates, limit))
    matching = with_drift(store, view, [entry for entry in candidates if entry.anchors])
    if stale:
        matching = [entry for entry in matching if entry.stale]
    if verdicts:
        matching = [entry for entry in matching if entry.verdict in verdicts]
    return matching[:limit]


def explain_empty_list(store: Store) -> str:
    """Return what to say of a list with nothing in it, with where memories may be instead."""
    from git_cairn.store.absence import add_reasons

    answer = "no memories match"
    if any(entries.iter_newest(store, store.view, Filters())):
        return answer
    if any(entries.iter_newest(store, store.view_everything(), Filters())):
        answer += "; other branches have some, which --all-branches shows"
        if store.repo.shallowness:
            answer += ", and this shallow clone may not know that they were merged"
    elif store.never_fetched:
        answer += "; this clone has never fetched the team's, which `git cairn init` does"
    return add_reasons(store, answer)
