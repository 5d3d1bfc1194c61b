"""Making this clone's own ledgers hold all that it wrote for the team, and nothing else."""

from git_cairn.store import withdrawal
from git_cairn.store.ledger import mirrors
from git_cairn.store.ledger.locations import OWN, PUBLISHED, Ledger
from git_cairn.store.queries import sync as queries
from git_cairn.store.store import Store
from git_cairn.sync import backlog


def put_in_order(store: Store, label: str) -> None:
    """Restore what a mirror's fetch overwrote, and withdraw what has been made private."""
    if not store.index.writable:
        return
    for name in PUBLISHED:
        _restore_overwritten(store, Ledger("shared", OWN + name))
    # Revising does this too, but it may have been killed, or done in another clone or release.
    withdrawal.withdraw_records(
        store, [record.name for record in backlog.list_lacking(store, label)]
    )


def _restore_overwritten(store: Store, ledger: Ledger) -> None:
    copy = str(mirrors.locate_copy(ledger.ref))
    if not queries.is_indexed(store, copy):
        return
    lost = queries.load_missing(store, [copy], [str(ledger)])
    withdrawn = queries.filter_withdrawn(store, [record.name for record in lost])
    store.index.add(ledger, [record for record in lost if record.name not in withdrawn])
