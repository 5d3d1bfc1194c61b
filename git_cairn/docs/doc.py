"""A doc, and what adding some came to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from git_cairn import when
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject


@dataclass(frozen=True, slots=True)
class Doc:
    id: str
    sections: list[Entry]

    @property
    def head(self) -> Entry:
        return self.sections[0]

    @property
    def title(self) -> str:
        return str(self.head.body["title"])

    @property
    def type(self) -> str:
        return self.head.type

    @property
    def source(self) -> str:
        return str(self.head.body.get("source", ""))

    @property
    def origin(self) -> str:
        return str(self.head.body["origin"])

    @property
    def superseded(self) -> bool:
        return "superseded" in self.head.body

    @property
    def text(self) -> str:
        return "".join(section.text for section in self.sections)

    @property
    def updated(self) -> str:
        return max(section.updated for section in self.sections)

    def as_json(self, *, whole: bool = False) -> JsonObject:
        head = self.head.as_json()
        outline = [
            {"id": one.id, "title": one.body["title"], "line": one.body["line"]}
            for one in self.sections
        ]
        return {
            "id": self.id,
            **{
                key: head[key]
                for key in ("kind", "title", "type", "source", "scope", "tags", "author", "created")
            },
            "updated": when.format_shown(self.updated),
            "origin": self.origin,
            "superseded": self.superseded,
            "sections": len(self.sections),
            **({"text": self.text, "outline": outline} if whole else {}),
        }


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
        counts = (
            self.added + other.added,
            self.updated + other.updated,
            self.removed + other.removed,
        )
        return Added([*self.docs, *other.docs], *counts, [*self.skipped, *other.skipped])

    def as_json(self) -> JsonObject:
        return {
            **(self.docs[0].as_json() if len(self.docs) == 1 else {}),
            "counts": {
                key: getattr(self, key) for key in ("added", "updated", "unchanged", "removed")
            },
            "skipped": list(self.skipped),
            "docs": [doc.as_json() for doc in self.docs],
        }


def doc_id(section: Entry) -> str:
    """A stored doc has the ID of its first section."""
    return str(section.body.get("about", section.id))


def assembled(sections: Iterable[Entry]) -> list[Doc]:
    grouped: dict[str, list[Entry]] = {}
    for section in sorted(sections, key=lambda section: section.body["part"]):
        grouped.setdefault(doc_id(section), []).append(section)
    return sorted(
        (Doc(*pair) for pair in grouped.items()),
        key=lambda doc: (doc.origin, doc.source, doc.title, doc.id),
    )
