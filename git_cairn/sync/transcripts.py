"""Publishing sessions: to the usual remote or, if `cairn.session.remote` is set, to that one and no other."""

from __future__ import annotations

from collections.abc import Collection

from git_cairn.records.format import RawRecord
from git_cairn.store.ledger.locations import SESSIONS
from git_cairn.store.store import Store
from git_cairn.sync import exchange, session_remote


def offer(store: Store, records: Collection[RawRecord]) -> None:
    """Make them publishable. If `send` fails, the next sync sends them."""
    store.check_may_write()
    if session_remote.remote_name(store):
        session_remote.destination(store)
        store.index.add(session_remote.ledger(store), records)
        store.changed()
    else:
        store.add(records, "shared", SESSIONS)


def send(store: Store, *, prompt: bool = False, unattended: bool = False) -> str:
    """Returns the remote's name."""
    return exchange.sync(
        store, session_remote.remote_name(store), prompt=prompt, unattended=unattended
    ).remote
