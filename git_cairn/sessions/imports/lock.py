"""One writer of a store's sessions at a time, so that each revision builds on the last."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from git_cairn import system
from git_cairn.store.store import Store


@contextmanager
def lock_sessions(store: Store) -> Iterator[None]:
    """Hold the sessions' lock. A long import must not keep the index's from hooks and commands."""
    store.check_may_write()
    with ExitStack() as locks:
        if store.index.writable:
            locks.enter_context(system.hold_lock(os.path.join(store.home, "sessions.lock")))
        store.refresh()
        yield
