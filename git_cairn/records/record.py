"""The fields that every record has, and the records that hide an entry or erase one."""

from functools import cached_property

from git_cairn.records.format import JsonObject
from git_cairn.records.stamp import Stamp, parse_stamp


class Record:
    """A record, parsed. Each kind has a subclass; `notes_schema/` says what the fields mean.

    These are plain classes because hooks load them, and importing dataclasses would slow a hook.
    """

    def __init__(self, fields: JsonObject) -> None:
        self.fields = fields
        """The record as it is stored, with any fields that this version does not know."""
        self.kind: str = fields.get("kind", "")
        self.author: str = fields.get("author", "")
        self.time: str = fields.get("time", "")
        self.agent: str | None = fields.get("agent")
        self.session: str | None = fields.get("session")
        self.id: str = fields.get("id", "")
        """The entry of which this is a revision or a forgetting. Other records have none."""
        self.about: str | None = fields.get("about")
        """The entry that this annotates, and with which it is erased."""
        self.scope: str = fields.get("scope", "")
        self.supersedes: list[str] = fields.get("supersedes", [])
        self.branch: str | None = fields.get("branch")
        self.branch_hash: str | None = fields.get("branch_hash")
        self.everywhere: bool = fields.get("everywhere") is True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.fields == other.fields

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.fields!r})"

    @cached_property
    def commit(self) -> Stamp | None:
        """The commit that the record names. An `attach` record may since have given it another."""
        if "commit" not in self.fields:
            return None
        return parse_stamp(self.fields["commit"])

    @cached_property
    def commits(self) -> list[Stamp]:
        """Other commits that the record mentions, such as those that a session made."""
        return [parse_stamp(stamp) for stamp in self.fields.get("commits", ())]

    @property
    def author_name(self) -> str:
        return self.author.partition(" <")[0]

    @property
    def author_email(self) -> str:
        return self.author.rpartition("<")[2].rstrip(">")

    @property
    def writer(self) -> str:
        """The author's name, and the agent that wrote for them."""
        return format_writer(self.author, self.agent)


def format_writer(author: str, agent: str | None) -> str:
    name = author.partition(" <")[0]
    if agent is None:
        return name
    return f"{name} via {agent}"


class Forget(Record):
    """Hides the revisions that it supersedes."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.why: str | None = fields.get("why")
        self.replaced_by: str | None = None
        """For a handoff, the next one of its task."""
        if isinstance(fields.get("replaced_by"), str):
            self.replaced_by = fields["replaced_by"]


class Unforget(Record):
    """Undoes the `forget` records that it supersedes."""


class Tombstone(Record):
    """Names what was purged: whole entries by ID, and single records by name."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.ids: list[str] = fields["ids"]
        self.records: list[str] = fields["records"]
