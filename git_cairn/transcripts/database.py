"""Reading an agent's SQLite store, which the agent may have open."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import quote

BUSY_SECONDS = 2
_MAGIC = b"SQLite format 3\0"
_WRITE_VERSION_OFFSET = 18
_WAL_VERSION = b"\x02"


class Database:
    """A store, open for reading. Names of tables and columns come from cairn's own code."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def list_tables(self) -> set[str]:
        rows = self.iter_rows("sqlite_master", ["name"], matching={"type": "table"})
        return {name for (name,) in rows}

    def iter_rows(
        self,
        table: str,
        columns: Sequence[str],
        *,
        matching: Mapping[str, str] | None = None,
        order_by: Sequence[str] = (),
    ) -> Iterator[tuple[Any, ...]]:
        """Yield these columns of every row, or of those that have the `matching` values."""
        query = f"SELECT {', '.join(columns)} FROM {table}"
        if matching:
            query += " WHERE " + " AND ".join(f"{column} = :{column}" for column in matching)
        if order_by:
            query += f" ORDER BY {', '.join(order_by)}"
        return self._connection.execute(query, matching or {})

    def read_first_value(
        self, table: str, column: str, matching: Mapping[str, str] | None = None
    ) -> Any:
        """Return a column of the first row, or None if there is no such row or table."""
        if table in self.list_tables():
            for (value,) in self.iter_rows(table, [column], matching=matching):
                return value
        return None

    def iter_items(self, table: str, prefix: str) -> Iterator[tuple[str, Any]]:
        """Yield the keys that begin with `prefix`, and their values, from a table of those two.

        Such a table can be huge, so this reads a range of its index.
        """
        after_prefix = prefix[:-1] + chr(ord(prefix[-1]) + 1)
        query = f"SELECT key, value FROM {table} WHERE key >= ? AND key < ?"
        return self._connection.execute(query, [prefix, after_prefix])


@contextmanager
def open_database(path: str) -> Iterator[Database]:
    uri = f"file:{quote(os.fsencode(os.path.abspath(path)))}?mode=ro"
    # Recent rows may be in the write-ahead log alone, which `immutable` would miss. With no log
    # the database is at rest, and `mode=ro` alone would create one beside it.
    if _is_in_wal_mode(path) and not os.path.exists(path + "-wal"):
        uri += "&immutable=1"
    with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS)) as connection:
        connection.text_factory = lambda raw: raw.decode("utf-8", "replace")
        yield Database(connection)


def is_database(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def _is_in_wal_mode(path: str) -> bool:
    with open(path, "rb") as file:
        file.seek(_WRITE_VERSION_OFFSET)
        return file.read(1) == _WAL_VERSION
