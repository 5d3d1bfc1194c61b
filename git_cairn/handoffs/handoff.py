"""A saved handoff, with what has become of it."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn import when
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.records.handoff import GitState, HandoffRevision, Resume
from git_cairn.records.record import Forget, Record
from git_cairn.records.revision import SHARED

PRIVATE = "private"
"""The scope of a handoff that never leaves this clone."""

# The sections of a handoff's Markdown.
GOAL = "Goal"
STATE = "Current state"
STEPS = "Next steps"
DECISIONS = "Decisions"
TRIED = "Tried / didn't work"
QUESTIONS = "Open questions"
FILES = "Key files"
WORKSPACE = "Workspace"
REQUIRED = (GOAL, STATE, STEPS)
ADVISED = (DECISIONS, TRIED, QUESTIONS, FILES)


class Handoff(NamedTuple):
    entry: Entry
    resumes: tuple[Record, ...] = ()
    """The times that it was taken up, oldest first."""
    ending: Forget | None = None
    """The record that replaced or removed it."""
    expired: bool = False
    rivals: tuple[Handoff, ...] = ()
    """Others of the same task, saved by clones that did not know of each other's."""
    completion: Resume | None = None
    """The record that says that its work is done."""

    @property
    def revision(self) -> HandoffRevision:
        return self.entry.row.record_as(HandoffRevision)

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def title(self) -> str:
        return self.revision.title

    @property
    def text(self) -> str:
        return self.entry.text

    @property
    def task(self) -> str | None:
        return self.revision.task

    @property
    def branch(self) -> str | None:
        return self.revision.branch

    @property
    def label(self) -> str:
        return self.task or self.branch or "-"

    @property
    def created(self) -> str:
        return self.entry.created

    @property
    def writer(self) -> str:
        return self.entry.writer

    @property
    def private(self) -> bool:
        return self.entry.scope != SHARED

    @property
    def state(self) -> GitState | None:
        """What git said at the save; None outside git."""
        return self.revision.state

    @property
    def last_resume(self) -> Record | None:
        return self.resumes[-1] if self.resumes else None

    @property
    def replaced_by(self) -> str | None:
        return self.ending.replaced_by if self.ending else None

    @property
    def status(self) -> str:
        if self.replaced_by:
            return "replaced"
        if self.ending:
            return "removed"
        if self.completion:
            return "done"
        if self.resumes:
            return "resumed"
        return "open"

    @property
    def version(self) -> str:
        return f"{self.id}-{self.status}-{len(self.resumes)}"

    def as_json(self) -> JsonObject:
        revision = self.revision
        commit = self.entry.commit
        if commit is None and self.state:
            commit = self.state.head
        resumed = resumed_by = None
        if self.last_resume:
            resumed = when.format_shown(self.last_resume.time)
            resumed_by = self.last_resume.author
        return {
            "id": self.id,
            "kind": "handoff",
            "task": self.task,
            "title": self.title,
            "status": self.status,
            "version": self.version,
            "branch": self.branch,
            "commit": commit,
            "author": revision.author,
            "agent": revision.agent,
            "session": revision.session,
            "created": when.format_shown(self.created),
            "resumed": resumed,
            "resumed_by": resumed_by,
            "done": when.format_shown(self.completion.time) if self.completion else None,
            "carried_files": [patch.path for patch in revision.patches],
            "replaced_by": self.replaced_by,
            "expired": self.expired,
            "private": self.private,
            "conflict": bool(self.rivals),
            "conflicts": [rival.as_json() for rival in self.rivals],
            "text": self.text,
            **revision.details_as_json(),
        }


def describe_position(branch: str | None, head: str | None) -> str:
    """Say where a work tree stands, as in "main at 4f2a9c1d0"."""
    commit = head[:9] if head else "no commit"
    return f"{branch or 'a detached HEAD'} at {commit}"
