"""Putting records into the index and taking them out, with all that follows from each."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from git_cairn.records.entry import UNPLACED, Row, time_order
from git_cairn.records.format import RawRecord
from git_cairn.records.kinds import KINDS, parse_record
from git_cairn.records.patterns import find_base
from git_cairn.records.placement import Attach, BranchDiff, Landing, Link, Unlink, Wait
from git_cairn.records.record import Forget, Record, Tombstone, Unforget
from git_cairn.records.revision import Revision
from git_cairn.store.index import database, lookups, sources, stale_notes
from git_cairn.store.index.database import IN_JSON_ARRAY, load_json, to_json_array
from git_cairn.store.index.lookups import PURGED, UNKNOWN, hash_text
from git_cairn.store.ledger import schemas

_INSERT_RECORD = """
    INSERT INTO records (
        name, kind, id, about, time, scope, commit_id, body, created, type, pinned, digest)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
_INSERT_COMMIT = """
    INSERT INTO commits VALUES (NULL, ?, ?)
    ON CONFLICT (id) DO UPDATE SET stamp = excluded.stamp
    WHERE json_extract(stamp, '$.patch') IS NULL"""


class Edge(NamedTuple):
    """What a record says of a commit, an entry or another record."""

    role: str
    key: str
    value: str | None = None


