"""Each record's vector, in SQLite, where rescoring a few candidates needs no numpy."""

from __future__ import annotations

import json
import sqlite3
from array import array
from collections.abc import Iterable
from math import dist, hypot

from git_cairn.records.revision import Revision
from git_cairn.search import tables
from git_cairn.search.document import extract_prose
from git_cairn.search.model import Model
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store

_MODEL = "search.model"
_BATCH = 4000
_PENDING = (
    "SELECT seq, body FROM search_entries JOIN records USING (seq)"
    " WHERE seq > (SELECT coalesce(max(seq), 0) FROM search_vectors) ORDER BY seq LIMIT ?"
)


def level(store: Store, model: Model) -> None:
    """Embed what is new; after a change of model, everything."""
    db = store.db
    tables.catch_up(store)
    while (
        database.get_meta(db, _MODEL) != model.fingerprint or db.execute(_PENDING, [1]).fetchone()
    ):
        with store.index.lock(), database.transaction(db):
            if database.get_meta(db, _MODEL) != model.fingerprint:
                db.execute("DELETE FROM search_vectors")
                database.put_meta(db, _MODEL, model.fingerprint)
            found = db.execute(_PENDING, [_BATCH]).fetchall()
            made = model.embed([extract_prose(Revision(json.loads(body))) for _, body in found])
            db.executemany(
                "INSERT INTO search_vectors VALUES (?, ?)",
                zip((seq for seq, _ in found), made, strict=True),
            )


def stored(db: sqlite3.Connection, seqs: Iterable[int]) -> dict[int, bytes]:
    return dict(
        db.execute(
            f"SELECT seq, vector FROM search_vectors WHERE seq {IN_JSON_ARRAY}",
            [to_json_array(seqs)],
        )
    )


def cosines(db: sqlite3.Connection, vector: bytes, seqs: Iterable[int]) -> dict[int, float]:
    # The law of cosines lets `math` do the arithmetic, several times faster than a loop.
    asked = tuple(array("b", vector))
    length, found = hypot(*asked), {}
    for seq, blob in stored(db, seqs).items():
        other = tuple(array("b", blob))
        its_length = hypot(*other) if len(other) == len(asked) else 0.0
        product = 2 * length * its_length
        found[seq] = (
            (length**2 + its_length**2 - dist(asked, other) ** 2) / product if product else 0.0
        )
    return found
