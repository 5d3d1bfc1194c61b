"""Counting the memories that a view sees, without folding each one."""

from typing import NamedTuple

from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.queries import memories as queries
from git_cairn.store.store import Store
from git_cairn.store.view import View


class Census(NamedTuple):
    ids: list[str]
    """The memories that `list` would show, oldest first."""
    waiting: int
    conflicts: int


def take_census(store: Store, view: View) -> Census:
    """Count the visible memories. A plain one is its only record, so only the rest are folded."""
    revisions = queries.list_revision_places(store)
    others = [seq for seq, _, _, _, is_plain in revisions if not is_plain]
    folded = dict(entries.iter_current(store, view, others, Filters()))
    ids = []
    waiting = 0
    for seq, memory_id, commit, wait, is_plain in revisions:
        if is_plain and view.sees(commit, wait):
            ids.append(memory_id)
            waiting += wait is not None
        elif seq in folded:
            ids.append(memory_id)
            waiting += folded[seq].waiting
    conflicts = sum(bool(entry.rivals) for entry in folded.values())
    return Census(ids[::-1], waiting, conflicts)
