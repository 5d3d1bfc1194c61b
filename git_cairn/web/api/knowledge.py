"""Docs, tasks and reasoning."""

from typing import Annotated, Any, Literal, Self

from fastapi import Query
from pydantic import ConfigDict, Field, model_validator

from git_cairn import reasoning, tasks
from git_cairn.docs import additions, library, tracked_folders
from git_cairn.docs.doc import Added
from git_cairn.memories import capture
from git_cairn.store.store import Store
from git_cairn.web.api import shapes
from git_cairn.web.api.memories import NewMemory
from git_cairn.web.api.routes import Given, Made, Routes
from git_cairn.web.params import Id, Narrowed, Offset, Where, Word, Words

doc_route, task_route, thinking_route = Routes("Docs"), Routes("Tasks"), Routes("Thinking")
_MAX_URL_LENGTH = 8000


class DocListing(Where):
    type: Words = Field([], description="Of any of these types.")


class Material(Given):
    """Exactly one of the fields that hold or name the content."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "# Releases\n\nTag on main, then publish."}]}
    )

    text: str | None = Field(None, description="Plain text or Markdown.")
    html: str | None = Field(None, description="A web page, of which the main text is kept.")
    url: str | None = Field(
        None, max_length=_MAX_URL_LENGTH, description="A page to fetch, from a public address only."
    )
    title: Word | None = None
    type: Word | None = Field(
        None, description="For a doc: brief, prd, plan, primer, write-up or guide."
    )
    tags: Words = Field([])
    scope: Word | None = None
    source: Word | None = Field(
        None, description="Where the text or HTML came from. It is never fetched."
    )
    redact: bool = Field(False, description="Replace likely secrets instead of refusing them.")

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        contents = [
            name for name in ("text", "html", "url", "path") if name in type(self).model_fields
        ]
        if sum(getattr(self, name) is not None for name in contents) != 1:
            raise ValueError(f"give exactly one of {', '.join(contents)}")
        return self

    def labels(self) -> dict[str, Any]:
        return self.model_dump(include={"title", "type", "tags", "scope", "redact"})


class NewDoc(Material):
    path: Word | None = Field(
        None, description="A tracked file or folder, from the root, to index in place."
    )


class TaskListing(Narrowed):
    status: Literal["open", "done", "all"] = "open"


class NewTask(NewMemory):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Rotate the signing key"}]})

    links: Words = Field([], description="The IDs of memories to link it to.")


class Links(Given):
    ids: Words = Field(min_length=1)
    relation: Word = "related"


class ThinkingListing(Where):
    status: Literal["open", "concluded", "all"] = "all"


class NewReasoning(Given):
    goal: str
    scope: Word | None = None
    redact: bool = False


class NewThought(Given):
    text: str
    fork: Word | None = Field(None, description="The fork that it continues.")
    redact: bool = False


class NewFork(Given):
    text: str
    after: Offset | None = Field(
        None, description="The number of the thought that it leaves from; 0 is the goal."
    )
    name: Word | None = None
    redact: bool = False


class Conclusion(NewMemory):
    fork: Word | None = Field(None, description="The fork that it concludes.")


@doc_route("GET /docs", list[shapes.Doc])
def list_docs(store: Store, asked: Annotated[DocListing, Query()]) -> object:
    """List docs."""
    return library.list_docs(store, asked.view(store), types=asked.type)


@doc_route("POST /docs", shapes.Added)
def add_doc(store: Store, given: NewDoc) -> Made:
    """Add a doc from text, HTML, a URL or a tracked path."""
    if given.path is not None:
        added = tracked_folders.track(store, [given.path], type=given.type, scope=given.scope)
    else:
        added = _added(store, given)
    return Made(added, added.added > 0)


@doc_route("GET /docs/{id}", shapes.Doc)
def show_doc(store: Store, id: Id, asked: Annotated[Where, Query()]) -> object:
    """Show a doc whole, with its outline.

    The ID of one of its sections will do.
    """
    return library.find(store, asked.view(store), id).as_json(whole=True)


@doc_route("DELETE /docs/{id}", list[shapes.Doc])
def remove_doc(store: Store, id: Id) -> object:
    """Remove a doc. No file is touched."""
    return library.remove(store, id)


@doc_route("POST /ingest", shapes.Object)
def ingest(store: Store, given: Material) -> Made:
    """Keep text, HTML or a URL as whatever suits it.

    Text of up to 2,000 characters with no heading becomes a memory, and all else a doc; `kind` says which.
    """
    if given.text is not None and capture.suits_a_memory(given.text, given.type):
        written = capture.save_as_memory(store, given.text, source=given.source, **given.labels())
        return Made(written, written.added)
    added = _added(store, given)
    return Made(added, added.added > 0)


def _added(store: Store, given: Material) -> Added:
    if given.url is not None:
        return additions.add_url(store, given.url, public_only=True, **given.labels())
    if given.html is not None:
        return additions.add_html(store, given.html, source=given.source, **given.labels())
    return additions.add_text(store, given.text or "", source=given.source, **given.labels())


@task_route("GET /tasks", list[shapes.Task])
def list_tasks(store: Store, asked: Annotated[TaskListing, Query()]) -> object:
    """List tasks."""
    return tasks.list_tasks(store, asked.view(store), asked.status, asked.filters(store))


@task_route("POST /tasks", shapes.Task)
def add_task(store: Store, given: NewTask) -> Made:
    """Add a task.

    A task is a memory, so the routes of memories show, revise and forget it.
    """
    return Made(tasks.add(store, given.draft(), given.links))


@task_route("POST /tasks/{id}/done", shapes.Task)
def complete_task(store: Store, id: Id) -> object:
    """Mark a task as done."""
    return tasks.complete(store, [id])[0]


@task_route("POST /tasks/{id}/reopen", shapes.Task)
def reopen_task(store: Store, id: Id) -> object:
    """Mark a task as open again."""
    return tasks.complete(store, [id], done=False)[0]


@task_route("POST /tasks/{id}/links", shapes.Task)
def link_task(store: Store, id: Id, given: Links) -> object:
    """Link a task to memories."""
    return tasks.link(store, id, given.ids, given.relation)


@thinking_route("GET /thinking", list[shapes.Reasoning])
def list_thinking(store: Store, asked: Annotated[ThinkingListing, Query()]) -> object:
    """List reasoning sequences."""
    return reasoning.list_reasonings(store, asked.view(store), asked.status)


@thinking_route("POST /thinking", shapes.Reasoning)
def start_thinking(store: Store, given: NewReasoning) -> Made:
    """Start reasoning towards a goal."""
    return Made(reasoning.start(store, given.goal, scope=given.scope, redact=given.redact))


@thinking_route("GET /thinking/{id}", shapes.Reasoning)
def show_thinking(store: Store, id: Id) -> object:
    """Show a sequence with all its thoughts."""
    return reasoning.find(store, id)


@thinking_route("DELETE /thinking/{id}", shapes.Reasoning)
def remove_thinking(store: Store, id: Id) -> object:
    """Remove a sequence. Its decision stays."""
    return reasoning.remove(store, id)


@thinking_route("POST /thinking/{id}/thoughts", shapes.Reasoning)
def add_thought(store: Store, id: Id, given: NewThought) -> Made:
    """Add the next thought."""
    return Made(reasoning.add(store, id, given.text, fork=given.fork, redact=given.redact))


@thinking_route("POST /thinking/{id}/forks", shapes.Reasoning)
def fork_thinking(store: Store, id: Id, given: NewFork) -> Made:
    """Try another line of thought."""
    return Made(
        reasoning.fork(
            store, id, given.text, after=given.after, name=given.name, redact=given.redact
        )
    )


@thinking_route("POST /thinking/{id}/conclusion", shapes.Reasoning)
def conclude_thinking(store: Store, id: Id, given: Conclusion) -> Made:
    """Conclude a sequence, which writes a decision."""
    return Made(reasoning.conclude(store, id, given.draft(), fork=given.fork))
