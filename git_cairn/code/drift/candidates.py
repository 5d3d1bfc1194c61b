"""Which memories a change to some files could concern, at a cost that does not grow with the store.

The index knows every path at which a memory's code has been seen. Code may have moved since the
last sweep, but only into a file that differs from the commits of that sweep. So another sweep is
made only when somebody asks about such a file.
"""

from __future__ import annotations

from collections.abc import Collection

from git_cairn.code.anchors import tables
from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.paths import include_folders
from git_cairn.code.anchors.tables import Sweep
from git_cairn.code.drift import check, verdicts
from git_cairn.errors import IndexOutOfDate
from git_cairn.records.entry import Entry
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.store.view import View

_MAX_COMMITS = 8
_MAX_SUSPECTS_IN_A_HOOK = 500
_MAX_SURVEYED_IN_A_HOOK = 50


def list_near(store: Store, view: View, commit: str | None, paths: Collection[str]) -> list[Entry]:
    """Return the live memories whose code, at this commit, may be in these files or folders.

    They are not checked.
    """
    if commit and paths:
        follow_moves(store, view, commit, paths)
    return load_anchored(store, view, tables.find_ids_at(store, paths))


def list_concerned(
    store: Store, view: View, commit: str | None, paths: Collection[str]
) -> list[Entry]:
    """Return the same as `list_near`, and the memories that rely on a definition in these files."""
    if not paths:
        return []
    if commit:
        follow_moves(store, view, commit, paths)
    survey_new_memories(store)
    ids = {*tables.find_ids_at(store, paths), *tables.find_ids_relying_on(store, paths)}
    return load_anchored(store, view, ids)


def survey_new_memories(store: Store) -> None:
    """Note the files on which each memory relies, for those that have come since last time.

    A hook does only the newest, and leaves the rest to the next command.
    """
    surveyed_seq = tables.load_surveyed_seq(store)
    latest_seq = records.get_latest_seq(store)
    if surveyed_seq >= latest_seq or not store.repo.head:
        return
    origins = records.list_anchors_after(store, surveyed_seq, latest_seq)
    ids = list(dict.fromkeys(origin.memory_id for origin in origins))
    is_partial = store.index.nonblocking and len(ids) > _MAX_SURVEYED_IN_A_HOOK
    if is_partial:
        ids = ids[-_MAX_SURVEYED_IN_A_HOOK:]
    if ids:
        here = load_anchored(store, store.view, ids)
        others = set(ids).difference(entry.id for entry in here)
        # What waits in another work tree is about files that cannot be read from this one.
        elsewhere = load_anchored(store, store.view_everything(), others) if others else []
        memories = here + [entry for entry in elsewhere if not entry.waiting]
        verdicts.load_neighbours(store, Files(store.repo, store.repo.head), memories)
    if not is_partial:
        tables.save_surveyed_seq(store, latest_seq)


def load_anchored(store: Store, view: View, ids: Collection[str]) -> list[Entry]:
    """Return those of these memories that are live and have anchors, newest first."""
    live = filter(Filters().admits, entries.load_by_ids(store, view, ids).values())
    anchored = [entry for entry in live if entry.anchors]
    return sorted(anchored, key=lambda entry: entry.updated, reverse=True)


def follow_moves(
    store: Store, view: View, commit: str, paths: Collection[str] | None = None
) -> None:
    """Note where code has moved to by this commit, unless none of it could be in `paths`."""
    last_sweep = tables.load_sweep(store)
    latest_seq = records.get_latest_seq(store)
    bases, suspects = _take_in_new_memories(store, last_sweep, latest_seq, commit)
    other_bases = bases - {commit}
    if other_bases:
        changed = _list_differing_paths(store, other_bases, commit)
        if changed is None:
            changed = {"."}
            paths = None
        concerns_paths = paths is None or not include_folders(changed).isdisjoint(paths)
        if concerns_paths or len(bases) > _MAX_COMMITS:
            suspects.update(tables.find_ids_at(store, changed))
            bases = {commit}

    if store.index.nonblocking and len(suspects) > _MAX_SUSPECTS_IN_A_HOOK:
        raise IndexOutOfDate
    if suspects:
        check.check_against(store, Files(store.repo, commit), load_anchored(store, view, suspects))
        bases.add(commit)
    sweep = Sweep(latest_seq, sorted(bases))
    if sweep != last_sweep:
        tables.save_sweep(store, sweep)


def _take_in_new_memories(
    store: Store, sweep: Sweep, latest_seq: int, commit: str
) -> tuple[set[str], set[str]]:
    """Return the commits to compare with, and the new memories that no such commit vouches for."""
    if sweep.seq >= latest_seq:
        return set(sweep.commits), set()
    origins = records.list_anchors_after(store, sweep.seq, latest_seq)
    taken_at = {origin.commit for origin in origins}
    unusable = taken_at - {commit, *sweep.commits}
    if len(unusable) <= _MAX_COMMITS:
        from git_cairn.git import history

        unusable -= history.filter_present(store.repo.git, filter(str.isalnum, unusable))
    suspects = {origin.memory_id for origin in origins if origin.commit in unusable}
    return {*sweep.commits, *(taken_at - unusable)}, suspects


def _list_differing_paths(store: Store, bases: Collection[str], commit: str) -> set[str] | None:
    """Return the paths in which any base differs from the commit, or None if one was pruned."""
    pairs = "".join(f"{commit} {base}\n" for base in bases)
    options = ("--stdin", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id")
    listing = store.repo.git.maybe("diff-tree", *options, input=pairs)
    return None if listing is None else set(listing.split("\0")[:-1])
