"""What a writer says of a memory, and the rules that it must meet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import NeedsRepository, Problem, Rejected, WrongUsage, rejected
from git_cairn.memories import scopes
from git_cairn.records.entry import PERSONAL, RELATIONS, TYPES
from git_cairn.records.format import Body
from git_cairn.store import entries, placing
from git_cairn.store.store import Store
from git_cairn.text import plain

MAX_TEXT, MAX_LABEL, MAX_SOURCE, MAX_TAGS, MAX_ANCHORS = 32_000, 100, 1000, 50, 50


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


def place(store: Store, draft: Draft, content: Body) -> placing.Place:
    if draft.commit and draft.everywhere:
        raise WrongUsage("give --commit or --everywhere, not both")
    if draft.everywhere or content["scope"] == PERSONAL:
        return placing.EVERYWHERE
    if draft.commit:
        return placing.at(store, draft.commit)
    return placing.here(store, [anchor["path"] for anchor in content.get("anchors", ())])


def tidied(content: Body) -> Body:
    """One spelling for what can be typed in several, and no empty fields."""
    tags = (" ".join(part.split()).removeprefix("#") for tag in content.get("tags", ()) for part in tag.split(","))
    fixed = {
        "type": content.get("type", "").strip().lower() or "note",
        "tags": list(dict.fromkeys(filter(None, tags))),
        "source": content.get("source", "").strip(),
    }
    text = content.get("text", "").replace("\r\n", "\n").rstrip()
    text = text.lstrip("\n") if "\n" in text.strip() else text.strip()
    return {**{key: value for key, value in {**content, **fixed}.items() if value}, "text": text}


def problems(content: Body, line: int = 1) -> list[Problem]:
    text, tags = content["text"], content.get("tags", ())
    faults = [
        ("empty", not plain(text).strip(), "there is no text to remember"),
        (
            "size",
            len(text) > MAX_TEXT,
            f"the text is over {MAX_TEXT:,} characters; shorten it, or use `git cairn doc add`",
        ),
        ("binary", "\0" in text, "the text holds a NUL byte; is it a binary or UTF-16 file?"),
        ("type", content["type"] not in TYPES, f"the type must be one of {', '.join(TYPES)}"),
        (
            "tags",
            len(tags) > MAX_TAGS or any(len(tag) > MAX_LABEL for tag in tags),
            f"give at most {MAX_TAGS} tags of at most {MAX_LABEL} characters",
        ),
        ("source", len(content.get("source", "")) > MAX_SOURCE, f"a source has at most {MAX_SOURCE:,} characters"),
    ]
    return [Problem(line, rule, message) for rule, broken, message in faults if broken]


def labels(content: Body) -> Iterable[str]:
    """The free text of a memory, but for the text itself."""
    return [*content.get("tags", ()), *([content["source"]] if "source" in content else [])]


def secrets(store: Store, content: Body) -> list[Problem]:
    found = store.secrets.problems(content["text"])
    return found + [problem for label in labels(content) for problem in store.secrets.problems(label, 1)]


def redacted(content: Body, redact: Callable[[str], str]) -> Body:
    changed: Body = {key: redact(content[key]) for key in ("text", "source") if key in content}
    return {**content, **changed, **({"tags": [redact(tag) for tag in content["tags"]]} if "tags" in content else {})}


def _relation(store: Store, typed: str) -> Body:
    relation, _, other = typed.partition(":")
    relation = relation.strip().lower().replace("-", "_")
    if relation not in RELATIONS or not other:
        raise WrongUsage(f"give a relation as RELATION:ID, where RELATION is one of {', '.join(RELATIONS)}")
    return {"relation": relation, "id": entries.resolve(store, other.strip(), ("memory", "doc", "handoff", "session"))}
