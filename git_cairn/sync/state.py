"""What sync remembers between runs. Losing it costs a fetch and a search for purged records."""

import json
import os
from contextlib import AbstractContextManager

from git_cairn import system
from git_cairn.git.settings import Settings
from git_cairn.records.format import JsonObject
from git_cairn.store.ledger.locations import FETCHED, OWN
from git_cairn.store.store import SYNC_STATE, Store

TOPIC = "sync"
"""Under which the last failure is noted."""
RECEIPT = "init.json"
"""A file in `home`, from `init` until `deinit`."""


def read(store: Store, section: str) -> JsonObject:
    values = _load_file(store).get(section)
    return values if isinstance(values, dict) else {}


def update(store: Store, section: str, values: JsonObject) -> None:
    """Add these values to a section. Call it under `lock`."""
    updated = {**_load_file(store), section: {**read(store, section), **values}}
    system.write_atomically(os.path.join(store.home, SYNC_STATE), json.dumps(updated).encode())


def lock(store: Store, patience: float | None = None) -> AbstractContextManager[object]:
    """Allow one sync or purge at a time.

    It is not the index's lock, so a slow remote holds up no other command.
    """
    return system.hold_lock(os.path.join(store.home, "sync.lock"), patience)


def make_refspec(remote: str) -> str:
    return f"+{OWN}*:{FETCHED}{remote}/*"


def is_initialised(store: Store) -> bool:
    """Whether `init` has run, which it may have done before there was a remote."""
    return has_refspec(store.settings) or os.path.exists(os.path.join(store.home, RECEIPT))


def has_refspec(settings: Settings) -> bool:
    refspecs = settings.config.get(f"remote.{settings.remote}.fetch", ())
    return make_refspec(settings.remote) in refspecs


def has_only_its_refspec(settings: Settings) -> bool:
    """Whether the usual remote has its refspec, and no renamed remote has kept the same."""
    refspec = make_refspec(settings.remote)
    holders = [key for key, values in settings.config.items() if refspec in values]
    return holders == [f"remote.{settings.remote}.fetch"]


def _load_file(store: Store) -> JsonObject:
    try:
        with open(os.path.join(store.home, SYNC_STATE), "rb") as file:
            return dict(json.load(file))
    except (OSError, ValueError, TypeError):
        return {}
