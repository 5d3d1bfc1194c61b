"""What leads from a commit or a memory to its sessions, and back."""

from __future__ import annotations

from collections.abc import Iterable

from git_cairn.index.database import AMONG, listed
from git_cairn.links import graph
from git_cairn.records.entry import Entry
from git_cairn.sessions.session import Session, load
from git_cairn.store.store import Store

WRITTEN_IN = "json_extract(body, '$.session')"
_MAKERS = f"""
    SELECT r.id FROM edges e JOIN records r USING (seq)
    WHERE e.role = 'mentions' AND e.key {AMONG} AND +r.kind = 'session' ORDER BY r.time DESC"""


def of_commits(store: Store, commits: Iterable[str]) -> list[Session]:
    """Those that made these commits, or commits whose work they now hold. Newest first."""
    _ = store.view  # making it finds the links of a rebase or a squash that no hook saw
    made = store.db.execute(_MAKERS, [listed(graph.origins(store.db, commits))])
    return list(load(store, (name for (name,) in made)).values())


def of_memory(store: Store, memory: Entry) -> list[Session]:
    """The conversation that wrote it, then those that made its commit."""
    writers = load(store, filter(None, [memory.body.get("session")]))
    makers = of_commits(store, filter(None, [memory.commit, memory.row.commit]))
    return list((writers | {session.id: session for session in makers}).values())


def memories_by(store: Store, session_id: str) -> dict[str, str]:
    """The memories whose records name this conversation, each with the time of writing, oldest first."""
    query = f"SELECT id, min(time) FROM records WHERE kind = 'memory' AND {WRITTEN_IN} = ? GROUP BY +id ORDER BY 2"
    return dict(store.db.execute(query, [session_id]))
