"""What leads to sessions: a commit, a memory, or this branch's past. It reads only the index."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from git_cairn import when
from git_cairn.git import history
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.sessions.session import Session, load_sessions
from git_cairn.store import entries
from git_cairn.store.queries import sessions as queries
from git_cairn.store.store import Store

MAX_OFFERED_DAYS = 7
_BATCH_SIZE = 8
_MAX_SESSIONS_IN_A_HOOK = 100
_MAX_ANCESTORS = 5000
_MAX_LIMIT = 10**6


class Step(NamedTuple):
    session: Session
    memories: list[Entry]

    def as_json(self) -> JsonObject:
        memories = [memory.as_json() for memory in self.memories]
        return {**self.session.as_json(), "memories": memories}


def find_by_commits(store: Store, commits: Iterable[str]) -> list[Session]:
    """Return the sessions that made these commits or ones whose work they hold, newest first."""
    return list(load_sessions(store, queries.list_ids_by_commits(store, commits)).values())


def find_by_memory(store: Store, memory: Entry) -> list[Session]:
    """Return the conversation that wrote a memory, then those that made its commit."""
    sessions = {}
    if memory.revision.session:
        sessions = load_sessions(store, [memory.revision.session])
    commits = [commit for commit in (memory.commit, memory.row.commit) if commit]
    for session in find_by_commits(store, commits):
        sessions[session.id] = session
    return list(sessions.values())


def list_recent(store: Store, limit: int = 3, excluding: str | None = None) -> list[Step]:
    """Return the last sessions on this line of history, newest first, with their memories."""
    sessions = (session for session in _iter_on_this_line(store) if session.id != excluding)
    latest = islice(sessions, min(limit, _MAX_LIMIT))
    return [Step(session, list_memories(store, session)) for session in latest]


def find_last_unfinished(store: Store, excluding: str | None = None) -> Session | None:
    """Return this branch's last unfinished session, unless a later one has changed something."""
    if not store.in_repository:
        return None
    oldest = when.format_shown(when.now(-MAX_OFFERED_DAYS * 86400))
    for session in iter_newest(store):
        if session.ended < oldest:
            break
        if not session.is_local or session.id == excluding:
            continue
        if session.last_branch != store.repo.branch:
            continue
        if session.unfinished:
            return session
        if session.files or session.commits or session.closed:
            break
    return None


def list_memories(store: Store, session: Session) -> list[Entry]:
    """Return those of the memories that a session wrote which the work tree sees."""
    written = queries.find_memories_written_in(store, session.id)
    ids = list(dict.fromkeys([*session.details.memories, *written]))
    visible = entries.load_by_ids(store, store.view, ids)
    in_order = [visible[memory_id] for memory_id in ids if memory_id in visible]
    return [entry for entry in in_order if entry.kind == "memory" and not entry.forgotten]


def iter_newest(store: Store) -> Iterator[Session]:
    """Yield the sessions that are not subagents, the last active first."""
    if store.index.nonblocking:
        ids = queries.list_newest_ids(store, max_revisions=_MAX_SESSIONS_IN_A_HOOK * 10)
        ids = ids[:_MAX_SESSIONS_IN_A_HOOK]
    else:
        ids = queries.list_newest_ids(store)
    for start in range(0, len(ids), _BATCH_SIZE):
        for session in load_sessions(store, ids[start : start + _BATCH_SIZE]).values():
            if not session.subagent:
                yield session


def _iter_on_this_line(store: Store) -> Iterator[Session]:
    if not store.in_repository:
        return iter(())
    repo = store.repo
    view = store.view

    @cache
    def list_ancestors() -> set[str]:
        tips = [repo.head] if repo.head else []
        rows = history.walk(repo.git, tips, (), f"--max-count={_MAX_ANCESTORS}")
        return {commit for (commit,) in rows}

    def is_on_this_line(session: Session) -> bool:
        if repo.branch and session.last_branch == repo.branch:
            return True
        if session.commits:
            return any(view.sees(commit, None) for commit in session.commits)
        if session.details.head:
            return session.details.head in list_ancestors()
        return session.last_branch in (None, repo.default_branch)

    return filter(is_on_this_line, iter_newest(store))
