"""Editing a stored doc, its earlier versions, and bringing back one that was removed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn import when
from git_cairn.docs import adr, library, writer
from git_cairn.docs.doc import Added, Doc, assemble_docs
from git_cairn.docs.writer import DocDraft
from git_cairn.errors import CairnError, NoMatch, VersionConflict
from git_cairn.markdown import sections
from git_cairn.records import changes
from git_cairn.records.differences import describe_label_changes, diff_texts
from git_cairn.records.doc import DocSection
from git_cairn.records.entry import VERSION_LENGTH, Row, fold, group_by_id, time_order
from git_cairn.records.format import JsonObject
from git_cairn.store import entries, placement, removal, versions
from git_cairn.store.entries import Filters
from git_cairn.store.placement import PlacedChange
from git_cairn.store.queries import docs as queries
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.store.view import View

MAX_EDITIONS = 20
"""How many of a doc's latest versions its history shows."""


class Edit(NamedTuple):
    """What to change in a doc, as it was typed. None leaves a thing as it is."""

    text: str | None = None
    title: str | None = None
    type: str | None = None
    tags: Sequence[str] | None = None
    redact: bool = False


class Edition(NamedTuple):
    """A doc as one write left it."""

    doc: Doc
    before: Doc | None

    @property
    def label_changes(self) -> list[str]:
        if self.before is None:
            return []
        return describe_label_changes(self.before.head.content, self.doc.head.content)

    @property
    def diff(self) -> list[str]:
        if self.before is None:
            return []
        return diff_texts(self.before.text, self.doc.text)

    def as_json(self) -> JsonObject:
        record = self.doc.record
        return {
            "version": self.doc.version,
            "time": when.format_shown(record.time),
            "author": record.author,
            "agent": record.agent,
            "title": self.doc.title,
            "text": self.doc.text,
            "changes": self.label_changes,
        }


def revise(store: Store, typed: str, edit: Edit, *, version: str | None = None) -> Added:
    """Change a doc that was pasted or saved from the web. It keeps its ID."""
    store.check_may_write()
    with versions.hold_still(store, is_needed=True):
        doc = _find_version(store, typed, version)
        _check_editable(doc)
        draft = writer.validate_draft(store, _apply_edit(doc, edit), edit.redact)
        draft = draft._replace(superseded=adr.read_status(draft.text).retired)
        place = placement.place_here(store)
        if doc.head.row.commit is None:
            place = placement.EVERYWHERE
        return writer.write_edit(store, doc, draft, place)


def revert(store: Store, typed: str, to: str, *, version: str | None = None) -> Added:
    """Write what a doc said at the version `to` as its next version."""
    doc_id = library.find(store, store.view, typed).id
    earlier = _find_edition(store, doc_id, to)
    if earlier is None:
        raise NoMatch(f"{doc_id} has no version {to[:40]!r}; its history lists them")
    edit = Edit(earlier.text, earlier.title, earlier.record.type or "", earlier.head.tags)
    return revise(store, doc_id, edit, version=version)


def remove(store: Store, typed: str, *, version: str | None = None) -> list[Doc]:
    """Remove a doc or a folder, as `library.remove` does, if it still has this version."""
    with versions.hold_still(store, version is not None):
        if version is not None:
            _find_version(store, typed, version)
        return library.remove(store, typed)


def restore(store: Store, typed_id: str) -> Added:
    """Bring back a stored doc that was removed, with the sections that it had then."""
    store.check_may_write()
    with versions.hold_still(store, is_needed=True):
        head = entries.find(store, typed_id, ["doc"])
        if not head.forgotten:
            return Added([library.find(store, store.view, head.id)])
        section_ids = [section.id for section in _load_last_edition(store, head.id).sections]
        planned = []
        for section_id in section_ids:
            for row in removal.list_visible_rows(store, section_id):
                if row.kind == "forget":
                    change = changes.unforget(section_id, row.record.scope, [row.name])
                    planned.append(PlacedChange(change, placement.EVERYWHERE))
        placement.write_each(store, planned)
    return Added([library.find(store, store.view, head.id)], added=1)


