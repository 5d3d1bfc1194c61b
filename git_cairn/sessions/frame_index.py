"""Indexing and searching the frames' text, in a file beside the index, so that no other command pays for its bulk."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from git_cairn.search.ranking import idf
from git_cairn.search.words import STOP_WORDS
from git_cairn.sessions import catalogue
from git_cairn.sessions.session import Session, load
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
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

LEAST_SHARE = 0.5
"""Of a query's words, each weighed by its rarity, that a frame must hold."""
_TOOL_WEIGHT = 0.85
_MAX_WORDS = 12
_COMMON = 5000
_FRAMES_EACH = 4
_BATCH_CHARACTERS = 4_000_000
_PIECE = 240
_FRAME = "SELECT session, n, role, time, text FROM frames"

Matcher = Callable[[Sequence[str]], list[int]]


class _Part(NamedTuple):
    session: str
    name: str
    first: int
    frames: int


@contextmanager
def opened(store: Store) -> Iterator[sqlite3.Connection]:
    """Level with the sessions. Frame 0 of each is its title, its summary and its notes."""
    catalogue.level(store)
    path, lasting = (
        os.path.join(store.folder, _FILE),
        os.path.join(database.folder_in(store.home), _FILE),
    )
    if not store.index.writable and os.path.exists(lasting):
        import shutil
        from urllib.parse import quote

        with closing(
            sqlite3.connect(
                f"file:{quote(os.fsencode(lasting))}?mode=ro", timeout=_PATIENCE, uri=True
            )
        ) as db:
            if database.has_tables(db) and database.get_meta(db, "version") == str(
                catalogue.version(store)
            ):
                yield db
                return
        shutil.copyfile(lasting, path)
    with closing(sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None)) as db:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;")
        if not database.has_tables(db):
            db.executescript(_TABLES)
        _level(store, db)
        yield db


def catch_up(store: Store) -> None:
    if not catalogue.is_empty(store) or os.path.exists(os.path.join(store.folder, _FILE)):
        with opened(store):
            pass


def _level(store: Store, db: sqlite3.Connection) -> None:
    mark, now = int(database.get_meta(db, "version") or 0), catalogue.version(store)
    if mark == now:
        return
    held = dict(store.db.execute("SELECT id, version FROM sessions ORDER BY ended"))
    changed = [name for name, version in held.items() if version > mark or mark > now]
    for start in range(0, len(changed), _SESSIONS_TOGETHER):
        with database.transaction(db):
            sessions = load(store, changed[start : start + _SESSIONS_TOGETHER]).values()
            newest = db.execute("SELECT coalesce(max(seq), 0) FROM frames").fetchone()[0]
            missing = [part for session in sessions for part in _outdate(db, session)]
            newest = min(
                newest, db.execute("SELECT coalesce(max(seq), 0) FROM frames").fetchone()[0]
            )
            db.executemany(
                "INSERT INTO frames VALUES (NULL, ?, 0, '', NULL, ?)", map(_opening, sessions)
            )
            for batch in _batches(missing):
                _insert(store, db, batch)
            db.execute(
                "INSERT INTO said (rowid, text) SELECT seq, text FROM frames WHERE seq > ?",
                [newest],
            )
    with database.transaction(db):
        gone = to_json_array(
            name
            for (name,) in db.execute("SELECT DISTINCT session FROM frames")
            if name not in held
        )
        db.execute(f"DELETE FROM parts WHERE session {IN_JSON_ARRAY}", [gone])
        if db.execute(f"DELETE FROM frames WHERE session {IN_JSON_ARRAY}", [gone]).rowcount:
            db.execute(
                "INSERT INTO said (said) VALUES ('optimize')"
            )  # or the words of a purged session would stay
        database.put_meta(db, "version", str(now))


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
    return session.id, "\n".join(
        [session.title, session.closing_summary, *(note.text for note in session.notes)]
    )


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


class Hit(NamedTuple):
    session: str
    n: int
    role: str
    time: str | None
    text: str
    score: float = 1.0


def words_of(query: str) -> list[str]:
    found = dict.fromkeys(
        word for word in re.findall(r"[^\W_]+", query.lower()) if word not in STOP_WORDS
    )
    return list(found)[:_MAX_WORDS]


