"""The records that say which commit other records belong to, and where a commit's work went."""

from git_cairn.records.format import JsonObject
from git_cairn.records.record import Record
from git_cairn.records.stamp import Stamp, parse_stamp


class Attach(Record):
    """Gives earlier records a commit."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.records: list[str] = fields["records"]
        self.target: Stamp = parse_stamp(fields["commit"])


class Wait(Record):
    """Holds earlier records back until the commit that they explain is made."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.records: list[str] = fields["records"]
        self.worktree: str = fields["worktree"]
        self.head: str | None = fields.get("head")
        self.paths: list[str] = fields["paths"]
        self.untracked: list[str] = fields["untracked"]
        self.reflog: str = fields["reflog"]
        self.undone: str | None = fields.get("undone")


class Link(Record):
    """Says that the work of some commits now lives in another."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.originals: list[str] = fields["from"]
        self.target: Stamp = parse_stamp(fields["commit"])
        self.via: str = fields["via"]


class Unlink(Record):
    """Takes a link back."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.originals: list[str] = fields["from"]
        self.to: str = fields["to"]


class BranchDiff(Record):
    """Describes a branch's whole diff, by which its squash is recognised."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.head: str = fields["head"]
        self.base: str = fields["base"]
        self.patch: str = fields["patch"]
        self.covers: list[str] = fields["covers"]
        self.authored: int = fields["authored"]


class Landing(Record):
    """Names commits that have reached the default branch, for clones too shallow to see that."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.landed: list[str] = fields["landed"]
