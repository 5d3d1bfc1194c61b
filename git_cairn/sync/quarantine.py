"""This clone's own records that somebody else purged. Anyone who can push can do that, so they are kept a while."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from git_cairn.records.format import Malformed, RawRecord, load, name_of
from git_cairn.store.store import Store

DAYS = 30


def folder(store: Store) -> Path:
    return Path(store.home, "withdrawn")


def keep(store: Store, records: Collection[RawRecord]) -> None:
    for record in records:
        folder(store).mkdir(mode=0o700, exist_ok=True)
        (folder(store) / f"{record.name}.json").write_bytes(record.data)


def iter_records(store: Store) -> Iterator[RawRecord]:
    for path in sorted(folder(store).glob("*.json")):
        with suppress(Malformed):
            data = path.read_bytes()
            yield RawRecord(name_of(data), data, load(data))


def drop(store: Store, is_doomed: Callable[[RawRecord], bool]) -> None:
    for record in filter(is_doomed, iter_records(store)):
        (folder(store) / f"{record.name}.json").unlink(missing_ok=True)


def expire(store: Store) -> None:
    for path in folder(store).glob("*.json"):
        if path.stat().st_mtime < time.time() - DAYS * 86_400:
            path.unlink()
