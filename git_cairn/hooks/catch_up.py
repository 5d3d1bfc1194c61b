"""In the background: the work on the index for which a hook had no time."""

from __future__ import annotations

import os
from contextlib import suppress

from git_cairn import system
from git_cairn.setup.hook_upkeep import tend_hooks
from git_cairn.store.store import Store
from git_cairn.upkeep import warm


def run(args: list[str]) -> None:
    with Store.open() as store, suppress(BlockingIOError):
        if store.index.writable:
            with system.hold_lock(os.path.join(store.home, "level.lock"), patience=0):
                warm(store)
                tend_hooks(store, thorough=True)
