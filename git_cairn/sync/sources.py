"""The names by which the index knows the ledgers that sync deals with."""

from git_cairn.store.ledger.locations import FETCHED, OWN, PUBLISHED, SEEN


def list_own() -> list[str]:
    return _list_under(OWN)


def list_fetched(remote: str) -> list[str]:
    return _list_under(f"{FETCHED}{remote}/")


def list_seen(remote: str) -> list[str]:
    return _list_under(f"{SEEN}{remote}/")


def _list_under(prefix: str) -> list[str]:
    return [f"shared:{prefix}{ledger}" for ledger in PUBLISHED]
