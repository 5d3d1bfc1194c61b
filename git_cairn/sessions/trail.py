"""What leads to sessions: a commit, a memory, or the recent history of this branch. It reads only the index."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from git_cairn import when
from git_cairn.git import history
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.sessions.session import Session, load
from git_cairn.store import entries
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.links import graph
from git_cairn.store.store import Store

WRITTEN_IN = "json_extract(body, '$.session')"
_MAKERS = f"""
    SELECT r.id FROM edges e JOIN records r USING (seq)
    WHERE e.role = 'mentions' AND e.key {IN_JSON_ARRAY} AND +r.kind = 'session' ORDER BY r.time DESC"""

OFFERED_DAYS = 7
_BATCH = 8
_HURRIED_SESSIONS = 100
_RECENT_COMMITS = 5000


def find_by_commits(store: Store, commits: Iterable[str]) -> list[Session]:
    """Those that made these commits, or commits whose work they now hold. Newest first."""
    made = store.db.execute(_MAKERS, [to_json_array(graph.list_origins(store.db, commits))])
    return list(load(store, (name for (name,) in made)).values())


def find_by_memory(store: Store, memory: Entry) -> list[Session]:
    """The conversation that wrote it, then those that made its commit."""
    writers = load(store, filter(None, [memory.body.get("session")]))
    makers = find_by_commits(store, filter(None, [memory.commit, memory.row.commit]))
    return list((writers | {session.id: session for session in makers}).values())


def memories_by(store: Store, session_id: str) -> dict[str, str]:
    """The memories whose records name this conversation, each with the time of writing, oldest first."""
    query = f"SELECT id, min(time) FROM records WHERE kind = 'memory' AND {WRITTEN_IN} = ? GROUP BY +id ORDER BY 2"
    return dict(store.db.execute(query, [session_id]))


class Step(NamedTuple):
    session: Session
    memories: list[Entry]

    def as_json(self) -> JsonObject:
        return {
            **self.session.as_json(),
            "memories": [memory.as_json() for memory in self.memories],
        }


def list_recent(store: Store, limit: int = 3, excluding: str | None = None) -> list[Step]:
    """Newest first, each with those of its memories that the work tree sees."""
    found = (session for session in _on_this_line(store) if session.id != excluding)
    return [
        Step(session, memories_of(store, session)) for session in islice(found, min(limit, 10**6))
    ]


def find_last_unfinished(store: Store, excluding: str | None = None) -> Session | None:
    """Of this branch, unless a later conversation has gone on to change something."""
    if not store.in_repository:
        return None
    oldest = when.format_shown(when.now(-OFFERED_DAYS * 86400))
    for session in newest(store):
        if session.ended < oldest:
            break
        if (
            session.is_local
            and session.id != excluding
            and session.last_branch == store.repo.branch
        ):
            if session.unfinished:
                return session
            if session.files or session.commits or session.closed:
                break
    return None


def memories_of(store: Store, session: Session) -> list[Entry]:
    names = list(
        dict.fromkeys([*session.body.get("memories", ()), *memories_by(store, session.id)])
    )
    found = entries.load_by_ids(store, store.view, names)
    return [
        one
        for name in names
        if (one := found.get(name)) and one.kind == "memory" and not one.forgotten
    ]


def newest(store: Store) -> Iterator[Session]:
    """Lazily, by their last activity, without subagents."""
    query = "SELECT id FROM records WHERE kind = 'session' AND +type IS NULL ORDER BY time DESC, seq DESC LIMIT ?"
    found = store.db.execute(query, [_HURRIED_SESSIONS * 10 if store.index.nonblocking else -1])
    names = list(dict.fromkeys(name for (name,) in found))[
        : _HURRIED_SESSIONS if store.index.nonblocking else None
    ]
    for start in range(0, len(names), _BATCH):
        yield from (
            one for one in load(store, names[start : start + _BATCH]).values() if not one.subagent
        )


def _on_this_line(store: Store) -> Iterator[Session]:
    if not store.in_repository:
        return iter(())
    repo, view = store.repo, store.view

    @cache
    def ancestors() -> set[str]:
        tips = [repo.head] if repo.head else []
        return {
            commit
            for (commit,) in history.walk(repo.git, tips, (), f"--max-count={_RECENT_COMMITS}")
        }

    def belongs(session: Session) -> bool:
        if repo.branch and session.last_branch == repo.branch:
            return True
        if session.commits:
            return any(view.sees(commit, None) for commit in session.commits)
        if "head" in session.body:
            return session.body["head"] in ancestors()
        return session.last_branch in (None, repo.default_branch)

    return filter(belongs, newest(store))
