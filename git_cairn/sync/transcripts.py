"""Publishing sessions: to the usual remote or, if `cairn.session.remote` is set, only there."""

from __future__ import annotations

from collections.abc import Collection

from git_cairn.records.format import RawRecord
from git_cairn.store import privacy
from git_cairn.store.ledger.locations import SESSIONS
from git_cairn.store.store import Store
from git_cairn.sync import exchange, session_remote


def offer(store: Store, records: Collection[RawRecord]) -> None:
    """Make the records publishable. If `send` fails, the next sync sends them."""
    store.check_may_write()
    if session_remote.get_name(store):
        session_remote.choose_destination(store)
        # That ledger is sent as it is, so this is its way through the gate.
        store.index.add(session_remote.get_ledger(store), privacy.select_leaving(store, records))
        store.changed()
    else:
        store.add(records, "shared", SESSIONS)


def send(store: Store, *, prompt: bool = False, unattended: bool = False) -> str:
    """Sync with the remote that sessions go to, and return its name."""
    name = session_remote.get_name(store)
    return exchange.sync(store, name, prompt=prompt, unattended=unattended).remote
