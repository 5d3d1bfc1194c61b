"""The few records that the usual remote may lack, so that a sync need not look at all the others.

Triggers note each record that enters this clone's own ledgers or leaves any ledger, whichever process moves it.
"""

import sqlite3

from git_cairn.store.index import database
from git_cairn.store.ledger.locations import OWN

_KEY = "unsent.remote"
_SETTING_UP = (
    "CREATE TABLE IF NOT EXISTS unsent (seq INTEGER PRIMARY KEY)",
    f"""CREATE TRIGGER IF NOT EXISTS unsent_written AFTER INSERT ON held
        WHEN (SELECT name FROM sources WHERE source = NEW.source) LIKE 'shared:{OWN}%'
        BEGIN INSERT OR IGNORE INTO unsent VALUES (NEW.seq); END""",
    """CREATE TRIGGER IF NOT EXISTS unsent_lost AFTER DELETE ON held
        BEGIN INSERT OR IGNORE INTO unsent VALUES (OLD.seq); END""",
    "INSERT OR IGNORE INTO unsent SELECT seq FROM held",
)


def table(db: sqlite3.Connection, remote: str, is_pending: str) -> str:
    """Its name, once it has only the rows `r` for which `is_pending` holds."""
    with database.transaction(db):
        if database.get_meta(db, _KEY) != remote:
            for statement in _SETTING_UP:
                db.execute(statement)
            database.put_meta(db, _KEY, remote)
        db.execute(f"DELETE FROM unsent AS r WHERE NOT ({is_pending})")
    return "unsent"
