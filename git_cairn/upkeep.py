"""Bringing every index up to date, those of sessions included, when nobody is waiting."""

from __future__ import annotations

from git_cairn import caches
from git_cairn.docs import tracked
from git_cairn.sessions import frame_index
from git_cairn.store.store import Store


def warm(store: Store) -> None:
    tracked.load_versions(store, store.view)
    caches.warm(store)
    frame_index.catch_up(store)
