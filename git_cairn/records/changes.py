"""Records of entries that are about to be written. The store adds their writer and their place."""

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn import when
from git_cairn.records.format import JsonObject
from git_cairn.records.record import Record
from git_cairn.records.revision import Content, Revision


class Change(NamedTuple):
    kind: str
    fields: JsonObject

    @property
    def id(self) -> str:
        return str(self.fields["id"])

    @property
    def scope(self) -> str:
        return str(self.fields["scope"])

    def with_fields(self, **fields: object) -> "Change":
        """Return a copy with more fields. One that is None is left out of the record."""
        return Change(self.kind, {**self.fields, **fields})

    def with_writer_of(self, record: Record) -> "Change":
        """Return a copy that is credited to whoever wrote that record."""
        return self.with_fields(author=record.author, agent=record.agent, session=record.session)


def make_revision(
    kind: str, entry_id: str, content: Content, created: str, supersedes: Sequence[str]
) -> Change:
    """Return the change that gives an entry this content, whether or not it exists yet."""
    identity = {"id": entry_id, "created": created, "supersedes": list(supersedes)}
    return Change(kind, {**content.as_fields(), **identity})


def first_revision(kind: str, entry_id: str, content: Content) -> Change:
    """Return the change that begins an entry."""
    now = when.now()
    return make_revision(kind, entry_id, content, now, []).with_fields(time=now)


def next_revision(previous: Revision, content: Content, supersedes: Sequence[str]) -> Change:
    """Return the change that gives an entry new content."""
    return make_revision(previous.kind, previous.id, content, previous.created, supersedes)


def forget(
    entry_id: str,
    scope: str,
    supersedes: Sequence[str],
    why: str | None = None,
    replaced_by: str | None = None,
) -> Change:
    """Return the change that hides these revisions of an entry."""
    identity = {"id": entry_id, "scope": scope, "supersedes": list(supersedes)}
    return Change("forget", {**identity, "why": why, "replaced_by": replaced_by})


def unforget(entry_id: str, scope: str, supersedes: Sequence[str]) -> Change:
    """Return the change that undoes these `forget` records."""
    return Change("unforget", {"id": entry_id, "scope": scope, "supersedes": list(supersedes)})
