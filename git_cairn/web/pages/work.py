"""Handoffs, the trail and a session's frames."""

from git_cairn.handoffs import briefing, differences, lookup
from git_cairn.sessions import lookup as session_lookup
from git_cairn.sessions import trail
from git_cairn.store.store import Store
from git_cairn.web.pages.routes import Context, Pager, Pages
from git_cairn.web.params import Count, Id, Offset

page = Pages()
_PAGE_SIZE = 30
_FRAMES_ON_A_PAGE = 100
_MAX_DETAILS = 500


@page("/handoffs", "handoffs")
def list_handoffs(store: Store, offset: Offset = 0) -> Context:
    handoffs = lookup.list_handoffs(store, limit=offset + _PAGE_SIZE + 1)
    pager = Pager(offset, _PAGE_SIZE, len(handoffs))
    return {"handoffs": pager.select(handoffs), "pager": pager}


@page("/handoffs/{id}", "handoff")
def show_handoff(store: Store, id: Id) -> Context:
    handoff = lookup.choose(store, id, any_branch=True)
    return {
        "handoff": handoff,
        "changes": differences.list_differences(store, handoff, _MAX_DETAILS),
        "state": briefing.describe_recorded_state(handoff),
    }


@page("/trail", "trail")
def show_trail(store: Store, offset: Offset = 0) -> Context:
    steps = trail.list_recent(store, offset + _PAGE_SIZE + 1)
    pager = Pager(offset, _PAGE_SIZE, len(steps))
    return {"steps": pager.select(steps), "pager": pager}


@page("/sessions", "sessions")
def list_sessions(store: Store, offset: Offset = 0) -> Context:
    sessions = session_lookup.list_sessions(store, limit=offset + _PAGE_SIZE + 1)
    pager = Pager(offset, _PAGE_SIZE, len(sessions))
    return {"sessions": pager.select(sessions), "pager": pager}


@page("/sessions/{id}", "session")
def show_session(store: Store, id: Id, frame: Count = 1, offset: Offset | None = None) -> Context:
    session = session_lookup.find(store, id)
    if offset is None:
        offset = (frame - 1) // _FRAMES_ON_A_PAGE * _FRAMES_ON_A_PAGE
    pager = Pager(offset, _FRAMES_ON_A_PAGE, session.frame_count)
    return {
        "session": session,
        "session_id": session.id,
        "memories": trail.list_memories(store, session),
        "frames": session_lookup.read_frames(store, session, offset + 1, pager.end),
        "children": session_lookup.list_children(store, session.id),
        "pager": pager,
    }
