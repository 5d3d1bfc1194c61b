"""Questions about records of any kind, whichever branch can see them."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from git_cairn.records.entry import Row, time_order
from git_cairn.store.index import lookups
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store


class AnchorOrigin(NamedTuple):
    """Where and when one anchor of a memory was taken. The commit is empty if it names none."""

    memory_id: str
    path: str
    commit: str


def select_rows(store: Store, where: str, parameters: Sequence[object] = ()) -> list[Row]:
    """Return the rows that meet a condition on `records r`. Only this package calls it."""
    return lookups.select_rows(store.db, where, parameters)


def load_by_seqs(store: Store, seqs: Iterable[int]) -> list[Row]:
    return select_rows(store, f"r.seq {IN_JSON_ARRAY}", [to_json_array(seqs)])


def load_by_names(store: Store, names: Iterable[str]) -> list[Row]:
    return lookups.load_by_names(store.db, names)


def load_by_ids(store: Store, ids: Iterable[str]) -> list[Row]:
    """Return every revision and forgetting of these entries."""
    return lookups.load_by_ids(store.db, ids)


def load_history(store: Store, entry_id: str) -> list[Row]:
    """Return every revision and forgetting of an entry, oldest first."""
    return sorted(load_by_ids(store, [entry_id]), key=time_order)


def load_in_scope(store: Store, scope: str) -> list[Row]:
    """Return every revision and forgetting in a scope."""
    return select_rows(store, "r.scope = ? AND r.id IS NOT NULL", [scope])


def load_about(store: Store, ids: Iterable[str]) -> list[Row]:
    """Return the records that annotate these entries, oldest first."""
    rows = select_rows(store, f"r.about {IN_JSON_ARRAY}", [to_json_array(ids)])
    return sorted(rows, key=time_order)


def load_of_kinds(store: Store, kinds: Iterable[str]) -> list[Row]:
    return select_rows(store, f"r.kind {IN_JSON_ARRAY}", [to_json_array(kinds)])


def load_after(store: Store, seq: int, kinds: Iterable[str], limit: int = -1) -> list[Row]:
    """Return the records of these kinds that the index gained after `seq`, in that order."""
    where = f"r.seq > ? AND +r.kind {IN_JSON_ARRAY} ORDER BY r.seq LIMIT ?"
    return select_rows(store, where, [seq, to_json_array(kinds), limit])


def get_latest_seq(store: Store) -> int:
    """Return the number of the record that the index gained last, or 0 if it is empty."""
    return int(store.db.execute("SELECT coalesce(max(seq), 0) FROM records").fetchone()[0])


def filter_known_names(store: Store, names: Iterable[str]) -> set[str]:
    query = f"SELECT name FROM records WHERE name {IN_JSON_ARRAY}"
    return {name for (name,) in store.db.execute(query, [to_json_array(names)])}


def filter_known_ids(store: Store, ids: Iterable[str], kind: str | None = None) -> set[str]:
    """Return those of the IDs that some entry has, or some entry of this kind."""
    query = f"SELECT id FROM records WHERE id {IN_JSON_ARRAY} AND (? IS NULL OR +kind = ?)"
    return {entry_id for (entry_id,) in store.db.execute(query, [to_json_array(ids), kind, kind])}


def is_purged(store: Store, id_or_name: str) -> bool:
    return lookups.is_purged(store.db, id_or_name)


def list_anchors_after(store: Store, seq: int, last: int) -> list[AnchorOrigin]:
    """Return the anchors of the memories among the records after `seq`, up to and with `last`."""
    query = """
        SELECT r.id, json_extract(a.value, '$.path'), json_extract(a.value, '$.commit')
        FROM records r, json_each(r.body, '$.anchors') a
        WHERE r.seq > ? AND r.seq <= ? AND +r.kind = 'memory'
    """
    return [
        AnchorOrigin(memory_id, str(path), str(commit or ""))
        for memory_id, path, commit in store.db.execute(query, [seq, last])
    ]


def list_ids_forgotten_for(store: Store, why: str) -> list[str]:
    """Return the entries that some branch has forgotten with exactly this reason."""
    query = "SELECT id FROM records WHERE kind = 'forget' AND json_extract(body, '$.why') = ?"
    return [entry_id for (entry_id,) in store.db.execute(query, [why])]


def list_ids_applying_near(store: Store, paths: Collection[str]) -> list[str]:
    """Return the memories with a pattern that starts in, at or above one of these paths."""
    select = "SELECT r.id FROM edges e JOIN records r USING (seq)"
    if "." in paths:
        return [entry_id for (entry_id,) in store.db.execute(f"{select} WHERE role = 'applies'")]
    above = {path[:end] for path in paths for end, letter in enumerate(path) if letter == "/"}
    # "0" is the character after "/", so the range holds just what is under a folder.
    query = f"""
        {select} WHERE e.role = 'applies' AND e.key {IN_JSON_ARRAY}
        UNION SELECT r.id FROM json_each(?) folder CROSS JOIN edges e JOIN records r USING (seq)
        WHERE e.role = 'applies' AND e.key > folder.value || '/' AND e.key < folder.value || '0'"""
    parameters = [to_json_array({".", *above, *paths}), to_json_array(paths)]
    return [entry_id for (entry_id,) in store.db.execute(query, parameters)]
