"""The records of docs."""

from git_cairn.records.format import JsonObject
from git_cairn.records.revision import Revision


class DocSection(Revision):
    """One section of a doc. The first has the doc's ID, and the others are `about` it."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.doc_id: str = self.about or self.id
        self.part: int = fields["part"]
        self.line: int = fields["line"]
        self.origin: str = fields["origin"]
        self.digest: str | None = fields.get("digest")
        self.mirror: str | None = fields.get("mirror")
        self.superseded: bool = "superseded" in fields
        self.tracked: str | None = fields.get("tracked")
        """For a section of a tracked file, which is in the index alone: the version of that file."""

    def json_of_kind(self) -> JsonObject:
        return {"doc": self.doc_id, "line": self.line, "superseded": self.superseded}


class DocFolder(Revision):
    """Names a tracked file or folder as docs."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.path: str = fields["path"]
