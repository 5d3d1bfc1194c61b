"""The JSON that the server jasondostal/cairn-mcp gives at `/api/export?project=NAME`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from git_cairn.errors import CairnError, Rejected, make_rejection
from git_cairn.markdown.sections import split_long_text
from git_cairn.memories.importers.jsonl import Line, Unreadable, file_text
from git_cairn.records.format import derive_id
from git_cairn.records.revision import TYPES
from git_cairn.store import validation
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from git_cairn.code.anchors.anchorer import Anchorer

# Its types for working memory, and what it makes of each when it keeps one for good.
_GRADUATED = {
    "hypothesis": "learning",
    "intuition": "learning",
    "tension": "decision",
    "thread": "progress",
}
_WHAT = "save what its /api/export?project=NAME&format=json answers"


def read(store: Store, path: str) -> Iterator[Line]:
    if os.path.isdir(path):
        raise CairnError(f"{path} is a folder; {_WHAT}, and name that file")
    return read_lines(store, file_text(path))


def read_lines(store: Store, text: str) -> Iterator[Line]:
    """A line's number is the memory's place in the export."""
    from git_cairn.code.anchors.anchorer import Anchorer

    try:
        export = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise make_rejection(
            "json", f"this is not JSON; {_WHAT}", getattr(error, "lineno", 1)
        ) from None
    memories = export.get("memories") if isinstance(export, dict) else export
    if not isinstance(memories, list):
        raise make_rejection("format", f"this has no list of `memories`; {_WHAT}")
    project = export.get("project") if isinstance(export, dict) else None
    anchorer = Anchorer(store) if store.in_repository else None
    for number, memory in enumerate(memories, 1):
        if isinstance(memory, dict) and isinstance(memory.get("content"), str):
            yield from (
                Line(number, fields)
                for fields in _fields(store, anchorer, {"project": project, **memory})
            )
        else:
            yield Line(number, Unreadable("this memory has no `content`"))


def _fields(
    store: Store, anchorer: Anchorer | None, memory: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """It allows far longer texts than a memory may have, so one of those becomes several."""
    kind = str(memory.get("memory_type") or "note").strip().lower()
    source = "/".join(
        str(part) for part in (memory["project"], memory.get("id")) if part is not None
    )
    tags = [
        *_texts(memory.get("tags")),
        *_texts(memory.get("auto_tags")),
        *([] if kind in TYPES else [kind]),
    ]
    shared = {
        "type": kind if kind in TYPES else _GRADUATED.get(kind, "note"),
        "tags": [tag[: validation.MAX_LABEL] for tag in dict.fromkeys(tags)][: validation.MAX_TAGS],
        "source": f"cairn-mcp:{source}",
        "ts": memory.get("created_at"),
        "updated": memory.get("updated_at"),
        "on": _places(store, anchorer, _texts(memory.get("related_files"))) if anchorer else [],
    }
    for part, text in enumerate(
        split_long_text(memory["content"].rstrip(), validation.MAX_TEXT - 1000)
    ):
        known = derive_id("cairn-mcp", source, str(part)) if memory.get("id") is not None else None
        yield {**shared, "id": known, "text": text}


def _texts(given: object) -> list[str]:
    return [one for one in (given if isinstance(given, list) else [given]) if isinstance(one, str)]


def _places(store: Store, anchorer: Anchorer, files: list[str]) -> list[str]:
    """Those that this repository has. It records them from the root, or as absolute paths."""
    found = []
    for file in files[: validation.MAX_ANCHORS]:
        spec = os.path.join(store.repo.root or "", file)
        with suppress(Rejected, ValueError):
            anchorer.take(spec)
            found.append(spec)
    if len(found) < len(files):
        store.warnings.append(
            "some `related_files` are not in this repository, so they did not become anchors"
        )
    return found
