"""Handoffs, the trail and a session's frames."""

from git_cairn.handoffs import briefing, choosing, resuming
from git_cairn.sessions import browsing, trail
from git_cairn.store.store import Store
from git_cairn.web.asking import Count, Id, Offset
from git_cairn.web.pages.routes import Facts, Pages

page = Pages()
_LISTED, _FRAMES = 30, 100


@page("/handoffs", "handoffs")
def handoffs(store: Store, offset: Offset = 0) -> Facts:
    found = choosing.listing(store, limit=offset + _LISTED + 1)
    return {"handoffs": found[offset : offset + _LISTED], "total": len(found), "offset": offset, "step": _LISTED}


@page("/handoffs/{id}", "handoff")
def handoff(store: Store, id: Id) -> Facts:
    found = choosing.choose(store, id, any_branch=True)
    return {
        "handoff": found,
        "changes": resuming.resume(store, found, peek=True).changes,
        "state": briefing.described(found),
    }


@page("/trail", "trail")
def trail_(store: Store, offset: Offset = 0) -> Facts:
    found = trail.recent(store, offset + _LISTED + 1)
    return {"steps": found[offset : offset + _LISTED], "total": len(found), "offset": offset, "step": _LISTED}


@page("/sessions", "sessions")
def sessions(store: Store, offset: Offset = 0) -> Facts:
    found = browsing.listing(store, limit=offset + _LISTED + 1)
    return {"sessions": found[offset : offset + _LISTED], "total": len(found), "offset": offset, "step": _LISTED}


@page("/sessions/{id}", "session")
def session(store: Store, id: Id, frame: Count = 1, offset: Offset | None = None) -> Facts:
    found = browsing.find(store, id)
    offset = (frame - 1) // _FRAMES * _FRAMES if offset is None else offset
    return {
        "session": found,
        "frames": browsing.frames(store, found, offset + 1, offset + _FRAMES),
        "children": browsing.children(store, found.id),
        "total": found.frame_count,
        "offset": offset,
        "step": _FRAMES,
    }
