"""Keeping `refs/notes/cairn` in step with the shareable records."""

from __future__ import annotations

import sqlite3
from contextlib import suppress

from git_cairn.errors import IndexOutOfDate
from git_cairn.git import history
from git_cairn.git.process import GitError
from git_cairn.git.repository import Repository
from git_cairn.records.entry import Entry, Row, fold, group_by_id, time_order
from git_cairn.records.revision import Revision
from git_cairn.store.index import database, lookups, stale_notes
from git_cairn.store.index.index import Index
from git_cairn.store.ledger import notes
from git_cairn.store.ledger.locations import NOTES
from git_cairn.store.links import graph

_MAX_NONBLOCKING_COMMITS = 50
_FORGETTINGS = ("forget", "unforget")


def refresh(index: Index, repo: Repository) -> None:
    """Write the notes that are due. A failure leaves them due, and fails nothing else."""
    with suppress(IndexOutOfDate, GitError, OSError), index.cache_lock():
        if not index.may_derive:
            return
        db = index.db
        tip = repo.git.maybe("rev-parse", "-q", "--verify", NOTES)
        if tip is None and database.get_meta(db, "noted"):
            stale_notes.mark_all(db)
        due = graph.list_copies(db, stale_notes.list_due(db))
        if index.nonblocking and len(due) > _MAX_NONBLOCKING_COMMITS:
            return
        present = history.filter_present(repo.git, due)
        sections = {commit: _render_section(db, commit) for commit in present}
        tip = notes.write(repo.git, tip, index.settings.author, sections)
        if tip:
            index.refs[NOTES] = tip
        with database.transaction(db):
            database.put_meta(db, "noted", tip)
            stale_notes.clear(db, present, absent=set(due) - present)


def _render_section(db: sqlite3.Connection, commit: str) -> str:
    """Return what was written on this commit, and on those whose work it has."""
    origins = graph.list_origins(db, [commit])
    rows = lookups.load_for_note(db, origins, notes.MAX_ENTRIES)
    more = 0
    if len(rows) == notes.MAX_ENTRIES:
        more = lookups.count_for_note(db, origins) - len(rows)
    others_by_id = group_by_id(lookups.load_other_records(db, rows))
    entries = []
    remarks = {}
    for entry_id, own_rows in group_by_id(rows).items():
        others = others_by_id.get(entry_id, [])
        # What was never true leaves the notes of the commits on which it was written.
        everywhere = [row for row in others if row.commit is None and row.kind in _FORGETTINGS]
        entry = _fold_for_note(own_rows + everywhere)
        if entry:
            entries.append(entry)
            remarks[entry_id] = _describe_fate(entry, own_rows + others)
    entries.sort(key=lambda entry: time_order(entry.row))
    return notes.render(entries, remarks, more)


def _describe_fate(entry: Entry, history: list[Row]) -> str:
    """Return a warning if what a note says of a memory was since taken back, on any branch."""
    if entry.kind != "memory":
        return ""
    latest = fold(history) or entry
    texts = {row.record_as(Revision).text for row in (latest.row, *latest.rivals)}
    if latest.forgotten:
        return "forgotten since"
    if entry.text not in texts:
        return "corrected since"
    if len(texts) > 1:
        return "in conflict with another revision"
    return ""


def _fold_for_note(rows: list[Row]) -> Entry | None:
    """Return the revision that a commit's records of one entry make, or else their forgetting."""
    entry = fold(rows)
    if entry:
        return None if entry.forgotten else entry
    latest = max(rows, key=time_order)
    if latest.kind == "forget":
        return Entry(latest, forgotten=True)
    return None
