"""The questions that searching and explaining ask about records."""

import re
from collections.abc import Generator, Iterable

from git_cairn.store.entries import Filters
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store

# Printable ASCII, but for the quote and the backslash, which JSON escapes, and LIKE's `%`.
_UNESCAPED_ASCII = r"[ !#$&-\[\]-~]+"
_MAX_LIKE_LENGTH = 200
_TEXT_AND_TITLE = (
    "coalesce(json_extract(body, '$.text'), '')"
    " || coalesce(char(10) || json_extract(body, '$.title'), '')"
)


def iter_texts(
    store: Store, filters: Filters, holding: str = ""
) -> Generator[tuple[int, str], None, None]:
    """Yield the `seq` and the text of the records that may pass the filters, newest first.

    Most of those whose text does not have `holding`, in any case, are left out.
    """
    condition, values = filters.prefilter.to_sql()
    if holding:
        condition += " AND r.body LIKE ?"
        values.append(build_like_pattern(holding))
    query = f"SELECT r.seq, {_TEXT_AND_TITLE} FROM records r WHERE {condition} ORDER BY r.time DESC"
    cursor = store.db.execute(query, values)
    try:
        yield from cursor
    finally:
        cursor.close()


def build_like_pattern(text: str) -> str:
    """Return a pattern for LIKE that matches whatever holds this text, raw or as JSON."""
    part = max(re.findall(_UNESCAPED_ASCII, text[:_MAX_LIKE_LENGTH]), key=len, default="")
    # LIKE ignores the case of ASCII alone, and Python lowers two other letters to `i` and `k`.
    part = re.sub("[ik]", "_", part).strip("_")
    return f"%{part}%"


def list_sizes_after(store: Store, seq: int, kinds: Iterable[str], limit: int) -> list[int]:
    """Return the length of each record of these kinds that the index gained after `seq`."""
    query = (
        f"SELECT length(body) FROM records WHERE seq > ? AND +kind {IN_JSON_ARRAY}"
        " ORDER BY seq LIMIT ?"
    )
    return [size for (size,) in store.db.execute(query, [seq, to_json_array(kinds), limit])]


def list_contradictions(store: Store, ids: Iterable[str]) -> list[tuple[int, str]]:
    """Return the `seq` of each record that contradicts one of these entries, with that ID."""
    query = (
        f"SELECT seq, key FROM edges WHERE role = 'relates' AND key {IN_JSON_ARRAY}"
        " AND +value = 'contradicts'"
    )
    return store.db.execute(query, [to_json_array(ids)]).fetchall()


def list_pinned_and_rules(store: Store) -> list[int]:
    """Return the `seq` of each revision of a memory that is pinned or a rule, newest first."""
    query = (
        "SELECT seq FROM records WHERE kind = 'memory' AND (pinned OR type = 'rule')"
        " ORDER BY time DESC"
    )
    return [seq for (seq,) in store.db.execute(query)]


def list_waiting_ids(store: Store) -> list[str]:
    """Return the ID of each record that waits for a commit, newest first."""
    query = "SELECT id FROM records WHERE wait IS NOT NULL ORDER BY time DESC"
    return [entry_id for (entry_id,) in store.db.execute(query)]


def list_memory_ids_of_commit(store: Store, commit: str) -> list[str]:
    """Return the memories of a commit, and of those whose work it carries, newest first."""
    from git_cairn.store.links import graph

    query = (
        f"SELECT id FROM records WHERE commit_id {IN_JSON_ARRAY} AND +kind = 'memory'"
        " ORDER BY time DESC"
    )
    origins = graph.list_origins(store.db, [commit])
    return [entry_id for (entry_id,) in store.db.execute(query, [to_json_array(origins)])]
