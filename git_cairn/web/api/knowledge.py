"""Tasks and reasoning."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import ConfigDict, Field

from git_cairn import reasoning, tasks
from git_cairn.store.store import Store
from git_cairn.web.api import reports, shapes
from git_cairn.web.api.memories import NewMemory
from git_cairn.web.api.reports import Report, name_text
from git_cairn.web.api.routes import Created, Done, RequestBody, Routes, Versioned
from git_cairn.web.params import FilterParams, Id, Offset, VersionParams, ViewParams, Word, Words

task_route = Routes("Tasks")
thinking_route = Routes("Thinking")


class TaskListing(FilterParams):
    status: Literal["open", "done", "all"] = "open"


class NewTask(NewMemory):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Rotate the signing key"}]})

    links: Words = Field([], description="The IDs of memories to link it to.")


class Links(Versioned):
    ids: Words = Field(min_length=1)
    relation: Word = "related"


class ThinkingListing(ViewParams):
    status: Literal["open", "concluded", "all"] = "all"


class NewReasoning(RequestBody):
    goal: str
    scope: Word | None = None
    redact: bool = False


class NewThought(Versioned):
    text: str
    fork: Word | None = Field(None, description="The fork that it continues.")
    redact: bool = False


class NewFork(Versioned):
    text: str
    after: Offset | None = Field(
        None, description="The number of the thought that it leaves from; 0 is the goal."
    )
    name: Word | None = None
    redact: bool = False


class Conclusion(NewMemory, Versioned):
    fork: Word | None = Field(None, description="The fork that it concludes.")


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
    task = tasks.add(store, body.to_draft(), body.links)
    return Created(task, reports.describe_new_task(task))


@task_route("POST /tasks/{id}/done", shapes.Task)
def complete_task(store: Store, id: Id, body: Versioned | None = None) -> Done:
    """Mark a task as done."""
    [task] = tasks.complete(store, [id], versions=Versioned.list_versions(body))
    return Done(task, reports.describe_task_status(task))


@task_route("POST /tasks/{id}/reopen", shapes.Task)
def reopen_task(store: Store, id: Id, body: Versioned | None = None) -> Done:
    """Mark a task as open again."""
    [task] = tasks.complete(store, [id], done=False, versions=Versioned.list_versions(body))
    return Done(task, reports.describe_task_status(task))


@task_route("POST /tasks/{id}/links", shapes.Task)
def link_task(store: Store, id: Id, body: Links) -> Done:
    """Link a task to memories."""
    task = tasks.link(store, id, body.ids, body.relation, versions=Versioned.list_versions(body))
    return Done(task, reports.describe_task_links(task))


@thinking_route("GET /thinking", list[shapes.Reasoning])
def list_thinking(store: Store, params: Annotated[ThinkingListing, Query()]) -> object:
    """List reasoning sequences."""
    return reasoning.list_reasonings(store, params.choose_view(store), params.status)


@thinking_route("POST /thinking", shapes.Reasoning)
def start_thinking(store: Store, body: NewReasoning) -> Created:
    """Start reasoning towards a goal."""
    started = reasoning.start(store, body.goal, scope=body.scope, redact=body.redact)
    return Created(started, Report(f"Started {name_text(started.goal)}"))


@thinking_route("GET /thinking/{id}", shapes.Reasoning)
def show_thinking(store: Store, id: Id) -> object:
    """Show a sequence with all its thoughts."""
    return reasoning.find(store, id)


@thinking_route("DELETE /thinking/{id}", shapes.Reasoning)
def remove_thinking(store: Store, id: Id, params: Annotated[VersionParams, Query()]) -> Done:
    """Remove a sequence. Its decision stays."""
    removed = reasoning.remove(store, id, version=params.version)
    return Done(removed, Report(f"Removed {name_text(removed.goal)}"))


@thinking_route("POST /thinking/{id}/thoughts", shapes.Reasoning)
def add_thought(store: Store, id: Id, body: NewThought) -> Created:
    """Add the next thought."""
    extended = reasoning.add(
        store, id, body.text, fork=body.fork, redact=body.redact, version=body.version
    )
    return Created(extended, Report(f"Added thought {len(extended.thoughts)}"))


@thinking_route("POST /thinking/{id}/forks", shapes.Reasoning)
def fork_thinking(store: Store, id: Id, body: NewFork) -> Created:
    """Try another line of thought."""
    forked = reasoning.fork(
        store,
        id,
        body.text,
        after=body.after,
        name=body.name,
        redact=body.redact,
        version=body.version,
    )
    return Created(forked, Report(f"Started the fork {forked.thoughts[-1].fork}"))


@thinking_route("POST /thinking/{id}/conclusion", shapes.Reasoning)
def conclude_thinking(store: Store, id: Id, body: Conclusion) -> Created:
    """Conclude a sequence, which writes a decision."""
    concluded = reasoning.conclude(store, id, body.to_draft(), fork=body.fork, version=body.version)
    decision = name_text(concluded.thoughts[-1].entry.text)
    return Created(concluded, Report(f"Remembered the decision {decision}"))
