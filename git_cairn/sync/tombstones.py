"""What tombstones condemn."""

from __future__ import annotations

from collections.abc import Collection

from git_cairn.records.format import RawRecord
from git_cairn.records.record import Record
from git_cairn.store.ledger.locations import FETCHED, SEEN
from git_cairn.store.queries import purge as queries
from git_cairn.store.store import Store

_FROM_A_REMOTE = (f"shared:{FETCHED}", f"shared:{SEEN}")


def collect_keys(store: Store, remotes: Collection[str] | None = None) -> set[str]:
    """Return the condemned IDs and names.

    With `remotes`, only this clone's own tombstones and those of these remotes count.
    """
    condemned = queries.list_condemned_keys(store)
    if remotes is None:
        return {key for key, _ in condemned}
    heeded = tuple(f"{place}{remote}/" for remote in remotes for place in _FROM_A_REMOTE)
    return {
        key
        for key, source in condemned
        if source.startswith(heeded) or not source.startswith(_FROM_A_REMOTE)
    }


def list_keys(raw: RawRecord) -> list[str]:
    """Return what a tombstone may name to condemn a record, which may be of any format."""
    record = Record(raw.fields)
    return [key for key in (raw.name, record.id, record.about) if key and isinstance(key, str)]


def is_condemned(keys: Collection[str], record: RawRecord) -> bool:
    return record.kind != "tombstone" and any(key in keys for key in list_keys(record))
