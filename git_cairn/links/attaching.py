"""Giving records that are already written a commit, or setting them to wait for one."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence

from git_cairn.index.database import AMONG, IS_SHAREABLE, listed
from git_cairn.index.index import Index
from git_cairn.ledger.shelves import MEMORIES, OWN, Ledger
from git_cairn.links import graph
from git_cairn.records.entry import SHARED
from git_cairn.records.format import Body, Record, make
from git_cairn.records.stamp import Stamp

PRIVATE = Ledger("private", OWN + MEMORIES)
MAX_PATHS = 2000
_NAMES_A_RECORD = 5000


def attach(index: Index, names: Sequence[str], stamp: Stamp, branch: str | None, *, derived: bool = False) -> None:
    """Those of the shared scope become shareable with this: they and their `attach` go to the clone's own ledger."""
    rows = index.db.execute(f"SELECT name, scope, body FROM records WHERE name {AMONG}", [listed(names)]).fetchall()
    fields = {"commit": stamp.as_json(), "branch": branch}
    private = [name for name, scope, _ in rows if scope != SHARED]
    index.add(PRIVATE, list(placings(index, "attach", private, fields)), derived=derived)
    shared = [name for name, scope, _ in rows if scope == SHARED]
    query = f"SELECT name FROM records r WHERE name {AMONG} AND {IS_SHAREABLE}"
    already = {name for (name,) in index.db.execute(query, [listed(shared)])}
    freed = [
        Record(name, body.encode(), json.loads(body))
        for name, scope, body in rows
        if scope == SHARED and name not in already
    ]
    index.add(graph.LEDGER, [*freed, *placings(index, "attach", shared, fields)], derived=derived)


def make_wait(index: Index, names: Sequence[str], fields: Body) -> None:
    fields = {key: value for key, value in fields.items() if key != "time"}
    index.add(PRIVATE, list(placings(index, "wait", names, fields)), derived=True)


def placings(index: Index, kind: str, names: Sequence[str], fields: Body) -> Iterator[Record]:
    for start in range(0, len(names), _NAMES_A_RECORD):
        some = sorted(names[start : start + _NAMES_A_RECORD])
        yield make(kind, index.settings.author, {**fields, "records": some, "supersedes": _placed_by(index.db, some)})


def _placed_by(db: sqlite3.Connection, names: Sequence[str]) -> list[str]:
    query = f"SELECT DISTINCT name FROM edges JOIN records USING (seq) WHERE role = 'places' AND key {AMONG} ORDER BY 1"
    return [name for (name,) in db.execute(query, [listed(names)])]
