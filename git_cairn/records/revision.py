"""A revision: a full snapshot of a memory, or of an entry of another kind."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.format import JsonObject
from git_cairn.records.record import Record, format_writer

SHARED, PERSONAL = "shared", "personal"
TYPES = (
    "note",
    "decision",
    "rule",
    "code-snippet",
    "learning",
    "research",
    "discussion",
    "progress",
    "task",
    "debug",
    "design",
)
TAGGED_TYPES = ("gotcha", "dead-end")
"""These may be given as a type too. Each is stored as a `learning` with that tag, which every
release can read and revise."""
DISTINCT_FROM = "distinct_from"
"""The field of a memory that names those with which tidying is never to pair it."""
RELATIONS = ("extends", "contradicts", "implements", "depends_on", "related")

# These say which entry a revision is of, and who wrote it, when and where. The rest is its content.
_NOT_CONTENT = frozenset(
    {"v", "kind", "nonce", "id", "created", "supersedes"}
    | {"author", "agent", "session", "time", "confirms"}
    | {"commit", "everywhere", "branch", "branch_hash"}
)


class Relation(NamedTuple):
    """What an entry says of another: that it extends it, contradicts it, and so on."""

    relation: str
    id: str
    unknown: Mapping[str, Any] = {}

    @classmethod
    def read(cls, stored: JsonObject) -> "Relation":
        unknown = dict(stored)
        return cls(unknown.pop("relation"), unknown.pop("id"), unknown)

    def as_json(self) -> JsonObject:
        return {**self.unknown, "relation": self.relation, "id": self.id}


class Confirmation(NamedTuple):
    """Says that a revision only repeats an earlier one, and who found that still true."""

    of: str
    """The name of the revision that first said it."""
    author: str
    agent: str | None = None
    session: str | None = None
    vouched: bool = False
    """Whether a person has confirmed that revision, now or earlier."""

    @property
    def writer(self) -> str:
        return format_writer(self.author, self.agent)

    def as_fields(self, time: str) -> JsonObject:
        """Return the fields of a revision with this confirmation, made at that time."""
        given = {name: value for name, value in self._asdict().items() if value}
        return {"time": time, "confirms": {**given, "time": time}}


class Content(NamedTuple):
    """What a revision says. To change an entry, `_replace` some of its content and write that."""

    text: str = ""
    scope: str = SHARED
    type: str | None = None
    title: str | None = None
    tags: tuple[str, ...] = ()
    source: str = ""
    pinned: bool = False
    expires: str | None = None
    anchors: tuple[StoredAnchor, ...] = ()
    relates: tuple[Relation, ...] = ()
    applies_to: tuple[str, ...] = ()
    """Paths and globs with which it is shown, and against which it is never checked."""
    other: Mapping[str, Any] = {}
    """The fields of one kind alone, and those that this version does not know. They are kept."""

    @property
    def distinct_from(self) -> list[str]:
        named = self.other.get(DISTINCT_FROM)
        return [str(memory_id) for memory_id in named] if isinstance(named, list) else []

    def as_fields(self) -> JsonObject:
        """Return the fields to store. Empty ones are left out, but for the text."""
        optional = {
            "type": self.type,
            "title": self.title,
            "tags": list(self.tags),
            "source": self.source,
            "pinned": self.pinned,
            "expires": self.expires,
            "anchors": [anchor.as_json() for anchor in self.anchors],
            "applies_to": list(self.applies_to),
            "relates": [relation.as_json() for relation in self.relates],
        }
        given = {name: value for name, value in optional.items() if value}
        return {**self.other, **given, "text": self.text, "scope": self.scope}


class Revision(Record):
    """The fields that the revisions of every kind of entry have."""

    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.created: str = fields["created"]
        self.text: str = fields["text"]
        self.type: str | None = fields.get("type")
        self.title: str | None = fields.get("title")
        self.tags: tuple[str, ...] = tuple(fields.get("tags", ()))
        self.source: str = fields.get("source", "")
        self.pinned: bool = fields.get("pinned") is True
        self.expires: str | None = fields.get("expires")

    @cached_property
    def anchors(self) -> tuple[StoredAnchor, ...]:
        return tuple(StoredAnchor.read(anchor) for anchor in self.fields.get("anchors", ()))

    @cached_property
    def relates(self) -> tuple[Relation, ...]:
        return tuple(Relation.read(relation) for relation in self.fields.get("relates", ()))

    @property
    def applies_to(self) -> tuple[str, ...]:
        return _read_patterns(self.fields)

    @property
    def confirmation(self) -> Confirmation | None:
        stored = self.fields.get("confirms")
        # An earlier release copies the field into the next revision, where it means nothing.
        if self.kind != "memory" or stored is None or stored["time"] != self.time:
            return None
        return Confirmation(
            **{name: stored[name] for name in Confirmation._fields if name in stored}
        )

    def json_of_kind(self) -> JsonObject:
        """Return what this kind adds to the public form of an entry."""
        return {}

    @property
    def content(self) -> Content:
        return parse_content(self.fields)


def parse_content(fields: JsonObject) -> Content:
    """Return the content among the fields of a revision."""
    other = {
        name: value
        for name, value in fields.items()
        if name not in _NOT_CONTENT and name not in _COMMON_CONTENT
    }
    return Content(
        text=fields.get("text", ""),
        scope=fields.get("scope", SHARED),
        type=fields.get("type"),
        title=fields.get("title"),
        tags=tuple(fields.get("tags", ())),
        source=fields.get("source", ""),
        pinned=fields.get("pinned") is True,
        expires=fields.get("expires"),
        anchors=tuple(StoredAnchor.read(anchor) for anchor in fields.get("anchors", ())),
        relates=tuple(Relation.read(relation) for relation in fields.get("relates", ())),
        applies_to=_read_patterns(fields),
        other=other,
    )


def _read_patterns(fields: JsonObject) -> tuple[str, ...]:
    """Only a memory has them, so in a record of another kind the field may be anything."""
    if fields.get("kind", "memory") != "memory":
        return ()
    return tuple(fields.get("applies_to", ()))


_COMMON_CONTENT = frozenset(Content._fields) - {"other"}


class Memory(Revision):
    def __init__(self, fields: JsonObject) -> None:
        super().__init__(fields)
        self.copy_of: str | None = fields.get("copy_of")
        """The memory that this was copied from to seed a scope, until this one is revised."""


class Scope(Revision):
    """Declares a private scope."""
