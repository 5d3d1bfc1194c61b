"""What each event in a memory's history changed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.memories.history import Event
from git_cairn.records.differences import describe_label_changes
from git_cairn.records.revision import Content


class Step(NamedTuple):
    event: Event
    name: str
    writer: str | None
    """None where the record does not say who did it."""
    before: Content | None = None
    """What the revision that it followed said."""
    changes: Sequence[str] = ()
    """A phrase for each change, other than to the text."""


def list_steps(events: Sequence[Event]) -> list[Step]:
    """Return a step for each of one memory's events, which are oldest first."""
    steps = []
    revisions: list[Event] = []
    for event in events:
        superseded = set(event.row.record.supersedes)
        earlier = [revision for revision in revisions if revision.row.name in superseded]
        if event.row.kind == "memory" and earlier:
            steps.append(_describe_revision(event, earlier))
        else:
            steps.append(Step(event, event.label, event.writer))
        if event.row.kind == "memory":
            revisions.append(event)
    return steps


def _describe_revision(event: Event, earlier: list[Event]) -> Step:
    *older, previous = earlier
    before = previous.entry.content
    content = event.entry.content
    changes = describe_label_changes(before, content)
    step = Step(event, event.label, event.writer, before, changes)
    if event.confirmation:
        return step
    goes_back = any(revision.entry.content == content for revision in older)
    if goes_back and previous.confirmation and content.text == before.text:
        # Such a record is credited to the memory's writer again.
        return step._replace(name="confirmation undone", writer=None)
    if goes_back and content != before:
        return step._replace(name="reverted")
    if content.text == before.text and not changes:
        # Earlier releases wrote a confirmation as a plain revision.
        return step._replace(name="confirmed")
    return step
