"""Opening the SQLite file, and throwing it away."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# Raise this with any change to a table, or to the kinds of record that are understood. Each version has its own
# folder, so two installations (pre-commit keeps a copy of its own) do not rebuild each other's index.
VERSION = 1

_TABLES = """
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS sources (source INTEGER PRIMARY KEY, name TEXT UNIQUE, tip TEXT, whole INTEGER DEFAULT 1);
CREATE TABLE IF NOT EXISTS held (seq INTEGER, source INTEGER, PRIMARY KEY (seq, source)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS faults (source INTEGER, path TEXT, why TEXT, PRIMARY KEY (source, path)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS records (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, kind TEXT, id TEXT, about TEXT, time TEXT, created TEXT,
    type TEXT, scope TEXT, pinned INTEGER, digest INTEGER, commit_id TEXT, wait INTEGER, body TEXT);
CREATE INDEX IF NOT EXISTS records_id ON records (id);
CREATE INDEX IF NOT EXISTS records_time ON records (kind, time);
CREATE INDEX IF NOT EXISTS records_digest ON records (digest);
CREATE INDEX IF NOT EXISTS records_commit ON records (commit_id, time);
CREATE INDEX IF NOT EXISTS records_about ON records (about) WHERE about IS NOT NULL;
CREATE INDEX IF NOT EXISTS records_wait ON records (wait) WHERE wait IS NOT NULL;
CREATE INDEX IF NOT EXISTS records_standing ON records (kind, time) WHERE pinned OR type = 'rule';
CREATE INDEX IF NOT EXISTS records_handoff_key ON records (json_extract(body, '$.key')) WHERE kind = 'handoff';
CREATE INDEX IF NOT EXISTS records_handoff_branch ON records (json_extract(body, '$.branch')) WHERE kind = 'handoff';
CREATE TABLE IF NOT EXISTS edges (seq INTEGER, role TEXT, key TEXT, value TEXT);
CREATE INDEX IF NOT EXISTS edges_key ON edges (role, key);
CREATE INDEX IF NOT EXISTS edges_value ON edges (role, value) WHERE value IS NOT NULL;
CREATE INDEX IF NOT EXISTS edges_seq ON edges (seq);
CREATE TABLE IF NOT EXISTS commits (seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, stamp TEXT);
CREATE TABLE IF NOT EXISTS written (branch TEXT, commit_id TEXT, PRIMARY KEY (branch, commit_id)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS stale_notes (absent INTEGER DEFAULT 0, commit_id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS stale_notes_due ON stale_notes (absent);
CREATE TABLE IF NOT EXISTS views (worktree TEXT PRIMARY KEY, state TEXT, hidden TEXT, unreached TEXT);
CREATE TABLE IF NOT EXISTS examined (id TEXT PRIMARY KEY, stamp TEXT, quoted TEXT) WITHOUT ROWID;
"""
_FILE = "index.sqlite"
_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_opened: set[str] = set()

IN_JSON_ARRAY = "IN (SELECT value FROM json_each(?))"
"""SQL for membership of a list of any length, which `listed` makes into one parameter."""
IS_SHAREABLE = "EXISTS (SELECT 1 FROM held h JOIN sources s USING (source) WHERE h.seq = r.seq AND s.name LIKE 'shared:%')"
"""SQL for whether the record `r` is in a ledger of the user's own repository, written here or fetched."""


def to_json_array(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def folder_in(home: str) -> str:
    return os.path.join(home, "index", f"v{VERSION}")


def connect(folder: str, patience: float) -> sqlite3.Connection:
    _opened.add(folder)
    try:
        os.makedirs(folder, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        # A file stands where one of the index's two folders should.
        os.unlink(folder if os.path.lexists(folder) else os.path.dirname(folder))
        os.makedirs(folder, exist_ok=True)
    if os.path.isdir(os.path.join(folder, _FILE)):
        discard(os.path.join(folder, _FILE))
    db = sqlite3.connect(
        os.path.join(folder, _FILE), timeout=patience, isolation_level=None, check_same_thread=False
    )
    try:
        db.execute("PRAGMA synchronous = OFF")
    except sqlite3.Error:
        db.close()
        raise
    return db


def has_tables(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA user_version").fetchone()[0])


def create_tables(db: sqlite3.Connection) -> None:
    db.executescript(
        f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {_TABLES} PRAGMA user_version = 1; COMMIT;"
    )


def scratch_copy(folder: str) -> str:
    """For where the index cannot be written. Whoever asks for it removes it."""
    import shutil
    import tempfile
    from contextlib import suppress

    scratch = tempfile.mkdtemp(prefix="git-cairn-")
    with suppress(FileNotFoundError):
        for name in (_FILE, f"{_FILE}-wal"):
            shutil.copyfile(os.path.join(folder, name), os.path.join(scratch, name))
    return scratch


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """The connection commits each statement by itself, outside one of these. They may nest."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.commit()
    finally:
        db.rollback()


def get_meta(db: sqlite3.Connection, key: str) -> str | None:
    found = db.execute("SELECT value FROM meta WHERE key = ?", [key]).fetchone()
    return None if found is None or found[0] is None else str(found[0])


def put_meta(db: sqlite3.Connection, key: str, value: str | None) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [key, value])


def discard(folder: str) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)


def discard_if_corrupt(error: BaseException) -> bool:
    """True if the error came from a damaged index, which is now gone: the caller can simply try again."""
    if not isinstance(error, sqlite3.DatabaseError):
        return False
    damaged = getattr(error, "sqlite_errorcode", 0) & 0xFF in _CORRUPT
    if not (
        damaged
        or str(error).startswith(("no such table", "malformed JSON", "Could not decode", "vtable "))
    ):
        return False
    while _opened:
        discard(_opened.pop())
    return True
