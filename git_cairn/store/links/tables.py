"""All the SQL of this package: its two caches, and what it asks about commits and their links."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from git_cairn.records.entry import Row
from git_cairn.records.stamp import Stamp, parse_stamp
from git_cairn.store.index import lookups
from git_cairn.store.index.database import IN_JSON_ARRAY, load_json, to_json_array

_RETRACTIONS = """
    SELECT r.name FROM edges u JOIN records r USING (seq)
    WHERE u.role = 'unlink' AND u.key = {old} AND u.value = {new}
    AND NOT EXISTS (SELECT 1 FROM edges WHERE role = 'relinks' AND key = r.name)"""
_IS_LIVE = f"l.role = 'link' AND NOT EXISTS ({_RETRACTIONS.format(old='l.key', new='l.value')})"


class CommitDetails(NamedTuple):
    stamp: Stamp
    quoted: list[str]
    """The commits of which git's own wording in the message says that this is a copy."""


# The cache of each work tree's view


def load_view(db: sqlite3.Connection, worktree: str) -> tuple[str, str, str] | None:
    """Return the state, hidden commits and unreached commits that were saved for a work tree."""
    query = "SELECT state, hidden, unreached FROM views WHERE worktree = ?"
    row: tuple[str, str, str] | None = db.execute(query, [worktree]).fetchone()
    return row


def save_view(
    db: sqlite3.Connection, worktree: str, state: str, hidden: str, unreached: str
) -> None:
    query = "INSERT OR REPLACE INTO views VALUES (?, ?, ?, ?)"
    db.execute(query, [worktree, state, hidden, unreached])


# The cache of commits whose diffs have been read


def load_examined(db: sqlite3.Connection, commits: Iterable[str]) -> dict[str, CommitDetails]:
    query = f"SELECT id, stamp, quoted FROM examined WHERE id {IN_JSON_ARRAY}"
    return {
        commit: CommitDetails(parse_stamp(load_json(stamp)), quoted.split())
        for commit, stamp, quoted in db.execute(query, [to_json_array(commits)])
    }


def save_examined(db: sqlite3.Connection, examined: Mapping[str, CommitDetails]) -> None:
    rows = [
        (commit, json.dumps(details.stamp.as_json()), " ".join(details.quoted))
        for commit, details in examined.items()
    ]
    db.executemany("INSERT OR REPLACE INTO examined VALUES (?, ?, ?)", rows)


# The commits that records name


def get_latest_commit_seq(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT max(seq) FROM commits").fetchone()[0] or 0)


def list_commits_between(db: sqlite3.Connection, after_seq: int, last_seq: int) -> set[str]:
    query = "SELECT id FROM commits WHERE seq > ? AND seq <= ?"
    return _select_set(db, query, after_seq, last_seq)


def list_commits_by_prefix(db: sqlite3.Connection, prefix: str, limit: int) -> set[str]:
    query = "SELECT id FROM commits WHERE id >= ? AND id < ? LIMIT ?"
    return _select_set(db, query, prefix, prefix + "g", limit)


def filter_named(db: sqlite3.Connection, commits: Iterable[str]) -> set[str]:
    """Return those of the commits that some record names."""
    query = f"SELECT id FROM commits WHERE id {IN_JSON_ARRAY}"
    return _select_set(db, query, to_json_array(commits))


def load_stamps(db: sqlite3.Connection, commits: Iterable[str]) -> dict[str, Stamp]:
    """Return the stamps of those of the commits that some record names."""
    query = f"SELECT id, stamp FROM commits WHERE id {IN_JSON_ARRAY}"
    rows = db.execute(query, [to_json_array(commits)])
    return {commit: parse_stamp(load_json(stamp)) for commit, stamp in rows}


def list_vouched(db: sqlite3.Connection, branch: str | None, default: str | None) -> set[str]:
    """Return the commits that records say have landed, or were made on one of two branches."""
    query = """
        SELECT key FROM edges WHERE role = 'landed'
        UNION SELECT commit_id FROM written WHERE branch IN (?, ?)"""
    return _select_set(db, query, branch, default)


def map_outboxed_names(db: sqlite3.Connection, commits: Iterable[str]) -> dict[str, str]:
    """Return the commit of each record in an outbox that is on one of these, by its name."""
    query = f"""
        SELECT r.name, r.commit_id FROM records r
        JOIN held USING (seq) JOIN sources s USING (source)
        WHERE r.commit_id {IN_JSON_ARRAY} AND s.name LIKE 'outbox:%'"""
    return dict(db.execute(query, [to_json_array(commits)]))


# Links


def list_links(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """Return every link that stands, as its old and new commit."""
    return db.execute(f"SELECT DISTINCT key, value FROM edges l WHERE {_IS_LIVE}").fetchall()


def list_direct_copies(db: sqlite3.Connection, commits: Iterable[str]) -> list[str]:
    query = f"SELECT value FROM edges l WHERE key {IN_JSON_ARRAY} AND {_IS_LIVE} ORDER BY value"
    return [commit for (commit,) in db.execute(query, [to_json_array(commits)])]


def list_direct_origins(db: sqlite3.Connection, commits: Iterable[str]) -> list[str]:
    query = f"SELECT key FROM edges l WHERE value {IN_JSON_ARRAY} AND {_IS_LIVE} ORDER BY key"
    return [commit for (commit,) in db.execute(query, [to_json_array(commits)])]


def list_retractions(db: sqlite3.Connection, old: str, new: str) -> list[str]:
    """Return the names of the `unlink` records that stand between two commits."""
    return sorted(_select_set(db, _RETRACTIONS.format(old="?", new="?"), old, new))


def is_decided(db: sqlite3.Connection, old: str, new: str) -> bool:
    """Return whether a record links these two already, or says that they are not to be linked."""
    query = "SELECT 1 FROM edges WHERE role IN ('link', 'unlink') AND key = ? AND value = ?"
    return old == new or db.execute(query, [old, new]).fetchone() is not None


# The whole diffs of branches


def load_branch_diffs(db: sqlite3.Connection, commits: Iterable[str]) -> list[Row]:
    """Return the `branch` records that cover any of these commits."""
    where = f"r.seq IN (SELECT seq FROM edges WHERE role = 'covers' AND key {IN_JSON_ARRAY})"
    return lookups.select_rows(db, where, [to_json_array(commits)])


def list_recorded_tips(db: sqlite3.Connection, commits: Iterable[str]) -> list[tuple[str, str]]:
    """Return the branch and tip of each `branch` record whose tip is one of these commits."""
    query = f"SELECT value, key FROM edges WHERE role = 'head' AND key {IN_JSON_ARRAY}"
    return db.execute(query, [to_json_array(commits)]).fetchall()


def list_covered_after(db: sqlite3.Connection, seq: int) -> set[str]:
    """Return the commits covered by the `branch` records that the index gained after `seq`."""
    return _select_set(db, "SELECT key FROM edges WHERE seq > ? AND +role = 'covers'", seq)


def _select_set(db: sqlite3.Connection, query: str, *parameters: object) -> set[str]:
    return {value for (value,) in db.execute(query, parameters)}
