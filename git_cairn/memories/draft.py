"""What a writer says of a memory, and the rules that it must meet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import NeedsRepository, Rejected, WrongUsage, rejected
from git_cairn.records.entry import PERSONAL, RELATIONS
from git_cairn.records.format import Body
from git_cairn.store import entries, placement, scopes
from git_cairn.store.store import Store
from git_cairn.store.validation import (
    MAX_ANCHORS,
    problems,
    redacted,
    secrets,
    tidied,
)


class Draft(NamedTuple):
    """Everything is as it was typed. None leaves a thing as it is, or at its default."""

    text: str | None = None
    type: str | None = None
    tags: Sequence[str] | None = None
    on: Sequence[str] | None = None
    scope: str | None = None
    source: str | None = None
    pin: bool | None = None
    expires: str | None = None
    relates: Sequence[str] | None = None
    """Each is `RELATION:ID`."""
    commit: str | None = None
    everywhere: bool = False
    redact: bool = False


def applied(store: Store, draft: Draft, before: Body) -> Body:
    """The content that the draft makes of `before`, but for its anchors. Raises Rejected."""
    given: Body = {
        "text": draft.text,
        "type": draft.type,
        "tags": draft.tags,
        "source": draft.source,
        "pinned": draft.pin,
        "expires": draft.expires and ("" if draft.expires.lower() == "never" else when.ahead(draft.expires)),
        "relates": draft.relates and [_relation(store, typed) for typed in draft.relates if typed],
        "scope": scopes.resolve(store, draft.scope) if draft.scope or not before else None,
    }
    content = tidied({**before, **{key: value for key, value in given.items() if value is not None}})
    if draft.redact:
        content = redacted(content, store.secrets.redact)
    if found := problems(content) or secrets(store, content):
        raise Rejected(found)
    if content["scope"] == PERSONAL and (any(draft.on or ()) or draft.commit):
        if not store.in_repository:
            raise NeedsRepository
        raise rejected("scope", "a personal memory belongs to no repository, so it takes no --on or --commit")
    if len(draft.on or ()) > MAX_ANCHORS:
        raise rejected("anchors", f"a memory has at most {MAX_ANCHORS} anchors; anchor it to their folder")
    return content


def place(store: Store, draft: Draft, content: Body) -> placement.Place:
    if draft.commit and draft.everywhere:
        raise WrongUsage("give --commit or --everywhere, not both")
    if draft.everywhere or content["scope"] == PERSONAL:
        return placement.EVERYWHERE
    if draft.commit:
        return placement.at(store, draft.commit)
    return placement.here(store, [anchor["path"] for anchor in content.get("anchors", ())])


def _relation(store: Store, typed: str) -> Body:
    relation, _, other = typed.partition(":")
    relation = relation.strip().lower().replace("-", "_")
    if relation not in RELATIONS or not other:
        raise WrongUsage(f"give a relation as RELATION:ID, where RELATION is one of {', '.join(RELATIONS)}")
    return {"relation": relation, "id": entries.resolve(store, other.strip(), ("memory", "doc", "handoff", "session"))}
