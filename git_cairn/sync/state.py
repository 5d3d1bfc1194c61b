"""What sync remembers between runs. Losing it costs one fetch and one search for purged records."""

import json
import os
from contextlib import AbstractContextManager, suppress
from typing import Any

from git_cairn import system
from git_cairn.git.settings import Settings
from git_cairn.store.ledger.locations import FETCHED, OWN
from git_cairn.store.store import SYNC_STATE, Store
from git_cairn.system import write_atomically

TOPIC = "sync"
"""Under which the last failure is noted."""
RECEIPT = "init.json"
"""A file in `home`, from `init` until `deinit`."""


def read(store: Store, section: str) -> dict[str, Any]:
    found = _whole(store).get(section)
    return found if isinstance(found, dict) else {}


def update(store: Store, section: str, values: dict[str, Any]) -> None:
    """Call it under `lock`."""
    path = os.path.join(store.home, SYNC_STATE)
    updated = {**_whole(store), section: {**read(store, section), **values}}
    write_atomically(path, json.dumps(updated).encode())


def lock(store: Store, patience: float | None = None) -> AbstractContextManager[object]:
    """One sync or purge at a time. It is not the index's lock, so a slow remote holds up no other command."""
    return system.hold_lock(os.path.join(store.home, "sync.lock"), patience)


def make_refspec(remote: str) -> str:
    return f"+{OWN}*:{FETCHED}{remote}/*"


def is_initialised(store: Store) -> bool:
    """`init` may have run before there was a remote."""
    return has_refspec(store.settings) or os.path.exists(os.path.join(store.home, RECEIPT))


def has_refspec(settings: Settings) -> bool:
    return make_refspec(settings.remote) in settings.config.get(
        f"remote.{settings.remote}.fetch", ()
    )


def _whole(store: Store) -> dict[str, Any]:
    with (
        suppress(OSError, ValueError, TypeError),
        open(os.path.join(store.home, SYNC_STATE), "rb") as file,
    ):
        return dict(json.load(file))
    return {}
