"""Where the usearch file is, and how much of it can be trusted. Asking needs no numpy.

usearch does not check a file, and crashes on a damaged one. So the index keeps a seal, which says
that this very file was written for it, with this model.
"""

import os
import sqlite3

from git_cairn.store.index import database

_SEAL = "search.graph"


def locate(folder: str) -> str:
    return os.path.join(folder, "vectors.usearch")


def get_last_number(db: sqlite3.Connection, folder: str, fingerprint: str) -> int:
    """Return the number of the last vector in the file, or 0 if there is no file to trust."""
    identity, _, last = (database.get_meta(db, _SEAL) or "").rpartition(" ")
    try:
        return int(last) if identity == _identify(folder, fingerprint) else 0
    except OSError:
        return 0


def seal(db: sqlite3.Connection, folder: str, fingerprint: str, last_number: int) -> None:
    database.put_meta(db, _SEAL, f"{_identify(folder, fingerprint)} {last_number}")


def break_seal(db: sqlite3.Connection) -> None:
    database.put_meta(db, _SEAL, None)


def _identify(folder: str, fingerprint: str) -> str:
    status = os.stat(locate(folder))
    return f"{fingerprint} {status.st_size} {status.st_mtime_ns}"
