"""One writer of a store's sessions at a time, so that each revision builds on the last."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from git_cairn import system
from git_cairn.store.store import Store


@contextmanager
def writing(store: Store) -> Iterator[None]:
    """It is not the index's lock, which a long import must not keep from hooks and `remember`."""
    store.check_may_write()
    with (
        system.hold_lock(os.path.join(store.home, "sessions.lock"))
        if store.index.writable
        else nullcontext()
    ):
        store.refresh()
        yield
