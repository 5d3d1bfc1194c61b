"""A saved handoff, as it stands now."""

from __future__ import annotations

from typing import Any, NamedTuple

from git_cairn import when
from git_cairn.records.entry import Entry, Row
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import SHARED

PRIVATE = "private"
"""The scope of one that never leaves this clone."""

GOAL, STATE, STEPS = REQUIRED = ("Goal", "Current state", "Next steps")
DECISIONS, TRIED, QUESTIONS, FILES = ADVISED = (
    "Decisions",
    "Tried / didn't work",
    "Open questions",
    "Key files",
)
WORKSPACE = "Workspace"


class Handoff(NamedTuple):
    entry: Entry
    resumes: tuple[Row, ...] = ()
    """Oldest first."""
    ending: Row | None = None
    """The `forget` that replaced or removed it."""
    expired: bool = False
    rivals: tuple[Handoff, ...] = ()
    """Others of the same task, saved by clones that did not know of each other's."""

    @property
    def body(self) -> JsonObject:
        return self.entry.body

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def title(self) -> str:
        return str(self.body["title"])

    @property
    def text(self) -> str:
        return self.entry.text

    @property
    def task(self) -> str | None:
        return self.body.get("task")

    @property
    def branch(self) -> str | None:
        return self.body.get("branch")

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
    def state(self) -> JsonObject:
        """What git said at the save; empty outside git."""
        return dict(self.body.get("state", {}))

    @property
    def replaced_by(self) -> str | None:
        successor = self.ending.body.get("replaced_by") if self.ending else None
        return successor if isinstance(successor, str) else None

    @property
    def status(self) -> str:
        if self.ending:
            return "replaced" if self.replaced_by else "removed"
        return "resumed" if self.resumes else "open"

    def as_json(self) -> JsonObject:
        body, last = self.body, self.resumes[-1].body if self.resumes else None
        return {
            "id": self.id,
            "kind": "handoff",
            "task": self.task,
            "title": self.title,
            "status": self.status,
            "branch": self.branch,
            "commit": self.entry.commit or self.state.get("head"),
            **{field: body.get(field) for field in ("author", "agent", "session")},
            "created": when.format_shown(self.created),
            "resumed": last and when.format_shown(last["time"]),
            "resumed_by": last and last["author"],
            "replaced_by": self.replaced_by,
            "expired": self.expired,
            "private": self.private,
            "conflict": bool(self.rivals),
            "conflicts": [rival.as_json() for rival in self.rivals],
            "text": self.text,
            "state": {
                key: value for key, value in self.state.items() if key not in ("clone", "digests")
            }
            or None,
            "workspace": body.get("workspace", []),
        }


def position(place: dict[str, Any]) -> str:
    return f"{place.get('branch') or 'a detached HEAD'} at {(place.get('head') or 'no commit')[:9]}"
