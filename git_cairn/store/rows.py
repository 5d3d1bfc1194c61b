"""Old names."""  # alias: use store/queries/records.py

import sqlite3

from git_cairn.records.entry import Row, group_by_id, time_order
from git_cairn.store.index.lookups import select_rows as select

__all__ = ["group_by_id", "load_history", "select"]


def load_history(db: sqlite3.Connection, entry_id: str) -> list[Row]:
    return sorted(select(db, "r.id = ?", [entry_id]), key=time_order)
