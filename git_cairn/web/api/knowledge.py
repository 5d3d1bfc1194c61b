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
from git_cairn.web.api.routes import Created, RequestBody, Routes
from git_cairn.web.params import FilterParams, Id, Offset, ViewParams, Word, Words

doc_route = Routes("Docs")
task_route = Routes("Tasks")
thinking_route = Routes("Thinking")
_MAX_URL_LENGTH = 8000


class DocListing(ViewParams):
    type: Words = Field([], description="Of any of these types.")


class Material(RequestBody):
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
    def _check_one_content(self) -> Self:
        contents = [
            name for name in ("text", "html", "url", "path") if name in type(self).model_fields
        ]
        if sum(getattr(self, name) is not None for name in contents) != 1:
            raise ValueError(f"give exactly one of {', '.join(contents)}")
        return self

    @property
    def labels(self) -> dict[str, Any]:
        return self.model_dump(include={"title", "type", "tags", "scope", "redact"})


class NewDoc(Material):
    path: Word | None = Field(
        None, description="A tracked file or folder, from the root, to index in place."
    )


class TaskListing(FilterParams):
    status: Literal["open", "done", "all"] = "open"


class NewTask(NewMemory):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Rotate the signing key"}]})

    links: Words = Field([], description="The IDs of memories to link it to.")


class Links(RequestBody):
    ids: Words = Field(min_length=1)
    relation: Word = "related"


class ThinkingListing(ViewParams):
    status: Literal["open", "concluded", "all"] = "all"


class NewReasoning(RequestBody):
    goal: str
    scope: Word | None = None
    redact: bool = False


class NewThought(RequestBody):
    text: str
    fork: Word | None = Field(None, description="The fork that it continues.")
    redact: bool = False


class NewFork(RequestBody):
    text: str
    after: Offset | None = Field(
        None, description="The number of the thought that it leaves from; 0 is the goal."
    )
    name: Word | None = None
    redact: bool = False


class Conclusion(NewMemory):
    fork: Word | None = Field(None, description="The fork that it concludes.")


@doc_route("GET /docs", list[shapes.Doc])
def list_docs(store: Store, params: Annotated[DocListing, Query()]) -> object:
    """List docs."""
    return library.list_docs(store, params.choose_view(store), types=params.type)


@doc_route("POST /docs", shapes.Added)
def add_doc(store: Store, body: NewDoc) -> Created:
    """Add a doc from text, HTML, a URL or a tracked path."""
    if body.path is not None:
        added = tracked_folders.track(store, [body.path], type=body.type, scope=body.scope)
    else:
        added = _add_material(store, body)
    return Created(added, added.added > 0)


@doc_route("GET /docs/{id}", shapes.Doc)
def show_doc(store: Store, id: Id, params: Annotated[ViewParams, Query()]) -> object:
    """Show a doc whole, with its outline.

    The ID of one of its sections will do.
    """
    return library.find(store, params.choose_view(store), id).as_json(whole=True)


@doc_route("DELETE /docs/{id}", list[shapes.Doc])
def remove_doc(store: Store, id: Id) -> object:
    """Remove a doc. No file is touched."""
    return library.remove(store, id)


@doc_route("POST /ingest", shapes.Object)
def ingest(store: Store, body: Material) -> Created:
    """Keep text, HTML or a URL as whatever suits it.

    Text of up to 2,000 characters with no heading becomes a memory, and all else a doc; `kind`
    says which.
    """
    if body.text is not None and capture.suits_a_memory(body.text, body.type):
        written = capture.save_as_memory(store, body.text, source=body.source, **body.labels)
        return Created(written, written.added)
    added = _add_material(store, body)
    return Created(added, added.added > 0)


def _add_material(store: Store, body: Material) -> Added:
    if body.url is not None:
        return additions.add_url(store, body.url, public_only=True, **body.labels)
    if body.html is not None:
        return additions.add_html(store, body.html, source=body.source, **body.labels)
    return additions.add_text(store, body.text or "", source=body.source, **body.labels)


@task_route("GET /tasks", list[shapes.Task])
def list_tasks(store: Store, params: Annotated[TaskListing, Query()]) -> object:
    """List tasks."""
    return tasks.list_tasks(
        store, params.choose_view(store), params.status, params.build_filters(store)
    )


@task_route("POST /tasks", shapes.Task)
def add_task(store: Store, body: NewTask) -> Created:
    """Add a task.

    A task is a memory, so the routes of memories show, revise and forget it.
    """
    return Created(tasks.add(store, body.to_draft(), body.links))


@task_route("POST /tasks/{id}/done", shapes.Task)
def complete_task(store: Store, id: Id) -> object:
    """Mark a task as done."""
    return tasks.complete(store, [id])[0]


@task_route("POST /tasks/{id}/reopen", shapes.Task)
def reopen_task(store: Store, id: Id) -> object:
    """Mark a task as open again."""
    return tasks.complete(store, [id], done=False)[0]


@task_route("POST /tasks/{id}/links", shapes.Task)
def link_task(store: Store, id: Id, body: Links) -> object:
    """Link a task to memories."""
    return tasks.link(store, id, body.ids, body.relation)


@thinking_route("GET /thinking", list[shapes.Reasoning])
def list_thinking(store: Store, params: Annotated[ThinkingListing, Query()]) -> object:
    """List reasoning sequences."""
    return reasoning.list_reasonings(store, params.choose_view(store), params.status)


@thinking_route("POST /thinking", shapes.Reasoning)
def start_thinking(store: Store, body: NewReasoning) -> Created:
    """Start reasoning towards a goal."""
    return Created(reasoning.start(store, body.goal, scope=body.scope, redact=body.redact))


@thinking_route("GET /thinking/{id}", shapes.Reasoning)
def show_thinking(store: Store, id: Id) -> object:
    """Show a sequence with all its thoughts."""
    return reasoning.find(store, id)


@thinking_route("DELETE /thinking/{id}", shapes.Reasoning)
def remove_thinking(store: Store, id: Id) -> object:
    """Remove a sequence. Its decision stays."""
    return reasoning.remove(store, id)


@thinking_route("POST /thinking/{id}/thoughts", shapes.Reasoning)
def add_thought(store: Store, id: Id, body: NewThought) -> Created:
    """Add the next thought."""
    return Created(reasoning.add(store, id, body.text, fork=body.fork, redact=body.redact))


@thinking_route("POST /thinking/{id}/forks", shapes.Reasoning)
def fork_thinking(store: Store, id: Id, body: NewFork) -> Created:
    """Try another line of thought."""
    return Created(
        reasoning.fork(store, id, body.text, after=body.after, name=body.name, redact=body.redact)
    )


@thinking_route("POST /thinking/{id}/conclusion", shapes.Reasoning)
def conclude_thinking(store: Store, id: Id, body: Conclusion) -> Created:
    """Conclude a sequence, which writes a decision."""
    return Created(reasoning.conclude(store, id, body.to_draft(), fork=body.fork))
