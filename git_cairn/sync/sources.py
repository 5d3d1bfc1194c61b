"""The names by which the index knows the ledgers that sync deals with."""

from git_cairn.store import seen
from git_cairn.store.ledger.locations import FETCHED, OWN, PUBLISHED, SEEN
from git_cairn.store.store import Store


def list_own() -> list[str]:
    return [f"shared:{OWN}{ledger}" for ledger in PUBLISHED]


def list_latest(label: str) -> list[str]:
    """Return what the remote had when cairn last asked."""
    return [f"shared:{seen.name_latest_ref(label, ledger)}" for ledger in PUBLISHED]


def list_published(label: str) -> list[str]:
    """Return what the remote has, or has lost and will get back."""
    ever = [f"shared:{seen.name_seen_ref(label, ledger)}" for ledger in PUBLISHED]
    return ever + list_latest(label)


def list_former(store: Store, label: str) -> list[str]:
    """Return what was seen at the addresses that the remote had before."""
    prefix = f"{SEEN}{label}{seen.FORMER}"
    return [f"shared:{ref}" for ref in store.index.refs if ref.startswith(prefix)]


def list_fetched(store: Store) -> list[str]:
    """Return the refs that the user's own `git fetch` moves."""
    return [f"shared:{ref}" for ref in store.index.refs if ref.startswith(FETCHED)]
