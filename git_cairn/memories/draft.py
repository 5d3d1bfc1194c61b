"""What a writer says of a memory, and the rules that it must meet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import Rejected, WrongUsage, make_rejection
from git_cairn.records.patterns import find_base
from git_cairn.records.revision import PERSONAL, RELATIONS, Content, Relation
from git_cairn.store import entries, placement, scopes, validation
from git_cairn.store.store import Store

_RELATABLE_KINDS = ("memory", "doc", "handoff", "session")


class Draft(NamedTuple):
    """A memory as it was typed. None leaves a thing as it is, or at its default."""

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
    about: Sequence[str] | None = None
    """Paths and globs with which it is shown, and against which it is never checked."""


def apply_draft(store: Store, draft: Draft, before: Content | None = None) -> Content:
    """Return the content that the draft makes of `before`, anchors aside. Raises Rejected."""
    content = validation.normalize_content(_overlay_draft(store, draft, before))
    if draft.redact:
        content = validation.redact_content(content, store.secrets.redact)
    problems = validation.find_problems(content) or validation.find_secrets(store, content)
    if problems:
        raise Rejected(problems)
    specs = draft.on or ()
    if content.scope == PERSONAL and (any(specs) or any(draft.about or ()) or draft.commit):
        store.check_in_repository()
        raise make_rejection(
            "scope",
            "a personal memory belongs to no repository, so it takes no --on, --about or --commit",
        )
    if len(specs) > validation.MAX_ANCHORS:
        raise make_rejection(
            "anchors",
            f"a memory has at most {validation.MAX_ANCHORS} anchors; anchor it to their folder",
        )
    if draft.about is not None:
        from git_cairn.memories.coverage import parse_patterns

        content = content._replace(applies_to=parse_patterns(store, draft.about, draft.commit))
    return content


def choose_place(store: Store, draft: Draft, content: Content) -> placement.Place:
    """Return the commit that the memory belongs to, or that it waits for."""
    if draft.commit and draft.everywhere:
        raise WrongUsage("give --commit or --everywhere, not both")
    if draft.everywhere or content.scope == PERSONAL:
        return placement.EVERYWHERE
    if draft.commit:
        return placement.place_at(store, draft.commit)
    paths = [anchor.path for anchor in content.anchors]
    # What is about the whole repository does not wait for any stray file in it.
    paths += [base for base in map(find_base, content.applies_to) if base != "."]
    return placement.place_here(store, paths)


def _overlay_draft(store: Store, draft: Draft, before: Content | None) -> Content:
    content = before or Content()
    if draft.text is not None:
        content = content._replace(text=draft.text)
    if draft.type is not None:
        content = content._replace(type=draft.type)
    if draft.tags is not None:
        content = content._replace(tags=tuple(draft.tags))
    if draft.source is not None:
        content = content._replace(source=draft.source)
    if draft.pin is not None:
        content = content._replace(pinned=draft.pin)
    if draft.expires is not None:
        content = content._replace(expires=_parse_expiry(draft.expires))
    if draft.relates is not None:
        relations = [_parse_relation(store, typed) for typed in draft.relates if typed]
        content = content._replace(relates=tuple(relations))
    if draft.scope or before is None:
        content = content._replace(scope=scopes.resolve(store, draft.scope))
    return content


def _parse_expiry(typed: str) -> str | None:
    if typed.lower() in ("", "never"):
        return None
    return when.parse_future(typed)


def _parse_relation(store: Store, typed: str) -> Relation:
    relation, _, typed_id = typed.partition(":")
    relation = relation.strip().lower().replace("-", "_")
    if relation not in RELATIONS or not typed_id:
        raise WrongUsage(
            f"give a relation as RELATION:ID, where RELATION is one of {', '.join(RELATIONS)}"
        )
    return Relation(relation, entries.resolve_id(store, typed_id.strip(), _RELATABLE_KINDS))
