"""What tombstones condemn."""

from __future__ import annotations

from collections.abc import Collection

from git_cairn.records.format import RawRecord
from git_cairn.store.ledger.locations import FETCHED, SEEN
from git_cairn.store.store import Store

_HELD = "FROM edges e JOIN held USING (seq) JOIN sources s USING (source) WHERE role = 'purges'"


def keys(store: Store, remotes: Collection[str] | None = None) -> set[str]:
    """The condemned IDs and names. With `remotes`, only by this clone's own tombstones and theirs."""
    heeded = tuple(
        f"shared:{place}{remote}/" for remote in remotes or () for place in (FETCHED, SEEN)
    )
    return {
        key
        for key, source in store.db.execute(f"SELECT key, s.name {_HELD}")
        if remotes is None
        or source.startswith(heeded)
        or not source.startswith((f"shared:{FETCHED}", f"shared:{SEEN}"))
    }


def names(store: Store) -> set[str]:
    """Of the tombstones themselves."""
    return {
        name for (name,) in store.db.execute("SELECT name FROM records WHERE kind = 'tombstone'")
    }


def condemn(condemned: Collection[str], record: RawRecord) -> bool:
    own = (record.name, record.body.get("id"), record.body.get("about"))
    return record.kind != "tombstone" and any(
        isinstance(key, str) and key in condemned for key in own
    )
