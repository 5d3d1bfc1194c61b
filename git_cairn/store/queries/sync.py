"""Questions about which ledgers hold which records.

A ledger is given by its name as a source of the index, such as `shared:refs/cairn/memories`.
"""

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from git_cairn.records.format import RawRecord
from git_cairn.store.index import database
from git_cairn.store.index import sources as source_table
from git_cairn.store.index.database import IN_JSON_ARRAY, IS_SHAREABLE, to_json_array
from git_cairn.store.index.lookups import PURGED, UNKNOWN
from git_cairn.store.ledger.locations import MEMORIES, OWN
from git_cairn.store.links import graph, tables
from git_cairn.store.store import Store

# The table `unsent` has the few records that the usual remote may lack, so that a sync need not
# look at all the others. Triggers note each record that enters this clone's own ledgers or leaves
# any ledger, whichever process moves it.
_UNSENT_KEY = "unsent.remote"
_UNSENT_SET_UP = (
    "CREATE TABLE IF NOT EXISTS unsent (seq INTEGER PRIMARY KEY)",
    f"""CREATE TRIGGER IF NOT EXISTS unsent_written AFTER INSERT ON held
        WHEN (SELECT name FROM sources WHERE source = NEW.source) LIKE 'shared:{OWN}%'
        BEGIN INSERT OR IGNORE INTO unsent VALUES (NEW.seq); END""",
    """CREATE TRIGGER IF NOT EXISTS unsent_lost AFTER DELETE ON held
        BEGIN INSERT OR IGNORE INTO unsent VALUES (OLD.seq); END""",
    "INSERT OR IGNORE INTO unsent SELECT seq FROM held",
)
_IS_FOREIGN_MEMORY = """+kind = 'memory' AND NOT EXISTS (
    SELECT 1 FROM held h JOIN sources s USING (source) WHERE h.seq = r.seq
    AND s.name NOT LIKE 'shared:refs/cairn-%' AND s.name NOT LIKE 'outbox:%')"""


class Pending(NamedTuple):
    """A record that some remote lacks."""

    ledger: str
    seq: int
    name: str
    kind: str
    id: str | None
    about: str | None
    commit: str | None
    wait: int | None


class Placed(NamedTuple):
    """A record of an entry, with what a view needs to tell whether it sees it."""

    seq: int
    id: str
    commit: str | None
    wait: int | None


class Fault(NamedTuple):
    source: str
    path: str
    why: str


class HeldNames:
    """The names of the records in some sources, for `in`."""

    def __init__(self, store: Store, sources: Iterable[str]) -> None:
        self._db = store.db
        self._query = f"SELECT 1 FROM records r WHERE name = ? AND {match_held(store, sources)}"

    def __contains__(self, name: object) -> bool:
        return self._db.execute(self._query, [name]).fetchone() is not None


def match_held(store: Store, sources: Iterable[str]) -> str:
    """Return SQL for whether the record `r` is in one of these. Only this package calls it."""
    numbers = _list_numbers(store, sources)
    return f"EXISTS (SELECT 1 FROM held h WHERE h.seq = r.seq AND h.source IN ({numbers}))"


def list_pending(
    store: Store, ours: Collection[str], theirs: Collection[str], cache_key: str | None = None
) -> list[Pending]:
    """Return the records that are in our sources and not in theirs.

    A `cache_key` makes it quick to ask the same again. It is for this clone's own ledgers alone,
    and only the last key is remembered.
    """
    # Under the lock, no source can come into being between reading the numbers and using them.
    with store.index.lock():
        is_pending = f"{match_held(store, ours)} AND NOT {match_held(store, theirs)}"
        table = "records"
        if cache_key is not None:
            _narrow_unsent(store, cache_key, is_pending)
            # All that is left in that table is pending.
            table, is_pending = "unsent", "TRUE"
        query = f"""
            SELECT s.name, r.seq, r.name, r.kind, r.id, r.about, r.commit_id, r.wait
            FROM {table} CROSS JOIN records r USING (seq) CROSS JOIN held USING (seq)
            CROSS JOIN sources s USING (source)
            WHERE +source IN ({_list_numbers(store, ours)}) AND +r.kind != ? AND {is_pending}"""
        rows = store.db.execute(query, [PURGED]).fetchall()
    by_seq = {row[0]: Pending(source.rpartition("/")[2], *row) for source, *row in rows}
    return list(by_seq.values())


