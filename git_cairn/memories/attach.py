"""Choosing a memory's commit by hand, and finding the memories that need it."""

from __future__ import annotations

from collections.abc import Sequence

from git_cairn.errors import NoMatch, WrongUsage
from git_cairn.git import history
from git_cairn.git.worktree_list import list_work_trees
from git_cairn.records.entry import UNPLACED, Entry, Row, group_by_id
from git_cairn.store import entries, placement
from git_cairn.store.entries import Filters
from git_cairn.store.links import commit_stamps, graph, tables, wait_records
from git_cairn.store.queries import memories as queries
from git_cairn.store.store import Store
from git_cairn.store.view import View

_MIN_COMMIT_PREFIX = 7


def attach(
    store: Store, typed_ids: Sequence[str] = (), from_branch: str | None = None, rev: str = "HEAD"
) -> list[Entry]:
    """Move to a commit these memories, or those of that branch, or all that wait here.

    Returns those that moved.
    """
    if typed_ids and from_branch:
        raise WrongUsage("give IDs or --from-branch, not both")
    store.check_may_write()
    place = placement.place_at(store, rev)
    assert place.stamp
    commit = place.stamp.id
    target = store.view_at(commit)
    if typed_ids:
        ids = [entries.resolve_id(store, typed) for typed in typed_ids]
        rows = _list_rows_of_memories(store, target, ids)
    elif from_branch:
        rows = _filter_unseen(target, _list_rows_of_branch(store, from_branch))
    else:
        rows = store.view.filter_rows(queries.load_waiting(store))
    rows = [row for row in rows if row.commit != commit]
    wait_records.attach(store.index, [row.name for row in rows], place.stamp, place.branch)
    store.changed()
    moved = entries.load_by_ids(store, store.view_at(commit), {row.record.id for row in rows})
    return list(moved.values())


def list_stranded(store: Store, wanted: Filters | None = None) -> list[Entry]:
    """Return the memories that are on no branch, or wait on one that is gone, newest first."""
    somewhere = _view_any_branch(store)
    seqs = queries.list_seqs_on_commits(store, [*somewhere.reach.hidden, UNPLACED])
    suspects = entries.iter_newest_among(store, store.view_everything(), wanted or Filters(), seqs)
    return [entry for entry in suspects if not somewhere.sees(entry.row.commit, entry.row.wait)]


def link(store: Store, old: str, new: str, *, retract: bool = False) -> tuple[str, str]:
    """Say that one commit's work lives in another, or take that back. Returns their hashes."""
    store.check_may_write()
    origin = _resolve_named_commit(store, old)
    copy = store.repo.resolve(new)
    if not retract:
        stamp = commit_stamps.make_stamp(store.index, store.repo.git, copy)
        graph.add(store.index, {(stamp, "hand"): [origin]})
    elif (origin, copy) in list_links(store):
        graph.retract(store.index, origin, copy)
    else:
        raise NoMatch(
            f"{origin[:12]} is not linked to {copy[:12]}; `git cairn link` lists the links"
        )
    store.changed()
    return origin, copy


def list_links(store: Store) -> list[tuple[str, str]]:
    """Return every link that stands, as its old and new commit."""
    store.check_in_repository()
    return tables.list_links(store.db)


def _resolve_named_commit(store: Store, typed: str) -> str:
    """Return the hash of a commit that is here or, if a record names it, is here no longer."""
    named = tables.list_commits_by_prefix(store.db, typed, limit=2)
    if len(named) == 1 and len(typed) >= _MIN_COMMIT_PREFIX:
        return named.pop()
    return store.repo.resolve(typed)


def _view_any_branch(store: Store) -> View:
    """Return what some branch, tag or work tree sees."""
    repo = store.repo
    branches = repo.refs("refs/heads", "refs/remotes")
    trees = list_work_trees(repo.git)
    heads = [tree.head for tree in trees if tree.head]
    tags = repo.git.text("rev-list", "--no-walk", "--tags").split()
    tips = history.filter_present(repo.git, [*branches.values(), *heads, *tags])
    # A branch with no commit yet has no ref.
    living = set(branches) | {f"refs/heads/{tree.branch}" for tree in trees if tree.branch}
    waits = set(store.view.waits or ())
    for wait in wait_records.list_active(store.db):
        if f"refs/heads/{wait.branch}" in living:
            waits.add(wait.seq)
    return store.view_of(tips)._replace(waits=frozenset(waits))


def _list_rows_of_memories(store: Store, target: View, ids: list[str]) -> list[Row]:
    """Return the revisions that the target lacks or, if it has them all, every record.

    In that case the earlier ones would otherwise show where the memory no longer belongs.
    """
    chosen: list[Row] = []
    for rows in group_by_id(queries.load_movable_by_ids(store, ids)).values():
        unseen = _filter_unseen(target, rows)
        lacking = [row for row in unseen if row.kind == "memory" or row.wait is not None]
        chosen += lacking or rows
    return chosen


def _list_rows_of_branch(store: Store, branch: str) -> list[Row]:
    """Return what was written on a branch, which outlasts it, and what it sees if it exists."""
    rows = queries.load_movable_written_on(store, branch)
    if store.repo.find_commit(branch):
        rows += store.view_at(branch).filter_rows(queries.load_movable(store))
    elif not rows:
        raise NoMatch(
            f"there is no branch {branch}, and nothing was written on one;"
            " see `git cairn list --stranded`"
        )
    return list({row.name: row for row in rows}.values())


def _filter_unseen(view: View, rows: list[Row]) -> list[Row]:
    return [row for row in rows if not view.sees(row.commit, row.wait)]
