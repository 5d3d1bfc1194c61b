"""Doing ahead of time what the next hook would otherwise have to."""

from __future__ import annotations

import os

from git_cairn.memories import stale
from git_cairn.search import warming
from git_cairn.sessions import frame_index
from git_cairn.store.store import Store


def warm(store: Store) -> None:
    _ = store.view
    warming.warm(store)
    stale.warm(store)
    frame_index.level(store)
    store.refresh_notes()
    for bare in (store.index.private, store.index.personal):
        if store.index.writable and os.path.isdir(bare.path):
            bare.git.call("gc", "--auto", "--quiet")