def load_raw(store: Store, seqs: Iterable[int]) -> dict[int, RawRecord]:
    """Return these records as a ledger holds them, by `seq`."""
    query = f"SELECT seq, name, body FROM records WHERE seq {IN_JSON_ARRAY}"
    return {
        seq: RawRecord(name, stored.encode(), json.loads(stored))
        for seq, name, stored in store.db.execute(query, [to_json_array(seqs)])
    }


def filter_held_ids(store: Store, sources: Iterable[str], ids: Iterable[str]) -> set[str]:
    """Return those of the entries of which these sources hold a record."""
    query = f"SELECT id FROM records r WHERE id {IN_JSON_ARRAY} AND {match_held(store, sources)}"
    return {entry_id for (entry_id,) in store.db.execute(query, [to_json_array(ids)])}


def filter_carrying(
    store: Store, commits: Iterable[str], sources: Iterable[str], seqs: Iterable[int]
) -> set[str]:
    """Return the commits on which a record shows that is in `sources` or among `seqs`."""
    return _filter_carrying(store, set(commits), match_held(store, sources), set(seqs))


def filter_carrying_shareable(store: Store, commits: Iterable[str]) -> set[str]:
    """Return the commits on which a record shows that the team has or may get."""
    return _filter_carrying(store, set(commits), IS_SHAREABLE, set())


def list_unlanded_commits(store: Store, default_branch: str | None) -> list[str]:
    """Return the commits that records name, and that a shallow clone would not take on trust."""
    query = """
        SELECT id FROM commits c
        WHERE NOT EXISTS (SELECT 1 FROM written WHERE branch = ? AND commit_id = c.id)
        AND NOT EXISTS (SELECT 1 FROM edges WHERE role = 'landed' AND key = c.id)"""
    return [commit for (commit,) in store.db.execute(query, [default_branch])]


def filter_named_commits(store: Store, commits: Iterable[str]) -> set[str]:
    return tables.filter_named(store.db, commits)


def list_waiting(store: Store) -> list[Pending]:
    """Return the shared records that wait for a commit."""
    query = """SELECT seq, name, kind, id, about, commit_id, wait FROM records
        WHERE wait IS NOT NULL AND scope = 'shared'"""
    return [Pending(MEMORIES, *row) for row in store.db.execute(query)]


def load_missing(store: Store, these: Iterable[str], those: Iterable[str]) -> list[RawRecord]:
    """Return the records that these sources hold and those do not, unless they are purged."""
    return source_table.load_records(store.db, source_table.list_missing(store.db, these, those))


def filter_withdrawn(store: Store, names: Iterable[str]) -> set[str]:
    return source_table.filter_withdrawn(store.db, names)


def list_foreign_after(store: Store, seq: int, also: Iterable[int]) -> list[Placed]:
    """Return other clones' memories that came after `seq` or are in `also`, newest first."""
    chosen = "seq IN (SELECT seq FROM records WHERE seq > ? UNION SELECT value FROM json_each(?))"
    return _list_foreign(store, chosen, [seq, to_json_array(also)])


def list_foreign_on(store: Store, commits: Iterable[str]) -> list[Placed]:
    """Return other clones' memories on these commits, newest first."""
    return _list_foreign(store, f"commit_id {IN_JSON_ARRAY}", [to_json_array(commits)])


def list_ids_after(store: Store, seq: int) -> set[str]:
    """Return the entries that have gained a record after `seq`."""
    query = "SELECT id FROM records WHERE seq > ? AND +id IS NOT NULL"
    return {entry_id for (entry_id,) in store.db.execute(query, [seq])}


