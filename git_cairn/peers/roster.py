"""Every agent that worked for another: peers, and the subagents that imported sessions had."""

from __future__ import annotations

from git_cairn.peers import monitor
from git_cairn.peers.threads import DONE
from git_cairn.records.format import JsonObject
from git_cairn.sessions import lookup
from git_cairn.store.store import Store


def list_agents(store: Store, caller: str | None, owner: str | None) -> list[JsonObject]:
    """Newest first, and without the answers."""
    found = [
        {key: value for key, value in one.as_json().items() if key != "answer"}
        for one in monitor.select_rounds(store.repo, caller, owner)
    ]
    found += [
        {
            "id": row.id,
            "kind": "subagent",
            "agent": row.agent,
            "title": row.title,
            "state": DONE,
            "owner": None,
        }
        | {"caller": row.parent, "session": row.id, "started": row.started, "ended": row.ended}
        for row in lookup.list_sessions(store, subagents=True, with_json=False)
        if row.subagent and owner is None and monitor.is_of(row.parent, caller)
    ]
    return sorted(found, key=lambda one: one["started"], reverse=True)