class Indexer:
    """One batch of changes, inside a transaction. `finish` must follow."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self._saved_stamps: set[tuple[str, str | None]] = set()
        self._names_to_place: set[str] = set()
        self._commits_to_note: set[str | None] = set()
        self._placings: dict[int, Row] = {}
        self._has_placings = self._has_edges("places")
        self._has_tombstones = self._has_edges("purges")
        self._links_changed = False

    def add(self, source: int, raw: RawRecord) -> None:
        """Note that a source holds this record, which has passed its schema."""
        record = parse_record(raw.fields) if schemas.is_known(raw.fields) else None
        query = "SELECT seq, commit_id FROM records WHERE name = ?"
        seq, commit = self.db.execute(query, [raw.name]).fetchone() or self._insert(raw, record)
        sources.add_record(self.db, source, seq)
        if record and record.id:
            self._commits_to_note.add(commit)
            self._commits_to_note.update(stamp.id for stamp in record.commits)

    def remove(self, source: int, names: Iterable[str]) -> None:
        """Note that a source has lost these records. Those that no other holds are deleted."""
        query = f"SELECT seq FROM records WHERE name {IN_JSON_ARRAY}"
        seqs = [seq for (seq,) in self.db.execute(query, [to_json_array(names)])]
        for seq in sources.remove_records(self.db, source, seqs):
            self._delete(seq)

    def finish(self) -> None:
        for name in self._names_to_place:
            self._place(name)
        stale_notes.mark(self.db, filter(None, self._commits_to_note))
        if self._links_changed:
            version = int(database.get_meta(self.db, "links") or 0)
            database.put_meta(self.db, "links", str(version + 1))

    def _insert(self, raw: RawRecord, record: Record | None) -> tuple[int, str | None]:
        """Return the new row's number and commit."""
        if record is None:
            return self._insert_placeholder(raw.name, UNKNOWN, raw.data.decode()), None
        if self._is_purged(raw.name, record):
            return self._insert_placeholder(raw.name, PURGED), None
        if record.id and not self._claim_id(record):
            return self._insert_placeholder(raw.name, UNKNOWN, raw.data.decode()), None
        commit = _find_own_place(record)
        seq = self._insert_row(raw, record, commit)
        edges = [(seq, *edge) for edge in _list_edges(record)]
        if edges:
            self.db.executemany("INSERT INTO edges VALUES (?, ?, ?, ?)", edges)
        self._save_stamps(record)
        if self._has_placings and record.id:
            self._names_to_place.add(raw.name)
        self._note_consequences(record)
        if isinstance(record, Tombstone):
            self._purge(record)
        elif isinstance(record, BranchDiff):
            database.put_meta(self.db, "diffs", str(seq))
        return seq, commit

    def _claim_id(self, record: Record) -> bool:
        """Return whether a record may be read as part of the entry whose ID it has.

        An entry is of one kind. Where records of two kinds have one ID, every clone reads those of
        the same kind, whichever came first.
        """
        if isinstance(record, Forget | Unforget):
            return True
        if not isinstance(record, Revision):
            return False
        revisions = "FROM records WHERE id = ? AND +kind NOT IN ('forget', 'unforget')"
        holder = self.db.execute(f"SELECT kind {revisions}", [record.id]).fetchone()
        if holder is None or holder[0] == record.kind:
            return True
        precedence = list(KINDS)
        if precedence.index(holder[0]) < precedence.index(record.kind):
            return False
        ousted = self.db.execute(f"SELECT seq, name, body {revisions}", [record.id]).fetchall()
        for seq, name, stored in ousted:
            self._delete(seq)
            sources.renumber_record(self.db, seq, self._insert_placeholder(name, UNKNOWN, stored))
        return True

    def _insert_row(self, raw: RawRecord, record: Record, commit: str | None) -> int:
        values: list[object] = [raw.name, record.kind, record.id or None, record.about]
        values += [record.time, record.scope or None, commit, raw.data.decode()]
        if isinstance(record, Revision):
            values += [record.created, record.type, record.pinned, hash_text(record.text)]
        else:
            values += [None, None, False, None]
        seq = self.db.execute(_INSERT_RECORD, values).lastrowid
        assert seq is not None
        return seq

    def _insert_placeholder(self, name: str, kind: str, stored: str = "{}") -> int:
        query = "INSERT INTO records (name, kind, body) VALUES (?, ?, ?)"
        seq = self.db.execute(query, [name, kind, stored]).lastrowid
        assert seq is not None
        return seq

    def _delete(self, seq: int) -> None:
        query = "SELECT kind, commit_id, body FROM records WHERE seq = ?"
        kind, commit, stored = self.db.execute(query, [seq]).fetchone()
        self.db.execute("DELETE FROM records WHERE seq = ?", [seq])
        self.db.execute("DELETE FROM edges WHERE seq = ?", [seq])
        if kind in (UNKNOWN, PURGED):
            return
        record = parse_record(load_json(stored))
        self._commits_to_note.add(commit)
        self._commits_to_note.update(stamp.id for stamp in record.commits)
        self._note_consequences(record)

    def _note_consequences(self, record: Record) -> None:
        """Note what else must be worked out again now that this record has come or gone."""
        if isinstance(record, Link | Unlink | BranchDiff | Landing):
            self._links_changed = True
        if isinstance(record, Attach | Wait):
            self._has_placings = True
            self._names_to_place.update(record.records)
        elif isinstance(record, Link):
            self._commits_to_note.add(record.target.id)
        elif isinstance(record, Unlink):
            self._commits_to_note.add(record.to)
        elif record.id and record.supersedes:
            # The notes on its earlier revisions say that those were revised or forgotten.
            rows = self.db.execute("SELECT commit_id FROM records WHERE id = ?", [record.id])
            self._commits_to_note.update(commit for (commit,) in rows)

    def _save_stamps(self, record: Record) -> None:
        branch = None if isinstance(record, Link) else record.branch
        stamps = list(record.commits)
        if record.commit:
            stamps.append(record.commit)
        for stamp in stamps:
            if (stamp.id, branch) in self._saved_stamps:
                continue
            self._saved_stamps.add((stamp.id, branch))
            self.db.execute(_INSERT_COMMIT, [stamp.id, json.dumps(stamp.as_json())])
            if branch:
                self.db.execute("INSERT OR IGNORE INTO written VALUES (?, ?)", [branch, stamp.id])

    def _place(self, name: str) -> None:
        """Put a record where its latest `attach` or `wait` says, or else where it says itself."""
        query = "SELECT seq, commit_id FROM records WHERE name = ? AND id IS NOT NULL"
        current = self.db.execute(query, [name]).fetchone()
        if current is None:
            return
        seq, old_commit = current
        placing = self._find_latest_placing(name)
        commit: str | None
        wait = None
        if placing is None:
            commit = _find_own_place(self._load_row(seq).record)
        elif isinstance(placing.record, Attach):
            commit = placing.record.target.id
        else:
            commit = UNPLACED
            wait = placing.seq
        query = "UPDATE records SET commit_id = ?, wait = ? WHERE seq = ?"
        self.db.execute(query, [commit, wait, seq])
        self._commits_to_note.update([old_commit, commit])

    def _find_latest_placing(self, name: str) -> Row | None:
        query = "SELECT seq FROM edges WHERE role = 'places' AND key = ?"
        placings = []
        for (seq,) in self.db.execute(query, [name]).fetchall():
            # One of these may name thousands of records, so it is parsed only once.
            if seq not in self._placings:
                self._placings[seq] = self._load_row(seq)
            placings.append(self._placings[seq])
        superseded = {earlier for row in placings for earlier in row.record.supersedes}
        heads = [row for row in placings if row.name not in superseded]
        return max(heads, key=time_order, default=None)

    def _purge(self, tombstone: Tombstone) -> None:
        self._has_tombstones = True
        query = f"""
            SELECT seq, name FROM records
            WHERE (id {IN_JSON_ARRAY} OR about {IN_JSON_ARRAY} OR name {IN_JSON_ARRAY})
            AND kind NOT IN ('tombstone', ?)"""
        ids = to_json_array(tombstone.ids)
        names = to_json_array(tombstone.records)
        for seq, name in self.db.execute(query, [ids, ids, names, PURGED]).fetchall():
            self._delete(seq)
            sources.renumber_record(self.db, seq, self._insert_placeholder(name, PURGED))

    def _is_purged(self, name: str, record: Record) -> bool:
        if not self._has_tombstones or isinstance(record, Tombstone):
            return False
        keys = (name, record.id, record.about)
        return any(lookups.is_purged(self.db, key) for key in keys if key)

    def _load_row(self, seq: int) -> Row:
        return lookups.select_rows(self.db, "r.seq = ?", [seq])[0]

    def _has_edges(self, role: str) -> bool:
        return self.db.execute("SELECT 1 FROM edges WHERE role = ?", [role]).fetchone() is not None


