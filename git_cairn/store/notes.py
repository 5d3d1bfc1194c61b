"""Keeping `refs/notes/cairn` in step with the shareable records."""

from __future__ import annotations

import sqlite3
from contextlib import suppress

from git_cairn.errors import IndexOutOfDate
from git_cairn.git import history
from git_cairn.git.process import GitError
from git_cairn.git.repository import Repository
from git_cairn.records.entry import Entry, Row, fold, time_order
from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, IS_SHAREABLE, to_json_array
from git_cairn.store.index.index import Index
from git_cairn.store.ledger import notes
from git_cairn.store.ledger.locations import NOTES
from git_cairn.store.links import graph
from git_cairn.store.rows import group_by_id, select

_HURRIED_COMMITS = 50
_ON_COMMITS = f"""
    +r.kind IN ('memory', 'handoff', 'session', 'forget', 'unforget') AND {IS_SHAREABLE} AND r.seq IN (
        SELECT seq FROM records WHERE commit_id {IN_JSON_ARRAY}
        UNION ALL SELECT seq FROM edges WHERE role = 'mentions' AND key {IN_JSON_ARRAY})"""


def refresh(index: Index, repo: Repository) -> None:
    """The notes are only a view, so a failure leaves them due and fails nothing else."""
    with suppress(IndexOutOfDate, GitError), index.lock():
        db = index.db
        tip = repo.git.maybe("rev-parse", "-q", "--verify", NOTES)
        if tip is None and database.get_meta(db, "noted"):
            db.execute("INSERT OR REPLACE INTO stale_notes SELECT 0, id FROM commits")
        due = graph.list_copies(
            db,
            (
                commit
                for (commit,) in db.execute("SELECT commit_id FROM stale_notes WHERE absent = 0")
            ),
        )
        if index.nonblocking and len(due) > _HURRIED_COMMITS:
            return
        here = history.filter_present(repo.git, due)
        if tip := notes.write(
            repo.git, tip, index.settings.author, {commit: _block(db, commit) for commit in here}
        ):
            index.refs[NOTES] = tip
        with database.transaction(db):
            database.put_meta(db, "noted", tip)
            db.execute(
                f"DELETE FROM stale_notes WHERE commit_id {IN_JSON_ARRAY}", [to_json_array(due)]
            )
            db.executemany(
                "INSERT INTO stale_notes VALUES (1, ?)",
                [[commit] for commit in due if commit not in here],
            )


def _block(db: sqlite3.Connection, commit: str) -> str:
    """What was written on this commit and on those whose work it has."""
    origins = [to_json_array(graph.list_origins(db, [commit]))] * 2
    rows = select(db, f"{_ON_COMMITS} ORDER BY r.time DESC LIMIT {notes.MAX_ENTRIES}", origins)
    more = 0
    if len(rows) == notes.MAX_ENTRIES:
        more = db.execute(
            f"SELECT count(*) FROM records r WHERE {_ON_COMMITS}", origins
        ).fetchone()[0] - len(rows)
    # What was never true leaves the notes of the commits on which it was written.
    ids = to_json_array({row.body["id"] for row in rows})
    rows += select(
        db,
        f"r.id {IN_JSON_ARRAY} AND +r.commit_id IS NULL AND +r.kind IN ('forget', 'unforget')",
        [ids],
    )
    entries = filter(None, map(_as_noted, group_by_id(rows).values()))
    return notes.render(sorted(entries, key=lambda entry: time_order(entry.row)), more)


def _as_noted(rows: list[Row]) -> Entry | None:
    if entry := fold(rows):
        return None if entry.forgotten else entry
    latest = max(rows, key=time_order)
    return Entry(latest, forgotten=True) if latest.kind == "forget" else None
