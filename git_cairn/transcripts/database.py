"""An agent's SQLite store, which the agent may have open."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing
from urllib.parse import quote

BUSY_SECONDS = 2


def open_database(path: str) -> closing[sqlite3.Connection]:
    # Recent rows may be in the write-ahead log alone, which `immutable` would miss. With no log the database is at
    # rest, and `mode=ro` alone would create one beside it.
    at_rest = _uses_a_log(path) and not os.path.exists(path + "-wal")
    uri = f"file:{quote(os.fsencode(os.path.abspath(path)))}?mode=ro{'&immutable=1' if at_rest else ''}"
    connection = sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS)
    connection.text_factory = lambda raw: raw.decode("utf-8", "replace")
    return closing(connection)


def _uses_a_log(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(19)[18:] == b"\x02"


def is_database(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def table_names(connection: sqlite3.Connection) -> set[str]:
    return {
        name
        for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    }
