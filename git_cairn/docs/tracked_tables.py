"""The index's tables of tracked docs: what each blob says, and the records of each version."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from git_cairn.records.format import RawRecord
from git_cairn.store.index import database, sources
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from git_cairn.docs.adr import Status

_SOURCE = "tracked:"
_RECENT_VIEWS = "tracked.recent"
_TABLES = (
    "tracked_blobs (blob TEXT PRIMARY KEY, status TEXT)",
    "tracked_versions (version TEXT PRIMARY KEY, records TEXT)",
)


@contextmanager
def open_tables(store: Store) -> Iterator[None]:
    """Hold the index's lock and one transaction, in which the tables exist."""
    with store.index.cache_lock(), database.transaction(store.db):
        for table in _TABLES:
            store.db.execute(f"CREATE TABLE IF NOT EXISTS {table} WITHOUT ROWID")
        yield


def load_recent_views(store: Store) -> dict[str, str]:
    """Return the versions of the latest views, with spaces between, oldest view first."""
    return dict(json.loads(database.get_meta(store.db, _RECENT_VIEWS) or "{}"))


def save_recent_views(store: Store, versions_by_view: Mapping[str, str]) -> None:
    database.put_meta(store.db, _RECENT_VIEWS, json.dumps(versions_by_view))


def load_statuses(store: Store, blobs: Iterable[str]) -> dict[str, Status | None]:
    """Return the status of each blob that has been read. One that is no readable doc has None."""
    from git_cairn.docs.adr import Status

    query = f"SELECT blob, status FROM tracked_blobs WHERE blob {IN_JSON_ARRAY}"
    statuses = {}
    for blob, stored in store.db.execute(query, [to_json_array(blobs)]):
        fields = json.loads(stored)
        statuses[blob] = Status(*fields) if fields else None
    return statuses


def save_status(store: Store, blob: str, status: Status | None) -> None:
    store.db.execute("INSERT INTO tracked_blobs VALUES (?, ?)", [blob, json.dumps(status)])


def list_versions(store: Store) -> set[str]:
    return {version for (version,) in store.db.execute("SELECT version FROM tracked_versions")}


def replace_versions(
    store: Store, dropped: Collection[str], added: Iterable[tuple[str, list[RawRecord]]]
) -> None:
    """Take some versions' records out of the index, and put those of other versions in."""
    from git_cairn.store.index.indexer import Indexer

    db = store.db
    indexer = Indexer(db)
    source = sources.ensure_source(db, _SOURCE).number
    for version in dropped:
        query = "SELECT records FROM tracked_versions WHERE version = ?"
        [names] = db.execute(query, [version]).fetchone()
        indexer.remove(source, names.split())
        db.execute("DELETE FROM tracked_versions WHERE version = ?", [version])
    for version, records in added:
        for record in records:
            indexer.add(source, record)
        names = " ".join(record.name for record in records)
        db.execute("INSERT INTO tracked_versions VALUES (?, ?)", [version, names])
    indexer.finish()
