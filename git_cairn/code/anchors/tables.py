"""The tables that drift keeps in the index.

All that they hold can be worked out again, so a write that cannot be made is skipped.
"""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from git_cairn import __version__
from git_cairn.code.anchors.finding import Evidence, Finding
from git_cairn.code.anchors.paths import include_folders
from git_cairn.records.entry import Entry
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.queries import records
from git_cairn.store.store import Store

_TABLES = (
    # What was worked out about an anchor or a file, for each version of its code.
    "drift_results (key TEXT, version TEXT, result TEXT, UNIQUE (key, version))",
    # Every path at which the code of a memory has been seen.
    "drift_places (path TEXT, id TEXT, PRIMARY KEY (path, id)) WITHOUT ROWID",
    # The files in which a memory relies on a constant or a helper.
    "drift_neighbours (path TEXT, id TEXT, PRIMARY KEY (path, id)) WITHOUT ROWID",
    # Files that were anchored before git had them.
    "drift_kept (blob TEXT UNIQUE, content BLOB)",
)
_MAX_RESULTS = 200_000
_MAX_KEPT = 1000
_PLACED_UP_TO = "drift.placed"
_SURVEYED_UP_TO = "drift.surveyed"
_LAST_SWEEP = "drift.looked"

Blobs = dict[str, str]
"""The blob of each of some files, by its path."""
Place = tuple[str, str]
"""A path, and the ID of a memory."""


class Result(NamedTuple):
    """A finding for one version of the anchored file, and what else it rests on."""

    finding: Finding
    destination: str = ""
    """For code that has gone to another file: the version of that file."""
    stamp: str = ""
    """For code that was searched for in vain: the stamp of the files, and their baseline."""
    commit: str | None = None
    dirty: Collection[str] = ()


class Ruling(NamedTuple):
    """The verdict on one revision of a memory, for one version of its code."""

    verdict: str
    reason: str = ""
    evidence: Evidence | None = None
    consulted: Mapping[str, str] = {}
    """The other files that were read. The verdict lapses when one of them changes."""
    commit: str | None = None
    """The commit that the evidence points to, as it was found from the commit `traced_from`."""
    traced_from: str | None = None


class Sweep(NamedTuple):
    """How far moved code has been followed: for the records up to `seq`, as of these commits."""

    seq: int
    commits: list[str]


def create_tables(store: Store) -> None:
    for table in _TABLES:
        store.db.execute(f"CREATE TABLE IF NOT EXISTS {table}")


def load_result(store: Store, key: str, version: str) -> Result | None:
    stored = _load_value(store, key, version)
    if stored is None:
        return None
    (state, path, symbol, lines, note), *rest = stored
    lines = tuple(lines) if lines else None
    return Result(Finding(state, path, symbol, lines, note), *rest)


def save_results(store: Store, results: Iterable[tuple[str, str, Result]]) -> None:
    """Save each result under its anchor's key and the version of the anchored file."""
    _save_values(store, results)


def load_digest(store: Store, path: str, blob: str) -> str | None:
    """Return the digest in the fingerprint of a whole file, if it has been saved."""
    digest: str | None = _load_value(store, path, blob)
    return digest


def save_digests(store: Store, digests: Iterable[tuple[str, str, str]]) -> None:
    """Save each digest under its file's path and blob."""
    _save_values(store, digests)


def load_ruling(store: Store, revision: str, version: str) -> Ruling | None:
    stored = _load_value(store, f"verdict {revision}", version)
    if stored is None:
        return None
    verdict, reason, evidence, *rest = stored
    evidence = Evidence(*evidence) if evidence else None
    return Ruling(verdict, reason, evidence, *rest)


def save_rulings(store: Store, rulings: Iterable[tuple[str, str, Ruling]]) -> None:
    """Save each under the name of the memory's revision and the version of its code."""
    _save_values(store, ((f"verdict {name}", version, ruling) for name, version, ruling in rulings))


def load_neighbours(store: Store, revision: str) -> Blobs | None:
    """Return the files whose definitions a revision uses, as they were when it was written."""
    neighbours: Blobs | None = _load_value(store, f"neighbours {revision}", "")
    return neighbours


def save_neighbours(store: Store, neighbours: Collection[tuple[Entry, Blobs]]) -> None:
    places = [(path, entry.id) for entry, blobs in neighbours for path in blobs]
    with _skip_if_busy(store):
        store.db.executemany("INSERT OR IGNORE INTO drift_neighbours VALUES (?, ?)", places)
        _save_values(store, ((f"neighbours {e.row.name}", "", blobs) for e, blobs in neighbours))


def find_ids_relying_on(store: Store, paths: Collection[str]) -> list[str]:
    """Return the memories that rely on a definition in one of these files."""
    query = f"SELECT DISTINCT id FROM drift_neighbours WHERE path {IN_JSON_ARRAY}"
    return [memory_id for (memory_id,) in store.db.execute(query, [to_json_array(paths)])]


