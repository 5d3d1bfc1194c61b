"""Questions about handoffs. They span every branch, since work may be picked up from another."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from git_cairn.records.entry import Row, time_order
from git_cairn.records.revision import SHARED
from git_cairn.store.index.database import IN_JSON_ARRAY, IS_SHAREABLE, to_json_array
from git_cairn.store.queries.records import select_rows
from git_cairn.store.store import Store

# The index has an entry for each of these two expressions, so they must stay spelled like this.
_KEY = "json_extract(r.body, '$.key')"
_BRANCH = "json_extract(r.body, '$.branch')"
_ENDING = "SELECT 1 FROM records f WHERE f.id = r.id AND +f.kind = 'forget'"
_MAX_PREFIX_MATCHES = 10
_MAX_NEW_MEMORIES = 1000
_MAX_TASKS = 500


class HandoffFilter(NamedTuple):
    """Which handoffs are wanted. None leaves a field open."""

    key: str | None = None
    branches: Sequence[str] | None = None
    commits: Sequence[str] | None = None
    author_email: str | None = None
    directory: str | None = None


class SharedHandoff(NamedTuple):
    """What decides whether a handoff may be published."""

    name: str
    id: str
    time: str
    commit: str | None
    key: str
    branch: str | None
    push: bool
    unpushed_commits: int
    ended: bool


class SharedMark(NamedTuple):
    """A record that ends a handoff, or says that it was resumed."""

    name: str
    kind: str
    handoff_id: str
    time: str
    replaced_by: str | None


class HandoffName(NamedTuple):
    id: str
    name: str
    scope: str


def list_unended_seqs(store: Store, wanted: HandoffFilter) -> list[int]:
    """Return the handoffs that were neither replaced nor removed, newest first."""
    conditions = ["r.kind = 'handoff'", f"NOT EXISTS ({_ENDING})"]
    values = []
    if wanted.key is not None:
        conditions.append(f"{_KEY} = ?")
        values.append(wanted.key)
    if wanted.branches is not None:
        conditions.append(f"{_BRANCH} IN ({', '.join('?' * len(wanted.branches))})")
        values += wanted.branches
    if wanted.commits is not None:
        conditions.append(f"r.commit_id {IN_JSON_ARRAY}")
        values.append(to_json_array(wanted.commits))
    if wanted.author_email is not None:
        conditions.append("instr(lower(json_extract(r.body, '$.author')), lower(?))")
        values.append(f"<{wanted.author_email}>")
    if wanted.directory is not None:
        conditions.append("json_extract(r.body, '$.directory') = ?")
        values.append(wanted.directory)
    query = f"""
        SELECT seq FROM records r WHERE {" AND ".join(conditions)}
        ORDER BY r.created DESC, r.name DESC"""
    return [seq for (seq,) in store.db.execute(query, values)]


def load_unended_with_keys(store: Store, keys: Iterable[str], but: Iterable[int]) -> list[Row]:
    """Return the handoffs of these keys that have not ended, `but` for some known already."""
    # A join, because with `IN` SQLite passes over the index of keys and reads every handoff.
    query = f"""
        SELECT r.seq FROM json_each(?) k CROSS JOIN records r
        WHERE r.kind = 'handoff' AND {_KEY} = +k.value"""
    seqs = {seq for (seq,) in store.db.execute(query, [to_json_array(keys)])}
    where = f"r.seq {IN_JSON_ARRAY} AND NOT EXISTS ({_ENDING})"
    return select_rows(store, where, [to_json_array(seqs.difference(but))])


def list_tasks(store: Store) -> list[str]:
    """Return the tasks of the handoffs that have not ended, newest first."""
    query = f"""
        SELECT json_extract(r.body, '$.task') FROM records r
        WHERE r.kind = 'handoff' AND NOT EXISTS ({_ENDING}) ORDER BY r.time DESC LIMIT ?"""
    tasks = [task for (task,) in store.db.execute(query, [_MAX_TASKS]) if task]
    return list(dict.fromkeys(tasks))


def load_by_prefix(store: Store, prefix: str) -> list[Row]:
    where = "r.id >= ? AND r.id < ? AND +r.kind = 'handoff' ORDER BY r.id LIMIT ?"
    return select_rows(store, where, [prefix, prefix + "\x7f", _MAX_PREFIX_MATCHES])


def load_marks(store: Store, ids: Iterable[str]) -> list[Row]:
    """Return the `resume` and `forget` records of these handoffs, oldest first."""
    wanted = to_json_array(ids)
    where = f"""
        (r.about {IN_JSON_ARRAY} AND +r.kind = 'resume')
        OR (r.id {IN_JSON_ARRAY} AND +r.kind = 'forget')"""
    return sorted(select_rows(store, where, [wanted, wanted]), key=time_order)


def list_replaceable(store: Store, key: str, scope: str) -> list[HandoffName]:
    """Return the handoffs that a save of this key and scope has to end.

    A private save hides the shared ones from this clone only, so a later shared save ends them
    again, for the team.
    """
    query = f"""
        SELECT r.id, r.name, r.scope FROM records r
        WHERE r.kind = 'handoff' AND {_KEY} = ?
            AND NOT EXISTS ({_ENDING} AND (f.scope = r.scope OR ? != ?))"""
    return [HandoffName._make(row) for row in store.db.execute(query, [key, scope, SHARED])]


def list_shared(store: Store) -> list[SharedHandoff]:
    query = f"""
        SELECT r.name, r.id, r.time, r.commit_id, {_KEY}, {_BRANCH},
            coalesce(json_extract(r.body, '$.push'), 0),
            coalesce(json_extract(r.body, '$.state.unpushed'), 0),
            EXISTS ({_ENDING})
        FROM records r WHERE r.kind = 'handoff' AND {IS_SHAREABLE}"""
    return [SharedHandoff._make(row) for row in store.db.execute(query)]


def list_shared_marks(store: Store) -> list[SharedMark]:
    query = f"""
        SELECT r.name, r.kind, r.id, r.time, json_extract(r.body, '$.replaced_by')
        FROM records h JOIN records r ON r.id = h.id
        WHERE h.kind = 'handoff' AND +r.kind = 'forget' AND {IS_SHAREABLE}
        UNION ALL
        SELECT r.name, r.kind, r.about, r.time, NULL
        FROM records r WHERE r.kind = 'resume' AND {IS_SHAREABLE}"""
    return [SharedMark._make(row) for row in store.db.execute(query)]


def list_new_memory_seqs(store: Store, since: str, commits: Iterable[str]) -> list[int]:
    """Return the memories begun after a time, and older ones begun on these commits."""
    query = f"""
        SELECT seq FROM records WHERE seq IN (
            SELECT seq FROM records WHERE kind = 'memory' AND time > ? AND created > ?
            UNION
            SELECT seq FROM records
            WHERE commit_id {IN_JSON_ARRAY} AND +kind = 'memory' AND created = time)
        ORDER BY time DESC LIMIT ?"""
    values = [since, since, to_json_array(commits), _MAX_NEW_MEMORIES]
    return [seq for (seq,) in store.db.execute(query, values)]
