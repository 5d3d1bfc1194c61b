"""The full-text index of frames.

It is a file beside the index, so that no other command pays for its bulk. Frame 0 of each
session is its title, its summary and its notes.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from git_cairn.records.session import Part
from git_cairn.sessions import catalogue
from git_cairn.sessions.session import Session, load_sessions
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.queries.search import build_like_pattern
from git_cairn.store.store import Store

MAX_COUNTED = 5000
"""Counting the frames that hold a word stops here."""
_MAX_RANKED = 4 * MAX_COUNTED
_FILE = "frames.sqlite"
_TABLES = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS parts (
    session TEXT, name TEXT, first INTEGER, PRIMARY KEY (session, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS frames (
    seq INTEGER PRIMARY KEY, session TEXT, n INTEGER, role TEXT, time TEXT, text TEXT);
CREATE INDEX IF NOT EXISTS frames_session ON frames (session, n);
CREATE VIRTUAL TABLE IF NOT EXISTS said
    USING fts5(text, content=frames, content_rowid=seq, tokenize='porter unicode61');
CREATE TRIGGER IF NOT EXISTS frames_go AFTER DELETE ON frames
    BEGIN INSERT INTO said (said, rowid, text) VALUES ('delete', old.seq, old.text); END;
PRAGMA user_version = 1;
COMMIT;
"""
_SELECT_HITS = "SELECT session, n, role, time, text FROM frames"
_MAX_BATCH_SESSIONS = 200
_MAX_BATCH_PARTS = 500
_MAX_BATCH_FRAMES = 5000
_BUSY_SECONDS = 600


class Hit(NamedTuple):
    session: str
    n: int
    role: str
    time: str | None
    text: str
    score: float = 1.0


class _MissingPart(NamedTuple):
    session: str
    part: Part
    first_frame: int


