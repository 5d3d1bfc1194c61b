"""What a writer says of a memory, and the rules that it must meet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import NeedsRepository, Rejected, WrongUsage, make_rejection
from git_cairn.records.format import JsonObject
from git_cairn.records.revision import PERSONAL, RELATIONS
from git_cairn.store import entries, placement, scopes
from git_cairn.store.store import Store
from git_cairn.store.validation import (
    MAX_ANCHORS,
    find_problems,
    find_secrets,
    normalize_content,
    redact_content,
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


def apply_draft(store: Store, draft: Draft, before: JsonObject) -> JsonObject:
    """The content that the draft makes of `before`, but for its anchors. Raises Rejected."""
    given: JsonObject = {
        "text": draft.text,
        "type": draft.type,
        "tags": draft.tags,
        "source": draft.source,
        "pinned": draft.pin,
        "expires": draft.expires
        and ("" if draft.expires.lower() == "never" else when.parse_future(draft.expires)),
        "relates": draft.relates and [_relation(store, typed) for typed in draft.relates if typed],
        "scope": scopes.resolve(store, draft.scope) if draft.scope or not before else None,
    }
    content = normalize_content(
        {**before, **{key: value for key, value in given.items() if value is not None}}
    )
    if draft.redact:
        content = redact_content(content, store.secrets.redact)
    if found := find_problems(content) or find_secrets(store, content):
        raise Rejected(found)
    if content["scope"] == PERSONAL and (any(draft.on or ()) or draft.commit):
        if not store.in_repository:
            raise NeedsRepository
        raise make_rejection(
            "scope", "a personal memory belongs to no repository, so it takes no --on or --commit"
        )
    if len(draft.on or ()) > MAX_ANCHORS:
        raise make_rejection(
            "anchors", f"a memory has at most {MAX_ANCHORS} anchors; anchor it to their folder"
        )
    return content


def choose_place(store: Store, draft: Draft, content: JsonObject) -> placement.Place:
    if draft.commit and draft.everywhere:
        raise WrongUsage("give --commit or --everywhere, not both")
    if draft.everywhere or content["scope"] == PERSONAL:
        return placement.EVERYWHERE
    if draft.commit:
        return placement.place_at(store, draft.commit)
    return placement.place_here(store, [anchor["path"] for anchor in content.get("anchors", ())])


def _relation(store: Store, typed: str) -> JsonObject:
    relation, _, other = typed.partition(":")
    relation = relation.strip().lower().replace("-", "_")
    if relation not in RELATIONS or not other:
        raise WrongUsage(
            f"give a relation as RELATION:ID, where RELATION is one of {', '.join(RELATIONS)}"
        )
    return {
        "relation": relation,
        "id": entries.resolve_id(store, other.strip(), ("memory", "doc", "handoff", "session")),
    }
