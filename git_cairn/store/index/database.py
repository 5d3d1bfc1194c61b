"""Opening the SQLite file, and throwing it away."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

# Raise this with any change to a table, or to the kinds of record that are understood. Each version
# has its own folder, so two installations (pre-commit keeps a copy of its own) do not rebuild each
# other's index.
VERSION = 2

# Each table is written by one module, which is named above it.
_TABLES = """
-- index/database.py
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- index/sources.py
CREATE TABLE IF NOT EXISTS sources (
    source INTEGER PRIMARY KEY, name TEXT UNIQUE, tip TEXT, whole INTEGER DEFAULT 1);
CREATE TABLE IF NOT EXISTS held (
    seq INTEGER, source INTEGER, PRIMARY KEY (seq, source)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS faults (
    source INTEGER, path TEXT, why TEXT, PRIMARY KEY (source, path)) WITHOUT ROWID;

-- index/indexer.py
CREATE TABLE IF NOT EXISTS records (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, kind TEXT, id TEXT, about TEXT,
    time TEXT, created TEXT, type TEXT, scope TEXT, pinned INTEGER, digest INTEGER,
    commit_id TEXT, wait INTEGER, body TEXT);
CREATE INDEX IF NOT EXISTS records_id ON records (id);
CREATE INDEX IF NOT EXISTS records_time ON records (kind, time);
CREATE INDEX IF NOT EXISTS records_digest ON records (digest);
CREATE INDEX IF NOT EXISTS records_commit ON records (commit_id, time);
CREATE INDEX IF NOT EXISTS records_about ON records (about) WHERE about IS NOT NULL;
CREATE INDEX IF NOT EXISTS records_wait ON records (wait) WHERE wait IS NOT NULL;
CREATE INDEX IF NOT EXISTS records_standing ON records (kind, time) WHERE pinned OR type = 'rule';
CREATE INDEX IF NOT EXISTS records_handoff_key ON records (json_extract(body, '$.key'))
    WHERE kind = 'handoff';
CREATE INDEX IF NOT EXISTS records_handoff_branch ON records (json_extract(body, '$.branch'))
    WHERE kind = 'handoff';
CREATE TABLE IF NOT EXISTS edges (seq INTEGER, role TEXT, key TEXT, value TEXT);
CREATE INDEX IF NOT EXISTS edges_key ON edges (role, key);
CREATE INDEX IF NOT EXISTS edges_value ON edges (role, value) WHERE value IS NOT NULL;
CREATE INDEX IF NOT EXISTS edges_seq ON edges (seq);
CREATE TABLE IF NOT EXISTS commits (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, stamp TEXT);
CREATE TABLE IF NOT EXISTS written (
    branch TEXT, commit_id TEXT, PRIMARY KEY (branch, commit_id)) WITHOUT ROWID;

-- index/stale_notes.py
CREATE TABLE IF NOT EXISTS stale_notes (
    absent INTEGER DEFAULT 0, commit_id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS stale_notes_due ON stale_notes (absent);

-- links/tables.py
CREATE TABLE IF NOT EXISTS views (
    worktree TEXT PRIMARY KEY, state TEXT, hidden TEXT, unreached TEXT);
CREATE TABLE IF NOT EXISTS examined (id TEXT PRIMARY KEY, stamp TEXT, quoted TEXT) WITHOUT ROWID;
"""
_FILE = "index.sqlite"
_CORRUPT_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# SQLite gives these signs of damage its catch-all code, so only their wording tells them apart.
_CORRUPT_MESSAGES = ("no such table", "malformed JSON", "Could not decode", "vtable ")
_opened: set[str] = set()

IN_JSON_ARRAY = "IN (SELECT value FROM json_each(?))"
"""SQL for membership of a list of any length, which `to_json_array` makes into one parameter."""
IS_SHAREABLE = """EXISTS (
    SELECT 1 FROM held h JOIN sources s USING (source)
    WHERE h.seq = r.seq AND s.name LIKE 'shared:%')"""
"""SQL for whether the record `r` is in a ledger of the user's repository, its own or fetched."""


def to_json_array(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def folder_in(home: str) -> str:
    """Return the folder of this version's index."""
    return os.path.join(home, "index", f"v{VERSION}")


def connect(folder: str, timeout: float) -> sqlite3.Connection:
    """Open the index in a folder, and clear away whatever stands in its place."""
    _opened.add(folder)
    _make_folder(folder)
    path = os.path.join(folder, _FILE)
    if os.path.isdir(path):
        discard(path)
    db = sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)
    try:
        db.execute("PRAGMA synchronous = OFF")
    except sqlite3.Error:
        db.close()
        raise
    return db


def _make_folder(folder: str) -> None:
    try:
        os.makedirs(folder, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        # A file stands where one of the index's two folders should.
        obstacle = folder if os.path.lexists(folder) else os.path.dirname(folder)
        os.unlink(obstacle)
        os.makedirs(folder, exist_ok=True)


def has_tables(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA user_version").fetchone()[0])


def create_tables(db: sqlite3.Connection) -> None:
    db.executescript(
        f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {_TABLES} PRAGMA user_version = 1; COMMIT;"
    )


def make_scratch_copy(folder: str) -> str:
    """Copy an index that cannot be written to a temporary folder, which the caller removes."""
    import shutil
    import tempfile

    scratch = tempfile.mkdtemp(prefix="git-cairn-")
    with suppress(FileNotFoundError):
        for name in (_FILE, f"{_FILE}-wal"):
            shutil.copyfile(os.path.join(folder, name), os.path.join(scratch, name))
    return scratch


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Make the block's statements one change. These may nest; outside one, each commits alone."""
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
    row = db.execute("SELECT value FROM meta WHERE key = ?", [key]).fetchone()
    if row is None or row[0] is None:
        return None
    return str(row[0])


def put_meta(db: sqlite3.Connection, key: str, value: str | None) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [key, value])


def discard(folder: str) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)


def discard_if_corrupt(error: BaseException) -> bool:
    """Delete the index if the error shows it to be damaged. If so, the caller can try again."""
    if not isinstance(error, sqlite3.DatabaseError):
        return False
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if primary_code not in _CORRUPT_CODES and not str(error).startswith(_CORRUPT_MESSAGES):
        return False
    while _opened:
        discard(_opened.pop())
    return True
