"""Reading the index, for the store's own use. Other packages ask `store/queries/`."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from zlib import crc32

from git_cairn.records.entry import Row
from git_cairn.records.kinds import parse_record
from git_cairn.store.index.database import IN_JSON_ARRAY, IS_SHAREABLE, load_json, to_json_array

# The kinds of the rows that say only "a ledger holds a record of this name".
UNKNOWN = "?unknown"
PURGED = "?purged"

MAY_EXPIRE = """r.body GLOB '*"expires":*'"""
"""SQL that is true of every record `r` that expires. An index has those records."""

_IS_NOTED_ON_COMMITS = f"""
    +r.kind IN ('memory', 'handoff', 'session', 'forget', 'unforget') AND {IS_SHAREABLE}
    AND r.seq IN (
        SELECT seq FROM records WHERE commit_id {IN_JSON_ARRAY}
        UNION ALL SELECT seq FROM edges WHERE role = 'mentions' AND key {IN_JSON_ARRAY})"""


class Prefilter(NamedTuple):
    """The tests on a record that need none of its JSON parsed."""

    kinds: Sequence[str]
    types: Sequence[str] = ()
    scopes: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    forgotten: bool = False
    expired: bool = False

    def to_sql(self) -> tuple[str, list[str]]:
        """Return a condition on `records r`, and its parameters."""
        clauses = [f"r.kind IN ({_make_placeholders(self.kinds)})"]
        values = list(self.kinds)
        if self.types:
            clauses.append(f"coalesce(r.type, r.kind) IN ({_make_placeholders(self.types)})")
            values += self.types
        if self.scopes:
            clauses.append(f"r.scope IN ({_make_placeholders(self.scopes)})")
            values += self.scopes
        if self.since:
            clauses.append("r.time >= ?")
            values.append(self.since)
        if self.until:
            clauses.append("r.time < ?")
            values.append(self.until)
        if self.forgotten:
            clauses.append("r.id IN (SELECT id FROM records WHERE kind = 'forget')")
        elif self.expired:
            clauses.append(MAY_EXPIRE)
        return " AND ".join(clauses), values


def _make_placeholders(values: Sequence[str]) -> str:
    return ", ".join("?" * len(values))


def hash_text(text: str) -> int:
    """Return the digest by which the records with a text are found. Digests can collide."""
    return crc32(text.encode(errors="replace"))


def select_rows(db: sqlite3.Connection, where: str, parameters: Sequence[object] = ()) -> list[Row]:
    """Return the rows that meet a condition on `records r`."""
    query = f"SELECT r.seq, r.name, r.commit_id, r.wait, r.body FROM records r WHERE {where}"
    return [
        Row(seq, name, commit, wait, parse_record(load_json(stored)))
        for seq, name, commit, wait, stored in db.execute(query, parameters)
    ]


def load_by_names(db: sqlite3.Connection, names: Iterable[str]) -> list[Row]:
    return select_rows(db, f"r.name {IN_JSON_ARRAY}", [to_json_array(names)])


def load_by_ids(db: sqlite3.Connection, ids: Iterable[str]) -> list[Row]:
    return select_rows(db, f"r.id {IN_JSON_ARRAY}", [to_json_array(ids)])


def list_places(
    db: sqlite3.Connection, seqs: Iterable[int]
) -> list[tuple[int, str | None, str | None, int | None]]:
    """Return the number, ID, commit and wait of each of these records, without parsing it."""
    query = f"SELECT seq, id, commit_id, wait FROM records WHERE seq {IN_JSON_ARRAY}"
    return db.execute(query, [to_json_array(seqs)]).fetchall()


def list_newest_seqs(
    db: sqlite3.Connection, prefilter: Prefilter, among: Iterable[int] | None = None
) -> list[int]:
    """Return the records that pass the prefilter, newest first."""
    condition, values = prefilter.to_sql()
    if among is not None:
        condition += f" AND r.seq {IN_JSON_ARRAY}"
        values.append(to_json_array(among))
    query = f"SELECT r.seq FROM records r WHERE {condition} ORDER BY r.time DESC"
    return [seq for (seq,) in db.execute(query, values)]


def find_ids_by_prefix(
    db: sqlite3.Connection, prefix: str, kinds: Iterable[str], limit: int
) -> dict[str, str]:
    """Return the first IDs that start so, among entries of these kinds, each with its kind."""
    query = f"""
        SELECT id, kind FROM records WHERE id >= ? AND id < ? AND +kind {IN_JSON_ARRAY}
        GROUP BY id ORDER BY id LIMIT ?"""
    return dict(db.execute(query, [prefix, prefix + "\x7f", to_json_array(kinds), limit]))


def load_source_tips(db: sqlite3.Connection) -> dict[str, str]:
    """Return the tip up to which each source has been read, by the source's name."""
    return dict(db.execute("SELECT name, tip FROM sources WHERE tip IS NOT NULL"))


