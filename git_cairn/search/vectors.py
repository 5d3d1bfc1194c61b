"""Each record's vector in SQLite, and which records have none yet. It needs no numpy."""

import sqlite3
from array import array
from collections.abc import Iterable, Mapping
from math import dist, hypot

from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array

_MODEL = "search.model"


def is_made_by(db: sqlite3.Connection, fingerprint: str) -> bool:
    return database.get_meta(db, _MODEL) == fingerprint


def start_over(db: sqlite3.Connection, fingerprint: str) -> None:
    """Drop the vectors of another model."""
    db.execute("DELETE FROM search_vectors")
    db.execute("UPDATE search_entries SET has_vector = 0 WHERE has_vector")
    database.put_meta(db, _MODEL, fingerprint)


def list_missing(db: sqlite3.Connection, limit: int) -> list[int]:
    """Return the `seq` of records that have no vector, those most likely to be told first."""
    query = (
        "SELECT seq FROM search_entries WHERE NOT has_vector"
        " ORDER BY priority DESC, seq DESC LIMIT ?"
    )
    return [seq for (seq,) in db.execute(query, [limit])]


def count_missing(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM search_entries WHERE NOT has_vector").fetchone()[0])


def save(db: sqlite3.Connection, vectors: Mapping[int, bytes]) -> None:
    """Store vectors by `seq`, but for records that have gone or got one in the meantime."""
    for seq, vector in vectors.items():
        query = "UPDATE search_entries SET has_vector = 1 WHERE seq = ? AND NOT has_vector"
        if db.execute(query, [seq]).rowcount:
            db.execute("INSERT INTO search_vectors (seq, vector) VALUES (?, ?)", [seq, vector])


def load(db: sqlite3.Connection, seqs: Iterable[int]) -> dict[int, bytes]:
    query = f"SELECT seq, vector FROM search_vectors WHERE seq {IN_JSON_ARRAY}"
    return dict(db.execute(query, [to_json_array(seqs)]))


def load_after(db: sqlite3.Connection, number: int, limit: int) -> list[tuple[int, int, bytes]]:
    """Return the number, `seq` and vector of those stored after that one, in that order."""
    query = (
        "SELECT number, seq, vector FROM search_vectors WHERE number > ? ORDER BY number LIMIT ?"
    )
    return db.execute(query, [number, limit]).fetchall()


def count_after(db: sqlite3.Connection, number: int) -> int:
    query = "SELECT count(*) FROM search_vectors WHERE number > ?"
    return int(db.execute(query, [number]).fetchone()[0])


class Direction:
    """A vector that is ready to be compared many times."""

    def __init__(self, vector: bytes) -> None:
        self._values = tuple(map(float, array("b", vector)))
        self._length = hypot(*self._values)

    def measure_cosine(self, other: "Direction") -> float:
        product = self._length * other._length
        if not product or len(self._values) != len(other._values):
            return 0.0
        # The law of cosines lets `math` do the arithmetic, several times faster than a loop.
        distance = dist(self._values, other._values)
        return (self._length**2 + other._length**2 - distance**2) / (2 * product)
