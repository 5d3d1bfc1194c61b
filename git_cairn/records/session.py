"""The records of sessions."""

from git_cairn.records.format import JsonObject
from git_cairn.records.record import Record
from git_cairn.records.revision import Revision


class SessionRevision(Revision):
    """The digest of a conversation."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.summary: str = fields.get("summary", "")


class Annotation(Record):
    """A note on a session, or its closing."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.note: str | None = fields.get("note")
        self.closed: bool = "closed" in fields
        self.summary: str | None = fields.get("summary")


class Frames(Record):
    """Some consecutive frames of a session."""