def count_by_kind(store: Store, ids: Iterable[str]) -> dict[str, int]:
    """Return how many of these entries are of each kind."""
    query = f"""SELECT +kind, count(DISTINCT id) FROM records
        WHERE id {IN_JSON_ARRAY} AND created IS NOT NULL GROUP BY 1"""
    return dict(store.db.execute(query, [to_json_array(ids)]))


def count_in_ledgers(store: Store) -> int:
    query = """SELECT count(DISTINCT seq) FROM held JOIN sources USING (source)
        WHERE name LIKE '%:refs/%'"""
    return int(store.db.execute(query).fetchone()[0])


def count_unknown(store: Store) -> int:
    """Return how many records are of a format that this version does not read."""
    query = "SELECT count(*) FROM records WHERE kind = ?"
    return int(store.db.execute(query, [UNKNOWN]).fetchone()[0])


def load_faults(store: Store, source: str) -> dict[str, str]:
    """Return what is wrong in a source, by path."""
    return source_table.load_faults(store.db, source)


def list_faults(store: Store) -> list[Fault]:
    """Return each fault once, with one of the sources that have it."""
    query = "SELECT min(name), path, why FROM faults JOIN sources USING (source) GROUP BY path, why"
    return [Fault._make(row) for row in store.db.execute(query)]


def list_incomplete(store: Store) -> list[str]:
    """Return the ledgers that a partial clone has fetched without all their records."""
    query = "SELECT name FROM sources WHERE NOT whole AND tip IS NOT NULL"
    return [name for (name,) in store.db.execute(query)]


def list_indexed_tips(store: Store) -> list[str]:
    """Return the commit at which each whole ledger of memories was last read."""
    query = """SELECT DISTINCT tip FROM sources WHERE tip IS NOT NULL AND whole
        AND name GLOB '*/memories' AND name NOT GLOB 'personal:*'"""
    return [tip for (tip,) in store.db.execute(query)]


def is_indexed(store: Store, source: str) -> bool:
    query = "SELECT 1 FROM sources WHERE name = ? AND tip IS NOT NULL"
    return store.db.execute(query, [source]).fetchone() is not None


def is_index_sound(store: Store) -> bool:
    return bool(store.db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")


def load_mark(store: Store, key: str) -> str | None:
    """Return a value that was saved in the index. It is lost when the index is."""
    return database.get_meta(store.db, key)


def save_mark(store: Store, key: str, value: str | None) -> None:
    database.put_meta(store.db, key, value)


def _list_numbers(store: Store, sources: Iterable[str]) -> str:
    query = f"SELECT source FROM sources WHERE name {IN_JSON_ARRAY}"
    rows = store.db.execute(query, [to_json_array(sources)])
    return ", ".join(str(number) for (number,) in rows)


def _narrow_unsent(store: Store, cache_key: str, is_pending: str) -> None:
    with database.transaction(store.db):
        if load_mark(store, _UNSENT_KEY) != cache_key:
            for statement in _UNSENT_SET_UP:
                store.db.execute(statement)
            save_mark(store, _UNSENT_KEY, cache_key)
        store.db.execute(f"DELETE FROM unsent AS r WHERE NOT ({is_pending})")


def _filter_carrying(store: Store, commits: set[str], counts: str, seqs: set[int]) -> set[str]:
    query = f"""
        SELECT r.seq, {counts} FROM records r WHERE commit_id = :commit
        UNION ALL
        SELECT r.seq, {counts} FROM edges JOIN records r USING (seq)
        WHERE role = 'mentions' AND key = :commit"""
    carriers = set()
    for commit in graph.list_origins(store.db, commits):
        rows = store.db.execute(query, {"commit": commit})
        if any(is_counted or seq in seqs for seq, is_counted in rows):
            carriers.add(commit)
    return commits.intersection(graph.list_copies(store.db, carriers))


def _list_foreign(store: Store, condition: str, values: list[object]) -> list[Placed]:
    query = f"""SELECT seq, id, commit_id, wait FROM records r
        WHERE {condition} AND {_IS_FOREIGN_MEMORY} ORDER BY time DESC"""
    return [Placed._make(row) for row in store.db.execute(query, values)]
