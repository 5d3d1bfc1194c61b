"""Questions about the records of memories, whichever branch can see them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from git_cairn.records.entry import Row
from git_cairn.records.format import JsonObject
from git_cairn.store.index.database import IN_JSON_ARRAY, load_json, to_json_array
from git_cairn.store.index.lookups import MAY_EXPIRE, PURGED, hash_text
from git_cairn.store.queries.records import select_rows
from git_cairn.store.store import Store
from git_cairn.store.view import View

# What can be moved to another commit: all but the records that belong everywhere.
_IS_MOVABLE = "+r.kind IN ('memory', 'forget', 'unforget') AND r.commit_id IS NOT NULL"


class StoredRecord(NamedTuple):
    fields: JsonObject
    sources: list[str]
    """The names of the ledgers, spools and outboxes that hold it."""


def load_by_text(store: Store, text: str) -> list[Row]:
    """Return the revisions that may have this text. They are found by a hash, which can collide."""
    return select_rows(store, "r.digest = ?", [hash_text(text)])


def load_waiting(store: Store) -> list[Row]:
    return select_rows(store, "r.wait IS NOT NULL")


def load_movable(store: Store) -> list[Row]:
    """Return the revisions and forgettings that belong to a commit, or wait for one."""
    return select_rows(store, _IS_MOVABLE)


def load_movable_by_ids(store: Store, ids: Iterable[str]) -> list[Row]:
    return select_rows(store, f"r.id {IN_JSON_ARRAY} AND {_IS_MOVABLE}", [to_json_array(ids)])


def load_movable_written_on(store: Store, branch: str) -> list[Row]:
    return select_rows(store, f"{_IS_MOVABLE} AND json_extract(r.body, '$.branch') = ?", [branch])


def list_seqs_on_commits(store: Store, commits: Iterable[str]) -> list[int]:
    query = f"SELECT seq FROM records WHERE commit_id {IN_JSON_ARRAY}"
    return [seq for (seq,) in store.db.execute(query, [to_json_array(commits)])]


def list_event_seqs(store: Store, new: View, old: View | None) -> list[int]:
    """Return the revisions and forgettings of memories that only `new` sees, newest first."""
    # Entries of other kinds are forgotten with the same records.
    query = """
        SELECT seq, commit_id, wait FROM records r
        WHERE r.kind IN ('memory', 'forget', 'unforget') AND (
            r.kind = 'memory'
            OR EXISTS (SELECT 1 FROM records o WHERE o.id = r.id AND +o.kind = 'memory'))
        ORDER BY time DESC"""
    return [
        seq
        for seq, commit, wait in store.db.execute(query)
        if new.sees(commit, wait) and not (old and old.sees(commit, wait))
    ]


def list_revision_places(store: Store) -> list[tuple[int, str, str | None, int | None, bool]]:
    """Return the number, ID, commit and wait of each revision, newest first, and if it is plain.

    A plain revision is the only record of its memory, never expires, and is not a scope's copy.
    """
    query = f"""
        SELECT seq, id, commit_id, wait, id NOT IN (
            SELECT id FROM records WHERE id IS NOT NULL GROUP BY id HAVING count(*) > 1
            UNION ALL SELECT id FROM records r WHERE kind = 'memory' AND {MAY_EXPIRE}
            UNION ALL SELECT id FROM records WHERE kind = 'memory' AND body GLOB '*"copy_of":*')
        FROM records WHERE kind = 'memory' ORDER BY time DESC"""
    return store.db.execute(query).fetchall()


def list_ids_relating_to(store: Store, entry_id: str) -> list[str]:
    """Return the entries of which some revision states a relation to this one."""
    query = "SELECT id FROM edges JOIN records USING (seq) WHERE role = 'relates' AND key = ?"
    return [other_id for (other_id,) in store.db.execute(query, [entry_id])]


def iter_stored_records(store: Store) -> Iterator[StoredRecord]:
    """Yield every record that is not purged, each after those that it names."""
    query = """
        SELECT r.body, (
            SELECT group_concat(s.name, ' ') FROM held JOIN sources s USING (source)
            WHERE seq = r.seq)
        FROM records r WHERE r.kind != ?
        ORDER BY r.kind IN ('attach', 'wait'), json_array_length(r.body, '$.supersedes'),
            r.time, r.name"""
    for stored, sources in store.db.execute(query, [PURGED]):
        yield StoredRecord(load_json(stored), sources.split(" "))


def was_written_in(store: Store, session_id: str) -> bool:
    """Whether a conversation wrote any of the latest memories."""
    query = """
        SELECT 1 FROM (SELECT body FROM records WHERE kind = 'memory' ORDER BY time DESC LIMIT 200)
        WHERE json_extract(body, '$.session') = ?"""
    return store.db.execute(query, [session_id]).fetchone() is not None
