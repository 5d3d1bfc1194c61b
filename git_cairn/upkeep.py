"""Bringing every index up to date, those of sessions included, when nobody is waiting."""

from __future__ import annotations

from git_cairn import caches, system
from git_cairn.docs import tracked
from git_cairn.git.process import clean_environment
from git_cairn.search import tables
from git_cairn.sessions import frame_index
from git_cairn.store.store import Store

MAX_RECORDS_IN_FOREGROUND = 2000


def warm(store: Store) -> None:
    tracked.load_versions(store, store.view)
    caches.warm(store)
    frame_index.catch_up(store)


def warm_or_detach(store: Store) -> bool:
    """Warm the indexes, in the background if there is much to do. Returns whether it detached.

    Meanwhile a search indexes for itself what is still missing, and a hook stays silent.
    """
    is_much = tables.count_unindexed(store) > MAX_RECORDS_IN_FOREGROUND
    if store.index.is_temporary or not is_much:
        warm(store)
        return False
    # Closing the store would otherwise wait for the other process's lock to write them.
    store.refresh_notes()
    system.detach(system.own_command("hook", "level"), store.repo.git.cwd, clean_environment())
    return True
