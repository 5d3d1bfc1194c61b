"""Writing docs as records, a section each. What has not changed is not written again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn import caches, when
from git_cairn.docs import library
from git_cairn.docs.doc import Added, Doc
from git_cairn.docs.files import MAX_BYTES
from git_cairn.errors import NO_LINE, Problem, Rejected
from git_cairn.markdown import sections
from git_cairn.records import changes, secrets
from git_cairn.records.changes import Change
from git_cairn.records.doc import SectionFields
from git_cairn.records.entry import list_lineage
from git_cairn.records.format import derive_id
from git_cairn.records.revision import Content
from git_cairn.store import placement, removal, validation
from git_cairn.store.ledger import scanner
from git_cairn.store.placement import Place, PlacedChange
from git_cairn.store.store import Store
from git_cairn.text import strip_controls

_MAX_SECRETS_REPORTED = 100


class DocDraft(NamedTuple):
    """A doc that is still to be stored."""

    id: str
    text: str
    origin: str
    scope: str
    title: str | None = None
    type: str | None = None
    tags: Sequence[str] = ()
    source: str = ""
    superseded: bool = False
    mirror: str | None = None

    @property
    def digest(self) -> str:
        """Equal for texts that differ only in their spacing."""
        return derive_id(*self.text.split())


def validate_draft(store: Store, draft: DocDraft, redact: bool) -> DocDraft:
    """Return the draft as it can be stored. Raises Rejected."""
    # The title is checked as if it were the text of a memory with these tags and this source.
    labels = Content(draft.title or "-", tags=tuple(draft.tags), source=draft.source)
    labels = validation.normalize_content(labels)
    problems = _find_text_problems(draft.text) or validation.find_problems(labels)
    if problems:
        raise Rejected(problems)

    text = draft.text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = text.encode(errors="replace").decode()
    findings = scanner.find(store.secrets, text)
    if redact:
        text = secrets.redact_findings(text, findings)
        labels = validation.redact_content(labels, store.secrets.redact)
    else:
        for finding in findings[:_MAX_SECRETS_REPORTED]:
            line = text.count("\n", 0, finding.start) + 1
            problems.append(secrets.make_problem(finding.kind, line))
        problems += validation.find_secrets(store, labels)
    if problems:
        raise Rejected(problems)
    title = labels.text if draft.title else None
    return draft._replace(text=text, title=title, tags=labels.tags, source=labels.source)


def write_docs(
    store: Store, drafts: Sequence[DocDraft], place: Place, gone: Sequence[Doc] = ()
) -> Added:
    """Store these docs in one write, which also forgets the docs that are `gone`."""
    ids = [draft.id for draft in drafts]
    updated = 0
    planned: list[PlacedChange] = []
    with store.index.lock():
        existing = {doc.id: doc for doc in library.load_by_ids(store, store.view, ids)}
        for draft in drafts:
            doc_changes = _plan_doc(store, draft, existing.get(draft.id), place)
            if doc_changes and draft.id in existing:
                updated += 1
            planned += doc_changes
        for doc in gone:
            planned += removal.plan_forgetting(store, doc.sections, place)
        placement.write_each(store, planned)
    if planned:
        caches.warm(store)
    docs = library.load_by_ids(store, store.view, ids)
    return Added(docs, added=len(ids) - len(existing), updated=updated, removed=len(gone))


def write_edit(store: Store, old: Doc, draft: DocDraft, place: Place) -> Added:
    """Store a doc that was edited.

    Every section is written, with one time. Of two edits that were made at once, each clone then
    shows the later one whole, and not some sections of each.
    """
    contents = _split_draft(draft)
    has_conflict = any(section.rivals for section in old.sections)
    old_contents = [_drop_count(section.content) for section in old.sections]
    if old_contents == list(contents.values()) and not has_conflict:
        return Added([old])
    head = contents[old.id]
    contents[old.id] = head._replace(other={**head.other, "parts": len(contents)})
    now = when.now()
    planned = []
    for section_id, content in contents.items():
        change = _revise_section(store, section_id, content, old.head.created)
        planned.append(PlacedChange(change.with_fields(time=now), place))
    dropped = [section for section in (*old.sections, *old.leftovers) if section.id not in contents]
    placement.write_each(store, planned + removal.plan_forgetting(store, dropped, place))
    caches.warm(store)
    return Added(library.load_by_ids(store, store.view, [old.id]), updated=1)


def _drop_count(content: Content) -> Content:
    """Return a section's content without the count of sections, which only an edit writes."""
    other = {name: value for name, value in content.other.items() if name != "parts"}
    return content._replace(other=other)


def _revise_section(store: Store, section_id: str, content: Content, created: str) -> Change:
    lineage = list_lineage(removal.list_visible_rows(store, section_id))
    return changes.make_revision("doc", section_id, content, created, lineage)


def _find_text_problems(text: str) -> list[Problem]:
    broken = {}
    if len(text) > MAX_BYTES:
        broken["size"] = f"a doc has at most {MAX_BYTES:,} characters; split it"
    if "\0" in text:
        broken["binary"] = "the text holds a NUL byte; is it a binary or UTF-16 file?"
    if not strip_controls(text).strip():
        broken["empty"] = "there is no text"
    return [Problem(NO_LINE, rule, message) for rule, message in broken.items()]


def _plan_doc(store: Store, draft: DocDraft, old: Doc | None, place: Place) -> list[PlacedChange]:
    """Return the changes that turn the old doc, if there is one, into the draft."""
    created = when.now()
    old_sections = {}
    if old:
        created = old.head.created
        old_sections = {section.id: section for section in (*old.sections, *old.leftovers)}
        draft = draft._replace(type=draft.type or old.record.type, tags=draft.tags or old.head.tags)
    contents = _split_draft(draft)
    due = []
    for section_id, content in contents.items():
        previous = old_sections.pop(section_id, None)
        if previous is None or previous.rivals or _drop_count(previous.content) != content:
            due.append(section_id)
    if not (due or old_sections):
        return []
    # Each write begins with the first section, by which the doc's history tells them apart.
    planned = [
        PlacedChange(_revise_section(store, section_id, contents[section_id], created), place)
        for section_id in dict.fromkeys([draft.id, *due])
    ]
    return planned + removal.plan_forgetting(store, old_sections.values(), place)


def _split_draft(draft: DocDraft) -> dict[str, Content]:
    """Return the content of each section, by its ID."""
    file_name = draft.source if draft.mirror else ""
    contents = {}
    for part, section in enumerate(sections.split(draft.text, file_name, draft.title)):
        fields = SectionFields(
            part, section.line, draft.origin, mirror=draft.mirror, superseded=draft.superseded
        )
        if part == 0:
            section_id = draft.id
            fields = fields._replace(digest=draft.digest)
        else:
            section_id = derive_id(draft.id, str(part))
            fields = fields._replace(about=draft.id)
        contents[section_id] = Content(
            text=section.text,
            scope=draft.scope,
            type=draft.type,
            title=section.title or "Untitled",
            tags=tuple(draft.tags),
            source=draft.source,
            other=fields.as_json(),
        )
    return contents
