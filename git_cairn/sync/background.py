"""Starting the publisher and the fetcher, which outlive the hook that starts them.

Neither starts in a clone where `init` has not run.
"""

import os
import time
from contextlib import suppress

from git_cairn import system
from git_cairn.git.process import clean_environment
from git_cairn.git.repository import Repository
from git_cairn.store.store import Store
from git_cairn.sync import state

INTERVAL_SECONDS = 300
_ATTEMPTED = "fetch-attempted"


def is_wanted(repo: Repository) -> bool:
    return repo.settings.switch("sync.auto", True)


def publish(store: Store) -> None:
    """Start the publisher. It uses the network only if something has become publishable."""
    if _may_start(store):
        start(store.repo, "publish")


def fetch_if_old(store: Store) -> None:
    if not _may_start(store):
        return
    if measure_fetch_age(store) >= store.settings.number("sync.interval", INTERVAL_SECONDS):
        fetch(store)


def fetch(store: Store) -> None:
    if _may_start(store):
        note_attempt(store)
        start(store.repo, "fetch")


def note_attempt(store: Store) -> None:
    """Note the time of a fetch. A failure counts too, or an offline laptop would try each time."""
    with suppress(OSError), open(os.path.join(store.home, _ATTEMPTED), "wb"):
        pass


def measure_fetch_age(store: Store) -> float:
    """Return the seconds since the last attempt to fetch."""
    try:
        return abs(time.time() - os.stat(os.path.join(store.home, _ATTEMPTED)).st_mtime)
    except OSError:
        return float("inf")


def start(repo: Repository, *hook: str) -> None:
    system.detach(system.own_command("hook", *hook), repo.git.cwd, clean_environment())


def _may_start(store: Store) -> bool:
    if not (store.in_repository and store.index.writable and state.is_initialised(store)):
        return False
    return f"remote.{store.settings.remote}.url" in store.settings.config and is_wanted(store.repo)
