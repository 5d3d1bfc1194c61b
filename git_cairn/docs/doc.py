"""A doc, and the outcome of adding some."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from git_cairn import when
from git_cairn.records.doc import DocSection
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject, derive_id

_FIELDS_OF_HEAD = ("kind", "title", "type", "source", "scope", "tags", "author", "created")


@dataclass(frozen=True, slots=True)
class Doc:
    id: str
    """A stored doc has the ID of its first section."""
    sections: list[Entry]
    leftovers: Sequence[Entry] = ()
    """Sections of a longer edit that was made at the same time as the one that is shown."""

    @property
    def head(self) -> Entry:
        return self.sections[0]

    @property
    def record(self) -> DocSection:
        """The first section's, which also speaks for the whole."""
        return self.head.row.record_as(DocSection)

    @property
    def title(self) -> str:
        return self.record.title or ""

    @property
    def type(self) -> str:
        return self.head.type

    @property
    def source(self) -> str:
        return self.record.source

    @property
    def origin(self) -> str:
        return self.record.origin

    @property
    def superseded(self) -> bool:
        return self.record.superseded

    @property
    def text(self) -> str:
        return "".join(section.text for section in self.sections)

    @property
    def updated(self) -> str:
        return max(section.updated for section in self.sections)

    @property
    def version(self) -> str:
        """That of its first section, and a hash of the others'."""
        return f"{self.head.version}.{derive_id(*(section.version for section in self.sections))}"

    def as_json(self, *, whole: bool = False) -> JsonObject:
        head = self.head.as_json()
        fields = {
            "id": self.id,
            **{name: head[name] for name in _FIELDS_OF_HEAD},
            "updated": when.format_shown(self.updated),
            "origin": self.origin,
            "superseded": self.superseded,
            "sections": len(self.sections),
            "version": self.version,
        }
        if whole:
            records = [section.row.record_as(DocSection) for section in self.sections]
            fields["text"] = self.text
            fields["outline"] = [
                {"id": record.id, "title": record.title, "line": record.line} for record in records
            ]
        return fields


@dataclass(frozen=True, slots=True)
class Added:
    docs: Sequence[Doc] = ()
    added: int = 0
    updated: int = 0
    removed: int = 0
    skipped: Sequence[str] = ()

    @property
    def unchanged(self) -> int:
        return len(self.docs) - self.added - self.updated

    def __add__(self, other: Added) -> Added:
        return Added(
            docs=[*self.docs, *other.docs],
            added=self.added + other.added,
            updated=self.updated + other.updated,
            removed=self.removed + other.removed,
            skipped=[*self.skipped, *other.skipped],
        )

    def as_json(self) -> JsonObject:
        only_doc = self.docs[0].as_json() if len(self.docs) == 1 else {}
        counts = {
            "added": self.added,
            "updated": self.updated,
            "unchanged": self.unchanged,
            "removed": self.removed,
        }
        docs = [doc.as_json() for doc in self.docs]
        return {**only_doc, "counts": counts, "skipped": list(self.skipped), "docs": docs}


def assemble_docs(sections: Iterable[Entry]) -> list[Doc]:
    """Return the docs that these sections make, in the order in which they are listed."""
    sections_by_doc: dict[str, list[Entry]] = {}
    for section in sorted(sections, key=lambda section: section.row.record_as(DocSection).part):
        doc_id = section.row.record_as(DocSection).doc_id
        sections_by_doc.setdefault(doc_id, []).append(section)
    docs = []
    for doc_id, parts in sections_by_doc.items():
        count = parts[0].row.record_as(DocSection).parts or len(parts)
        docs.append(Doc(doc_id, parts[:count], parts[count:]))
    return sorted(docs, key=lambda doc: (doc.origin, doc.source, doc.title, doc.id))
