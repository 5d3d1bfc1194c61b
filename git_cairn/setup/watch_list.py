"""The file by which the `pre-commit` shim tells, without Python, that a commit concerns no memory.

Its first line is a commit. Then come the tips of the ledgers that had been read when it was
written, and the paths of the code that memories were about, or relied on, at that commit. The shim
starts Python if a ledger has another tip, or if one of the paths has changed since that commit,
because code may then have moved.
"""

import os

from git_cairn import system
from git_cairn.store.queries import records
from git_cairn.store.queries import sync as queries
from git_cairn.store.store import Store

_KEY = "watched"
# Past these, a command that has other work leaves the list to the next commit.
_MAX_RECORDS_IN_PASSING = 1000
_MAX_ANCHORS_IN_PASSING = 20
# Git prints an unusual path in quotes, and then it cannot be compared.
_ANY_QUOTED_PATH = '"'


def get_path(store: Store) -> str:
    return os.path.join(store.home, "hooks", "watched")


def update_in_passing(store: Store) -> None:
    """Bring the list up to the ledgers, if that takes little work."""
    tips = queries.list_indexed_tips(store)
    if _read_lines(store).issuperset(tips):
        return
    base, _, seq = (queries.load_mark(store, _KEY) or " 0").partition(" ")
    latest = records.get_latest_seq(store)
    if latest - int(seq) > _MAX_RECORDS_IN_PASSING:
        return
    anchors = records.list_anchors_after(store, int(seq), latest)
    if base and not anchors:
        _save_list(store, base, tips, latest)
    elif len(anchors) <= _MAX_ANCHORS_IN_PASSING:
        update(store)


def update(store: Store) -> None:
    """Make the list anew for HEAD."""
    from git_cairn.code.anchors import tables

    head = store.repo.head
    if not head:
        return
    tips = queries.list_indexed_tips(store)
    latest = records.get_latest_seq(store)
    if tables.has_anchors(store):
        from git_cairn.code.drift import stale

        stale.warm(store)
        if tables.load_surveyed_seq(store) < latest:
            return
    _save_list(store, head, tips, latest)


def _read_lines(store: Store) -> set[str]:
    try:
        with open(get_path(store), encoding="utf-8", errors="replace") as file:
            return set(file.read().split("\n"))
    except FileNotFoundError:
        return set()


def _save_list(store: Store, base: str, tips: list[str], seq: int) -> None:
    from git_cairn.code.anchors import tables

    paths = tables.list_concerned_paths(store)
    if "." in paths:
        # An empty pattern matches every path.
        paths = [""]
    text = "".join(f"{line}\n" for line in (base, *tips, _ANY_QUOTED_PATH, *paths))
    system.write_atomically(get_path(store), text.encode(errors="replace"))
    queries.save_mark(store, _KEY, f"{base} {seq}")
