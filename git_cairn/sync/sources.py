"""What the index knows of each ledger that sync deals with."""

import sqlite3
from collections.abc import Iterable

from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.index.intake import PURGED, UNKNOWN
from git_cairn.store.ledger.locations import FETCHED, OWN, PUBLISHED


def held_by(sources: Iterable[int]) -> str:
    """SQL for whether the record `r` is in one of these."""
    return f"EXISTS (SELECT 1 FROM held h WHERE h.seq = r.seq AND h.source IN ({', '.join(map(str, sources))}))"


def numbers(db: sqlite3.Connection, names: Iterable[str]) -> list[int]:
    return [
        number
        for (number,) in db.execute(
            f"SELECT source FROM sources WHERE name {IN_JSON_ARRAY}", [to_json_array(names)]
        )
    ]


def own(db: sqlite3.Connection, ledgers: Iterable[str] = PUBLISHED) -> list[int]:
    return numbers(db, (f"shared:{OWN}{ledger}" for ledger in ledgers))


def fetched(db: sqlite3.Connection, remote: str) -> list[int]:
    return numbers(db, (f"shared:{FETCHED}{remote}/{ledger}" for ledger in PUBLISHED))


def purged_in(db: sqlite3.Connection, sources: Iterable[int]) -> list[str]:
    """The names of the records in these that some tombstone condemns."""
    named = "EXISTS (SELECT 1 FROM edges WHERE role = 'purges' AND key = r.name)"
    query = f"SELECT name FROM records r WHERE kind IN (:purged, :unknown) AND (kind = :purged OR {named})"
    found = db.execute(f"{query} AND {held_by(sources)}", {"purged": PURGED, "unknown": UNKNOWN})
    return [name for (name,) in found]


def faults(db: sqlite3.Connection, source: str) -> dict[str, str]:
    return dict(
        db.execute(
            "SELECT path, why FROM faults JOIN sources USING (source) WHERE name = ?", [source]
        )
    )


def is_whole(db: sqlite3.Connection, source: str) -> bool:
    """In a partial clone, a plain `git fetch` brings a ledger without its records."""
    return (
        db.execute("SELECT 1 FROM sources WHERE name = ? AND NOT whole", [source]).fetchone()
        is None
    )