def list_removed(store: Store, view: View) -> list[Doc]:
    """Return the pasted and saved docs that were removed, each with only its first section."""
    heads = []
    for section in entries.iter_newest(store, view, Filters(["doc"], forgotten=True)):
        record = section.row.record_as(DocSection)
        if record.about is None and not record.mirror:
            heads.append(section)
    return assemble_docs(heads)


def list_editions(store: Store, view: View, doc: Doc) -> list[Edition]:
    """Return a stored doc's latest versions, newest first. Git has those of a tracked one."""
    if doc.record.tracked:
        return []
    rows = view.filter_rows(_load_rows(store, doc.id))
    heads = _list_heads(rows, doc.id)[-MAX_EDITIONS - 1 :]
    docs = [_assemble_edition(rows, head) for head in heads]
    editions = [Edition(new, old) for old, new in zip([None, *docs], docs, strict=False)]
    return editions[::-1][:MAX_EDITIONS]


def _find_version(store: Store, typed: str, version: str | None) -> Doc:
    """Return a doc, which must still have the version that was shown, if one is given."""
    doc = library.find(store, store.view, typed)
    if version is None or version == doc.version:
        return doc
    edition = Edition(doc, _find_edition(store, doc.id, version))
    notes = [f"its latest version is by {doc.head.writer}", *edition.label_changes]
    message = f"the doc {doc.id} has changed since it was shown, so nothing was written"
    raise VersionConflict(message, notes, edition.diff)


def _check_editable(doc: Doc) -> None:
    if doc.record.tracked:
        raise CairnError(f"this doc is the file {doc.source}; edit that, and commit it")
    if doc.record.mirror:
        raise CairnError(
            f"this doc mirrors the file {doc.source}; edit that, and run `git cairn doc refresh`"
        )


def _apply_edit(doc: Doc, edit: Edit) -> DocDraft:
    record = doc.record
    draft = DocDraft(
        doc.id, doc.text, doc.origin, record.scope, doc.title, record.type, record.tags, doc.source
    )
    if edit.text is not None:
        draft = draft._replace(text=edit.text)
        # A title that was taken from the old text is taken from the new one.
        if sections.split(doc.text)[0].title == doc.title:
            draft = draft._replace(title=None)
    if edit.title is not None:
        draft = draft._replace(title=edit.title)
    if edit.type is not None:
        draft = draft._replace(type=sections.normalize_type(edit.type))
    if edit.tags is not None:
        draft = draft._replace(tags=edit.tags)
    return draft


def _load_rows(store: Store, doc_id: str) -> list[Row]:
    """Return every record of a doc's sections, oldest first."""
    sections_ever = records.load_by_seqs(store, queries.list_part_seqs(store, [doc_id]))
    rows = records.load_by_ids(store, {row.record.id for row in sections_ever})
    return sorted(rows, key=time_order)


def _list_heads(rows: list[Row], doc_id: str) -> list[Row]:
    """Return the revisions of the first section, with which each write of the doc begins."""
    return [row for row in rows if row.kind == "doc" and row.record.id == doc_id]


def _find_edition(store: Store, doc_id: str, version: str) -> Doc | None:
    rows = store.view.filter_rows(_load_rows(store, doc_id))
    for head in _list_heads(rows, doc_id):
        if head.name[:VERSION_LENGTH] == version[:VERSION_LENGTH]:
            return _assemble_edition(rows, head)
    return None


def _load_last_edition(store: Store, doc_id: str) -> Doc:
    rows = store.view.filter_rows(_load_rows(store, doc_id))
    heads = _list_heads(rows, doc_id)
    if not heads or heads[-1].record.about:
        raise NoMatch(f"{doc_id} is a section; give the ID of the whole doc")
    return _assemble_edition(rows, heads[-1])


def _assemble_edition(rows: list[Row], head: Row) -> Doc:
    """Return a doc as it was from the write that `head` began, up to the next write or removal."""
    later_heads = [
        row
        for row in rows
        if row.record.id == head.record.id and row.record.time > head.record.time
    ]
    if later_heads:
        rows = [row for row in rows if row.record.time < later_heads[0].record.time]
    rows_by_section = {**group_by_id(rows), head.record.id: [head]}
    folded = [fold(section_rows) for section_rows in rows_by_section.values()]
    [doc] = assemble_docs(section for section in folded if section and not section.forgotten)
    return doc
