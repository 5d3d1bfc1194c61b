"""Records of entries that are about to be written. The store adds their writer and their place."""

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn import when
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import Content, Revision


class Change(NamedTuple):
    kind: str
    fields: JsonObject


def first_revision(kind: str, entry_id: str, content: Content) -> Change:
    """Return the change that begins an entry."""
    now = when.now()
    identity = {"id": entry_id, "created": now, "time": now, "supersedes": []}
    return Change(kind, {**content.as_fields(), **identity})


def next_revision(previous: Revision, content: Content, supersedes: Sequence[str]) -> Change:
    """Return the change that gives an entry new content."""
    identity = {"id": previous.id, "created": previous.created, "supersedes": list(supersedes)}
    return Change(previous.kind, {**content.as_fields(), **identity})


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
