"""The records of the inbox: would-be memories, and what people decided about them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from git_cairn.records.format import JsonObject
from git_cairn.records.record import Record

# The kinds of evidence.
FILE = "file"
COMMIT = "commit"
SESSION = "session"
MEMORY = "memory"


class Evidence(NamedTuple):
    """Where a proposal comes from. Which fields are set depends on the kind."""

    kind: str
    quote: str = ""
    path: str | None = None
    lines: Sequence[int] | None = None
    commit: str | None = None
    session: str | None = None
    frame: int | None = None
    role: str | None = None
    """Who said the quoted words in that frame."""
    author: str | None = None

    @classmethod
    def read(cls, stored: JsonObject) -> "Evidence":
        return cls(**{name: stored[name] for name in cls._fields if name in stored})

    @property
    def place(self) -> str:
        """Where it is, in a few words."""
        if self.path and self.lines:
            first, last = self.lines
            return f"{self.path}:{first}" if first == last else f"{self.path}:{first}-{last}"
        if self.kind == COMMIT and self.commit:
            return f"commit {self.commit[:12]}"
        if self.session:
            return f"{self.session}, frame {self.frame} ({self.role})"
        return f"written by {self.author}"

    def as_json(self) -> JsonObject:
        fields = {name: value for name, value in self._asdict().items() if value is not None}
        if self.lines:
            fields["lines"] = list(self.lines)
        return fields


class Proposal(NamedTuple):
    """A would-be memory."""

    id: str
    """Every clone derives the same from the same evidence, and the memory gets it too."""
    text: str
    type: str
    origin: str
    """What `learn --from` calls its source."""
    evidence: Sequence[Evidence]
    paths: Sequence[str] = ()
    """The files, folders or globs to which it applies."""
    revises: str | None = None
    """The memory of which it would be the next revision."""

    def as_fields(self) -> JsonObject:
        """Return the fields of its record. A session's proposals are erased with the session."""
        return {
            "key": self.id,
            "text": self.text,
            "type": self.type,
            "origin": self.origin,
            "evidence": [evidence.as_json() for evidence in self.evidence],
            "paths": list(self.paths) or None,
            "revises": self.revises,
            "about": self.evidence[0].session,
        }


class ProposalRecord(Record):
    """A stored proposal. It has a `key` and no `id`, so that nothing takes it for an entry."""

    @cached_property
    def proposal(self) -> Proposal:
        fields = self.fields
        return Proposal(
            id=fields["key"],
            text=fields["text"],
            type=fields["type"],
            origin=fields["origin"],
            evidence=[Evidence.read(evidence) for evidence in fields["evidence"]],
            paths=fields.get("paths", ()),
            revises=fields.get("revises"),
        )


class Triage(Record):
    """Takes some things out of this clone's inbox."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.keys: list[str] = fields["keys"]
        self.accepted: bool = fields["outcome"] == "accepted"


class Approval(Record):
    """Says that a person accepts one wording of the memory that it is `about`."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.wording: str = fields["wording"]
