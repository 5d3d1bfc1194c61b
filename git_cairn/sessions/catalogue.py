"""The tables that follow the records of sessions, so that listing thousands parses none.

`sessions` has a row for each, ready to print. `sessions_sources` has the transcripts that have
been read, so that an import passes over those which have not changed.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import NamedTuple

from git_cairn.sessions.session import Session, load_sessions
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.queries import records
from git_cairn.store.queries import sessions as queries
from git_cairn.store.store import Store
from git_cairn.text import one_line

_LAST_SEQ_KEY = "sessions.level"
_VERSION_KEY = "sessions.version"
_BATCH_SIZE = 500
_MAX_LIMIT = 10**9
_TABLES = (
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY, agent TEXT, title TEXT, started TEXT, ended TEXT, branch TEXT,
        prompts INTEGER, parent TEXT, subagent INTEGER, closed INTEGER, spells TEXT, origins TEXT,
        version INTEGER, json TEXT)""",
    "CREATE INDEX sessions_ended ON sessions (ended, id)",
    "CREATE INDEX sessions_parent ON sessions (parent) WHERE parent IS NOT NULL",
    """CREATE TABLE sessions_sources (
        only TEXT, path BLOB, stamp TEXT, PRIMARY KEY (only, path)) WITHOUT ROWID""",
)


class Listed(NamedTuple):
    """A session as a list shows it. Its text is already plain, and on one line."""

    id: str
    agent: str
    title: str
    started: str
    ended: str
    branch: str | None
    prompts: int
    parent: str | None
    subagent: bool
    closed: bool
    json: str


class ReadSource(NamedTuple):
    """A transcript as it was when an import read it."""

    selection: str
    """Stands for what that import wanted, if it passed over something. Otherwise it is empty."""
    path: bytes
    stamp: str


def catch_up(store: Store) -> None:
    """Bring the tables up to date with the index's records. Call it before any query here."""
    db = store.db
    last_seq = _get_last_seq(store)
    has_all_records = last_seq is not None and last_seq >= records.get_latest_seq(store)
    if has_all_records and not queries.list_ids_with_losses(store):
        return
    with store.index.cache_lock(), database.transaction(db):
        last_seq = _get_last_seq(store)
        if last_seq is None:
            for table in _TABLES:
                db.execute(table)
            queries.start_tracking(store)
        changed = set(queries.list_ids_changed_after(store, last_seq))
        changed.update(queries.list_ids_with_losses(store))
        if changed:
            _rewrite_rows(store, sorted(changed))
        queries.clear_losses(store)
        database.put_meta(db, _LAST_SEQ_KEY, str(records.get_latest_seq(store)))


def get_version(store: Store) -> int:
    """Return a number that rises whenever a session changes."""
    return int(database.get_meta(store.db, _VERSION_KEY) or 0)


def list_versions(store: Store) -> dict[str, int]:
    """Return the version at which each session last changed, the last active last."""
    return dict(store.db.execute("SELECT id, version FROM sessions ORDER BY ended"))


def list_rows(
    store: Store,
    period: tuple[str, str] | None,
    agent: str | None,
    *,
    subagents: bool,
    limit: int | None,
    with_json: bool,
) -> list[Listed]:
    """Return the sessions, newest first. `period` has the first and last second of interest."""
    conditions = ["1"]
    values: dict[str, object] = {"limit": min(limit or -1, _MAX_LIMIT)}
    if not subagents:
        conditions.append("NOT subagent")
    if agent:
        conditions.append("agent = :agent")
        values["agent"] = agent.lower()
    if period:
        conditions.append(
            """started <= :last AND ended >= :first AND EXISTS (SELECT 1 FROM json_each(spells)
            WHERE json_extract(value, '$[0]') <= :last AND json_extract(value, '$[1]') >= :first)"""
        )
        values["first"], values["last"] = period
    json_column = "json" if with_json else "''"
    query = f"""SELECT {", ".join(Listed._fields[:-1])}, {json_column} FROM sessions
        WHERE {" AND ".join(conditions)} ORDER BY ended DESC, id DESC LIMIT :limit"""
    return [Listed._make(row) for row in store.db.execute(query, values)]


def list_ids(store: Store) -> list[str]:
    """Return every session's ID, newest first."""
    return _select_ids(store, "ORDER BY ended DESC")


def list_ids_starting_with(store: Store, prefix: str) -> list[str]:
    """Return the IDs that begin so, with or without their agent, shortest first."""
    clauses = """WHERE substr(id, 1, length(:prefix)) = :prefix COLLATE NOCASE
        OR substr(id, length(agent) + 2, length(:prefix)) = :prefix COLLATE NOCASE
        ORDER BY length(id), id"""
    return _select_ids(store, clauses, prefix=prefix)


def list_child_ids(store: Store, parent: str) -> list[str]:
    return _select_ids(store, "WHERE parent = :parent ORDER BY started, id", parent=parent)


def load_origins(store: Store) -> dict[str, str]:
    """Return, for the key of each frame at which a fork could begin, the session that has it."""
    rows = store.db.execute("SELECT id, origins FROM sessions WHERE origins IS NOT NULL")
    return {key: session_id for session_id, keys in rows for key in json.loads(keys)}


def load_read_sources(store: Store, selection: str) -> set[tuple[bytes, str]]:
    """Return the path and stamp of each source that was read whole, or for this selection."""
    query = "SELECT path, stamp FROM sessions_sources WHERE only IN ('', ?)"
    return set(store.db.execute(query, [selection]))


def save_read_sources(store: Store, sources: Iterable[ReadSource]) -> None:
    with database.transaction(store.db):
        store.db.executemany("INSERT OR REPLACE INTO sessions_sources VALUES (?, ?, ?)", sources)


def _select_ids(store: Store, clauses: str, **values: str) -> list[str]:
    rows = store.db.execute(f"SELECT id FROM sessions {clauses}", values)
    return [session_id for (session_id,) in rows]


def _get_last_seq(store: Store) -> int | None:
    """Return the last record that the tables reflect, or None if they have yet to be made."""
    last_seq = database.get_meta(store.db, _LAST_SEQ_KEY)
    return None if last_seq is None else int(last_seq)


def _rewrite_rows(store: Store, ids: list[str]) -> None:
    version = get_version(store) + 1
    for start in range(0, len(ids), _BATCH_SIZE):
        batch = ids[start : start + _BATCH_SIZE]
        store.db.execute(f"DELETE FROM sessions WHERE id {IN_JSON_ARRAY}", [to_json_array(batch)])
        rows = [_make_row(session, version) for session in load_sessions(store, batch).values()]
        store.db.executemany(f"INSERT INTO sessions VALUES ({', '.join('?' * 14)})", rows)
    database.put_meta(store.db, _VERSION_KEY, str(version))


def _make_row(session: Session, version: int) -> tuple[object, ...]:
    origins = None
    if session.is_local and session.details.origins:
        origins = json.dumps(session.details.origins)
    return (
        session.id,
        session.agent,
        one_line(session.title, 100),
        session.started,
        session.ended,
        one_line(session.branch or "", 100) or None,
        session.prompts,
        session.parent,
        session.subagent,
        session.closed,
        json.dumps(session.spells),
        origins,
        version,
        json.dumps(session.as_json()),
    )
