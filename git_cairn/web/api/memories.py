"""Searching, reading and writing memories."""

from typing import Annotated

from fastapi import Query
from pydantic import ConfigDict, Field

from git_cairn.code.drift import stale
from git_cairn.memories import confirm, forget, remember, revise, selection
from git_cairn.memories.draft import Draft
from git_cairn.recall import cross_repo, show, why
from git_cairn.recall import search as recall_search
from git_cairn.search import neighbours
from git_cairn.store.store import Store
from git_cairn.web.api import shapes
from git_cairn.web.api.routes import Given, Made, Routes
from git_cairn.web.params import Asked, Id, Narrowed, Paged, Search, Word, Words

route = Routes("Memories")


class WideSearch(Search):
    repo: Words = Field(
        [], description="Search these repositories of `git cairn repo list` instead."
    )
    all_repos: bool = Field(False, description="Search all of them.")


class Listing(Paged, Narrowed):
    stale: bool = Field(False, description="Only those whose code has changed or gone.")
    unanchored: bool = Field(False, description="Only those tied to no code.")
    forgotten: bool = Field(False, description="Only those that were forgotten.")
    expired: bool = Field(False, description="Only those that have expired.")


class Page(Paged, Narrowed):
    pass


class Forgetting(Asked):
    why: Word | None = None
    everywhere: bool = Field(False, description="On every branch: for what was never true.")


class Revision(Given):
    model_config = ConfigDict(json_schema_extra={"examples": [{"tags": ["auth"]}]})

    text: str | None = None
    type: Word | None = Field(
        None, description="note (the default), decision, rule, learning, debug, design, …"
    )
    tags: Words | None = None
    on: Words | None = Field(
        None, description="Anchors, from the root: `PATH`, `PATH::Symbol`, `PATH:12-20`."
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

    def draft(self) -> Draft:
        return Draft(**self.model_dump(include=set(Draft._fields)))


class NewMemory(Revision):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "Tokens last 15 minutes", "type": "decision"}]}
    )

    text: str


class Confirmation(Given):
    on: Words | None = Field(None, description="Anchor it to these instead.")


@route("GET /search", list[shapes.Entry])
def search(store: Store, asked: Annotated[WideSearch, Query()]) -> object:
    """Search memories, handoffs, sessions and docs.

    Best first, exactly as `git cairn recall --json` gives them.
    """
    if asked.repo or asked.all_repos:
        return cross_repo.recall(
            store, asked.repo, asked.query(store), asked.typed(), asked.all_branches
        )
    return recall_search.recall(store, asked.view(store), asked.query(store))


@route("GET /memories", list[shapes.Memory])
def list_memories(store: Store, asked: Annotated[Listing, Query()]) -> object:
    """List memories, newest first."""
    wanted = asked.filters(store)._replace(forgotten=asked.forgotten, expired=asked.expired)
    view = asked.view(store)
    found = selection.list_memories(
        store, view, wanted, stale=asked.stale, unanchored=asked.unanchored, limit=asked.end
    )
    return found[asked.window]


@route("POST /memories", shapes.Written)
def remember_(store: Store, given: NewMemory) -> Made:
    """Write a memory.

    With no `on`, it is anchored to the code that its text names. `similar` lists near-duplicates.
    """
    written = remember.remember(store, given.draft())
    return Made(written, written.added)


@route("GET /memories/{id}", shapes.Story)
def show_memory(store: Store, id: Id) -> object:
    """Show a memory of any branch, with its revisions and relations."""
    return show.load_story(store, id)


@route("PATCH /memories/{id}", shapes.Written)
def revise_(store: Store, id: Id, given: Revision) -> object:
    """Revise a memory.

    It keeps its ID and whatever is not given.
    """
    return revise.revise(store, id, given.draft())


@route("DELETE /memories/{id}", shapes.Memory)
def forget_(store: Store, id: Id, asked: Annotated[Forgetting, Query()]) -> object:
    """Forget a memory.

    This hides it. Only `git cairn purge` erases.
    """
    return forget.forget(store, [id], everywhere=asked.everywhere, why=asked.why)[0]


@route("POST /memories/{id}/unforget", shapes.Memory)
def unforget(store: Store, id: Id) -> object:
    """Bring a forgotten memory back."""
    return forget.unforget(store, [id])[0]


@route("POST /memories/{id}/confirm", shapes.Written)
def confirm_(store: Store, id: Id, given: Confirmation | None = None) -> object:
    """Say that a memory is still true, and anchor it to the code as it is now."""
    return confirm.confirm(store, [id], (given and given.on) or None)[0]


@route("GET /memories/{id}/code", list[shapes.Excerpt])
def anchored_code(store: Store, id: Id) -> object:
    """Show the code that a memory is anchored to, as it is now."""
    excerpts = stale.read_excerpts(store, store.view, show.load_story(store, id).entry)
    return [
        {**one.anchor._asdict(), "first_line": one.first_line, "text": one.text, "cut": one.cut}
        for one in excerpts
    ]


@route("GET /memories/{id}/similar", list[shapes.Memory])
def similar_memories(store: Store, id: Id) -> object:
    """List the memories most like this one."""
    return selection.with_drift(
        store,
        store.view,
        neighbours.find_related(store, store.view, show.load_story(store, id).entry),
    )


@route("GET /rules", list[shapes.Memory])
def list_rules(store: Store, asked: Annotated[Page, Query()]) -> object:
    """List the memories of type `rule`."""
    wanted = asked.filters(store)._replace(types=["rule"])
    return selection.list_memories(store, asked.view(store), wanted, limit=asked.end)[asked.window]


@route("GET /stale", list[shapes.Stale])
def list_stale(store: Store, asked: Annotated[Page, Query()]) -> object:
    """List the memories whose code has changed or gone, each with the diff."""
    view = asked.view(store)
    return stale.explain(
        store,
        view,
        selection.list_memories(store, view, asked.filters(store), stale=True)[asked.window],
    )


@route("GET /why", shapes.Object)
def why_(
    store: Store, place: Annotated[Word, Query(description="`PATH`, `PATH:12` or `PATH::Symbol`.")]
) -> object:
    """Show the memories, sessions and commits behind some code."""
    return why.explain_code(store, place)