def _find_own_place(record: Record) -> str | None:
    """Return the commit that a record names for itself, or None if it needs none."""
    if not record.id or record.everywhere:
        return None
    if record.commit:
        return record.commit.id
    return UNPLACED


def _list_edges(record: Record) -> list[Edge]:
    edges = [Edge("mentions", stamp.id) for stamp in record.commits]
    if isinstance(record, Attach | Wait):
        edges += [Edge("places", name) for name in record.records]
    elif isinstance(record, Link):
        edges += [Edge("link", old, record.target.id) for old in record.originals]
        edges += [Edge("relinks", name) for name in record.supersedes]
    elif isinstance(record, Unlink):
        edges += [Edge("unlink", old, record.to) for old in record.originals]
    elif isinstance(record, BranchDiff):
        edges.append(Edge("head", record.head, record.branch))
        edges += [Edge("covers", commit) for commit in record.covers]
    elif isinstance(record, Landing):
        edges += [Edge("landed", commit) for commit in record.landed]
    elif isinstance(record, Tombstone):
        edges += [Edge("purges", key) for key in (*record.ids, *record.records)]
    elif isinstance(record, Revision):
        edges += [Edge("relates", other.id, other.relation) for other in record.relates]
        edges += [Edge("applies", find_base(pattern)) for pattern in record.applies_to]
    return edges
