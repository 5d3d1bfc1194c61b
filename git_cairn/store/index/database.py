"""Opening the SQLite file, doing without it, and throwing it away."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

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
-- Which sources hold which records.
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
CREATE INDEX IF NOT EXISTS records_unshared ON records (kind) WHERE scope != 'shared';
CREATE INDEX IF NOT EXISTS records_expiring ON records (kind, time) WHERE body GLOB '*"expires":*';
CREATE INDEX IF NOT EXISTS records_copied ON records (kind) WHERE body GLOB '*"copy_of":*';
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
_CORRUPT_MESSAGES = ("no such table", "no such column", "malformed ", "Could not decode", "vtable ")
_UNWRITABLE_CODES = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PERM,
)
_NONBLOCKING_SECONDS = 0.2
_BLOCKING_SECONDS = 3.0
_MAX_CACHE_KIB = 16_384
_opened: set[str] = set()
_undeletable: set[str] = set()
"""The folders of indexes that are damaged, and that this process could not remove."""

IN_JSON_ARRAY = "IN (SELECT value FROM json_each(?))"
"""SQL for membership of a list of any length, which `to_json_array` makes into one parameter."""
IS_SHAREABLE = """EXISTS (
    SELECT 1 FROM held h JOIN sources s USING (source)
    WHERE h.seq = r.seq AND s.name LIKE 'shared:%')"""
"""SQL for whether the record `r` is in a ledger of the user's repository, its own or fetched."""


class Connection(sqlite3.Connection):
    """A connection that goes on with a copy in memory once its file cannot be written.

    That happens when the disk is full, the file is read-only, or another process keeps it locked.
    A `nonblocking` one gives up at a lock, since a hook would rather be silent than slow.
    """

    def __init__(self, path: str, *, nonblocking: bool = False) -> None:
        timeout = _NONBLOCKING_SECONDS if nonblocking else _BLOCKING_SECONDS
        super().__init__(path, timeout=timeout, isolation_level=None, check_same_thread=False)
        self._nonblocking = nonblocking
        self._copy: sqlite3.Connection | None = None
        self._uncommitted: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []

    @property
    def is_in_memory(self) -> bool:
        return self._copy is not None

    @property
    def in_transaction(self) -> bool:
        return self._copy.in_transaction if self._copy else super().in_transaction

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        return self._run(sqlite3.Connection.execute, sql, parameters)

    def executemany(self, sql: str, rows: Iterable[Any], /) -> sqlite3.Cursor:
        return self._run(sqlite3.Connection.executemany, sql, list(rows))

    def executescript(self, script: str, /) -> sqlite3.Cursor:
        return self._run(sqlite3.Connection.executescript, script)

    def commit(self) -> None:
        if self.in_transaction:
            self.execute("COMMIT")

    def rollback(self) -> None:
        if self.in_transaction:
            self.execute("ROLLBACK")

    def close(self) -> None:
        if self._copy:
            self._copy.close()
        super().close()

    def move_to_memory(self) -> None:
        """Go on with a copy of the file, in which the open transaction is made again."""
        if self._copy:
            return
        super().rollback()
        copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        copy.execute("PRAGMA temp_store = MEMORY")
        # This fails if the file cannot even be read, where a backup would wait for ever.
        super().execute("PRAGMA user_version").fetchall()
        self.backup(copy)
        for method, arguments in self._uncommitted:
            method(copy, *arguments)
        self._uncommitted.clear()
        self._copy = copy

    def _run(self, method: Callable[..., sqlite3.Cursor], *arguments: Any) -> sqlite3.Cursor:
        if self._copy:
            return method(self._copy, *arguments)
        if not super().in_transaction:
            self._uncommitted.clear()
        try:
            cursor = method(self, *arguments)
        except sqlite3.OperationalError as error:
            has_waited = is_busy(error) and not self._nonblocking
            if not (has_waited or _get_primary_code(error) in _UNWRITABLE_CODES):
                raise
            self.move_to_memory()
            return self._run(method, *arguments)
        if super().in_transaction and not arguments[0].lstrip().startswith("SELECT"):
            self._uncommitted.append((method, arguments))
        return cursor


def to_json_array(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def folder_in(home: str) -> str:
    """Return the folder of this version's index."""
    return os.path.join(home, "index", f"v{VERSION}")


def connect(folder: str, *, nonblocking: bool = False) -> Connection:
    """Open the index in a folder. A damaged one, or whatever stands in its place, is removed."""
    _opened.add(folder)
    if folder in _undeletable:
        raise sqlite3.DatabaseError(f"the index in {folder} is damaged")
    try:
        return _open_file(folder, nonblocking)
    except sqlite3.DatabaseError as error:
        if not is_corrupt(error):
            raise
    discard(folder)
    return _open_file(folder, nonblocking)


def connect_to_copy(folder: str) -> tuple[Connection, str | None]:
    """Open a copy of an index that cannot be used where it is, or failing that an empty one.

    Returns the copy's temporary folder too, if there was room for one. The caller removes it.
    """
    import shutil

    _opened.add(folder)
    scratch = make_scratch_folder()
    if scratch and folder not in _undeletable:
        with suppress(OSError, sqlite3.DatabaseError):
            with suppress(FileNotFoundError):
                for name in (_FILE, f"{_FILE}-wal"):
                    shutil.copyfile(os.path.join(folder, name), os.path.join(scratch, name))
            return _open_file(scratch, nonblocking=False), scratch
    return Connection(":memory:"), scratch


def connect_or_use_memory(path: str) -> Connection:
    """Open another SQLite file of the index's folder or, if it cannot be read, one in memory."""
    with suppress(sqlite3.OperationalError):
        db = Connection(path)
        try:
            has_tables(db)
        except sqlite3.Error:
            db.close()
            raise
        return db
    return Connection(":memory:")


def make_scratch_folder() -> str | None:
    """Return a new temporary folder, or None if there is no room for one."""
    import tempfile

    try:
        return tempfile.mkdtemp(prefix="git-cairn-")
    except OSError:
        return None


def _open_file(folder: str, nonblocking: bool) -> Connection:
    _make_folder(folder)
    path = os.path.join(folder, _FILE)
    if os.path.isdir(path):
        discard(path)
    db = Connection(path, nonblocking=nonblocking)
    try:
        db.execute("PRAGMA synchronous = OFF")
        # With the default of 2 MB, indexing a large ledger writes the same pages again and again.
        db.execute(f"PRAGMA cache_size = -{_MAX_CACHE_KIB}")
        has_tables(db)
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


def load_json(stored: str) -> Any:
    """Parse JSON that the index holds. If it is not JSON, the index is damaged."""
    try:
        return json.loads(stored)
    except (ValueError, TypeError):
        raise sqlite3.DatabaseError("malformed JSON in the index") from None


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
    if not is_corrupt(error):
        return False
    while _opened:
        folder = _opened.pop()
        try:
            os.unlink(os.path.join(folder, _FILE))
        except OSError:
            if os.path.exists(os.path.join(folder, _FILE)):
                _undeletable.add(folder)
        discard(folder)
    return True


def is_corrupt(error: BaseException) -> bool:
    if not isinstance(error, sqlite3.DatabaseError):
        return False
    return _get_primary_code(error) in _CORRUPT_CODES or str(error).startswith(_CORRUPT_MESSAGES)


def is_busy(error: BaseException) -> bool:
    """Return whether the error says that another process has the file locked."""
    return _get_primary_code(error) == sqlite3.SQLITE_BUSY


def _get_primary_code(error: BaseException) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