def load_surveyed_seq(store: Store) -> int:
    """Return the last record up to which every memory's neighbours have been noted."""
    return int(database.get_meta(store.db, _SURVEYED_UP_TO) or 0)


def save_surveyed_seq(store: Store, seq: int) -> None:
    with _skip_if_busy(store):
        database.put_meta(store.db, _SURVEYED_UP_TO, str(seq))


def has_anchors(store: Store) -> bool:
    _place_new_memories(store)
    return store.db.execute("SELECT 1 FROM drift_places").fetchone() is not None


def list_concerned_paths(store: Store) -> list[str]:
    """Return every path at which a memory's code has been seen, or on which a memory relies."""
    _place_new_memories(store)
    query = "SELECT path FROM drift_places UNION SELECT path FROM drift_neighbours"
    return [path for (path,) in store.db.execute(query)]


def find_ids_at(store: Store, paths: Collection[str]) -> list[str]:
    """Return the memories ever anchored or found at these paths, or in or around them."""
    _place_new_memories(store)
    if "." in paths:
        rows = store.db.execute("SELECT DISTINCT id FROM drift_places")
    else:
        # "0" is the character after "/", so the range holds just what is under a folder.
        query = f"""
            SELECT id FROM drift_places WHERE path {IN_JSON_ARRAY}
            UNION SELECT p.id FROM json_each(?) folder CROSS JOIN drift_places p
                ON p.path > folder.value || '/' AND p.path < folder.value || '0'
        """
        parameters = [to_json_array(include_folders(paths)), to_json_array(paths)]
        rows = store.db.execute(query, parameters)
    return [memory_id for (memory_id,) in rows]


def add_places(store: Store, places: Collection[Place]) -> None:
    """Note other paths at which the code of these memories has been found."""
    query = "SELECT 1 FROM drift_places WHERE path = ? AND id = ?"
    new_places = [place for place in places if not store.db.execute(query, place).fetchone()]
    if new_places:
        with _skip_if_busy(store):
            store.db.executemany("INSERT OR IGNORE INTO drift_places VALUES (?, ?)", new_places)


def load_sweep(store: Store) -> Sweep:
    return Sweep(*json.loads(database.get_meta(store.db, _LAST_SWEEP) or "[0, []]"))


def save_sweep(store: Store, sweep: Sweep) -> None:
    with _skip_if_busy(store):
        database.put_meta(store.db, _LAST_SWEEP, json.dumps(sweep))


def keep_file(store: Store, blob: str, content: bytes) -> None:
    """Keep a file that was anchored before git had it, to show later how it has changed."""
    with _skip_if_busy(store):
        create_tables(store)
        row = [blob, zlib.compress(content)]
        store.db.execute("INSERT OR REPLACE INTO drift_kept VALUES (?, ?)", row)
        _drop_oldest_rows(store, "drift_kept", _MAX_KEPT)


def load_kept_file(store: Store, blob: str) -> bytes | None:
    row = store.db.execute("SELECT content FROM drift_kept WHERE blob = ?", [blob]).fetchone()
    return zlib.decompress(row[0]) if row else None


def _place_new_memories(store: Store) -> None:
    create_tables(store)
    placed_seq = int(database.get_meta(store.db, _PLACED_UP_TO) or 0)
    latest_seq = records.get_latest_seq(store)
    if placed_seq >= latest_seq:
        return
    origins = records.list_anchors_after(store, placed_seq, latest_seq)
    places = [(origin.path, origin.memory_id) for origin in origins]
    with database.transaction(store.db):
        store.db.executemany("INSERT OR IGNORE INTO drift_places VALUES (?, ?)", places)
        database.put_meta(store.db, _PLACED_UP_TO, str(latest_seq))


def _load_value(store: Store, key: str, version: str) -> Any:
    query = "SELECT result FROM drift_results WHERE key = ? AND version = ?"
    row = store.db.execute(query, [key, f"{__version__} {version}"]).fetchone()
    return json.loads(row[0]) if row else None


def _save_values(store: Store, values: Iterable[tuple[str, str, object]]) -> None:
    rows = [(key, f"{__version__} {version}", json.dumps(value)) for key, version, value in values]
    with _skip_if_busy(store):
        store.db.executemany("INSERT OR REPLACE INTO drift_results VALUES (?, ?, ?)", rows)
        _drop_oldest_rows(store, "drift_results", _MAX_RESULTS)


def _drop_oldest_rows(store: Store, table: str, limit: int) -> None:
    statement = f"DELETE FROM {table} WHERE rowid < (SELECT max(rowid) FROM {table}) - ?"
    store.db.execute(statement, [limit])


@contextmanager
def _skip_if_busy(store: Store) -> Iterator[None]:
    store.db.execute("SAVEPOINT drift")
    try:
        with suppress(sqlite3.OperationalError):
            yield
    finally:
        if store.db.in_transaction:
            store.db.execute("RELEASE drift")
