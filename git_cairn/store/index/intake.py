"""Putting records into the index and taking them out, with all that follows from each."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Iterator
from zlib import crc32

from git_cairn.records.entry import UNPLACED
from git_cairn.records.format import JsonObject, RawRecord
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.ledger import schemas

# Rows that only say "a ledger holds a record of this name".
UNKNOWN, PURGED = "?unknown", "?purged"
_MOVE_VIEWS = ("link", "unlink", "branch", "landing")


def hash_text(text: str) -> int:
    """Finds the records with the same text; collisions are for the caller to rule out."""
    return crc32(text.encode(errors="replace"))


class Intake:
    """One batch of changes, inside a transaction. `finish` must follow."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self._stamped: set[tuple[str, str | None]] = set()
        self._placings: set[str] = set()
        self._noted: set[str | None] = set()
        self._has_placings, self._has_tombstones = (
            self._has_edges(role) for role in ("places", "purges")
        )
        self._moves_views = False

    def hold(self, source: int, record: RawRecord) -> None:
        found = self.db.execute(
            "SELECT seq, commit_id FROM records WHERE name = ?", [record.name]
        ).fetchone()
        seq, commit = found or self._insert(record)
        self.db.execute("INSERT OR IGNORE INTO held VALUES (?, ?)", [seq, source])
        if "id" in record.body and schemas.is_known(record.body):
            self._noted.update([commit], (stamp["id"] for stamp in record.body.get("commits", ())))

    def release(self, source: int, names: Iterable[str]) -> None:
        seqs = [
            seq
            for (seq,) in self.db.execute(
                f"SELECT seq FROM records WHERE name {IN_JSON_ARRAY}", [to_json_array(names)]
            )
        ]
        self.db.execute(
            f"DELETE FROM held WHERE source = ? AND seq {IN_JSON_ARRAY}",
            [source, to_json_array(seqs)],
        )
        orphaned = f"SELECT seq FROM records r WHERE seq {IN_JSON_ARRAY} AND NOT EXISTS (SELECT 1 FROM held WHERE seq = r.seq)"
        for (seq,) in self.db.execute(orphaned, [to_json_array(seqs)]).fetchall():
            self._delete(seq)

    def finish(self) -> None:
        self._place(self._placings)
        self.db.executemany(
            "INSERT OR REPLACE INTO stale_notes VALUES (0, ?)", [[c] for c in self._noted if c]
        )
        if self._moves_views:
            database.put_meta(
                self.db, "links", str(int(database.get_meta(self.db, "links") or 0) + 1)
            )

    def _insert(self, record: RawRecord) -> tuple[int, str | None]:
        body = record.body
        if not schemas.is_known(body):
            return self._placeholder(record.name, UNKNOWN, record.data.decode()), None
        if self._has_tombstones and record.kind != "tombstone" and self._is_purged(record):
            return self._placeholder(record.name, PURGED), None
        commit = _own_place(body)
        columns = [body.get(field) for field in ("kind", "id", "about", "time")]
        is_revision = "id" in body and record.kind not in ("forget", "unforget")
        shown = [body.get(field) if is_revision else None for field in ("created", "type")]
        seq = self.db.execute(
            "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)",
            [
                *(record.name, *columns, *shown, body.get("scope"), body.get("pinned") is True),
                *(hash_text(body["text"]) if is_revision else None, commit, record.data.decode()),
            ],
        ).lastrowid
        assert seq is not None
        self.db.executemany(
            "INSERT INTO edges VALUES (?, ?, ?, ?)", ((seq, *edge) for edge in _edges(body))
        )
        self._stamp(body)
        if self._has_placings and "id" in body:
            self._placings.add(record.name)
        self._follow(body)
        if record.kind == "tombstone":
            self._purge(body)
        elif record.kind == "branch":
            database.put_meta(self.db, "diffs", str(seq))
        return seq, commit

    def _delete(self, seq: int) -> None:
        kind, commit, body = self.db.execute(
            "SELECT kind, commit_id, body FROM records WHERE seq = ?", [seq]
        ).fetchone()
        self._noted.add(commit)
        self._noted.update(
            key
            for (key,) in self.db.execute(
                "SELECT key FROM edges WHERE seq = ? AND role = 'mentions'", [seq]
            )
        )
        self.db.execute("DELETE FROM records WHERE seq = ?", [seq])
        self.db.execute("DELETE FROM edges WHERE seq = ?", [seq])
        if kind not in (UNKNOWN, PURGED):
            self._follow(json.loads(body))

    def _follow(self, body: JsonObject) -> None:
        """Note what else must be worked out again now that this record has come or gone."""
        kind = body["kind"]
        self._moves_views |= kind in _MOVE_VIEWS
        if kind in ("attach", "wait"):
            self._has_placings = True
            self._placings.update(body["records"])
        elif kind in ("link", "unlink"):
            self._noted.add(body["to"] if kind == "unlink" else body["commit"]["id"])
        elif kind in ("forget", "unforget"):
            self._noted.update(
                c
                for (c,) in self.db.execute(
                    "SELECT commit_id FROM records WHERE id = ?", [body["id"]]
                )
            )

    def _stamp(self, body: JsonObject) -> None:
        branch = None if body["kind"] == "link" else body.get("branch")
        for stamp in [*body.get("commits", ()), *([body["commit"]] if "commit" in body else ())]:
            if (stamp["id"], branch) not in self._stamped:
                self._stamped.add((stamp["id"], branch))
                self.db.execute(
                    "INSERT INTO commits VALUES (NULL, ?, ?) ON CONFLICT (id) DO UPDATE SET stamp = excluded.stamp"
                    " WHERE json_extract(stamp, '$.patch') IS NULL",
                    [stamp["id"], json.dumps(stamp)],
                )
                if branch:
                    self.db.execute(
                        "INSERT OR IGNORE INTO written VALUES (?, ?)", [branch, stamp["id"]]
                    )

    def _place(self, names: Iterable[str]) -> None:
        """A record is where the latest of its `attach` and `wait` records puts it, or else where it says itself."""
        bodies: dict[int, tuple[str, JsonObject]] = {}
        for name in names:
            row = self.db.execute(
                "SELECT seq, commit_id FROM records WHERE name = ? AND id IS NOT NULL", [name]
            ).fetchone()
            if row is None:
                continue
            seqs = [
                seq
                for (seq,) in self.db.execute(
                    "SELECT seq FROM edges WHERE role = 'places' AND key = ?", [name]
                )
            ]
            bodies |= {seq: self._load(seq) for seq in seqs if seq not in bodies}
            replaced = {name for seq in seqs for name in bodies[seq][1]["supersedes"]}
            heads = [seq for seq in seqs if bodies[seq][0] not in replaced]
            latest = max(
                heads, key=lambda seq: (bodies[seq][1]["time"], bodies[seq][0]), default=None
            )
            if latest is None:
                commit, wait = _own_place(self._load(row[0])[1]), None
            elif bodies[latest][1]["kind"] == "wait":
                commit, wait = UNPLACED, latest
            else:
                commit, wait = bodies[latest][1]["commit"]["id"], None
            self.db.execute(
                "UPDATE records SET commit_id = ?, wait = ? WHERE seq = ?", [commit, wait, row[0]]
            )
            self._noted.update([row[1], commit])

    def _purge(self, tombstone: JsonObject) -> None:
        self._has_tombstones = True
        doomed = self.db.execute(
            f"SELECT seq, name FROM records WHERE (id {IN_JSON_ARRAY} OR about {IN_JSON_ARRAY} OR name {IN_JSON_ARRAY})"
            " AND kind NOT IN ('tombstone', ?)",
            [
                to_json_array(tombstone["ids"]),
                to_json_array(tombstone["ids"]),
                to_json_array(tombstone["records"]),
                PURGED,
            ],
        )
        for seq, name in doomed.fetchall():
            self._delete(seq)
            self.db.execute(
                "UPDATE held SET seq = ? WHERE seq = ?", [self._placeholder(name, PURGED), seq]
            )

    def _is_purged(self, record: RawRecord) -> bool:
        return any(
            is_purged(self.db, key)
            for key in (record.name, record.body.get("id"), record.body.get("about"))
            if key
        )

    def _placeholder(self, name: str, kind: str, body: str = "{}") -> int:
        seq = self.db.execute(
            "INSERT INTO records (name, kind, body) VALUES (?, ?, ?)", [name, kind, body]
        ).lastrowid
        assert seq is not None
        return seq

    def _load(self, seq: int) -> tuple[str, JsonObject]:
        name, body = self.db.execute(
            "SELECT name, body FROM records WHERE seq = ?", [seq]
        ).fetchone()
        return name, json.loads(body)

    def _has_edges(self, role: str) -> bool:
        return self.db.execute("SELECT 1 FROM edges WHERE role = ?", [role]).fetchone() is not None


