"""Searching, reading and writing memories."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import ConfigDict, Field

from git_cairn.code.drift import stale
from git_cairn.memories import confirm, forget, remember, revert, revise, selection
from git_cairn.memories.draft import Draft
from git_cairn.memories.versions import compute_version
from git_cairn.recall import commits, cross_repo, show, why
from git_cairn.search import neighbours
from git_cairn.store import entries
from git_cairn.store.store import Store
from git_cairn.web.api import reports, shapes
from git_cairn.web.api.routes import Created, Done, RequestBody, Routes, Versioned
from git_cairn.web.params import (
    FilterParams,
    Id,
    PageParams,
    Search,
    VersionParams,
    ViewParams,
    Word,
    Words,
)

route = Routes("Memories")


class WideSearch(Search):
    repo: Words = Field(
        [], description="Search these repositories of `git cairn repo list` instead."
    )
    all_repos: bool = Field(False, description="Search all of them.")


class Listing(PageParams, FilterParams):
    stale: bool = Field(False, description="Only those whose code has changed or gone.")
    unanchored: bool = Field(False, description="Only those tied to no code.")
    forgotten: bool = Field(False, description="Only those that were forgotten.")
    expired: bool = Field(False, description="Only those that have expired.")
    conflict: bool = Field(False, description="Only those that were revised twice at once.")
    verdict: list[Literal["outdated", "doubtful", "holds"]] = Field(
        [], description="Only those with one of these verdicts."
    )


class Page(PageParams, FilterParams):
    pass


class Forgetting(VersionParams):
    why: Word | None = None
    everywhere: bool = Field(False, description="On every branch: for what was never true.")


class MemoryFields(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"tags": ["auth"]}]})

    text: str | None = None
    type: Word | None = Field(
        None, description="note (the default), decision, rule, learning, debug, design, …"
    )
    tags: Words | None = None
    on: Words | None = Field(
        None, description="Anchors, from the root: `PATH`, `PATH::Symbol`, `PATH:12-20`."
    )
    about: Words | None = Field(
        None, description="Paths or globs that it applies to, and is never checked against."
    )
    scope: Word | None = Field(
        None, description="`shared` (the default), `personal`, or a private scope."
    )
    source: Word | None = Field(None, description="Where it came from.")
    pin: bool | None = Field(None, description="Tell every agent at its start.")
    expires: Word | None = Field(None, description="`3d`, a date, an ISO time, or `never`.")
    relates: Words | None = Field(None, description="Each is `RELATION:ID`.")
    commit: Word | None = Field(None, description="The commit that it belongs to.")
    everywhere: bool = Field(False, description="Visible on every branch.")
    redact: bool = Field(False, description="Replace likely secrets instead of refusing them.")

    def to_draft(self) -> Draft:
        return Draft(**self.model_dump(include=set(Draft._fields)))


class Revision(MemoryFields, Versioned):
    pass


class NewMemory(MemoryFields):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "Tokens last 15 minutes", "type": "decision"}]}
    )

    text: str


class Reversion(Versioned):
    to: Word = Field(description="The `version` to go back to.")


class Confirmation(Versioned):
    on: Words | None = Field(None, description="Anchor it to these instead.")


@route("GET /search", list[shapes.Entry])
def search(store: Store, params: Annotated[WideSearch, Query()]) -> object:
    """Search memories, handoffs, sessions, docs and commits.

    Best first, exactly as `git cairn recall --json` gives them.
    """
    if params.repo or params.all_repos:
        return cross_repo.recall(
            store, params.repo, params.build_query(store), params.typed_filters, params.all_branches
        )
    view = params.choose_view(store)
    query = params.build_query(store)
    return commits.answer_query(
        store, view, query, in_history=params.wants_commits, may_offer=False
    )


@route("GET /memories", list[shapes.Memory])
def list_memories(store: Store, params: Annotated[Listing, Query()]) -> object:
    """List memories, newest first."""
    filters = params.build_filters(store)._replace(
        forgotten=params.forgotten, expired=params.expired, conflict=params.conflict
    )
    view = params.choose_view(store)
    memories = selection.list_memories(
        store,
        view,
        filters,
        stale=params.stale,
        unanchored=params.unanchored,
        limit=params.end,
        verdicts=params.verdict,
    )
    return memories[params.window]


@route("POST /memories", shapes.Written)
def remember_(store: Store, body: NewMemory) -> Created:
    """Write a memory.

    With no `on`, it is anchored to the code that its text names. `similar` lists near-duplicates.
    """
    written = remember.remember(store, body.to_draft())
    return Created(written, reports.describe_remembering(written), written.added)


@route("GET /memories/{id}", shapes.Story)
def show_memory(store: Store, id: Id, params: Annotated[ViewParams, Query()]) -> object:
    """Show a memory of any branch, with its revisions and relations."""
    story = show.load_story(store, id, params.choose_view(store))
    hits = [] if params.branch else commits.explain_anchors(store, story.entry)
    return {**story.as_json(), "history": [hit.as_json() for hit in hits]}


@route("PATCH /memories/{id}", shapes.Written)
def revise_(store: Store, id: Id, body: Revision) -> Done:
    """Revise a memory.

    It keeps its ID and whatever is not given.
    """
    before = entries.find(store, id)
    written = revise.revise(store, id, body.to_draft(), versions=Versioned.list_versions(body))
    return Done(written, reports.describe_revising(before, written))


@route("DELETE /memories/{id}", shapes.Memory)
def forget_(store: Store, id: Id, params: Annotated[Forgetting, Query()]) -> Done:
    """Forget a memory.

    This hides it. Only `git cairn purge` erases.
    """
    before = entries.find(store, id, anywhere=params.everywhere)
    [entry] = forget.forget(
        store, [id], everywhere=params.everywhere, why=params.why, versions=params.versions
    )
    return Done(entry, reports.describe_forgetting(store, before, params.everywhere))


@route("POST /memories/{id}/unforget", shapes.Memory)
def unforget(store: Store, id: Id, body: Versioned | None = None) -> Done:
    """Bring a forgotten memory back."""
    before = entries.find(store, id)
    [entry] = forget.unforget(store, [id], versions=Versioned.list_versions(body))
    return Done(entry, reports.describe_unforgetting(before))


@route("POST /memories/{id}/confirm", shapes.Written)
def confirm_(store: Store, id: Id, body: Confirmation | None = None) -> Done:
    """Say that a memory is still true, and anchor it to the code as it is now.

    A `version` from `GET /memories/{id}` or `GET /stale` covers the code too.
    """
    before = entries.find(store, id)
    on = body.on if body else None
    [written] = confirm.confirm(store, [id], on or None, versions=Versioned.list_versions(body))
    return Done(written, reports.describe_confirming(before, written))


@route("POST /memories/{id}/revert", shapes.Written)
def revert_(store: Store, id: Id, body: Reversion) -> Done:
    """Go back to an earlier revision, or choose one of two that conflict."""
    before = entries.find(store, id)
    written = revert.revert(store, id, body.to, versions=Versioned.list_versions(body))
    return Done(written, reports.describe_revising(before, written))


@route("GET /memories/{id}/code", list[shapes.Excerpt])
def anchored_code(store: Store, id: Id) -> object:
    """Show the code that a memory is anchored to, as it is now."""
    excerpts = stale.read_excerpts(store, store.view, show.load_story(store, id).entry)
    return [
        {**anchor._asdict(), "first_line": first_line, "text": text, "cut": cut}
        for anchor, first_line, text, cut in excerpts
    ]


@route("GET /memories/{id}/similar", list[shapes.Memory])
def similar_memories(store: Store, id: Id) -> object:
    """List the memories most like this one."""
    entry = show.load_story(store, id).entry
    similar = neighbours.find_related(store, store.view, entry)
    return selection.with_drift(store, store.view, similar)


@route("GET /rules", list[shapes.Memory])
def list_rules(store: Store, params: Annotated[Page, Query()]) -> object:
    """List the memories of type `rule`."""
    filters = params.build_filters(store)._replace(types=["rule"])
    rules = selection.list_memories(store, params.choose_view(store), filters, limit=params.end)
    return rules[params.window]


@route("GET /stale", list[shapes.Stale])
def list_stale(store: Store, params: Annotated[Page, Query()]) -> object:
    """List the memories whose code has changed or gone, each with the diff."""
    view = params.choose_view(store)
    memories = selection.list_memories(store, view, params.build_filters(store), stale=True)
    return [
        {**explained.as_json(), "version": compute_version(store, view, explained.entry)}
        for explained in stale.explain(store, view, memories[params.window])
    ]


@route("GET /why", shapes.Object)
def why_(
    store: Store, place: Annotated[Word, Query(description="`PATH`, `PATH:12` or `PATH::Symbol`.")]
) -> object:
    """Show the memories, sessions and commits behind some code."""
    return why.explain_code(store, place)
