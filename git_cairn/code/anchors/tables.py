"""What drift keeps in the index. All of it can be worked out again, so a write that cannot be made is skipped."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from git_cairn import __version__
from git_cairn.code.anchors.anchor import Finding
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store

_TABLES = (
    "drift_results (key TEXT, version TEXT, result TEXT, UNIQUE (key, version))",
    "drift_places (path TEXT, id TEXT, PRIMARY KEY (path, id)) WITHOUT ROWID",
    "drift_kept (blob TEXT UNIQUE, content BLOB)",
)
_MAX_RESULTS, _MAX_KEPT = 200_000, 1000
_PLACED = "drift.placed"


class Result(NamedTuple):
    """A finding for one version of the anchored file, and what else it rests on."""

    finding: Finding
    there: str = ""
    """The version of the file to which the code has gone."""
    stamp: str = ""
    """For code that is gone: the stamp of the files that were searched, and their footing."""
    commit: str | None = None
    dirty: Collection[str] = ()


def create(db: sqlite3.Connection) -> None:
    for table in _TABLES:
        db.execute(f"CREATE TABLE IF NOT EXISTS {table}")


def result(db: sqlite3.Connection, key: str, version: str) -> Result | None:
    if (found := recalled(db, key, version)) is None:
        return None
    (state, path, symbol, lines, note), *rest = found
    return Result(Finding(state, path, symbol, lines and tuple(lines), note), *rest)


def recalled(db: sqlite3.Connection, key: str, version: str) -> Any:
    query = "SELECT result FROM drift_results WHERE key = ? AND version = ?"
    found = db.execute(query, [key, f"{__version__} {version}"]).fetchone()
    return found and json.loads(found[0])


def save(db: sqlite3.Connection, results: Iterable[tuple[str, str, object]]) -> None:
    rows = [(key, f"{__version__} {version}", json.dumps(found)) for key, version, found in results]
    with unless_busy(db):
        db.executemany("INSERT OR REPLACE INTO drift_results VALUES (?, ?, ?)", rows)
        db.execute(
            f"DELETE FROM drift_results WHERE rowid < (SELECT max(rowid) FROM drift_results) - {_MAX_RESULTS}"
        )


def add_places(db: sqlite3.Connection, places: Collection[tuple[str, str]]) -> None:
    """Note other paths at which the code of these entries has been found."""
    query = "SELECT 1 FROM drift_places WHERE path = ? AND id = ?"
    if news := [place for place in places if not db.execute(query, place).fetchone()]:
        with unless_busy(db):
            db.executemany("INSERT OR IGNORE INTO drift_places VALUES (?, ?)", news)


def last_seq(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM records").fetchone()[0])


def has_anchors(store: Store) -> bool:
    db = store.db
    _place(db)
    return db.execute("SELECT 1 FROM drift_places").fetchone() is not None


def _place(db: sqlite3.Connection) -> None:
    create(db)
    placed, last = int(database.get_meta(db, _PLACED) or 0), last_seq(db)
    if placed < last:
        with database.transaction(db):
            db.execute(
                "INSERT OR IGNORE INTO drift_places SELECT json_extract(a.value, '$.path'), r.id"
                " FROM records r, json_each(r.body, '$.anchors') a WHERE r.seq > ? AND +r.kind = 'memory'",
                [placed],
            )
            database.put_meta(db, _PLACED, str(last))


def find_ids_at(store: Store, paths: Collection[str]) -> list[str]:
    """The memories that have ever been anchored or found at these paths, or in or around them."""
    db = store.db
    _place(db)
    if "." in paths:
        return [entry_id for (entry_id,) in db.execute("SELECT DISTINCT id FROM drift_places")]
    query = (
        f"SELECT id FROM drift_places WHERE path {IN_JSON_ARRAY} UNION SELECT p.id FROM json_each(?) j"
        " CROSS JOIN drift_places p ON p.path > j.value || '/' AND p.path < j.value || '0'"
    )
    return [
        entry_id
        for (entry_id,) in db.execute(query, [to_json_array(holders(paths)), to_json_array(paths)])
    ]


def holders(paths: Collection[str]) -> set[str]:
    """These paths and the directories above them."""
    above = {path[:end] for path in paths for end, letter in enumerate(f"{path}/") if letter == "/"}
    return above | {"."} if paths else above


def taken_after(db: sqlite3.Connection, seq: int, last: int) -> dict[str, list[str]]:
    """The memories among these records, by the commit at which an anchor was taken; by "" if it names none."""
    query = (
        "SELECT coalesce(json_extract(a.value, '$.commit'), ''), r.id FROM records r, json_each(r.body, '$.anchors') a"
        " WHERE r.seq > ? AND r.seq <= ? AND +r.kind = 'memory'"
    )
    found: dict[str, list[str]] = {}
    for commit, entry_id in db.execute(query, [seq, last]):
        found.setdefault(str(commit), []).append(entry_id)
    return found


def keep(db: sqlite3.Connection, blob: str, content: bytes) -> None:
    """Keep a file that was anchored before git had it, to show later how it has changed."""
    with unless_busy(db):
        create(db)
        db.execute(
            "INSERT OR REPLACE INTO drift_kept VALUES (?, ?)", [blob, zlib.compress(content)]
        )
        db.execute(
            f"DELETE FROM drift_kept WHERE rowid < (SELECT max(rowid) FROM drift_kept) - {_MAX_KEPT}"
        )


def kept(db: sqlite3.Connection, blob: str) -> bytes | None:
    found = db.execute("SELECT content FROM drift_kept WHERE blob = ?", [blob]).fetchone()
    return zlib.decompress(found[0]) if found else None


@contextmanager
def unless_busy(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("SAVEPOINT drift")
    try:
        with suppress(sqlite3.OperationalError):
            yield
    finally:
        if db.in_transaction:
            db.execute("RELEASE drift")
