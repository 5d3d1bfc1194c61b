"""The frames' text and words, in a file beside the index, so that no other command pays for their bulk."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from git_cairn.index import database
from git_cairn.index.database import AMONG, listed
from git_cairn.sessions import catalogue
from git_cairn.sessions.session import Session, load
from git_cairn.store.store import Store

_FILE = "frames.sqlite"
_TABLES = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS parts (session TEXT, name TEXT, first INTEGER, PRIMARY KEY (session, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS frames (seq INTEGER PRIMARY KEY, session TEXT, n INTEGER, role TEXT, time TEXT, text TEXT);
CREATE INDEX IF NOT EXISTS frames_session ON frames (session, n);
CREATE VIRTUAL TABLE IF NOT EXISTS said
    USING fts5(text, content=frames, content_rowid=seq, tokenize='porter unicode61');
CREATE TRIGGER IF NOT EXISTS frames_go AFTER DELETE ON frames
    BEGIN INSERT INTO said (said, rowid, text) VALUES ('delete', old.seq, old.text); END;
PRAGMA user_version = 1;
COMMIT;
"""
_SESSIONS_TOGETHER = 200
_FRAMES_TOGETHER, _PARTS_TOGETHER = 5000, 500
_PATIENCE = 600


class _Part(NamedTuple):
    session: str
    name: str
    first: int
    frames: int


@contextmanager
def opened(store: Store) -> Iterator[sqlite3.Connection]:
    """Level with the sessions. Frame 0 of each is its title, its summary and its notes."""
    catalogue.level(store)
    path, lasting = os.path.join(store.folder, _FILE), os.path.join(database.folder_in(store.home), _FILE)
    if not store.index.writable and os.path.exists(lasting):
        import shutil
        from urllib.parse import quote

        with closing(sqlite3.connect(f"file:{quote(os.fsencode(lasting))}?mode=ro", timeout=_PATIENCE, uri=True)) as db:
            if database.has_tables(db) and database.get(db, "version") == str(catalogue.version(store)):
                yield db
                return
        shutil.copyfile(lasting, path)
    with closing(sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None)) as db:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;")
        if not database.has_tables(db):
            db.executescript(_TABLES)
        _level(store, db)
        yield db


def level(store: Store) -> None:
    if not catalogue.is_empty(store) or os.path.exists(os.path.join(store.folder, _FILE)):
        with opened(store):
            pass


def _level(store: Store, db: sqlite3.Connection) -> None:
    mark, now = int(database.get(db, "version") or 0), catalogue.version(store)
    if mark == now:
        return
    held = dict(store.db.execute("SELECT id, version FROM sessions ORDER BY ended"))
    changed = [name for name, version in held.items() if version > mark or mark > now]
    for start in range(0, len(changed), _SESSIONS_TOGETHER):
        with database.transaction(db):
            sessions = load(store, changed[start : start + _SESSIONS_TOGETHER]).values()
            newest = db.execute("SELECT coalesce(max(seq), 0) FROM frames").fetchone()[0]
            missing = [part for session in sessions for part in _outdate(db, session)]
            newest = min(newest, db.execute("SELECT coalesce(max(seq), 0) FROM frames").fetchone()[0])
            db.executemany("INSERT INTO frames VALUES (NULL, ?, 0, '', NULL, ?)", map(_opening, sessions))
            for batch in _batches(missing):
                _insert(store, db, batch)
            db.execute("INSERT INTO said (rowid, text) SELECT seq, text FROM frames WHERE seq > ?", [newest])
    with database.transaction(db):
        gone = listed(name for (name,) in db.execute("SELECT DISTINCT session FROM frames") if name not in held)
        db.execute(f"DELETE FROM parts WHERE session {AMONG}", [gone])
        if db.execute(f"DELETE FROM frames WHERE session {AMONG}", [gone]).rowcount:
            db.execute("INSERT INTO said (said) VALUES ('optimize')")  # or the words of a purged session would stay
        database.put(db, "version", str(now))


def _outdate(db: sqlite3.Connection, session: Session) -> list[_Part]:
    """Drops the frames that the session no longer has, and returns the parts that are not here yet."""
    held = dict(db.execute("SELECT name, first FROM parts WHERE session = ?", [session.id]))
    missing, first, kept = dict[str, _Part](), 1, 1
    for part in session.body.get("parts", ()):
        if missing or held.get(part["name"]) != first:
            missing.setdefault(part["name"], _Part(session.id, part["name"], first, part["count"]))
        first += part["count"]
        kept = kept if missing else first
    db.execute("DELETE FROM frames WHERE session = ? AND n = 0", [session.id])
    db.execute("DELETE FROM frames WHERE session = ? AND n >= ?", [session.id, kept])
    db.execute("DELETE FROM parts WHERE session = ? AND first >= ?", [session.id, kept])
    return list(missing.values())


def _opening(session: Session) -> tuple[str, str]:
    return session.id, "\n".join([session.title, session.closing_summary, *(note["text"] for note in session.notes)])


def _batches(missing: list[_Part]) -> Iterator[list[_Part]]:
    batch, size = list[_Part](), 0
    for part in missing:
        batch.append(part)
        if (size := size + part.frames) >= _FRAMES_TOGETHER or len(batch) == _PARTS_TOGETHER:
            yield batch
            batch, size = [], 0
    yield batch


def _insert(store: Store, db: sqlite3.Connection, batch: list[_Part]) -> None:
    from git_cairn.sessions import parts

    found = parts.records(store, [part.name for part in batch])
    for part in batch:
        if (record := found.get(part.name)) and parts.is_part(record, part.session, part.frames):
            db.execute("INSERT OR REPLACE INTO parts VALUES (?, ?, ?)", part[:3])
            frames = enumerate(parts.frames_in(record), part.first)
            rows = ((part.session, n, frame.role, frame.time, frame.text) for n, frame in frames)
            db.executemany("INSERT INTO frames VALUES (NULL, ?, ?, ?, ?, ?)", rows)
