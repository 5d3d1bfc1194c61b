"""The commits whose notes are out of date. One that this clone lacks waits until it arrives."""

import sqlite3
from collections.abc import Iterable

from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array


def mark(db: sqlite3.Connection, commits: Iterable[str]) -> None:
    rows = [[commit] for commit in commits]
    db.executemany("INSERT OR REPLACE INTO stale_notes VALUES (0, ?)", rows)


def mark_all(db: sqlite3.Connection) -> None:
    db.execute("INSERT OR REPLACE INTO stale_notes SELECT 0, id FROM commits")


def mark_arrived(db: sqlite3.Connection, commits: Iterable[str]) -> None:
    """Make due those of the commits whose notes were put off because they were absent."""
    query = f"UPDATE stale_notes SET absent = 0 WHERE absent = 1 AND commit_id {IN_JSON_ARRAY}"
    db.execute(query, [to_json_array(commits)])


def list_due(db: sqlite3.Connection) -> list[str]:
    query = "SELECT commit_id FROM stale_notes WHERE absent = 0"
    return [commit for (commit,) in db.execute(query)]


def clear(db: sqlite3.Connection, written: Iterable[str], absent: Iterable[str]) -> None:
    """Note that some commits have their notes now, and put off those of the absent ones."""
    query = f"DELETE FROM stale_notes WHERE commit_id {IN_JSON_ARRAY}"
    db.execute(query, [to_json_array(written)])
    rows = [[commit] for commit in absent]
    db.executemany("INSERT OR REPLACE INTO stale_notes VALUES (1, ?)", rows)
