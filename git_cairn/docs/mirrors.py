"""The outside folders that this clone mirrors.

They are not records, so a ledger can never make cairn read one.
"""

from __future__ import annotations

import os
from typing import NamedTuple

from git_cairn.records.format import derive_id
from git_cairn.store import json_lists
from git_cairn.store.store import Store


class Mirror(NamedTuple):
    path: str
    scope: str
    type: str | None = None
    tags: list[str] | None = None
    title: str | None = None
    redact: bool = False

    @property
    def key(self) -> str:
        """What its docs carry instead of the path, which is nobody else's business."""
        return derive_id("mirror", self.path)


def list_mirrors(store: Store) -> list[Mirror]:
    return json_lists.read(_locate_file(store), Mirror)


def find_mirror(store: Store, path: str) -> Mirror | None:
    return next((mirror for mirror in list_mirrors(store) if mirror.path == path), None)


def save_mirror(store: Store, mirror: Mirror) -> None:
    with json_lists.edit(_locate_file(store), Mirror) as mirrors:
        mirrors[:] = [other for other in mirrors if other.path != mirror.path]
        mirrors.append(mirror)


def drop_mirror(store: Store, mirror: Mirror) -> None:
    with json_lists.edit(_locate_file(store), Mirror) as mirrors:
        mirrors[:] = [other for other in mirrors if other.path != mirror.path]


def _locate_file(store: Store) -> str:
    return os.path.join(store.home, "mirrors.json")
