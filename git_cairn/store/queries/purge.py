"""Questions about tombstones, and about what a purge has to erase."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from git_cairn.records.format import RawRecord
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.index.lookups import PURGED, UNKNOWN
from git_cairn.store.queries.sync import match_held
from git_cairn.store.store import Store


class Copy(NamedTuple):
    """A record, and one of the sources that hold it."""

    record: RawRecord
    source: str


def list_condemned_keys(store: Store) -> list[tuple[str, str]]:
    """Return each ID or name that a tombstone condemns, with a source that holds the tombstone."""
    query = """SELECT key, s.name FROM edges JOIN held USING (seq) JOIN sources s USING (source)
        WHERE role = 'purges'"""
    return store.db.execute(query).fetchall()


def list_tombstone_names(store: Store) -> set[str]:
    query = "SELECT name FROM records WHERE kind = 'tombstone'"
    return {name for (name,) in store.db.execute(query)}


def list_purged_names(store: Store, sources: Iterable[str]) -> list[str]:
    """Return the names of the records in these sources that some tombstone condemns."""
    is_named = "EXISTS (SELECT 1 FROM edges WHERE role = 'purges' AND key = r.name)"
    query = f"""SELECT name FROM records r WHERE kind IN (:purged, :unknown)
        AND (kind = :purged OR {is_named}) AND {match_held(store, sources)}"""
    return [name for (name,) in store.db.execute(query, {"purged": PURGED, "unknown": UNKNOWN})]


def list_private_copies(store: Store, ids: Iterable[str]) -> list[str]:
    """Return the entries with which private scopes were seeded from these."""
    query = f"""SELECT id FROM records
        WHERE scope != 'shared' AND json_extract(body, '$.copy_of') {IN_JSON_ARRAY}"""
    return [entry_id for (entry_id,) in store.db.execute(query, [to_json_array(ids)])]


def list_revision_names(store: Store, ids: Iterable[str]) -> list[tuple[str, str]]:
    """Return the ID and the name of each revision of these entries."""
    query = f"""SELECT id, name FROM records
        WHERE id {IN_JSON_ARRAY} AND kind NOT IN ('forget', 'unforget')"""
    return store.db.execute(query, [to_json_array(ids)]).fetchall()


def list_entry_kinds(store: Store) -> list[str]:
    """Return the kinds of entry that the index holds. Memories always count, and come first."""
    query = "SELECT DISTINCT kind FROM records WHERE created IS NOT NULL AND kind != 'memory'"
    return ["memory", *(kind for (kind,) in store.db.execute(query))]


def iter_copies_of_entries(store: Store, ids: Iterable[str]) -> Iterator[Copy]:
    """Yield the records of these entries, and those about them."""
    wanted = to_json_array(ids)
    return _iter_copies(store, f"id {IN_JSON_ARRAY} OR about {IN_JSON_ARRAY}", [wanted, wanted])


def iter_copies_with_text(store: Store, text: str) -> Iterator[Copy]:
    """Yield the records that may hold this text. One of a newer format always may."""
    as_stored = json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="replace").decode()
    return _iter_copies(store, "kind = ? OR instr(body, ?)", [UNKNOWN, as_stored])


def _iter_copies(store: Store, condition: str, values: list[str]) -> Iterator[Copy]:
    query = f"""
        SELECT r.name, r.body, s.name
        FROM (SELECT seq, name, body FROM records WHERE kind != ? AND ({condition})) r
        JOIN held USING (seq) JOIN sources s USING (source) WHERE s.name NOT LIKE 'tracked:%'"""
    for name, stored, source in store.db.execute(query, [PURGED, *values]).fetchall():
        yield Copy(RawRecord(name, stored.encode(), json.loads(stored)), source)
