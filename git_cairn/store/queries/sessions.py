"""Questions about the records of sessions, and about the memories that sessions wrote."""

from collections.abc import Iterable

from git_cairn.records.entry import Row, time_order
from git_cairn.records.revision import SHARED
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.ledger.locations import OWN
from git_cairn.store.links import graph
from git_cairn.store.queries.records import select_rows
from git_cairn.store.store import Store

_KINDS = "('session', 'annotation')"
_WRITTEN_IN = "json_extract(body, '$.session')"


def load_revisions(store: Store, ids: Iterable[str]) -> list[Row]:
    return select_rows(store, f"r.id {IN_JSON_ARRAY} AND +r.kind = 'session'", [to_json_array(ids)])


def load_own_annotations(store: Store, ids: Iterable[str]) -> list[Row]:
    """Return the annotations on these sessions that were written in this clone, oldest first.

    An annotation has no scope, so only its ledger tells it from one that came from a remote or
    in an outbox.
    """
    where = f"""r.about {IN_JSON_ARRAY} AND +r.kind = 'annotation' AND EXISTS (
        SELECT 1 FROM held h JOIN sources s USING (source) WHERE h.seq = r.seq AND (
            s.name GLOB 'private:{OWN}*' OR s.name GLOB 'personal:{OWN}*' OR s.name GLOB 'spool:*'
        ))"""
    return sorted(select_rows(store, where, [to_json_array(ids)]), key=time_order)


def list_newest_ids(store: Store, max_revisions: int = -1) -> list[str]:
    """Return the IDs of the sessions that are not subagents, the last active first."""
    query = """SELECT id FROM records WHERE kind = 'session' AND +type IS NULL
        ORDER BY time DESC, seq DESC LIMIT ?"""
    rows = store.db.execute(query, [max_revisions])
    return list(dict.fromkeys(session_id for (session_id,) in rows))


def list_ids_by_commits(store: Store, commits: Iterable[str]) -> list[str]:
    """Return the sessions that made these commits or ones whose work they hold, newest first."""
    query = f"""SELECT r.id FROM edges e JOIN records r USING (seq)
        WHERE e.role = 'mentions' AND e.key {IN_JSON_ARRAY} AND +r.kind = 'session'
        ORDER BY r.time DESC"""
    origins = graph.list_origins(store.db, commits)
    return [session_id for (session_id,) in store.db.execute(query, [to_json_array(origins)])]


def list_ids_changed_after(store: Store, seq: int | None) -> list[str]:
    """Return the sessions that have gained a revision or an annotation. With no `seq`, all."""
    if seq is None:
        rows = store.db.execute(f"SELECT coalesce(id, about) FROM records WHERE kind IN {_KINDS}")
    else:
        query = f"SELECT coalesce(id, about) FROM records WHERE seq > ? AND +kind IN {_KINDS}"
        rows = store.db.execute(query, [seq])
    return [session_id for (session_id,) in rows]


def start_tracking(store: Store) -> None:
    """Make the index note each session that loses a record, and index memories by session."""
    store.db.execute("CREATE TABLE sessions_due (id TEXT PRIMARY KEY) WITHOUT ROWID")
    store.db.execute(
        f"""CREATE TRIGGER sessions_follow AFTER DELETE ON records WHEN old.kind IN {_KINDS}
        BEGIN INSERT OR IGNORE INTO sessions_due VALUES (coalesce(old.id, old.about)); END"""
    )
    store.db.execute(
        f"""CREATE INDEX sessions_memories ON records (kind, {_WRITTEN_IN})
        WHERE kind = 'memory' AND {_WRITTEN_IN} IS NOT NULL"""
    )


def list_ids_with_losses(store: Store) -> list[str]:
    """Return the sessions that have lost a record since `clear_losses`."""
    return [session_id for (session_id,) in store.db.execute("SELECT id FROM sessions_due")]


def clear_losses(store: Store) -> None:
    store.db.execute("DELETE FROM sessions_due")


def find_memories_written_in(store: Store, session_id: str) -> dict[str, str]:
    """Return when each memory that names this session was first written, oldest first."""
    query = f"""SELECT id, min(time) FROM records WHERE kind = 'memory' AND {_WRITTEN_IN} = ?
        GROUP BY +id ORDER BY 2"""
    return dict(store.db.execute(query, [session_id]))


def filter_always_shared(store: Store, ids: Iterable[str]) -> set[str]:
    """Return those of the entries that have never had a scope other than the shared one."""
    query = f"SELECT id FROM records WHERE id {IN_JSON_ARRAY} GROUP BY id HAVING min(scope = ?)"
    return {entry_id for (entry_id,) in store.db.execute(query, [to_json_array(ids), SHARED])}
