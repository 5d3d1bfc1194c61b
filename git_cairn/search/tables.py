"""The keyword tables, kept level with the index's records."""

from __future__ import annotations

import json
import sqlite3
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from zlib import crc32

from git_cairn.errors import IndexOutOfDate
from git_cairn.records.format import JsonObject
from git_cairn.search.document import build_documents
from git_cairn.search.ranking import KINDS
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store

KIND_SPAN = 1 << 40
"""Each kind has its own range of rowids in `search_text`, so that it can be searched alone at no cost."""

_LEVEL = "search.level"
_BATCH = 2000
_HURRIED_RECORDS, _HURRIED_BYTES = 300, 300_000
_TERMS_OF_OLD = """(SELECT value FROM json_each('["' || replace(old.terms, ' ', '","') || '"]'))"""
_TABLES = (
    """CREATE TABLE search_entries (seq INTEGER PRIMARY KEY, place INTEGER, id TEXT, kind TEXT, thread INTEGER,
        moment REAL, time TEXT, terms TEXT, length INTEGER, subjects TEXT, asks INTEGER)""",
    "CREATE INDEX search_threads ON search_entries (thread, moment, time) WHERE thread IS NOT NULL",
    """CREATE VIRTUAL TABLE search_text USING fts5(terms, content='', tokenize="ascii tokenchars '.'")""",
    "CREATE TABLE search_terms (term TEXT PRIMARY KEY, holding INTEGER) WITHOUT ROWID",
    "CREATE TABLE search_words (term TEXT, word TEXT, PRIMARY KEY (term, word)) WITHOUT ROWID",
    "CREATE TABLE search_kinds (kind TEXT PRIMARY KEY, entries INTEGER, length INTEGER) WITHOUT ROWID",
    "CREATE TABLE search_vectors (seq INTEGER PRIMARY KEY, vector BLOB)",
    "CREATE TRIGGER search_follows AFTER DELETE ON records BEGIN DELETE FROM search_entries WHERE seq = old.seq; END",
    f"""CREATE TRIGGER search_drops AFTER DELETE ON search_entries BEGIN
        INSERT INTO search_text (search_text, rowid, terms) VALUES ('delete', old.place, old.terms);
        DELETE FROM search_vectors WHERE seq = old.seq;
        UPDATE search_kinds SET entries = entries - 1, length = length - old.length WHERE kind = old.kind;
        UPDATE search_terms SET holding = holding - 1 WHERE term IN {_TERMS_OF_OLD};
        DELETE FROM search_words WHERE term IN
            (SELECT term FROM search_terms WHERE NOT holding AND term IN {_TERMS_OF_OLD});
        DELETE FROM search_terms WHERE NOT holding AND term IN {_TERMS_OF_OLD};
    END""",
)
_PENDING = f"FROM records WHERE seq > ? AND +kind {IN_JSON_ARRAY} ORDER BY seq LIMIT ?"


def level(store: Store) -> None:
    """Index the words of what is new. In a hurry, it raises IndexOutOfDate if that is much."""
    db = store.db
    while (mark := database.get_meta(db, _LEVEL)) is None or int(mark) < _last_seq(db):
        if store.index.nonblocking:
            sizes = db.execute(
                f"SELECT length(body) {_PENDING}", [int(mark or 0), to_json_array(KINDS), _BATCH]
            ).fetchall()
            if len(sizes) > _HURRIED_RECORDS or sum(size for (size,) in sizes) > _HURRIED_BYTES:
                raise IndexOutOfDate
        with store.index.lock(), database.transaction(db):
            _take_batch(db)


def first_place(kind: str) -> int:
    return list(KINDS).index(kind) * KIND_SPAN


def _last_seq(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM records").fetchone()[0])


def _take_batch(db: sqlite3.Connection) -> None:
    mark = database.get_meta(db, _LEVEL)
    if mark is None:
        for table in _TABLES:
            db.execute(table)
    found = db.execute(
        f"SELECT seq, body {_PENDING}", [int(mark or 0), to_json_array(KINDS), _BATCH]
    ).fetchall()
    if found:
        _insert(db, [seq for seq, _ in found], [json.loads(body) for _, body in found])
    database.put_meta(db, _LEVEL, str(found[-1][0] if len(found) == _BATCH else _last_seq(db)))


def _insert(db: sqlite3.Connection, seqs: Sequence[int], bodies: Sequence[JsonObject]) -> None:
    made, term_of = build_documents(bodies)
    holding = Counter[str]()
    for seq, body, document in zip(seqs, bodies, made, strict=True):
        kind, moment = body["kind"], datetime.fromisoformat(body["created"]).timestamp()
        place = first_place(kind) + seq
        db.execute(
            "INSERT INTO search_entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [seq, place, body["id"], kind, _thread(body), moment, body["time"], *document],
        )
        db.execute(
            "INSERT INTO search_kinds VALUES (?1, 1, ?2) ON CONFLICT (kind) DO UPDATE"
            " SET entries = entries + 1, length = length + ?2",
            [kind, document.length],
        )
        holding.update(set(document.terms.split()))
    db.execute(
        "INSERT INTO search_text (rowid, terms) SELECT place, terms FROM search_entries WHERE seq >= ? ORDER BY place",
        seqs[:1],
    )
    db.executemany(
        "INSERT INTO search_terms VALUES (?1, ?2) ON CONFLICT (term) DO UPDATE SET holding = holding + ?2",
        holding.items(),
    )
    db.executemany("INSERT OR IGNORE INTO search_words (word, term) VALUES (?, ?)", term_of.items())


def _thread(body: JsonObject) -> int | None:
    """The same for the memories that one writer wrote in one place."""
    if body["kind"] != "memory":
        return None
    return crc32(
        ascii(
            [body.get(field) for field in ("author", "agent", "session", "scope", "branch")]
        ).encode()
    )
