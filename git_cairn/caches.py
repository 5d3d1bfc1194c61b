"""Filling the index's caches after a large write, so that the next hook does not have to."""

from __future__ import annotations

import os

from git_cairn.code.drift import stale
from git_cairn.search import warmup
from git_cairn.store.store import Store


def warm(store: Store) -> None:
    """Fill the caches of search and drift, write the notes, and tidy the bare stores."""
    store.retry_if_damaged(lambda: _fill_index(store))
    for bare in (store.index.private, store.index.personal):
        if store.index.writable and os.path.isdir(bare.path):
            bare.git.call("gc", "--auto", "--quiet")


def _fill_index(store: Store) -> None:
    warmup.warm(store)
    stale.warm(store)
    store.refresh_notes()
