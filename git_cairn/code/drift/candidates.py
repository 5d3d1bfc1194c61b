"""Which memories a change to some files could concern, at a cost that does not grow with the store.

The index knows every path at which a memory's code has been seen. Code may have moved since anyone looked, but only
into a file that differs from the commits of the last look: so it looks again only when asked about such a file.
"""

from __future__ import annotations

import json
from collections.abc import Collection

from git_cairn.code.anchors import tables
from git_cairn.code.anchors.files import Files
from git_cairn.code.drift import check
from git_cairn.errors import IndexOutOfDate
from git_cairn.records.entry import Entry
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.index import database
from git_cairn.store.store import Store
from git_cairn.store.view import View

_LOOKED = "drift.looked"
_MAX_COMMITS = 8
_MAX_HURRIED = 500


def near(store: Store, view: View, commit: str | None, paths: Collection[str]) -> list[Entry]:
    """The living memories whose code, at this commit, may be in these files or folders. They are not checked."""
    if commit and paths:
        look(store, view, commit, paths)
    return living(store, view, tables.find_ids_at(store, paths))


def living(store: Store, view: View, ids: Collection[str]) -> list[Entry]:
    found = entries.load_by_ids(store, view, ids).values()
    anchored = (entry for entry in found if entry.anchors and Filters().admits(entry))
    return sorted(anchored, key=lambda entry: entry.updated, reverse=True)


def look(store: Store, view: View, commit: str, paths: Collection[str] | None = None) -> None:
    """Follow the code that has moved by this commit, unless none of it could be in `paths`."""
    seen, bases = state = json.loads(database.get_meta(store.db, _LOOKED) or "[0, []]")
    last, suspects = tables.last_seq(store.db), set[str]()
    if seen < last:
        newer = tables.taken_after(store.db, seen, last)
        unknown = newer.keys() - {commit, *bases}
        usable = _present(store, unknown) if len(unknown) <= _MAX_COMMITS else set()
        suspects.update(*(newer[base] for base in unknown - usable))
        bases = sorted({*bases, *newer.keys() - (unknown - usable)})
    if others := [base for base in bases if base != commit]:
        changed = _differing(store, others, commit)
        if (
            paths is None
            or len(bases) > _MAX_COMMITS
            or changed is None
            or _any_within(changed, paths)
        ):
            suspects.update(tables.find_ids_at(store, ["."] if changed is None else changed))
            bases = [commit]
    if store.index.nonblocking and len(suspects) > _MAX_HURRIED:
        raise IndexOutOfDate
    if suspects:
        check.check_in(store, Files(store.repo, commit), living(store, view, suspects))
        bases = sorted({*bases, commit})
    if [last, bases] != state:
        with tables.unless_busy(store.db):
            database.put_meta(store.db, _LOOKED, json.dumps([last, bases]))


def _present(store: Store, commits: Collection[str]) -> set[str]:
    from git_cairn.git import history

    return history.filter_present(store.repo.git, filter(str.isalnum, commits))


def _differing(store: Store, bases: Collection[str], commit: str) -> set[str] | None:
    """None if one of them has been pruned."""
    pairs = "".join(f"{commit} {base}\n" for base in bases)
    options = ("--stdin", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id")
    listing = store.repo.git.maybe("diff-tree", *options, input=pairs)
    return None if listing is None else set(listing.split("\0")[:-1])


def _any_within(changed: set[str], paths: Collection[str]) -> bool:
    return not tables.holders(changed).isdisjoint(paths)