def has_stale_notes(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM stale_notes WHERE absent = 0").fetchone() is not None


def has_kind(db: sqlite3.Connection, kind: str) -> bool:
    return db.execute("SELECT 1 FROM records WHERE kind = ?", [kind]).fetchone() is not None


def is_purged(db: sqlite3.Connection, id_or_name: str) -> bool:
    query = "SELECT 1 FROM edges WHERE role = 'purges' AND key = ?"
    return db.execute(query, [id_or_name]).fetchone() is not None


def filter_shareable(db: sqlite3.Connection, names: Iterable[str]) -> set[str]:
    """Return those of the names that are in a ledger of the user's own repository."""
    query = f"SELECT name FROM records r WHERE name {IN_JSON_ARRAY} AND {IS_SHAREABLE}"
    return {name for (name,) in db.execute(query, [to_json_array(names)])}


def has_waiting(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM records WHERE wait IS NOT NULL").fetchone() is not None


def load_active_waits(db: sqlite3.Connection) -> list[Row]:
    """Return the `wait` records that still hold some record back."""
    return select_rows(db, "r.seq IN (SELECT wait FROM records WHERE wait IS NOT NULL)")


def list_waiting_names(db: sqlite3.Connection, wait_seq: int) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM records WHERE wait = ?", [wait_seq])]


def list_placing_names(db: sqlite3.Connection, names: Iterable[str]) -> list[str]:
    """Return the names of the `attach` and `wait` records that place these records."""
    query = f"""
        SELECT DISTINCT name FROM edges JOIN records USING (seq)
        WHERE role = 'places' AND key {IN_JSON_ARRAY} ORDER BY 1"""
    return [name for (name,) in db.execute(query, [to_json_array(names)])]


def list_memory_records_on(db: sqlite3.Connection, commits: Iterable[str]) -> list[str]:
    """Return the names of the revisions and forgettings of memories on these commits."""
    query = f"""
        SELECT name FROM records
        WHERE commit_id {IN_JSON_ARRAY} AND kind IN ('memory', 'forget', 'unforget')"""
    return [name for (name,) in db.execute(query, [to_json_array(commits)])]


def load_for_note(db: sqlite3.Connection, commits: Iterable[str], limit: int) -> list[Row]:
    """Return the latest shareable records that were written on these commits or mention them."""
    array = to_json_array(commits)
    where = f"{_IS_NOTED_ON_COMMITS} ORDER BY r.time DESC LIMIT ?"
    return select_rows(db, where, [array, array, limit])


def count_for_note(db: sqlite3.Connection, commits: Iterable[str]) -> int:
    array = to_json_array(commits)
    query = f"SELECT count(*) FROM records r WHERE {_IS_NOTED_ON_COMMITS}"
    return int(db.execute(query, [array, array]).fetchone()[0])


def load_other_records(db: sqlite3.Connection, rows: Sequence[Row]) -> list[Row]:
    """Return the rest of the records of the entries to which these rows belong."""
    ids = to_json_array({row.record.id for row in rows})
    seqs = to_json_array(row.seq for row in rows)
    where = f"r.id {IN_JSON_ARRAY} AND r.seq NOT {IN_JSON_ARRAY} AND +r.kind != 'session'"
    return select_rows(db, where, [ids, seqs])
