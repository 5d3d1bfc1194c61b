"""The sources of the index's records: how far each was read, what it holds, and what is wrong."""

import sqlite3
from collections.abc import Collection, Mapping
from typing import NamedTuple

from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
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


def copy_from_twin(db: sqlite3.Connection, source: Source, tip: str | None) -> bool:
    """Give a source the records of another that was read at this tip, if there is one.

    What was fetched and what sync last saw are mostly one commit, which need not be read twice.
    """
    query = "SELECT source, name, tip, whole FROM sources WHERE tip = ? AND whole"
    for twin in map(Source._make, db.execute(query, [tip]).fetchall()):
        if twin.is_shared == source.is_shared:
            numbers = [source.number, twin.number]
            db.execute(
                "INSERT OR IGNORE INTO held SELECT seq, ? FROM held WHERE source = ?", numbers
            )
            db.execute(
                "INSERT OR IGNORE INTO faults SELECT ?, path, why FROM faults WHERE source = ?",
                numbers,
            )
            save_tip(db, source, tip, is_complete=True)
            return True
    return False


def list_record_names(db: sqlite3.Connection, source: Source) -> set[str]:
    query = "SELECT name FROM held JOIN records USING (seq) WHERE source = ?"
    return {name for (name,) in db.execute(query, [source.number])}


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
