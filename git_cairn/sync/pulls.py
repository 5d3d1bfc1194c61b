"""What must follow a `git pull`, which fetches the ledgers only if it was given no branch."""

import os
import time
from contextlib import suppress

from git_cairn.store.links import copies
from git_cairn.store.store import Store
from git_cairn.sync import background, erasure, seen_ref

_JUST_NOW_SECONDS = 60


def follow(store: Store) -> None:
    seen_ref.keep(store)
    incomplete = store.db.execute(
        "SELECT 1 FROM sources WHERE NOT whole AND tip IS NOT NULL"
    ).fetchone()
    if incomplete or erasure.are_due(store) or _left_the_ledgers_out(store):
        background.fetch(store)
    else:
        background.fetch_if_old(store)
    copies.record_branch_diffs(store.index, store.repo)
    close_landed_handoffs(store)


def close_landed_handoffs(store: Store) -> None:
    # Most stores have none, and a hook has no time to load what it does not need.
    if store.has("handoff"):
        from git_cairn.handoffs.completion import close_landed

        close_landed(store)


def _left_the_ledgers_out(store: Store) -> bool:
    """`git pull origin main` lists one ref in FETCH_HEAD. A fetch by the refspecs lists the ledgers there too."""
    with suppress(OSError), open(os.path.join(store.repo.git_dir, "FETCH_HEAD"), "rb") as file:
        fetched, listing = os.fstat(file.fileno()).st_mtime, file.read()
        is_recent = time.time() - fetched < min(_JUST_NOW_SECONDS, background.age(store))
        return is_recent and b"'refs/cairn/" not in listing
    return False
