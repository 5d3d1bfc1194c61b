"""Every agent that worked for another: peers, and the subagents that imported sessions had."""

from __future__ import annotations

from git_cairn.peers import monitor
from git_cairn.peers.threads import DONE
from git_cairn.records.format import JsonObject
from git_cairn.sessions import lookup
from git_cairn.store.store import Store


def list_agents(store: Store, caller: str | None, owner: str | None) -> list[JsonObject]:
    """Return a row for each, newest first and without the answers."""
    rows = []
    for round_ in monitor.select_rounds(store.repo, caller, owner):
        row = round_.as_json()
        del row["answer"]
        rows.append(row)
    if owner is None:
        rows += _list_subagents(store, caller)
    return sorted(rows, key=lambda row: row["started"], reverse=True)


def _list_subagents(store: Store, caller: str | None) -> list[JsonObject]:
    return [
        {
            "id": session.id,
            "kind": "subagent",
            "agent": session.agent,
            "title": session.title,
            "state": DONE,
            "owner": None,
            "caller": session.parent,
            "session": session.id,
            "started": session.started,
            "ended": session.ended,
        }
        for session in lookup.list_sessions(store, subagents=True, with_json=False)
        if session.subagent and monitor.matches_caller(session.parent, caller)
    ]