def is_purged(db: sqlite3.Connection, id_or_name: str) -> bool:
    return (
        db.execute("SELECT 1 FROM edges WHERE role = 'purges' AND key = ?", [id_or_name]).fetchone()
        is not None
    )


def _own_place(body: JsonObject) -> str | None:
    if "id" not in body or body.get("everywhere"):
        return None
    return str(body["commit"]["id"]) if "commit" in body else UNPLACED


def _edges(body: JsonObject) -> Iterator[tuple[str, str, str | None]]:
    """What a record says of other things, as a role, a key and perhaps a value."""
    yield from (("mentions", stamp["id"], None) for stamp in body.get("commits", ()))
    match body["kind"]:
        case "attach" | "wait":
            yield from (("places", name, None) for name in body["records"])
        case "link":
            yield from (("link", old, body["commit"]["id"]) for old in body["from"])
            yield from (("relinks", name, None) for name in body["supersedes"])
        case "unlink":
            yield from (("unlink", old, body["to"]) for old in body["from"])
        case "branch":
            yield "head", body["head"], body.get("branch")
            yield from (("covers", commit, None) for commit in body["covers"])
        case "landing":
            yield from (("landed", commit, None) for commit in body["landed"])
        case "tombstone":
            yield from (("purges", key, None) for key in (*body["ids"], *body["records"]))
        case "forget" | "unforget":
            pass
        case _ if "id" in body:
            yield from (
                ("relates", other["id"], other["relation"]) for other in body.get("relates", ())
            )
