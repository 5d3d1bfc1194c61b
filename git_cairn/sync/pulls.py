"""What must follow a `git pull`, which fetches the ledgers only if it was given no branch."""

import os
import time

from git_cairn.store.links import branch_diffs
from git_cairn.store.queries import sync as queries
from git_cairn.store.store import Store
from git_cairn.sync import background, erasure

_JUST_NOW_SECONDS = 60


def follow_pull(store: Store) -> None:
    must_erase = erasure.is_due(store)
    if must_erase:
        # Only here, as a part of the user's own command, may those refs be moved.
        erasure.drop_tainted_fetched_refs(store)
    if must_erase or queries.list_incomplete(store) or _has_left_ledgers_out(store):
        background.fetch(store)
    else:
        background.fetch_if_old(store)
    branch_diffs.record_branch_diffs(store.index, store.repo)
    close_landed_handoffs(store)


def close_landed_handoffs(store: Store) -> None:
    # Most stores have none, and a hook has no time to load what it does not need.
    if store.has("handoff"):
        from git_cairn.handoffs.completion import close_landed

        close_landed(store)


def _has_left_ledgers_out(store: Store) -> bool:
    """Whether a fetch has just brought code without the ledgers, as `git pull origin main` does.

    A fetch by the refspecs lists the ledgers in FETCH_HEAD too.
    """
    try:
        with open(os.path.join(store.repo.git_dir, "FETCH_HEAD"), "rb") as file:
            age = time.time() - os.fstat(file.fileno()).st_mtime
            listing = file.read()
    except OSError:
        return False
    is_recent = age < min(_JUST_NOW_SECONDS, background.measure_fetch_age(store))
    return is_recent and b"'refs/cairn/" not in listing
