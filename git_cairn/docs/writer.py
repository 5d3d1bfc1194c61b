"""Writing docs as records, a section each. What has not changed is not written again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from git_cairn import caches, when
from git_cairn.docs import library
from git_cairn.docs.doc import Added, Doc
from git_cairn.docs.files import MAX_BYTES
from git_cairn.errors import Problem, Rejected
from git_cairn.markdown import sections
from git_cairn.records import secrets
from git_cairn.records.entry import list_lineage
from git_cairn.records.format import JsonObject, derive_id
from git_cairn.records.revision import Content
from git_cairn.store import placement, removal, validation
from git_cairn.store.ledger import scanner
from git_cairn.store.store import Store
from git_cairn.text import strip_controls


@dataclass(frozen=True, slots=True)
class Text:
    """A doc that is still to be stored."""

    id: str
    text: str
    origin: str
    scope: str
    title: str | None = None
    type: str | None = None
    tags: Sequence[str] = ()
    source: str | None = None
    superseded: bool = False
    mirror: str | None = None

    @property
    def digest(self) -> str:
        """Equal for texts that differ only in their spacing."""
        return derive_id(*self.text.split())


def checked(store: Store, given: Text, redact: bool) -> Text:
    """Raises Rejected."""
    labels = validation.normalize_content(
        Content(given.title or "-", tags=tuple(given.tags), source=given.source or "")
    )
    faults = [
        (
            "size",
            len(given.text) > MAX_BYTES,
            f"a doc has at most {MAX_BYTES:,} characters; split it",
        ),
        ("binary", "\0" in given.text, "the text holds a NUL byte; is it a binary or UTF-16 file?"),
        ("empty", not strip_controls(given.text).strip(), "there is no text"),
    ]
    if problems := [
        Problem(1, rule, why) for rule, broken, why in faults if broken
    ] or validation.find_problems(labels):
        raise Rejected(problems)
    text = given.text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = text.encode(errors="replace").decode()
    found = scanner.find(store.secrets, text)
    if redact:
        text, labels = (
            secrets.redact_findings(text, found),
            validation.redact_content(labels, store.secrets.redact),
        )
    elif found or validation.find_secrets(store, labels):
        problems = [
            secrets.make_problem(one.kind, text.count("\n", 0, one.start) + 1)
            for one in found[:100]
        ]
        raise Rejected(problems + validation.find_secrets(store, labels))
    title, tags = given.title and labels.text, labels.tags
    return replace(given, text=text, title=title, tags=tags, source=labels.source or None)


def twins(store: Store, scope: str) -> dict[str, str]:
    """The ID of each stored doc of this scope, by its digest."""
    heads = library.matching(store, store.view, "r.about IS NULL AND r.scope = ?", [scope])
    return {doc.head.body.get("digest", ""): doc.id for doc in heads}


def write(
    store: Store, texts: Sequence[Text], place: placement.Place, gone: Sequence[Doc] = ()
) -> Added:
    """One write, which also forgets the docs that are `gone`."""
    ids = [text.id for text in texts]
    with store.index.lock():
        before = {doc.id: doc for doc in library.by_ids(store, store.view, ids)}
        changes = {
            text.id: list(_changes(store, text, before.get(text.id), place)) for text in texts
        }
        items = [item for found in changes.values() for item in found]
        items += removal.plan_forgetting(
            store, (section for doc in gone for section in doc.sections), place
        )
        placement.write_each(store, items)
    if items:
        caches.warm(store)
    updated = sum(bool(changes[one]) for one in before)
    return Added(
        library.by_ids(store, store.view, ids), len(changes) - len(before), updated, len(gone)
    )


def _changes(
    store: Store, text: Text, old: Doc | None, place: placement.Place
) -> Iterator[removal.Item]:
    earlier = {section.id: section for section in old.sections} if old else {}
    shared: JsonObject = {
        "created": old.head.created if old else when.now(),
        "type": text.type or (old and old.head.body.get("type")),
        "tags": list(text.tags) or (old and old.head.tags),
        **{
            key: getattr(text, key) for key in ("scope", "origin", "source", "superseded", "mirror")
        },
    }
    shared = {key: value for key, value in shared.items() if value}
    name = (text.source or "") if text.mirror else ""
    for part, section in enumerate(sections.split(text.text, name, text.title)):
        own = {"id": derive_id(text.id, str(part)), "about": text.id} if part else {"id": text.id}
        content = {
            **shared,
            **section._asdict(),
            **own,
            "part": part,
            **({} if part else {"digest": text.digest}),
        }
        was = earlier.pop(content["id"], None)
        if was is None or was.rivals or was.row.content != content:
            yield (
                "doc",
                {
                    **content,
                    "supersedes": list_lineage(removal.list_visible_rows(store, content["id"])),
                },
                place,
            )
    yield from removal.plan_forgetting(store, earlier.values(), place)
