"""The links that the index holds, and writing new ones."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping

from git_cairn.records.format import make_record
from git_cairn.records.stamp import Stamp, parse_stamp
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.index.index import Index
from git_cairn.store.ledger.locations import MEMORIES, OWN, Ledger

LEDGER = Ledger("shared", OWN + MEMORIES)

_RETRACTIONS = """
    SELECT r.name FROM edges u JOIN records r USING (seq)
    WHERE u.role = 'unlink' AND u.key = {old} AND u.value = {new}
    AND NOT EXISTS (SELECT 1 FROM edges WHERE role = 'relinks' AND key = r.name)"""
_LIVE = f"l.role = 'link' AND NOT EXISTS ({_RETRACTIONS.format(old='l.key', new='l.value')})"


def list_links(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """Every link that stands, as old and new."""
    return db.execute(f"SELECT DISTINCT key, value FROM edges l WHERE {_LIVE}").fetchall()


def list_copies(db: sqlite3.Connection, commits: Iterable[str]) -> list[str]:
    """These commits and all in which their work lives on, nearest first."""
    return _closure(
        db,
        commits,
        f"SELECT value FROM edges l WHERE key {IN_JSON_ARRAY} AND {_LIVE} ORDER BY value",
    )


def list_origins(db: sqlite3.Connection, commits: Iterable[str]) -> list[str]:
    """These commits and all whose work lives on in them."""
    return _closure(
        db, commits, f"SELECT key FROM edges l WHERE value {IN_JSON_ARRAY} AND {_LIVE} ORDER BY key"
    )


def carried(seen: Iterable[str], links: Iterable[tuple[str, str]]) -> set[str]:
    """`seen` and every commit that a chain of links leads from to one of them."""
    sources: dict[str, list[str]] = {}
    for old, new in links:
        sources.setdefault(new, []).append(old)
    found, pending = set(), list(seen)
    while pending:
        if (commit := pending.pop()) not in found:
            found.add(commit)
            pending += sources.get(commit, ())
    return found


def stamps(db: sqlite3.Connection, commits: Iterable[str]) -> dict[str, Stamp]:
    """For those of the commits that some record names."""
    rows = db.execute(
        f"SELECT id, stamp FROM commits WHERE id {IN_JSON_ARRAY}", [to_json_array(commits)]
    )
    return {commit: parse_stamp(json.loads(stamp)) for commit, stamp in rows}


def filter_named(db: sqlite3.Connection, commits: Iterable[str]) -> set[str]:
    """Those of the commits that some record names."""
    return {
        commit
        for (commit,) in db.execute(
            f"SELECT id FROM commits WHERE id {IN_JSON_ARRAY}", [to_json_array(commits)]
        )
    }


def is_decided(db: sqlite3.Connection, old: str, new: str) -> bool:
    """Whether a record already links these two, or says that they are not to be linked."""
    query = "SELECT 1 FROM edges WHERE role IN ('link', 'unlink') AND key = ? AND value = ?"
    return old == new or db.execute(query, [old, new]).fetchone() is not None


def add(index: Index, found: Mapping[tuple[Stamp, str], Collection[str]]) -> int:
    """Record links: for each new commit and way of finding it, the old commits. Returns how many were news."""
    with index.lock():
        records = []
        for (new, via), olds in found.items():
            if via == "hand":
                query = _RETRACTIONS.format(old="?", new="?")
                undone = [
                    name for old in olds for (name,) in index.db.execute(query, [old, new.id])
                ]
            else:
                undone, olds = [], [old for old in olds if not is_decided(index.db, old, new.id)]
            if olds:
                fields = {
                    "from": sorted(olds),
                    "commit": new.as_json(),
                    "via": via,
                    "supersedes": undone,
                }
                records.append(make_record("link", index.settings.author, fields))
        index.add(LEDGER, records, derived=all(via != "hand" for _, via in found))
    return sum(len(record.body["from"]) for record in records)


def retract(index: Index, old: str, new: str) -> None:
    index.add(LEDGER, [make_record("unlink", index.settings.author, {"from": [old], "to": new})])


def _closure(db: sqlite3.Connection, commits: Iterable[str], step: str) -> list[str]:
    found = dict.fromkeys(commits)
    frontier = list(found)
    while frontier := list(
        {
            commit: None
            for (commit,) in db.execute(step, [to_json_array(frontier)])
            if commit not in found
        }
    ):
        found |= dict.fromkeys(frontier)
    return list(found)
