"""The records of docs."""

from typing import NamedTuple

from git_cairn.records.format import JsonObject
from git_cairn.records.revision import Revision


class SectionFields(NamedTuple):
    """What a new section stores, besides the content that every entry has."""

    part: int
    line: int
    origin: str
    about: str | None = None
    digest: str | None = None
    mirror: str | None = None
    tracked: str | None = None
    superseded: bool = False
    parts: int | None = None

    def as_json(self) -> JsonObject:
        given = {name: value for name, value in self._asdict().items() if value}
        return {**given, "part": self.part}


class DocSection(Revision):
    """One section of a doc. The first has the doc's ID, and the others are `about` it."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.doc_id: str = self.about or self.id
        self.part: int = fields["part"]
        self.line: int = fields["line"]
        self.origin: str = fields["origin"]
        self.digest: str | None = fields.get("digest")
        self.parts: int | None = fields.get("parts")
        """On the first section of an edited doc: how many sections that edit has."""
        self.mirror: str | None = fields.get("mirror")
        self.superseded: bool = "superseded" in fields
        self.successor: str | None = fields.get("successor")
        """The record that supersedes this one. Only a search result has it."""
        self.tracked: str | None = fields.get("tracked")
        """For a section of a tracked file, which is in the index alone: that file's version."""

    def json_of_kind(self) -> JsonObject:
        return {
            "doc": self.doc_id,
            "line": self.line,
            "superseded": self.superseded,
            "successor": self.successor,
        }


class DocFolder(Revision):
    """Names a tracked file or folder as docs."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.path: str = fields["path"]
