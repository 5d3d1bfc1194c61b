"""Handoffs, the trail and a session's frames."""

from git_cairn.handoffs import briefing, lookup, resumption
from git_cairn.sessions import lookup as session_lookup
from git_cairn.sessions import trail
from git_cairn.store.store import Store
from git_cairn.web.pages.routes import Facts, Pages
from git_cairn.web.params import Count, Id, Offset

page = Pages()
_LISTED, _FRAMES = 30, 100


@page("/handoffs", "handoffs")
def handoffs(store: Store, offset: Offset = 0) -> Facts:
    found = lookup.list_handoffs(store, limit=offset + _LISTED + 1)
    return {
        "handoffs": found[offset : offset + _LISTED],
        "total": len(found),
        "offset": offset,
        "step": _LISTED,
    }


@page("/handoffs/{id}", "handoff")
def handoff(store: Store, id: Id) -> Facts:
    found = lookup.choose(store, id, any_branch=True)
    return {
        "handoff": found,
        "changes": resumption.resume(store, found, peek=True).changes,
        "state": briefing.describe_recorded_state(found),
    }


@page("/trail", "trail")
def trail_(store: Store, offset: Offset = 0) -> Facts:
    found = trail.list_recent(store, offset + _LISTED + 1)
    return {
        "steps": found[offset : offset + _LISTED],
        "total": len(found),
        "offset": offset,
        "step": _LISTED,
    }


@page("/sessions", "sessions")
def sessions(store: Store, offset: Offset = 0) -> Facts:
    found = session_lookup.list_sessions(store, limit=offset + _LISTED + 1)
    return {
        "sessions": found[offset : offset + _LISTED],
        "total": len(found),
        "offset": offset,
        "step": _LISTED,
    }


@page("/sessions/{id}", "session")
def session(store: Store, id: Id, frame: Count = 1, offset: Offset | None = None) -> Facts:
    found = session_lookup.find(store, id)
    offset = (frame - 1) // _FRAMES * _FRAMES if offset is None else offset
    return {
        "session": found,
        "frames": session_lookup.read_frames(store, found, offset + 1, offset + _FRAMES),
        "children": session_lookup.list_children(store, found.id),
        "total": found.frame_count,
        "offset": offset,
        "step": _FRAMES,
    }
