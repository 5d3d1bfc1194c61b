"""A row for each session, ready to print, so that listing thousands parses none. It follows the index's records."""

from __future__ import annotations

import json
import sqlite3

from git_cairn.sessions.session import Session, load
from git_cairn.sessions.trail import WRITTEN_IN
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store
from git_cairn.text import one_line

_LEVEL = "sessions.level"
_BATCH = 500
_KINDS = "('session', 'annotation')"
_TABLES = (
    """CREATE TABLE sessions (id TEXT PRIMARY KEY, agent TEXT, title TEXT, started TEXT, ended TEXT, branch TEXT,
        prompts INTEGER, parent TEXT, subagent INTEGER, closed INTEGER, spells TEXT, origins TEXT, version INTEGER,
        json TEXT)""",
    "CREATE INDEX sessions_ended ON sessions (ended, id)",
    "CREATE INDEX sessions_parent ON sessions (parent) WHERE parent IS NOT NULL",
    "CREATE TABLE sessions_due (id TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE sessions_sources (only TEXT, path BLOB, stamp TEXT, PRIMARY KEY (only, path)) WITHOUT ROWID",
    f"""CREATE TRIGGER sessions_follow AFTER DELETE ON records WHEN old.kind IN {_KINDS}
        BEGIN INSERT OR IGNORE INTO sessions_due VALUES (coalesce(old.id, old.about)); END""",
    f"""CREATE INDEX sessions_memories ON records (kind, {WRITTEN_IN})
        WHERE kind = 'memory' AND {WRITTEN_IN} IS NOT NULL""",
)
_NEW = f"SELECT coalesce(id, about) FROM records WHERE seq > ? AND +kind IN {_KINDS}"
_ALL = f"SELECT coalesce(id, about) FROM records WHERE kind IN {_KINDS}"


def level(store: Store) -> None:
    db = store.db
    if (
        (mark := database.get_meta(db, _LEVEL)) is not None
        and int(mark) >= _last_seq(db)
        and not _due(db)
    ):
        return
    with store.index.lock(), database.transaction(db):
        if (mark := database.get_meta(db, _LEVEL)) is None:
            for table in _TABLES:
                db.execute(table)
        changed = [
            name
            for (name,) in (db.execute(_ALL) if mark is None else db.execute(_NEW, [int(mark)]))
        ]
        names, now = sorted({*changed, *_due(db)}), version(store) + 1
        for start in range(0, len(names), _BATCH):
            batch = names[start : start + _BATCH]
            db.execute(f"DELETE FROM sessions WHERE id {IN_JSON_ARRAY}", [to_json_array(batch)])
            made = [_row(session, now) for session in load(store, batch).values()]
            db.executemany(f"INSERT INTO sessions VALUES ({', '.join('?' * 14)})", made)
        db.execute("DELETE FROM sessions_due")
        database.put_meta(db, _LEVEL, str(_last_seq(db)))
        if names:
            database.put_meta(db, "sessions.version", str(now))


def version(store: Store) -> int:
    """It rises whenever a session changes, and each row has the one at which it last did."""
    return int(database.get_meta(store.db, "sessions.version") or 0)


def is_empty(store: Store) -> bool:
    return store.db.execute("SELECT 1 FROM records WHERE kind = 'session'").fetchone() is None


def _due(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT id FROM sessions_due")]


def _last_seq(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM records").fetchone()[0])


def _row(session: Session, now: int) -> tuple[object, ...]:
    origins = session.body.get("origins") if session.is_local else None
    return (
        *(session.id, session.agent, one_line(session.title, 100), session.started, session.ended),
        *(one_line(session.branch or "", 100) or None, session.prompts, session.parent),
        *(
            session.subagent,
            session.closed,
            json.dumps(session.spells),
            origins and json.dumps(origins),
        ),
        *(now, json.dumps(session.as_json())),
    )
