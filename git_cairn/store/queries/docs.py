"""Questions about the records of docs and reasonings, and those that the overviews ask."""

from collections.abc import Iterable, Sequence

from git_cairn.store.index import database
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store
from git_cairn.store.view import View

_TOPIC_CACHE = "topics"


def list_part_seqs(store: Store, whole_ids: Iterable[str]) -> list[int]:
    """Return the records of these docs or reasonings: the first part's, and those about it."""
    ids = to_json_array(whole_ids)
    return _select_seqs(store, f"id {IN_JSON_ARRAY} OR about {IN_JSON_ARRAY}", [ids, ids])


def list_first_section_seqs(store: Store, scope: str) -> list[int]:
    """Return the records that open the stored docs of a scope."""
    return _select_seqs(store, "kind = 'doc' AND about IS NULL AND scope = ?", [scope])


def list_mirrored_seqs(store: Store, mirror_key: str) -> list[int]:
    return _select_seqs(store, "kind = 'doc' AND json_extract(body, '$.mirror') = ?", [mirror_key])


def find_doc_ids_by_source(store: Store, sources: Iterable[str]) -> set[str]:
    condition = f"json_extract(body, '$.source') {IN_JSON_ARRAY}"
    return _select_doc_ids(store, condition, [to_json_array(sources)])


def find_doc_ids_by_prefix(store: Store, prefix: str) -> set[str]:
    """Return the docs whose own ID, or one of whose sections' IDs, begins so."""
    condition = "?1 IN (substr(id, 1, length(?1)), substr(about, 1, length(?1)))"
    return _select_doc_ids(store, condition, [prefix])


def list_relating_seqs(store: Store) -> list[int]:
    """Return the records that state a relation."""
    return _select_seqs(store, "seq IN (SELECT seq FROM edges WHERE role = 'relates')")


def list_memory_times(store: Store, view: View, since: str) -> list[str]:
    """Return the time of each revision of a memory that the view sees."""
    query = "SELECT time, commit_id, wait FROM records WHERE kind = 'memory' AND time >= ?"
    rows = store.db.execute(query, [since])
    return [time for time, commit, wait in rows if view.sees(commit, wait)]


def load_topic_cache(store: Store) -> str | None:
    return database.get_meta(store.db, _TOPIC_CACHE)


def save_topic_cache(store: Store, cache: str) -> None:
    database.put_meta(store.db, _TOPIC_CACHE, cache)


def _select_seqs(store: Store, condition: str, parameters: Sequence[object] = ()) -> list[int]:
    """Return the records that meet a condition, newest first."""
    query = f"SELECT seq FROM records WHERE {condition} ORDER BY time DESC"
    return [seq for (seq,) in store.db.execute(query, parameters)]


def _select_doc_ids(store: Store, condition: str, parameters: Sequence[object]) -> set[str]:
    query = f"SELECT coalesce(about, id) FROM records WHERE kind = 'doc' AND {condition}"
    return {doc_id for (doc_id,) in store.db.execute(query, parameters)}
