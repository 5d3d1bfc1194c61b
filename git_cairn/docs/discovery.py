"""Whether this clone searches the project's own files, and which it leaves out.

No record is stored for them, so nothing is published and a teammate's clone is not affected.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress

from git_cairn.store.store import Store
from git_cairn.system import write_atomically

_FILE = "project-files.json"


def read_exclusions(store: Store) -> list[str] | None:
    """Return the paths that `doc rm` took out, or None if project files are not searched at all."""
    if not (store.in_repository and store.settings.switch("docs.discover", True)):
        return None
    try:
        with open(os.path.join(store.home, _FILE), "rb") as file:
            return [str(path) for path in json.load(file)]
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        return []


def start(store: Store) -> None:
    if not os.path.exists(os.path.join(store.home, _FILE)):
        _write(store, [])


def stop(store: Store) -> None:
    with suppress(FileNotFoundError):
        os.unlink(os.path.join(store.home, _FILE))


def exclude(store: Store, path: str) -> None:
    """Stop searching the project files at or under a path."""
    excluded = read_exclusions(store)
    if excluded is not None and path not in excluded:
        _write(store, [*excluded, path])


def _write(store: Store, excluded: list[str]) -> None:
    write_atomically(os.path.join(store.home, _FILE), json.dumps(excluded).encode())
