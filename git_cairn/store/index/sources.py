"""The sources of the index's records: how far each was read, what it holds, and what is wrong."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from git_cairn.records.format import RawRecord
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.index.lookups import PURGED
from git_cairn.store.ledger.locations import SEEN


class Source(NamedTuple):
    """A ledger, the spool or an outbox, as the index last saw it."""

    number: int
    name: str
    tip: str | None
    is_complete: bool
    """False while a partial clone lacks some of its objects."""

    @property
    def is_shared(self) -> bool:
        """Whether others can write to it.

        The session remote's ledger is shared, though the private store keeps it.
        """
        return self.name.startswith(("shared:", "outbox:", f"private:{SEEN}"))


def ensure_source(db: sqlite3.Connection, name: str) -> Source:
    """Return the source of this name, which is added if it is new."""
    db.execute("INSERT OR IGNORE INTO sources (name) VALUES (?)", [name])
    query = "SELECT source, name, tip, whole FROM sources WHERE name = ?"
    return Source._make(db.execute(query, [name]).fetchone())


def list_incomplete(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM sources WHERE NOT whole")]


def save_tip(db: sqlite3.Connection, source: Source, tip: str | None, is_complete: bool) -> None:
    query = "UPDATE sources SET tip = ?, whole = ? WHERE source = ?"
    db.execute(query, [tip, is_complete, source.number])


def copy_from_twin(db: sqlite3.Connection, source: Source, tip: str | None) -> set[str] | None:
    """Give a source the records of another that was read at this tip, if there is one.

    What was fetched and what sync last saw are mostly one commit, which need not be read twice.
    Returns the names of the records that the source has to lose, or None if it has no twin.
    """
    query = "SELECT source, name, tip, whole FROM sources WHERE tip = ? AND whole"
    alike = map(Source._make, db.execute(query, [tip]).fetchall())
    twins = [twin for twin in alike if twin.is_shared == source.is_shared]
    if not twins:
        return None
    numbers = [source.number, twins[0].number]
    difference = (
        "SELECT seq FROM held WHERE source = ? EXCEPT SELECT seq FROM held WHERE source = ?"
    )
    gone = db.execute(f"SELECT name FROM records WHERE seq IN ({difference})", numbers).fetchall()
    db.execute("INSERT OR IGNORE INTO held SELECT seq, ? FROM held WHERE source = ?", numbers)
    db.execute("DELETE FROM faults WHERE source = ?", [source.number])
    db.execute("INSERT INTO faults SELECT ?, path, why FROM faults WHERE source = ?", numbers)
    save_tip(db, source, tip, is_complete=True)
    return {name for (name,) in gone}


def list_record_names(db: sqlite3.Connection, source: Source) -> set[str]:
    query = "SELECT name FROM held JOIN records USING (seq) WHERE source = ?"
    return {name for (name,) in db.execute(query, [source.number])}


def list_missing(db: sqlite3.Connection, these: Iterable[str], those: Iterable[str]) -> list[int]:
    """Return the records that these sources hold and those do not, unless they are purged."""
    held = f"""SELECT seq FROM held
        WHERE source IN (SELECT source FROM sources WHERE name {IN_JSON_ARRAY})"""
    query = f"""SELECT seq FROM ({held} EXCEPT {held}) CROSS JOIN records r USING (seq)
        WHERE r.kind != ? AND (r.kind = 'tombstone'
            OR NOT EXISTS (SELECT 1 FROM edges WHERE role = 'purges' AND key = r.name))"""
    values = [to_json_array(these), to_json_array(those), PURGED]
    return [seq for (seq,) in db.execute(query, values)]


def list_held(db: sqlite3.Connection, source_name: str, names: Iterable[str]) -> list[int]:
    """Return those of the records with these names that a source holds."""
    query = f"""SELECT seq FROM records r CROSS JOIN held USING (seq)
        CROSS JOIN sources s USING (source) WHERE r.name {IN_JSON_ARRAY} AND s.name = ?"""
    return [seq for (seq,) in db.execute(query, [to_json_array(names), source_name])]


def list_holders(db: sqlite3.Connection, names: Iterable[str]) -> list[str]:
    """Return the sources that hold any of the records with these names."""
    query = f"""SELECT DISTINCT s.name FROM records r CROSS JOIN held USING (seq)
        CROSS JOIN sources s USING (source) WHERE r.name {IN_JSON_ARRAY}"""
    return [name for (name,) in db.execute(query, [to_json_array(names)])]


def load_records(db: sqlite3.Connection, seqs: Iterable[int]) -> list[RawRecord]:
    """Return these records as a ledger holds them."""
    rows = db.execute(
        f"SELECT name, body FROM records WHERE seq {IN_JSON_ARRAY}", [to_json_array(seqs)]
    )
    return [RawRecord(name, stored.encode(), json.loads(stored)) for name, stored in rows]


def filter_withdrawn(db: sqlite3.Connection, names: Iterable[str]) -> set[str]:
    """Return those of the records that are shared revisions of a memory since made private."""
    # Few memories are private, and the names may be those of a whole ledger.
    query = """SELECT r.name FROM records later CROSS JOIN records r USING (id)
        WHERE later.kind = 'memory' AND later.scope != 'shared'
        AND +r.kind = 'memory' AND r.scope = 'shared' AND (later.time > r.time
            OR r.name IN (SELECT value FROM json_each(later.body, '$.supersedes')))"""
    return {name for (name,) in db.execute(query)}.intersection(names)


def add_record(db: sqlite3.Connection, source: int, seq: int) -> None:
    db.execute("INSERT OR IGNORE INTO held VALUES (?, ?)", [seq, source])


def remove_records(db: sqlite3.Connection, source: int, seqs: Collection[int]) -> list[int]:
    """Note that a source has lost these records, and return those that no source holds now."""
    array = to_json_array(seqs)
    db.execute(f"DELETE FROM held WHERE source = ? AND seq {IN_JSON_ARRAY}", [source, array])
    query = f"SELECT seq FROM held WHERE seq {IN_JSON_ARRAY}"
    still_held = {seq for (seq,) in db.execute(query, [array])}
    return [seq for seq in seqs if seq not in still_held]


def renumber_record(db: sqlite3.Connection, old_seq: int, new_seq: int) -> None:
    db.execute("UPDATE held SET seq = ? WHERE seq = ?", [new_seq, old_seq])


def load_faults(db: sqlite3.Connection, source_name: str) -> dict[str, str]:
    """Return what is wrong in a source, by path."""
    query = "SELECT path, why FROM faults JOIN sources USING (source) WHERE name = ?"
    return dict(db.execute(query, [source_name]))


def has_faults(db: sqlite3.Connection, source: Source) -> bool:
    row = db.execute("SELECT 1 FROM faults WHERE source = ?", [source.number]).fetchone()
    return row is not None


def replace_faults(db: sqlite3.Connection, source: Source, faults: Mapping[str, str]) -> list[str]:
    """Save what is wrong with a source, by path, and return the paths that were not known."""
    known = {path for (path,) in db.execute("SELECT path FROM faults")}
    db.execute("DELETE FROM faults WHERE source = ?", [source.number])
    rows = [(source.number, *fault) for fault in faults.items()]
    db.executemany("INSERT INTO faults VALUES (?, ?, ?)", rows)
    return [path for path in faults if path not in known]