class FrameIndex:
    """The queries on the index. A word is letters and digits alone, and needs no escaping."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def estimate_size(self) -> int:
        return _get_latest_seq(self._db)

    def count_frames_with(self, word: str) -> int:
        query = "SELECT count(*) FROM (SELECT 1 FROM said WHERE said MATCH ? LIMIT ?)"
        return int(self._db.execute(query, [f'"{word}"', MAX_COUNTED]).fetchone()[0])

    def filter_frames_with(self, word: str, seqs: Iterable[int]) -> list[int]:
        query = f"SELECT rowid FROM said WHERE said MATCH ? AND rowid {IN_JSON_ARRAY}"
        return [seq for (seq,) in self._db.execute(query, [f'"{word}"', to_json_array(seqs)])]

    def rank_frames(self, words: Iterable[str], operator: str) -> Iterator[tuple[int, str, float]]:
        """Yield the seq, session and BM25 of the latest matches, best first.

        `operator` is AND or OR.
        """
        query = """SELECT f.seq, f.session, -m.score FROM frames f JOIN (
            SELECT rowid, bm25(said) AS score FROM said WHERE said MATCH ?
            ORDER BY rowid DESC LIMIT ?
        ) m ON f.seq = m.rowid ORDER BY m.score, f.seq"""
        return self._db.execute(query, [_join_words(words, operator), _MAX_RANKED])

    def find_sessions_with(self, words: Iterable[str]) -> set[str]:
        """Return the sessions in which one frame has all these words."""
        query = """SELECT DISTINCT session FROM frames
            WHERE seq IN (SELECT rowid FROM said WHERE said MATCH ?)"""
        return {session for (session,) in self._db.execute(query, [_join_words(words, "AND")])}

    def find_sessions_that_may_hold(self, text: str) -> set[str]:
        """Return every session with this text, in any case, and few others."""
        # LIKE reads no further than a NUL.
        query = """SELECT session FROM frames
            WHERE text LIKE ? OR instr(CAST(text AS BLOB), x'00')"""
        return {session for (session,) in self._db.execute(query, [build_like_pattern(text)])}

    def load_frame(self, seq: int) -> Hit:
        return Hit(*self._db.execute(f"{_SELECT_HITS} WHERE seq = ?", [seq]).fetchone())

    def iter_frames(self, session: str) -> Iterator[Hit]:
        for row in self._db.execute(f"{_SELECT_HITS} WHERE session = ? ORDER BY n", [session]):
            yield Hit(*row)


@contextmanager
def open_index(store: Store) -> Iterator[FrameIndex]:
    """Open the index of frames, and bring it up to date with the sessions."""
    catalogue.catch_up(store)
    path = os.path.join(store.folder, _FILE)
    # Where the index cannot be written, the store's folder is a scratch copy without this file.
    original = os.path.join(database.folder_in(store.home), _FILE)
    if store.index.is_temporary and os.path.exists(original):
        import shutil

        with closing(_connect_read_only(original)) as db:
            if _is_current(store, db):
                yield FrameIndex(db)
                return
        try:
            shutil.copyfile(original, path)
        except OSError:
            path = ":memory:"
    with closing(database.connect_or_use_memory(path)) as db:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;")
        if not database.has_tables(db):
            db.executescript(_TABLES)
        _update_index(store, db)
        yield FrameIndex(db)


def catch_up(store: Store) -> None:
    """Bring the index of frames up to date, so that the next search need not."""
    if store.has("session") or os.path.exists(os.path.join(store.folder, _FILE)):
        with open_index(store):
            pass


def _is_current(store: Store, db: sqlite3.Connection) -> bool:
    try:
        return _get_version(db) == catalogue.get_version(store)
    except sqlite3.OperationalError:
        return False


def _connect_read_only(path: str) -> sqlite3.Connection:
    from urllib.parse import quote

    uri = f"file:{quote(os.fsencode(path))}?mode=ro"
    return sqlite3.connect(uri, timeout=_BUSY_SECONDS, uri=True)


def _join_words(words: Iterable[str], operator: str) -> str:
    return f" {operator} ".join(f'"{word}"' for word in words)


def _get_version(db: sqlite3.Connection) -> int:
    return int(database.get_meta(db, "version") or 0)


def _get_latest_seq(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM frames").fetchone()[0])


def _update_index(store: Store, db: sqlite3.Connection) -> None:
    indexed_version = _get_version(db)
    current_version = catalogue.get_version(store)
    if indexed_version == current_version:
        return
    if indexed_version > current_version:
        indexed_version = 0  # The catalogue was rebuilt, and counts from the start again.
    versions = catalogue.list_versions(store)
    changed = [session_id for session_id in versions if versions[session_id] > indexed_version]
    for start in range(0, len(changed), _MAX_BATCH_SESSIONS):
        with database.transaction(db):
            sessions = load_sessions(store, changed[start : start + _MAX_BATCH_SESSIONS])
            _index_sessions(store, db, list(sessions.values()))
    with database.transaction(db):
        indexed = [session for (session,) in db.execute("SELECT DISTINCT session FROM frames")]
        _drop_sessions(db, [session for session in indexed if session not in versions])
        database.put_meta(db, "version", str(current_version))


def _index_sessions(store: Store, db: sqlite3.Connection, sessions: list[Session]) -> None:
    missing = []
    for session in sessions:
        missing += _drop_outdated_frames(db, session)
    last_indexed_seq = _get_latest_seq(db)
    for session in sessions:
        notes = [note.text for note in session.notes]
        text = "\n".join([session.title, session.closing_summary, *notes])
        db.execute("INSERT INTO frames VALUES (NULL, ?, 0, '', NULL, ?)", [session.id, text])
    for batch in _split_into_batches(missing):
        _insert_parts(store, db, batch)
    query = "INSERT INTO said (rowid, text) SELECT seq, text FROM frames WHERE seq > ?"
    db.execute(query, [last_indexed_seq])


def _drop_sessions(db: sqlite3.Connection, ids: list[str]) -> None:
    if not ids:
        return
    db.execute(f"DELETE FROM parts WHERE session {IN_JSON_ARRAY}", [to_json_array(ids)])
    db.execute(f"DELETE FROM frames WHERE session {IN_JSON_ARRAY}", [to_json_array(ids)])
    # Without this, the words of a purged session would stay in the file.
    db.execute("INSERT INTO said (said) VALUES ('optimize')")


def _drop_outdated_frames(db: sqlite3.Connection, session: Session) -> list[_MissingPart]:
    """Drop the frames that the session no longer has, and return its parts that are not here."""
    indexed = dict(db.execute("SELECT name, first FROM parts WHERE session = ?", [session.id]))
    missing: dict[str, _MissingPart] = {}
    first_frame = 1
    first_outdated = 1
    for part in session.details.parts:
        if missing or indexed.get(part.name) != first_frame:
            missing.setdefault(part.name, _MissingPart(session.id, part, first_frame))
        first_frame += part.frame_count
        if not missing:
            first_outdated = first_frame
    db.execute("DELETE FROM frames WHERE session = ? AND n = 0", [session.id])
    db.execute("DELETE FROM frames WHERE session = ? AND n >= ?", [session.id, first_outdated])
    db.execute("DELETE FROM parts WHERE session = ? AND first >= ?", [session.id, first_outdated])
    return list(missing.values())


def _split_into_batches(missing_parts: list[_MissingPart]) -> Iterator[list[_MissingPart]]:
    batch: list[_MissingPart] = []
    frame_count = 0
    for missing in missing_parts:
        batch.append(missing)
        frame_count += missing.part.frame_count
        if frame_count >= _MAX_BATCH_FRAMES or len(batch) == _MAX_BATCH_PARTS:
            yield batch
            batch = []
            frame_count = 0
    yield batch


def _insert_parts(store: Store, db: sqlite3.Connection, batch: list[_MissingPart]) -> None:
    from git_cairn.sessions import parts

    records = parts.load_records(store, [missing.part.name for missing in batch])
    for session_id, part, first_frame in batch:
        record = records.get(part.name)
        if record is None or not parts.is_as_listed(record, session_id, part):
            continue
        db.execute(
            "INSERT OR REPLACE INTO parts VALUES (?, ?, ?)", [session_id, part.name, first_frame]
        )
        rows = [
            (session_id, number, frame.role, frame.time, frame.text)
            for number, frame in enumerate(record.frames, first_frame)
        ]
        db.executemany("INSERT INTO frames VALUES (NULL, ?, ?, ?, ?, ?)", rows)
