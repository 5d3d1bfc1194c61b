"""Choosing a memory's commit by hand, and finding the memories that need it."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.errors import NoMatch, WrongUsage
from git_cairn.git import history
from git_cairn.git.worktree_list import list_work_trees
from git_cairn.records.entry import UNPLACED, Entry, Row
from git_cairn.store import entries, placement, rows
from git_cairn.store.entries import Filters
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.links import commit_stamps, graph, wait_records
from git_cairn.store.store import Store
from git_cairn.store.view import View

_PLACED = "+r.kind IN ('memory', 'forget', 'unforget') AND r.commit_id IS NOT NULL"


def attach(
    store: Store, typed_ids: Sequence[str] = (), from_branch: str | None = None, rev: str = "HEAD"
) -> list[Entry]:
    """These memories, or those of that branch, or all that wait here. Returns those that moved."""
    if typed_ids and from_branch:
        raise WrongUsage("give IDs or --from-branch, not both")
    store.check_may_write()
    place, target = placement.place_at(store, rev), store.view_at(store.repo.resolve(rev))
    assert place.stamp
    if typed_ids:
        chosen = _of_memories(
            store, target, [entries.resolve_id(store, typed) for typed in typed_ids]
        )
    elif from_branch:
        chosen = [
            row for row in _of_branch(store, from_branch) if not target.sees(row.commit, row.wait)
        ]
    else:
        chosen = [
            row
            for row in rows.select(store.db, "r.wait IS NOT NULL")
            if store.view.sees(row.commit, row.wait)
        ]
    chosen = [row for row in chosen if row.commit != place.stamp.id]
    wait_records.attach(store.index, [row.name for row in chosen], place.stamp, place.branch)
    store.changed()
    return list(
        entries.load_by_ids(
            store, store.view_at(place.stamp.id), {row.body["id"] for row in chosen}
        ).values()
    )


def on_any_branch(store: Store) -> View:
    """What some branch, tag or work tree sees."""
    repo, here = store.repo, store.view
    names = repo.refs("refs/heads", "refs/remotes")
    trees = list_work_trees(repo.git)
    heads = [tree.head for tree in trees if tree.head]
    tags = repo.git.text("rev-list", "--no-walk", "--tags").split()
    tips = history.filter_present(repo.git, [*names.values(), *heads, *tags])
    unborn = {f"refs/heads/{tree.branch}" for tree in trees if tree.branch}
    living = {
        wait.seq
        for wait in wait_records.list_active(store.db)
        if f"refs/heads/{wait.branch}" in {*names, *unborn}
    }
    return store.view_of(tips)._replace(waits=frozenset(living).union(here.waits or ()))


def list_stranded(store: Store, wanted: Filters | None = None) -> list[Entry]:
    """Memories that are on no branch, or wait on one that is gone. Newest first."""
    somewhere = on_any_branch(store)
    where = f"r.commit_id {IN_JSON_ARRAY}"
    found = entries.iter_newest(
        store,
        store.view_everything(),
        wanted or Filters(),
        where,
        [to_json_array([*somewhere.reach.hidden, UNPLACED])],
    )
    return [entry for entry in found if not somewhere.sees(entry.row.commit, entry.row.wait)]


def link(store: Store, old: str, new: str, *, retract: bool = False) -> tuple[str, str]:
    """Say that one commit's work lives in another, or take that back. The old commit need not be here any more."""
    store.check_may_write()
    repo = store.repo
    named = store.db.execute(
        "SELECT id FROM commits WHERE id >= ? AND id < ? LIMIT 2", [old, old + "g"]
    ).fetchall()
    origin, copy = (
        named[0][0] if len(named) == 1 and len(old) >= 7 else repo.resolve(old),
        repo.resolve(new),
    )
    if not retract:
        graph.add(
            store.index, {(commit_stamps.make_stamp(store.index, repo.git, copy), "hand"): [origin]}
        )
    elif (origin, copy) in graph.list_links(store.db):
        graph.retract(store.index, origin, copy)
    else:
        raise NoMatch(
            f"{origin[:12]} is not linked to {copy[:12]}; `git cairn link` lists the links"
        )
    store.changed()
    return origin, copy


def _of_memories(store: Store, target: View, ids: list[str]) -> list[Row]:
    """Their latest revisions, and any earlier ones that would otherwise show where the memory no longer belongs."""
    chosen: list[Row] = []
    for found in rows.group_by_id(
        rows.select(store.db, f"r.id {IN_JSON_ARRAY} AND {_PLACED}", [to_json_array(ids)])
    ).values():
        unseen = [row for row in found if not target.sees(row.commit, row.wait)]
        chosen += [row for row in unseen if row.kind == "memory" or row.wait is not None] or found
    return chosen


def _of_branch(store: Store, branch: str) -> list[Row]:
    """What was written on it, which outlasts it, and what it sees if it still exists."""
    found = rows.select(store.db, f"{_PLACED} AND json_extract(r.body, '$.branch') = ?", [branch])
    if store.repo.git.maybe(
        "rev-parse", "-q", "--verify", "--end-of-options", f"{branch}^{{commit}}"
    ):
        view = store.view_at(branch)
        found += [row for row in rows.select(store.db, _PLACED) if view.sees(row.commit, row.wait)]
    elif not found:
        raise NoMatch(
            f"there is no branch {branch}, and nothing was written on one; see `git cairn list --stranded`"
        )
    return list({row.name: row for row in found}.values())