def by_words(db: sqlite3.Connection, words: Sequence[str], most: int) -> list[Hit]:
    """Best first, scored from 0 to 1, with their text cut to the telling part."""
    total = db.execute("SELECT coalesce(max(seq), 0) FROM frames").fetchone()[0]
    counting = f"SELECT count(*) FROM (SELECT 1 FROM said WHERE said MATCH ? LIMIT {_COMMON})"
    holding = {word: db.execute(counting, [f'"{word}"']).fetchone()[0] for word in words}
    if not (present := [f'"{word}"' for word in words if holding[word]]):
        return []
    rare = [f'"{word}"' for word in words if 0 < holding[word] < _COMMON]
    strength = _candidates(
        db, dict.fromkeys(filter(None, (" AND ".join(present), " OR ".join(rare)))), most
    )
    # A word that no frame holds counts as a middling one: it is more often the asker's wording than the subject.
    weights = {word: idf(count, total) for word, count in holding.items() if count}
    whole = sum(weights.values()) * (1 + (len(words) - len(weights)) / len(weights) * 0.75)
    shares = dict.fromkeys(strength, 0.0)
    for word, weight in weights.items():
        for (seq,) in db.execute(
            f"SELECT rowid FROM said WHERE said MATCH ? AND rowid {IN_JSON_ARRAY}",
            [f'"{word}"', to_json_array(shares)],
        ):
            shares[seq] += weight / whole
    best: dict[str, Hit] = {}
    strongest = max(strength.values(), default=1.0)
    for seq in (seq for seq, share in shares.items() if share >= LEAST_SHARE - 1e-9):
        hit = Hit(*db.execute(f"{_FRAME} WHERE seq = ?", [seq]).fetchone())
        score = (
            min(1, shares[seq])
            * (0.7 + 0.3 * strength[seq] / strongest)
            * (_TOOL_WEIGHT if hit.role == "tool" else 1)
        )
        if hit.session not in best or (score, -hit.n) > (
            best[hit.session].score,
            -best[hit.session].n,
        ):
            best[hit.session] = hit._replace(score=score)
    ranked = sorted(best.values(), key=lambda hit: hit.score, reverse=True)[:most]
    return [hit._replace(text=_telling(hit.text, words)) for hit in ranked]


def _candidates(db: sqlite3.Connection, queries: dict[str, None], most: int) -> dict[int, float]:
    """By BM25, a few frames each of the best sessions among the latest matches."""
    sql = f"""SELECT f.seq, f.session, -m.score FROM frames f JOIN
        (SELECT rowid, bm25(said) AS score FROM said WHERE said MATCH ? ORDER BY rowid DESC LIMIT {4 * _COMMON}) m
        ON f.seq = m.rowid ORDER BY m.score, f.seq"""
    found: dict[int, float] = {}
    for query in queries:
        taken: dict[str, int] = {}
        for seq, session, score in db.execute(sql, [query]):
            if taken.get(session, 0) < _FRAMES_EACH and (session in taken or len(taken) < most):
                taken[session] = taken.get(session, 0) + 1
                found.setdefault(seq, max(score, 1e-9))
    return found


def by_pattern(
    db: sqlite3.Connection,
    sessions: Sequence[str],
    matcher: Matcher,
    most: int,
    exact: str | None = None,
) -> list[Hit]:
    """The first match in each of these sessions, in their order."""
    found: dict[str, Hit] = {}
    for batch in _hit_batches(db, sessions, exact):
        for place in matcher([hit.text for hit in batch]):
            if batch[place].session not in found or not found[batch[place].session].n:
                found[batch[place].session] = batch[place]
        if len(found) >= most:
            break
    hits = list(found.values())[:most]
    pieces = [(at, piece) for at, hit in enumerate(hits) for piece in _pieces(hit.text)]
    matching = (
        dict(pieces[place] for place in reversed(matcher([piece for _, piece in pieces])))
        if hits
        else {}
    )
    return [hit._replace(text=matching.get(at, hit.text[:_PIECE])) for at, hit in enumerate(hits)]


def _hit_batches(
    db: sqlite3.Connection, sessions: Sequence[str], exact: str | None
) -> Iterator[list[Hit]]:
    # The words at either end of an exact text may be parts of longer ones. Those between narrow the search.
    between = re.findall(r"(?<=[ -/:-@\[-`{-~])[A-Za-z0-9]+(?=[ -/:-@\[-`{-~])", exact or "")[
        :_MAX_WORDS
    ]
    if between:
        sql = "SELECT DISTINCT session FROM frames WHERE seq IN (SELECT rowid FROM said WHERE said MATCH ?)"
        likely = {
            name for (name,) in db.execute(sql, [" AND ".join(f'"{word}"' for word in between)])
        }
        sessions = [name for name in sessions if name in likely]
    batch, size = list[Hit](), 0
    for session in sessions:
        for row in db.execute(f"{_FRAME} WHERE session = ? ORDER BY n", [session]):
            batch.append(Hit(*row))
            if (size := size + len(row[-1])) >= _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _pieces(text: str) -> list[str]:
    """Its lines, and overlapping stretches of those that are long."""
    step = _PIECE // 2
    lines = text.split("\n")
    return [
        line[at : at + _PIECE] for line in lines for at in range(0, max(1, len(line) - step), step)
    ]


def _telling(text: str, words: Sequence[str]) -> str:
    starts = [word[: max(4, len(word) - 3)] for word in words]
    return max(_pieces(text), key=lambda piece: sum(map(piece.lower().__contains__, starts)))
