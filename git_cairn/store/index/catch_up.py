"""Bringing the index level with one source of records, from the difference between two of its states."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from git_cairn.errors import IndexOutOfDate
from git_cairn.git import objects
from git_cairn.git.process import Git
from git_cairn.records.format import Malformed, RawRecord, path_of
from git_cairn.records.revision import SHARED
from git_cairn.store.index.intake import Intake
from git_cairn.store.ledger import files, read, schemas
from git_cairn.store.ledger.locations import SEEN

_PRIVATE_KINDS = ("wait", "scope")
_HURRIED_RECORDS = 300


class Source(NamedTuple):
    """A ledger, the spool or an outbox, as the index last saw it."""

    number: int
    name: str
    tip: str | None
    whole: bool

    @property
    def is_shared(self) -> bool:
        """Whether others can write to it. The session remote's ledger is, though the private store keeps it."""
        return self.name.startswith(("shared:", "outbox:", f"private:{SEEN}"))


def ensure_source(db: sqlite3.Connection, name: str) -> Source:
    db.execute("INSERT OR IGNORE INTO sources (name) VALUES (?)", [name])
    return Source._make(
        db.execute("SELECT source, name, tip, whole FROM sources WHERE name = ?", [name]).fetchone()
    )


def held(db: sqlite3.Connection, source: Source) -> set[str]:
    query = "SELECT name FROM held JOIN records USING (seq) WHERE source = ?"
    return {name for (name,) in db.execute(query, [source.number])}


def level_ledger(
    intake: Intake, git: Git, source: Source, tip: str | None, nonblocking: bool
) -> dict[str, str]:
    """Returns the faults that are new. Raises IndexOutOfDate if there is a hurry and much to do."""
    db = intake.db
    if not source.tip and _copied_from_a_twin(db, source, tip):
        return {}
    follows = (
        source.tip
        and tip
        and source.whole
        and not _faults(db, source)
        and objects.describe(git, [source.tip])
    )
    if follows:
        found = read.compare_trees(git, source.tip, tip)
        wanted, gone = found.added, set(found.removed)
    else:
        found = read.compare_trees(git, None, tip) if tip else read.Difference({}, [], {}, [])
        before = held(db, source) if source.tip else set()
        wanted = {name: blob for name, blob in found.added.items() if name not in before}
        gone = set() if found.absent else before - found.added.keys()
    if nonblocking and len(wanted) + len(gone) > _HURRIED_RECORDS:
        raise IndexOutOfDate
    gone.update(wanted)
    for record in _fit(read.read_records(git, wanted, found), source, found):
        intake.hold(source.number, record)
        gone.discard(record.name)
    return _conclude(intake, source, tip, gone, found)


def level_files(
    intake: Intake, root: str, source: Source, tip: str | None, paths: Iterable[str]
) -> dict[str, str]:
    found, gone = read.Difference({}, [], {}, []), held(intake.db, source) if source.tip else set()
    for path in paths:
        try:
            records = (
                [files.read_outboxed(root, path)]
                if source.is_shared
                else list(files.read_spooled(root, path))
            )
        except (Malformed, OSError) as error:
            found.fault(path, str(error))
            continue
        for record in _fit(records, source, found):
            intake.hold(source.number, record)
            gone.discard(record.name)
    return _conclude(intake, source, tip, gone, found)


def check(record: RawRecord, *, shared: bool) -> None:
    schemas.check(record.body)
    private = record.kind in _PRIVATE_KINDS or record.body.get("scope", SHARED) != SHARED
    if shared and private and schemas.is_known(record.body):
        raise Malformed("it belongs in a private store")


def _copied_from_a_twin(db: sqlite3.Connection, source: Source, tip: str | None) -> bool:
    """What was fetched and what sync last saw are mostly one commit, which need not be read twice."""
    alike = map(
        Source._make,
        db.execute("SELECT source, name, tip, whole FROM sources WHERE tip = ? AND whole", [tip]),
    )
    if not (twins := [one.number for one in alike if one.is_shared == source.is_shared]):
        return False
    pair = [source.number, twins[0]]
    db.execute("INSERT OR IGNORE INTO held SELECT seq, ? FROM held WHERE source = ?", pair)
    db.execute(
        "INSERT OR IGNORE INTO faults SELECT ?, path, why FROM faults WHERE source = ?", pair
    )
    db.execute("UPDATE sources SET tip = ?, whole = 1 WHERE source = ?", [tip, source.number])
    return True


def _fit(
    records: Iterable[RawRecord], source: Source, found: read.Difference
) -> Iterator[RawRecord]:
    for record in records:
        try:
            check(record, shared=source.is_shared)
            if record.kind == "tombstone" and source.name.startswith("outbox:"):
                raise Malformed("checking out a pull request must not erase anything")
        except Malformed as error:
            found.fault(path_of(record.name), str(error))
        else:
            yield record


def _faults(db: sqlite3.Connection, source: Source) -> dict[str, str]:
    return dict(db.execute("SELECT path, why FROM faults WHERE source = ?", [source.number]))


def _conclude(
    intake: Intake, source: Source, tip: str | None, gone: set[str], found: read.Difference
) -> dict[str, str]:
    db = intake.db
    intake.release(source.number, gone)
    told = {path for (path,) in db.execute("SELECT path FROM faults")}
    db.execute("DELETE FROM faults WHERE source = ?", [source.number])
    db.executemany(
        "INSERT INTO faults VALUES (?, ?, ?)",
        [(source.number, *fault) for fault in found.faults.items()],
    )
    db.execute(
        "UPDATE sources SET tip = ?, whole = ? WHERE source = ?",
        [tip, not found.absent, source.number],
    )
    return {path: why for path, why in found.faults.items() if path not in told}
