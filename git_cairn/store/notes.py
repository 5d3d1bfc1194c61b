"""Keeping `refs/notes/cairn` in step with the shareable records."""

from __future__ import annotations

import sqlite3
from contextlib import suppress

from git_cairn.errors import Behind
from git_cairn.git import history
from git_cairn.git.process import GitError
from git_cairn.git.repository import Repository
from git_cairn.records.entry import Entry, Row, fold, newest_last
from git_cairn.store.index import database
from git_cairn.store.index.database import AMONG, IS_SHAREABLE, listed
from git_cairn.store.index.index import Index
from git_cairn.store.ledger import notes
from git_cairn.store.ledger.locations import NOTES
from git_cairn.store.links import graph
from git_cairn.store.rows import by_id, select

_HURRIED_COMMITS = 50
_ON_COMMITS = f"""
    +r.kind IN ('memory', 'handoff', 'session', 'forget', 'unforget') AND {IS_SHAREABLE} AND r.seq IN (
        SELECT seq FROM records WHERE commit_id {AMONG}
        UNION ALL SELECT seq FROM edges WHERE role = 'mentions' AND key {AMONG})"""


def refresh(index: Index, repo: Repository) -> None:
    """The notes are only a view, so a failure leaves them due and fails nothing else."""
    with suppress(Behind, GitError), index.lock():
        db = index.db
        tip = repo.git.maybe("rev-parse", "-q", "--verify", NOTES)
        if tip is None and database.get(db, "noted"):
            db.execute("INSERT OR REPLACE INTO stale_notes SELECT 0, id FROM commits")
        due = graph.copies(
            db, (commit for (commit,) in db.execute("SELECT commit_id FROM stale_notes WHERE absent = 0"))
        )
        if index.hurry and len(due) > _HURRIED_COMMITS:
            return
        here = history.present(repo.git, due)
        if tip := notes.write(repo.git, tip, index.settings.author, {commit: _block(db, commit) for commit in here}):
            index.refs[NOTES] = tip
        with database.transaction(db):
            database.put(db, "noted", tip)
            db.execute(f"DELETE FROM stale_notes WHERE commit_id {AMONG}", [listed(due)])
            db.executemany("INSERT INTO stale_notes VALUES (1, ?)", [[commit] for commit in due if commit not in here])


def _block(db: sqlite3.Connection, commit: str) -> str:
    """What was written on this commit and on those whose work it has."""
    origins = [listed(graph.origins(db, [commit]))] * 2
    rows = select(db, f"{_ON_COMMITS} ORDER BY r.time DESC LIMIT {notes.MAX_ENTRIES}", origins)
    more = 0
    if len(rows) == notes.MAX_ENTRIES:
        more = db.execute(f"SELECT count(*) FROM records r WHERE {_ON_COMMITS}", origins).fetchone()[0] - len(rows)
    # What was never true leaves the notes of the commits on which it was written.
    ids = listed({row.body["id"] for row in rows})
    rows += select(db, f"r.id {AMONG} AND +r.commit_id IS NULL AND +r.kind IN ('forget', 'unforget')", [ids])
    entries = filter(None, map(_as_noted, by_id(rows).values()))
    return notes.render(sorted(entries, key=lambda entry: newest_last(entry.row)), more)


def _as_noted(rows: list[Row]) -> Entry | None:
    if entry := fold(rows):
        return None if entry.forgotten else entry
    latest = max(rows, key=newest_last)
    return Entry(latest, forgotten=True) if latest.kind == "forget" else None
