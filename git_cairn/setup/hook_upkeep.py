"""Keeping this clone's git hooks quick and working, between one `init` and the next."""

import os
import sqlite3
from contextlib import suppress

from git_cairn.errors import CairnError, IndexOutOfDate
from git_cairn.setup import watch_list
from git_cairn.store.store import Store


def tend_hooks(store: Store, *, thorough: bool = False) -> None:
    """Update the shims' watch list, and mend them after an upgrade or a move. It never fails."""
    folder = os.path.join(store.home, "hooks")
    if not (store.in_repository and store.index.writable and os.path.isdir(folder)):
        return
    with suppress(OSError, sqlite3.Error, CairnError, IndexOutOfDate):
        # The shims of an earlier release have no watch list.
        needed = (os.path.join(folder, "git-cairn"), watch_list.get_path(store))
        # The pre-commit framework runs a copy of cairn that it may delete at any time.
        if not (all(map(os.path.exists, needed)) or "PRE_COMMIT" in os.environ):
            from git_cairn.setup import shims

            shims.mend_shims(store.repo)
        if thorough:
            watch_list.update(store)
        else:
            watch_list.update_in_passing(store)
