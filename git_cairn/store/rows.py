"""Records out of the index, whatever can see them."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Sequence

from git_cairn.records.entry import Row, time_order
from git_cairn.records.kinds import parse_record


def select(db: sqlite3.Connection, where: str, parameters: Sequence[object] = ()) -> list[Row]:
    """`where` is SQL about the table `records`, as `r`."""
    found = db.execute(
        f"SELECT r.seq, r.name, r.commit_id, r.wait, r.body FROM records r WHERE {where}",
        parameters,
    )
    return [
        Row(seq, name, commit, wait, parse_record(json.loads(body)))
        for seq, name, commit, wait, body in found
    ]


def load_history(db: sqlite3.Connection, entry_id: str) -> list[Row]:
    """Every revision and forgetting of an entry, oldest first."""
    return sorted(select(db, "r.id = ?", [entry_id]), key=time_order)


def about(db: sqlite3.Connection, entry_id: str) -> list[Row]:
    """The records that annotate an entry, oldest first."""
    return sorted(select(db, "r.about = ?", [entry_id]), key=time_order)


def group_by_id(rows: Iterable[Row]) -> dict[str, list[Row]]:
    grouped: dict[str, list[Row]] = {}
    for row in rows:
        grouped.setdefault(row.body["id"], []).append(row)
    return grouped
