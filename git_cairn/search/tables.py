"""The keyword tables: keeping them up to date with the index's records, and all queries on them."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple
from zlib import crc32

from git_cairn.errors import IndexOutOfDate
from git_cairn.records.entry import Row
from git_cairn.records.revision import Revision
from git_cairn.search.document import Document, build_documents
from git_cairn.search.ranking import KINDS, Candidate
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.queries import records
from git_cairn.store.queries.search import list_sizes_after
from git_cairn.store.store import Store

SAME_SITTING = 600
"""Seconds within which two memories of one writer are taken to be about the same work."""

# Each kind has its own range of rowids in `search_text`, so that it can be searched alone.
_KIND_SPAN = 1 << 40
_INDEXED_UP_TO = "search.level"
_BATCH = 2000
_MAX_RECORDS_IN_HOOK = 300
_MAX_BYTES_IN_HOOK = 300_000
_OLD_TERMS = """(SELECT value FROM json_each('["' || replace(old.terms, ' ', '","') || '"]'))"""
_TABLES = (
    """CREATE TABLE search_entries (
        seq INTEGER PRIMARY KEY, place INTEGER, id TEXT, kind TEXT, thread INTEGER, moment REAL,
        time TEXT, terms TEXT, length INTEGER, subjects TEXT, asks INTEGER,
        priority INTEGER, has_vector INTEGER DEFAULT 0)""",
    "CREATE INDEX search_unembedded ON search_entries (priority, seq) WHERE NOT has_vector",
    "CREATE INDEX search_threads ON search_entries (thread, moment, time) WHERE thread IS NOT NULL",
    """CREATE VIRTUAL TABLE search_text
        USING fts5(terms, content='', tokenize="ascii tokenchars '.'")""",
    "CREATE TABLE search_terms (term TEXT PRIMARY KEY, holding INTEGER) WITHOUT ROWID",
    "CREATE TABLE search_words (term TEXT, word TEXT, PRIMARY KEY (term, word)) WITHOUT ROWID",
    """CREATE TABLE search_kinds (
        kind TEXT PRIMARY KEY, entries INTEGER, length INTEGER) WITHOUT ROWID""",
    """CREATE TABLE search_vectors (
        number INTEGER PRIMARY KEY AUTOINCREMENT, seq INTEGER UNIQUE, vector BLOB)""",
    """CREATE TRIGGER search_follows AFTER DELETE ON records BEGIN
        DELETE FROM search_entries WHERE seq = old.seq;
    END""",
    f"""CREATE TRIGGER search_drops AFTER DELETE ON search_entries BEGIN
        INSERT INTO search_text (search_text, rowid, terms) VALUES ('delete', old.place, old.terms);
        DELETE FROM search_vectors WHERE seq = old.seq;
        UPDATE search_kinds SET entries = entries - 1, length = length - old.length
            WHERE kind = old.kind;
        UPDATE search_terms SET holding = holding - 1 WHERE term IN {_OLD_TERMS};
        DELETE FROM search_words WHERE term IN
            (SELECT term FROM search_terms WHERE NOT holding AND term IN {_OLD_TERMS});
        DELETE FROM search_terms WHERE NOT holding AND term IN {_OLD_TERMS};
    END""",
)
_TWO_BEFORE = f"""SELECT o.seq FROM search_entries o WHERE o.thread = e.thread AND o.id != e.id
    AND (o.moment, o.time) < (e.moment, e.time) AND o.moment >= e.moment - {SAME_SITTING}
    ORDER BY o.moment DESC, o.time DESC LIMIT 2"""
_TWO_AFTER = f"""SELECT o.seq FROM search_entries o WHERE o.thread = e.thread AND o.id != e.id
    AND (o.moment, o.time) > (e.moment, e.time) AND o.moment <= e.moment + {SAME_SITTING}
    ORDER BY o.moment, o.time LIMIT 2"""


class KindTotals(NamedTuple):
    entries: int
    words: int


def catch_up(store: Store) -> None:
    """Index the words of new records. A hook gets IndexOutOfDate if there are many."""
    while True:
        mark = database.get_meta(store.db, _INDEXED_UP_TO)
        if mark is not None and int(mark) >= records.get_latest_seq(store):
            return
        if store.index.nonblocking:
            sizes = list_sizes_after(store, int(mark or 0), KINDS, _BATCH)
            if len(sizes) > _MAX_RECORDS_IN_HOOK or sum(sizes) > _MAX_BYTES_IN_HOOK:
                raise IndexOutOfDate
        with store.index.cache_lock(), database.transaction(store.db):
            _index_batch(store)


def count_unindexed(store: Store) -> int:
    """Return at most how many records `catch_up` has yet to read."""
    return records.get_latest_seq(store) - int(database.get_meta(store.db, _INDEXED_UP_TO) or 0)


def count_by_kind(store: Store) -> dict[str, KindTotals]:
    rows = store.db.execute("SELECT kind, entries, length FROM search_kinds WHERE entries")
    return {kind: KindTotals(entries, words) for kind, entries, words in rows}


def count_documents(store: Store, terms: Iterable[str]) -> dict[str, int]:
    """Return how many records hold each term. One that none holds is left out."""
    query = f"SELECT term, holding FROM search_terms WHERE term {IN_JSON_ARRAY}"
    return dict(store.db.execute(query, [to_json_array(terms)]))


def list_completions(store: Store, prefix: str, limit: int) -> list[str]:
    """Return the terms of the shortest words that begin with the prefix."""
    query = (
        "SELECT term FROM search_words WHERE term >= ?1 AND term < ?1 || char(0x10FFFF)"
        " AND instr(word, ?2) = 1 GROUP BY term ORDER BY min(length(word)), term LIMIT ?3"
    )
    return [term for (term,) in store.db.execute(query, [prefix[:2], prefix, limit])]


def find_lookalikes(store: Store, word: str, typos: int) -> dict[str, str]:
    """Return the words of about this length that begin or end as it does, with their terms."""
    query = (
        "SELECT word, term FROM search_words WHERE length(word) BETWEEN ? AND ?"
        " AND (substr(word, 1, 2) = ? OR substr(word, ?) = ?)"
    )
    values = [len(word) - typos, len(word) + typos, word[:2], 3 - len(word), word[3:]]
    return dict(store.db.execute(query, values))


def list_matches(
    store: Store, terms: Sequence[str], kind: str, limit: int = -1, offset: int = 0
) -> list[int]:
    """Return the `seq` of the records that hold any of the terms, best first by BM25."""
    query = (
        "SELECT rowid FROM search_text WHERE search_text MATCH ? AND rowid BETWEEN ? AND ?"
        " ORDER BY bm25(search_text), rowid DESC LIMIT ? OFFSET ?"
    )
    any_term = " OR ".join(f'"{term}"' for term in terms)
    first = _get_first_rowid(kind)
    rows = store.db.execute(query, [any_term, first, first + _KIND_SPAN - 1, limit, offset])
    return [rowid - first for (rowid,) in rows]


def list_runs(store: Store, seqs: Iterable[int]) -> list[list[int]]:
    """Return each of these memories between the two written before and the two after it.

    The runs come oldest first, so that their order does not depend on the order of indexing.
    """
    query = (
        f"SELECT e.seq, (SELECT group_concat(seq) FROM ({_TWO_BEFORE})),"
        f" (SELECT group_concat(seq) FROM ({_TWO_AFTER})) FROM search_entries e"
        f" WHERE e.seq {IN_JSON_ARRAY} AND +e.thread IS NOT NULL ORDER BY e.moment, e.time"
    )
    return [
        [*reversed(_split_numbers(before)), seq, *_split_numbers(after)]
        for seq, before, after in store.db.execute(query, [to_json_array(seqs)])
    ]


def load_candidates(store: Store, seqs: Iterable[int]) -> dict[int, Candidate]:
    query = (
        "SELECT seq, id, kind, moment, terms, length, subjects, asks FROM search_entries"
        f" WHERE seq {IN_JSON_ARRAY}"
    )
    rows = store.db.execute(query, [to_json_array(seqs)])
    return {
        seq: Candidate(entry_id, kind, moment, Document(*document), {})
        for seq, entry_id, kind, moment, *document in rows
    }


def _get_first_rowid(kind: str) -> int:
    return list(KINDS).index(kind) * _KIND_SPAN


def _split_numbers(joined: str | None) -> list[int]:
    if not joined:
        return []
    return [int(number) for number in joined.split(",")]


def _index_batch(store: Store) -> None:
    mark = database.get_meta(store.db, _INDEXED_UP_TO)
    if mark is None:
        for table in _TABLES:
            store.db.execute(table)
    rows = records.load_after(store, int(mark or 0), KINDS, _BATCH)
    if rows:
        _insert(store.db, rows)
    last = rows[-1].seq if len(rows) == _BATCH else records.get_latest_seq(store)
    database.put_meta(store.db, _INDEXED_UP_TO, str(last))


def _insert(db: sqlite3.Connection, rows: Sequence[Row]) -> None:
    revisions = [row.record_as(Revision) for row in rows]
    documents, term_of = build_documents(revisions)
    frequencies = Counter[str]()
    for row, revision, document in zip(rows, revisions, documents, strict=True):
        rowid = _get_first_rowid(row.kind) + row.seq
        created = datetime.fromisoformat(revision.created).timestamp()
        thread = _identify_thread(revision)
        columns = [row.seq, rowid, revision.id, row.kind, thread, created, revision.time, *document]
        db.execute(
            "INSERT INTO search_entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
            [*columns, _rank_for_embedding(revision)],
        )
        db.execute(
            "INSERT INTO search_kinds VALUES (?1, 1, ?2) ON CONFLICT (kind) DO UPDATE"
            " SET entries = entries + 1, length = length + ?2",
            [row.kind, document.length],
        )
        frequencies.update(set(document.terms.split()))
    db.execute(
        "INSERT INTO search_text (rowid, terms)"
        " SELECT place, terms FROM search_entries WHERE seq >= ? ORDER BY place",
        [rows[0].seq],
    )
    db.executemany(
        "INSERT INTO search_terms VALUES (?1, ?2)"
        " ON CONFLICT (term) DO UPDATE SET holding = holding + ?2",
        frequencies.items(),
    )
    db.executemany("INSERT OR IGNORE INTO search_words (word, term) VALUES (?, ?)", term_of.items())


def _rank_for_embedding(revision: Revision) -> int:
    """Return how soon a record should get its vector. Memories about code come first."""
    if revision.kind != "memory":
        return 0
    return 2 if revision.anchors else 1


def _identify_thread(revision: Revision) -> int | None:
    """Return a number that is the same for the running notes of one writer in one place.

    A memory about code stands alone: the one written before it is about other code.
    """
    if revision.kind != "memory" or revision.anchors:
        return None
    origin = [revision.author, revision.agent, revision.session, revision.scope, revision.branch]
    return crc32(ascii(origin).encode())
