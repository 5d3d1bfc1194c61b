"""The record of one step of reasoning."""

from typing import NamedTuple

from git_cairn.records.format import JsonObject
from git_cairn.records.revision import Revision


class ThoughtFields(NamedTuple):
    """Where a new thought stands in its reasoning. The defaults are a goal's."""

    n: int = 0
    about: str | None = None
    after: str | None = None
    fork: str | None = None
    decision: str | None = None

    def as_json(self) -> JsonObject:
        return {name: value for name, value in self._asdict().items() if value is not None}


class ThoughtRevision(Revision):
    """A thought. The first of a reasoning is its goal, and the others are `about` that one."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.reasoning_id: str = self.about or self.id
        self.number: int = fields["n"]
        self.after: str | None = fields.get("after")
        self.fork: str | None = fields.get("fork")
        self.decision: str | None = fields.get("decision")
