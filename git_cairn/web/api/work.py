"""Handoffs and sessions."""

import json
from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field

from git_cairn.handoffs import lookup, removal, resumption, writer
from git_cairn.handoffs.versions import expect_version
from git_cairn.sessions import lookup as session_lookup
from git_cairn.sessions import notes, trail
from git_cairn.store.modes import READ, needs
from git_cairn.store.store import Store
from git_cairn.sync import handoff_sharing, session_sharing
from git_cairn.web.api import shapes
from git_cairn.web.api.reports import Report, describe_resuming, name_text
from git_cairn.web.api.routes import Created, Done, RequestBody, Routes, Versioned
from git_cairn.web.params import MAX_RESULTS, Count, Id, PageParams, Params, VersionParams, Word

handoff_route = Routes("Handoffs")
session_route = Routes("Sessions")


class HandoffListing(PageParams):
    status: Literal["open", "resumed"] | None = None
    branch: Word | None = None


class NewHandoff(RequestBody):
    text: str = Field(description="Markdown, as `git cairn handoff template` lays it out.")
    task: Word | None = None
    title: Word | None = None
    private: bool = Field(False, description="Keep it in this clone.")
    redact: bool = Field(False, description="Replace likely secrets instead of refusing them.")


class Resuming(Versioned):
    peek: bool = Field(False, description="Leave it open.")


class SessionListing(PageParams):
    during: Word | None = Field(None, description="`today`, `3d`, `last week` or a date.")
    agent: Word | None = None
    include_subagents: bool = False


class Frames(Params):
    frame: Count | None = Field(None, description="Only this frame.")
    max_msgs: Count = 200
    max_chars: Count = 100_000


class Note(RequestBody):
    text: str
    redact: bool = Field(False, description="Replace likely secrets instead of refusing them.")


class Closing(RequestBody):
    summary: str | None = None
    redact: bool = Field(False, description="Replace likely secrets instead of refusing them.")


@handoff_route("GET /handoffs", list[shapes.Handoff])
def list_handoffs(store: Store, params: Annotated[HandoffListing, Query()]) -> object:
    """List the current handoffs of every branch, newest first."""
    found = lookup.list_handoffs(
        store, status=params.status, branch=params.branch, limit=params.end
    )
    return found[params.window]


@handoff_route("POST /handoffs", shapes.Handoff)
def save_handoff(store: Store, body: NewHandoff) -> Created:
    """Save a handoff, with the git state of the work tree.

    `fate` says when it will leave this machine.
    """
    options = writer.Options(
        task=body.task, title=body.title, private=body.private, redact=body.redact, gh=False
    )
    outcome = handoff_sharing.save_and_publish(store, body.text, options)
    store.warnings.extend(str(warning) for warning in outcome.saved.warnings)
    handoff = outcome.saved.handoff
    report = Report(f"Saved the handoff {name_text(handoff.title)}")
    return Created({**handoff.as_json(), "fate": outcome.fate}, report)


@handoff_route("GET /handoffs/{id}", shapes.Handoff)
def show_handoff(store: Store, id: Id) -> object:
    """Show a handoff. Its task's name will do for an ID."""
    return lookup.choose(store, id, any_branch=True)


@handoff_route("POST /handoffs/{id}/resume", shapes.Handoff)
@needs(READ)
def resume_handoff(store: Store, id: Id, body: Resuming | None = None) -> Done:
    """Resume a handoff, and show what has changed since it was saved."""
    with expect_version(store, id, Versioned.get_version(body)):
        handoff = lookup.choose(store, id, any_branch=True)
        resumed = resumption.resume(store, handoff, peek=bool(body and body.peek))
    return Done(resumed, describe_resuming(resumed))


@handoff_route("POST /handoffs/{id}/done", list[shapes.Handoff])
def complete_handoff(store: Store, id: Id, body: Versioned | None = None) -> Done:
    """Say that a handoff's work is done, so that it is no longer offered."""
    with expect_version(store, id, Versioned.get_version(body)):
        before = lookup.choose(store, id, any_branch=True)
        handoffs = handoff_sharing.mark_done_and_publish(store, [id])
    if before.completion or before.ending:
        return Done(handoffs, Report(f"Nothing has changed: it was {before.status} already", False))
    return Done(handoffs, Report(f"Marked as done: {name_text(before.title)}"))


@handoff_route("DELETE /handoffs/{id}", list[shapes.Handoff])
def remove_handoff(store: Store, id: Id, params: Annotated[VersionParams, Query()]) -> Done:
    """Remove a handoff."""
    with expect_version(store, id, params.version):
        removed = handoff_sharing.remove_and_publish(store, removal.find_matching(store, [id]))
    return Done(removed, Report(f"Removed the handoff {name_text(removed[0].title)}"))


@session_route("GET /sessions", list[shapes.Session])
def list_sessions(store: Store, params: Annotated[SessionListing, Query()]) -> object:
    """List the conversations that have been imported, newest first."""
    found = session_lookup.list_sessions(
        store, params.during, params.agent, subagents=params.include_subagents, limit=params.end
    )
    return [json.loads(listed.json) for listed in found[params.window]]


@session_route("GET /sessions/{id}", shapes.Session)
def show_session(store: Store, id: Id, params: Annotated[Frames, Query()]) -> object:
    """Show a session with its frames."""
    return session_lookup.show_session(
        store, session_lookup.find(store, id), params.frame, params.max_msgs, params.max_chars
    )


@session_route("POST /sessions/{id}/notes", shapes.Session)
def note_session(store: Store, id: Id, body: Note) -> Created:
    """Add a note to a session."""
    session = notes.add_note(store, id, body.text, redact=body.redact)
    return Created(session, Report(f"Added a note to {name_text(session.title)}"))


@session_route("POST /sessions/{id}/close", shapes.Session)
def close_session(store: Store, id: Id, body: Closing | None = None) -> object:
    """Mark a session as finished."""
    body = body or Closing.model_validate({})
    return session_sharing.close_and_publish(store, id, body.summary, redact=body.redact)


@session_route("GET /trail", list[shapes.Object])
def trail_(store: Store, limit: Annotated[int, Query(ge=1, le=MAX_RESULTS)] = 10) -> object:
    """List the latest sessions on this line of history, each with the memories that it wrote."""
    return trail.list_recent(store, limit)
