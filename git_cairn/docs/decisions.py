"""Showing a hit on a decision record as its decision, its reason and its successor."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from git_cairn.docs import adr, decision_text, library, project_files
from git_cairn.docs.doc import Doc
from git_cairn.records.doc import DocSection
from git_cairn.records.entry import Entry
from git_cairn.store.store import Store
from git_cairn.store.view import View

_HEADING_SEPARATOR = " › "


def present_decisions(store: Store, view: View, ranked: Sequence[Entry]) -> list[Entry]:
    """Return the results in order, with one hit for each decision record in place of its own."""
    sections = [entry.row.record_as(DocSection) for entry in ranked if entry.kind == "doc"]
    ids = {section.doc_id for section in sections if _may_be_in_record(section)}
    if not ids:
        return list(ranked)
    docs = {doc.id: doc for doc in library.load_by_ids(store, view, ids)}
    summaries = {doc.id: _summarize(doc) for doc in docs.values()}
    has_superseded = any(doc.superseded for doc in docs.values())
    others = library.list_docs(store, view) if has_superseded else []
    presented, shown = [], set()
    for entry in ranked:
        doc_id = entry.row.record_as(DocSection).doc_id if entry.kind == "doc" else ""
        if not summaries.get(doc_id):
            presented.append(entry)
        elif doc_id not in shown:
            shown.add(doc_id)
            presented.append(_present(entry, docs[doc_id], summaries[doc_id], others))
    return presented


def _find_role(section: DocSection) -> str | None:
    return decision_text.find_role((section.title or "").rpartition(_HEADING_SEPARATOR)[2])


def _is_filed_as_record(source: str) -> bool:
    return project_files.classify_path(source) == project_files.DECISION


def _may_be_in_record(section: DocSection) -> bool:
    is_numbered = adr.parse_number(section.source) is not None
    return is_numbered or _is_filed_as_record(section.source) or _find_role(section) is not None


def _summarize(doc: Doc) -> str:
    """Return the decision and its reason, or nothing for a doc that is not one record."""
    roles = [_find_role(entry.row.record_as(DocSection)) for entry in doc.sections]
    if roles.count(decision_text.DECISION) > 1 and roles.count(decision_text.CONTEXT) > 1:
        return ""
    decision = decision_text.read_decision(doc.text)
    is_filed = _is_filed_as_record(doc.source)
    if decision and (is_filed or decision.reason):
        return decision.text
    is_numbered = adr.parse_number(doc.source) is not None
    return decision_text.read_opening(doc.text) if is_filed and is_numbered else ""


def _present(hit: Entry, doc: Doc, summary: str, others: Sequence[Doc]) -> Entry:
    section = hit.row.record_as(DocSection)
    rows = [summary]
    # The part that matched is shown too, unless the summary stands for it.
    if section.part and _find_role(section) is None:
        rows.append(hit.text.strip())
    shown = hit
    if not section.part or _find_role(section) == decision_text.PREAMBLE:
        shown = _find_decision_section(doc) or hit
    fields = {}
    successor = _find_successor(doc, others) if doc.superseded else None
    if successor:
        rows.insert(0, f"Superseded by {successor.source or successor.id} ({successor.title}).")
        fields["successor"] = successor.source or successor.id
    return hit._replace(row=shown.row.with_fields(text="\n".join(rows), **fields))


def _find_decision_section(doc: Doc) -> Entry | None:
    for entry in doc.sections:
        if _find_role(entry.row.record_as(DocSection)) == decision_text.DECISION:
            return entry
    return None


def _find_successor(doc: Doc, others: Sequence[Doc]) -> Doc | None:
    """Return the record beside this one that it names, or else one that says it supersedes it."""
    folder = posixpath.dirname(doc.source)
    beside = [o for o in others if o.id != doc.id and posixpath.dirname(o.source) == folder]
    named = decision_text.find_named_successor(doc.text)
    for other in beside:
        if named is not None and adr.parse_number(other.source) == named:
            return other
    number = adr.parse_number(doc.source)
    return next((o for o in beside if number in adr.read_status(o.text).replaces), None)
