"""One thing that tidying would do."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import Content


class Proposal(NamedTuple):
    action: str
    """`merge`, `retire` or `fold`; or `review`, which is for a person to settle."""
    reason: str
    detail: str
    memories: list[Entry]
    content: Content | None = None
    """Of the memory that they become."""
    into: str | None = None
    """That memory's ID. A fold has none until it is written."""
    applied: bool = False

    @property
    def ids(self) -> list[str]:
        return [entry.id for entry in self.memories]

    @property
    def text(self) -> str | None:
        return self.content.text if self.content else None

    @property
    def scope(self) -> str | None:
        return self.content.scope if self.content else None

    def as_json(self) -> JsonObject:
        return {
            "action": self.action,
            "reason": self.reason,
            "detail": self.detail,
            "ids": self.ids,
            "into": self.into,
            "text": self.text,
            "scope": self.scope,
            "applied": self.applied,
            "memories": [entry.as_json() for entry in self.memories],
        }
