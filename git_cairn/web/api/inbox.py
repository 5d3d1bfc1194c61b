"""The inbox: would-be memories, and teammates' rules that wait for a second person."""

from pydantic import Field

from git_cairn.inbox import items, triage
from git_cairn.learning import learn
from git_cairn.memories.draft import Draft
from git_cairn.store.store import Store
from git_cairn.sync import background
from git_cairn.text import pluralize
from git_cairn.web.addresses import build_address
from git_cairn.web.api import shapes
from git_cairn.web.api.reports import Link, Report, name_text
from git_cairn.web.api.routes import Done, Routes, Versioned
from git_cairn.web.params import Id, Word

route = Routes("Inbox")


class Acceptance(Versioned):
    text: str | None = Field(None, description="Instead of the proposal's own.")
    type: Word | None = None
    scope: Word | None = None
    as_new: bool = Field(False, description="Write a new memory, though it would revise one.")
    redact: bool = Field(False, description="Replace likely secrets instead of refusing them.")


@route("GET /inbox", list[shapes.InboxItem])
def list_inbox(store: Store) -> object:
    """List what waits to be accepted or rejected."""
    return items.list_items(store)


@route("POST /inbox/{id}/accept", shapes.Memory)
def accept_item(store: Store, id: Id, body: Acceptance | None = None) -> Done:
    """Make a memory of a proposal, or approve a teammate's rule."""
    body = body or Acceptance.model_validate({})
    edits = Draft(body.text, body.type, scope=body.scope, redact=body.redact)
    with items.hold_item(store, id, body.version) as item:
        [memory] = triage.accept(store, [item], edits, as_new=body.as_new)
    background.publish(store)
    link = Link("Open it", build_address(memory))
    return Done(memory, Report(f"Accepted {name_text(memory.text)}", links=[link]))


@route("POST /inbox/{id}/reject", shapes.InboxItem)
def reject_item(store: Store, id: Id, body: Versioned | None = None) -> Done:
    """Take something out of this clone's inbox for good."""
    with items.hold_item(store, id, Versioned.get_version(body)) as item:
        triage.reject(store, [item])
    return Done(item, Report(f"Rejected {name_text(item.proposal.text)}"))


@route("POST /learn", list[shapes.InboxItem])
def learn_(store: Store) -> Done:
    """Fill the inbox from the project's instruction files and reverts.

    It asks no language model; `git cairn learn` can.
    """
    proposed = learn.learn_without_model(store).proposed
    if not proposed:
        return Done(
            proposed, Report("Nothing new was found in instruction files or reverts", False)
        )
    return Done(proposed, Report(f"Proposed {pluralize(len(proposed), 'memory', 'memories')}"))
