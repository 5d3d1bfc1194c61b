"""This clone's own records that somebody else purged.

Anyone who can push can do that, so they are kept a while.
"""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from git_cairn.records.format import Malformed, RawRecord, load, name_of
from git_cairn.store.store import Store

DAYS = 30


def get_folder(store: Store) -> Path:
    return Path(store.home, "withdrawn")


def keep_records(store: Store, records: Collection[RawRecord]) -> None:
    for record in records:
        get_folder(store).mkdir(mode=0o700, exist_ok=True)
        (get_folder(store) / f"{record.name}.json").write_bytes(record.data)


def iter_records(store: Store) -> Iterator[RawRecord]:
    for path in sorted(get_folder(store).glob("*.json")):
        with suppress(Malformed):
            data = path.read_bytes()
            yield RawRecord(name_of(data), data, load(data))


def delete_records(store: Store, names: Collection[str]) -> None:
    for path in get_folder(store).glob("*.json"):
        if path.stem in names:
            path.unlink(missing_ok=True)


def delete_expired(store: Store) -> None:
    for path in get_folder(store).glob("*.json"):
        if path.stat().st_mtime < time.time() - DAYS * 86_400:
            path.unlink()
