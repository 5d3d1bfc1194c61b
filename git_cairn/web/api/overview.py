"""The store as a whole: its state, its shape, and tidying it."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import Field

from git_cairn import status
from git_cairn.consolidation import choices, consolidate
from git_cairn.insights import graph, timeline
from git_cairn.insights import topics as insight_topics
from git_cairn.memories import branches
from git_cairn.memories.revise import find_live_memories
from git_cairn.repos import registry, transfer
from git_cairn.setup import doctor
from git_cairn.store import scopes
from git_cairn.store.modes import READ, needs
from git_cairn.store.store import Store
from git_cairn.web.api import reports, shapes
from git_cairn.web.api.routes import Done, RequestBody, Routes, Versioned
from git_cairn.web.params import MAX_COUNT, Count, FilterParams, Id, Offset, ViewParams, Word, Words

route = Routes("Overview")


class Timeline(ViewParams):
    since: Word | None = Field(
        None, description="`today`, `3d`, `last week`, a date or an ISO time."
    )
    until: Word | None = None
    type: Words = Field([], description="Of these types of memory, `handoff` or `session`.")
    limit: Count = 100
    offset: Offset = 0


class Around(ViewParams):
    id: Word | None = Field(None, description="Only what is connected to this memory.")


class Grouping(FilterParams):
    min_size: int | None = Field(
        None, ge=2, le=MAX_COUNT, description="The fewest memories that make a topic."
    )


class Tidying(RequestBody):
    ids: Words = Field([], description="Only these memories.")
    only: list[Literal["duplicate", "stale", "expired", "conflict"]] = Field(
        [], description="Only for these reasons."
    )
    summary: str | None = Field(
        None, description="Fold the memories of `ids` into one that says this."
    )
    scope: Word | None = Field(None, description="The scope of that one.")
    type: Word | None = None
    redact: bool = False
    keep: Word | None = Field(None, description="Keep this one of `ids`, in place of the others.")
    versions: Words = Field([], description="The `version` that was read of each of `ids`.")
    apply: bool = Field(False, description="Without it, nothing is changed.")


class Dismissal(RequestBody):
    ids: Words = Field(min_length=2)
    versions: Words = Field([], description="The `version` that was read of each of `ids`.")


class Move(Versioned):
    repo: Word = Field(description="A name from `git cairn repo list`.")


@route("GET /status", shapes.Object)
def status_(store: Store) -> object:
    """Count what is visible, waiting, stranded, unpublished and stale.

    The same as `git cairn status --json`.
    """
    return status.build_report(store)


@route("GET /health", list[shapes.Object])
def health(store: Store) -> object:
    """Run the checks of `git cairn doctor`, mending nothing."""
    return [finding._asdict() for finding in doctor.examine(store)]


@route("GET /branches", list[shapes.Branch])
def list_branches(store: Store) -> object:
    """List the branches and tags that `at` can name, most recent first."""
    return branches.list_branches(store)


@route("GET /scopes", list[shapes.Object])
def list_scopes(store: Store) -> object:
    """List the scopes, with how many memories each holds."""
    return [
        {"name": name, "memories": count} for name, count in scopes.count_memories(store).items()
    ]


@route("GET /timeline", list[shapes.Moment])
def timeline_(store: Store, params: Annotated[Timeline, Query()]) -> object:
    """List what was remembered, revised, forgotten, handed off and talked over, newest first."""
    moments = timeline.list_moments(
        store,
        params.choose_view(store),
        params.offset + params.limit,
        params.since,
        params.until,
        params.type,
    )
    return moments[params.offset :]


@route("GET /graph", shapes.Graph)
def graph_(store: Store, params: Annotated[Around, Query()]) -> object:
    """Show the relations that memories state, and the memories at their ends."""
    return graph.build_graph(store, params.choose_view(store), params.id)


@route("GET /topics", shapes.Topics)
def topics(store: Store, params: Annotated[Grouping, Query()]) -> object:
    """Group the memories into topics, each with how much of it is stale."""
    return insight_topics.compute_insights(
        store, params.choose_view(store), params.build_filters(store), min_size=params.min_size
    )


@route("POST /consolidate", list[shapes.Proposal])
@needs(READ)
def consolidate_(store: Store, body: Tidying) -> Done:
    """Propose merging near-duplicates and retiring stale or expired memories."""
    proposals = consolidate.run(store, consolidate.Request(**body.model_dump()))
    return Done(proposals, reports.describe_tidying(store, proposals))


@route("POST /consolidate/dismiss", list[shapes.Written])
def dismiss(store: Store, body: Dismissal) -> Done:
    """Say that some memories are all to stay, so that they are never proposed together again."""
    before = find_live_memories(store, body.ids)
    marked = choices.dismiss(store, body.ids, versions=body.versions)
    return Done(marked, reports.describe_dismissing(before, marked))


@route("GET /repos", list[shapes.Object])
def list_repos(store: Store) -> object:
    """List the repositories that a search can span.

    Only the command line adds to them.
    """
    return registry.list_repos()


@route("POST /memories/{id}/move", shapes.Memory)
def move_memory(store: Store, id: Id, body: Move) -> Done:
    """Move a memory to another of those repositories."""
    moved = transfer.move(store, id, body.repo, versions=Versioned.list_versions(body))
    return Done(
        moved, reports.Report(f"Moved {reports.name_text(moved.entry.text)} to {moved.repo}")
    )
